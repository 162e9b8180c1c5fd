#include "backends/stub/stub_device.h"

#include <map>
#include <span>

#include "base/text/text.h"
#include "model/layout/pixel_format.h"

namespace cltape::stub {
namespace {

constexpr cl_version kVersion = CL_MAKE_VERSION(3, 0, 0);
constexpr cl_version kFirstVersion = CL_MAKE_VERSION(1, 0, 0);
constexpr uint64_t kKiB = 1024;
constexpr uint64_t kGiB = kKiB * kKiB * kKiB;

constexpr std::string_view kExtensions[] = {
    "cl_khr_byte_addressable_store",        "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics", "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",  "cl_khr_3d_image_writes",
    "cl_khr_image2d_from_buffer",           "cl_khr_fp64",
};

constexpr std::string_view kFeatures[] = {
    "__opencl_c_3d_image_writes", "__opencl_c_fp64",  "__opencl_c_generic_address_space", "__opencl_c_images",
    "__opencl_c_int64",           "__opencl_c_pipes", "__opencl_c_read_write_images",     "__opencl_c_subgroups",
};

constexpr uint64_t kFloatingPoint =
    CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF | CL_FP_FMA;
constexpr uint64_t kAtomics = CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP;

// Any other number is 0, which is how OpenCL 3.0 says that a feature is absent.
constexpr std::pair<cl_uint, uint64_t> kLimits[] = {
    {CL_PLATFORM_NUMERIC_VERSION, kVersion},
    {CL_PLATFORM_HOST_TIMER_RESOLUTION, 1},
    {CL_DEVICE_TYPE, CL_DEVICE_TYPE_GPU},
    {CL_DEVICE_NUMERIC_VERSION, kVersion},
    {CL_DEVICE_AVAILABLE, CL_TRUE},
    {CL_DEVICE_COMPILER_AVAILABLE, CL_TRUE},
    {CL_DEVICE_LINKER_AVAILABLE, CL_TRUE},
    {CL_DEVICE_ENDIAN_LITTLE, __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__},
    {CL_DEVICE_ADDRESS_BITS, 64},
    {CL_DEVICE_MAX_CLOCK_FREQUENCY, 1000},
    {CL_DEVICE_PROFILING_TIMER_RESOLUTION, 1},
    {CL_DEVICE_EXECUTION_CAPABILITIES, CL_EXEC_KERNEL},
    {CL_DEVICE_QUEUE_ON_HOST_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE},
    {CL_DEVICE_PREFERRED_INTEROP_USER_SYNC, CL_TRUE},

    {CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS, 3},
    {CL_DEVICE_MAX_WORK_GROUP_SIZE, kMaxWorkGroupSize},
    {CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, kSubGroupSize},
    {CL_DEVICE_MAX_NUM_SUB_GROUPS, kMaxWorkGroupSize / kSubGroupSize},
    {CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT, CL_TRUE},
    {CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT, CL_TRUE},
    {CL_DEVICE_MAX_PARAMETER_SIZE, 4 * kKiB},
    {CL_DEVICE_PRINTF_BUFFER_SIZE, kKiB* kKiB},

    {CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR, 1},
    {CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT, 1},
    {CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT, 1},
    {CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG, 1},
    {CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT, 1},
    {CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE, 1},
    {CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR, 1},
    {CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT, 1},
    {CL_DEVICE_NATIVE_VECTOR_WIDTH_INT, 1},
    {CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG, 1},
    {CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, 1},
    {CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE, 1},
    {CL_DEVICE_SINGLE_FP_CONFIG, kFloatingPoint},
    {CL_DEVICE_DOUBLE_FP_CONFIG, kFloatingPoint},
    {CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES, kAtomics},
    {CL_DEVICE_ATOMIC_FENCE_CAPABILITIES, kAtomics | CL_DEVICE_ATOMIC_ORDER_ACQ_REL},

    {CL_DEVICE_GLOBAL_MEM_SIZE, 4 * kGiB},
    {CL_DEVICE_MAX_MEM_ALLOC_SIZE, kGiB},
    {CL_DEVICE_GLOBAL_MEM_CACHE_TYPE, CL_READ_WRITE_CACHE},
    {CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, 512 * kKiB},
    {CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE, 64},
    {CL_DEVICE_LOCAL_MEM_TYPE, CL_LOCAL},
    {CL_DEVICE_LOCAL_MEM_SIZE, 32 * kKiB},
    {CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, 64 * kKiB},
    {CL_DEVICE_MAX_CONSTANT_ARGS, 8},
    {CL_DEVICE_MEM_BASE_ADDR_ALIGN, 1024},
    {CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE, 128},
    {CL_DEVICE_SVM_CAPABILITIES, CL_DEVICE_SVM_COARSE_GRAIN_BUFFER | CL_DEVICE_SVM_FINE_GRAIN_BUFFER},

    {CL_DEVICE_IMAGE_SUPPORT, CL_TRUE},
    {CL_DEVICE_IMAGE2D_MAX_WIDTH, 16384},
    {CL_DEVICE_IMAGE2D_MAX_HEIGHT, 16384},
    {CL_DEVICE_IMAGE3D_MAX_WIDTH, 2048},
    {CL_DEVICE_IMAGE3D_MAX_HEIGHT, 2048},
    {CL_DEVICE_IMAGE3D_MAX_DEPTH, 2048},
    {CL_DEVICE_IMAGE_MAX_BUFFER_SIZE, 65536},
    {CL_DEVICE_IMAGE_MAX_ARRAY_SIZE, 2048},
    {CL_DEVICE_IMAGE_PITCH_ALIGNMENT, 1},
    {CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT, 1},
    {CL_DEVICE_MAX_READ_IMAGE_ARGS, 128},
    {CL_DEVICE_MAX_WRITE_IMAGE_ARGS, 64},
    {CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS, 64},
    {CL_DEVICE_MAX_SAMPLERS, 16},

    {CL_DEVICE_PIPE_SUPPORT, CL_TRUE},
    {CL_DEVICE_MAX_PIPE_ARGS, 16},
    {CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS, 1},
    {CL_DEVICE_PIPE_MAX_PACKET_SIZE, kKiB},
};

cl_name_version Named(std::string_view name, cl_version version) {
  cl_name_version named{version, {}};
  name.copy(named.name, sizeof named.name - 1);
  return named;
}

Answer WithVersion(std::span<const std::string_view> names, cl_version version) {
  std::vector<cl_name_version> list;
  list.reserve(names.size());
  for (const std::string_view name : names) list.push_back(Named(name, version));
  return Answer::Array(list);
}

std::map<cl_uint, Answer> FixedAnswers() {
  std::map<cl_uint, Answer> answers;
  const auto add = [&](std::initializer_list<cl_uint> queries, const Answer& answer) {
    for (const cl_uint query : queries) answers[query] = answer;
  };
  for (const auto& [query, number] : kLimits) answers[query] = Answer::Number(number);
  add({CL_PLATFORM_NAME}, Answer::Text("cltape stub"));
  add({CL_PLATFORM_ICD_SUFFIX_KHR}, Answer::Text("CLTAPE"));
  add({CL_PLATFORM_PROFILE, CL_DEVICE_PROFILE}, Answer::Text("FULL_PROFILE"));
  add({CL_PLATFORM_VERSION, CL_DEVICE_VERSION}, Answer::Text("OpenCL 3.0 cltape stub"));
  add({CL_PLATFORM_VENDOR, CL_DEVICE_VENDOR}, Answer::Text("cltape"));
  add({CL_PLATFORM_EXTENSIONS, CL_DEVICE_EXTENSIONS},
      Answer::Text(Join({std::begin(kExtensions), std::end(kExtensions)}, " ")));
  add({CL_PLATFORM_EXTENSIONS_WITH_VERSION, CL_DEVICE_EXTENSIONS_WITH_VERSION},
      WithVersion(kExtensions, kFirstVersion));
  add({CL_DEVICE_NAME}, Answer::Text("cltape stub device"));
  add({CL_DRIVER_VERSION}, Answer::Text("1.0"));
  add({CL_DEVICE_OPENCL_C_VERSION}, Answer::Text("OpenCL C 1.2 cltape stub"));
  add({CL_DEVICE_OPENCL_C_ALL_VERSIONS},
      Answer::Array<cl_name_version>({Named("OpenCL C", kFirstVersion), Named("OpenCL C", CL_MAKE_VERSION(1, 1, 0)),
                                      Named("OpenCL C", CL_MAKE_VERSION(1, 2, 0)), Named("OpenCL C", kVersion)}));
  add({CL_DEVICE_OPENCL_C_FEATURES}, WithVersion(kFeatures, kVersion));
  add({CL_DEVICE_IL_VERSION}, Answer::Text("SPIR-V_1.0"));
  add({CL_DEVICE_ILS_WITH_VERSION}, Answer::Array<cl_name_version>({Named("SPIR-V", kFirstVersion)}));
  add({CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED}, Answer::Text("v0000-01-01-00"));
  add({CL_DEVICE_MAX_WORK_ITEM_SIZES}, Answer::Array(std::vector<size_t>(3, kMaxWorkGroupSize)));
  add({CL_DEVICE_PARTITION_PROPERTIES},
      Answer::Array<cl_device_partition_property>({CL_DEVICE_PARTITION_EQUALLY, CL_DEVICE_PARTITION_BY_COUNTS}));
  return answers;
}

}  // namespace

Answer FixedAnswer(cl_uint query) {
  static const auto* const answers = new std::map(FixedAnswers());  // Never destroyed: programs ask during exit.
  return answers->contains(query) ? answers->at(query) : Answer();
}

std::vector<cl_image_format> ImageFormats() {
  std::vector<cl_image_format> formats = {{CL_BGRA, CL_UNORM_INT8}};
  for (const cl_channel_order order : {CL_R, CL_RG, CL_RGBA}) {
    for (const cl_channel_type type : PlainChannelTypes()) formats.push_back({order, type});
  }
  return formats;
}

}  // namespace cltape::stub
