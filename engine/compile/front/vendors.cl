// The vendors' built-ins that Clang doesn't declare. What is defined here is checked like the code that calls it. What is
// only declared, and has no other definition in the compiler, stops a launch as not simulated.
#pragma clang system_header
#define __DECLARED __attribute__((overloadable, convergent))
#define __DEFINED static inline __attribute__((overloadable, nodebug))
#define __EACH_WIDTH(F, T) F(T) F(T##2) F(T##3) F(T##4) F(T##8) F(T##16)

#if defined(cl_intel_subgroups) || defined(cl_qcom_subgroup_shuffle)
#define __SHUFFLES(T)                                    \
  __DECLARED T intel_sub_group_shuffle(T, uint);         \
  __DECLARED T intel_sub_group_shuffle_xor(T, uint);     \
  __DECLARED T intel_sub_group_shuffle_down(T, T, uint); \
  __DECLARED T intel_sub_group_shuffle_up(T, T, uint);
__EACH_WIDTH(__SHUFFLES, char)
__EACH_WIDTH(__SHUFFLES, uchar)
__EACH_WIDTH(__SHUFFLES, short)
__EACH_WIDTH(__SHUFFLES, ushort)
__EACH_WIDTH(__SHUFFLES, int)
__EACH_WIDTH(__SHUFFLES, uint)
__EACH_WIDTH(__SHUFFLES, float)
__SHUFFLES(long)
__SHUFFLES(ulong)
#ifdef cl_khr_fp64
__SHUFFLES(double)
#endif
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
__SHUFFLES(half)
#pragma OPENCL EXTENSION cl_khr_fp16 : disable
#endif
#endif

#ifdef cl_intel_subgroups
#define __FOLDS(T, fold)                          \
  __DECLARED T intel_sub_group_##fold##_add(T);   \
  __DECLARED T intel_sub_group_##fold##_min(T);   \
  __DECLARED T intel_sub_group_##fold##_max(T);
#define __BROADCAST(T) __DECLARED T intel_sub_group_broadcast(T, uint);
#define __NARROW(T) __EACH_WIDTH(__BROADCAST, T) __FOLDS(T, reduce) __FOLDS(T, scan_inclusive) __FOLDS(T, scan_exclusive)
__NARROW(char)
__NARROW(uchar)
__NARROW(short)
__NARROW(ushort)

__DECLARED void __bad_block(uint alignment);
#define __CHECK_BLOCK(at, alignment) \
  if (sub_group_reduce_max((ulong)at) != (ulong)at || (ulong)at % alignment != 0) __bad_block(alignment);

// Lane n of work-item i is element i + n * get_max_sub_group_size().
#define __BLOCK(T, suffix, N)                                                                             \
  __DEFINED T##N intel_sub_group_block_read##suffix##N(const __global T* from) {                          \
    __CHECK_BLOCK(from, 4)                                                                                \
    T __attribute__((ext_vector_type(sizeof(T##N) / sizeof(T)))) lanes = 0;                               \
    for (uint n = 0; n < sizeof(T##N) / sizeof(T); ++n)                                                   \
      lanes[n] = from[get_sub_group_local_id() + n * get_max_sub_group_size()];                           \
    return as_##T##N(lanes);                                                                              \
  }                                                                                                       \
  __DEFINED void intel_sub_group_block_write##suffix##N(__global T* to, T##N data) {                      \
    __CHECK_BLOCK(to, 16)                                                                                 \
    T __attribute__((ext_vector_type(sizeof(T##N) / sizeof(T)))) lanes = data;                            \
    for (uint n = 0; n < sizeof(T##N) / sizeof(T); ++n)                                                   \
      to[get_sub_group_local_id() + n * get_max_sub_group_size()] = lanes[n];                             \
  }                                                                                                       \
  __DECLARED T##N intel_sub_group_block_read##suffix##N(read_only image2d_t, int2);                       \
  __DECLARED void intel_sub_group_block_write##suffix##N(write_only image2d_t, int2, T##N);
#define __BLOCKS(T, suffix) __BLOCK(T, suffix, ) __BLOCK(T, suffix, 2) __BLOCK(T, suffix, 4) __BLOCK(T, suffix, 8)
__BLOCKS(uint, )
__BLOCKS(uint, _ui)
__BLOCKS(ushort, _us)
__BLOCKS(uchar, _uc)
__BLOCKS(ulong, _ul)
__BLOCK(ushort, _us, 16)
__BLOCK(uchar, _uc, 16)
#endif

#ifdef cl_amd_popcnt
#define popcnt popcount
#endif

#ifdef cl_qcom_reqd_sub_group_size
#define qcom_reqd_sub_group_size(size) \
  intel_reqd_sub_group_size(__builtin_strcmp(size, "half") == 0 ? 64 : __builtin_strcmp(size, "full") == 0 ? 128 : 0)

// Qualcomm's compilers have these, though no driver lists their extensions.
typedef float float32 __attribute__((ext_vector_type(32)));
enum { QCOM_CLK_CONST_LOAD_SYNC };
__DECLARED uint qcom_get_physical_sub_group_id(void);
__DECLARED void qcom_sub_group_constant_load8(__constant void*, __constant void*, uint, uint, uint);
__DECLARED void qcom_sub_group_sync(uint);
#endif

#ifdef cl_qcom_subgroup_shuffle
// Across a whole sub-group, it is Khronos's shuffle. The other widths and shuffles are not simulated.
enum { CLK_SUB_GROUP_SHUFFLE_WIDTH_WAVE_SIZE_QCOM };
#define qcom_sub_group_shuffle_xor(value, mask, width, otherwise) \
  ((void)(width), (void)(otherwise), intel_sub_group_shuffle_xor(value, mask))
#endif

#ifdef cl_qcom_dot_product8
__DECLARED int qcom_dot8_acc(uint, uint, int);
__DECLARED int qcom_udot8_acc(uint, uint, int);
#endif
