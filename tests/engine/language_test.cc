// What today's GPUs have beyond OpenCL C 1.2, on the profiles that have it.
#include <cmath>

#include "engine/engine_bench.h"

namespace cltape::test::language {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

constexpr const char* kHalf = "\n#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n#line 1\n";

class DeviceBench : public EngineBench {
 public:
  explicit DeviceBench(const char* device, SimulatorOptions options = {})
      : EngineBench(std::move(options), Driver::kEngine, DeviceProfile::Named(device)),
        profile_(DeviceProfile::Named(device)) {}

  // In the newest language of the device, with half if it has that.
  std::vector<int> Run(const std::string& body, const std::string& before = "", const std::string& options = "") {
    const int version = profile_.opencl_c_version;
    return Compute(Around(body, (profile_.HasExtension("cl_khr_fp16") ? kHalf : "") + before),
                   (version == 30   ? "-cl-std=CL3.0 "
                    : version == 20 ? "-cl-std=CL2.0 "
                                    : "") +
                       options);
  }

 private:
  DeviceProfile profile_;
};

struct Result {
  const char* name;
  const char* device;
  int expected;  // In out[101], which is item 37 of its group.
  const char* body;
  const char* before = "";
};

void PrintTo(const Result& result, std::ostream* out) { *out << result.name; }

// clang-format off
constexpr Result kResults[] = {
    {"HalfRoundsAtEachStep", "mali-g610", 2048, "half sum = 0; for (int n = 0; n < 3000; n++) sum += (half)in[1]; out[i] = sum;"},
    {"HalfOverflowsInABuiltIn", "mali-g610", -1, "short2 infinite = isinf(exp((half2)(11, 12) * (half)in[1])); out[i] = infinite.x * 10 + infinite.y;"},
    {"HalfIsRoundedAsAsked", "intel-uhd", 0x6801'6800,
     "out[i] = as_int((half2)(convert_half_rtz(2049 * in[1]), convert_half2_rtp((float2)2048.5f * in[1]).y));"},
    {"HalfIsRoundedFarFromItsRange", "portable", 0x7bff'0001,
     "vstore_half_rtp(0x1.08p-95f * in[1], 0, (global half*)(out + i)); vstore_half_rtn(1e9 * in[1], 1, (global half*)(out + i));"},
    {"HalfAtItsEdges", "intel-uhd", 0x3bff + 1 + 0x3c01,
     "half whole, tiny = as_half((short)in[1]); out[i] = as_short(fract(-tiny, &whole)) - (int)whole + 9 * isnormal(tiny)"
     "+ as_short(nextafter((half)in[1], 2.0h));"},
    {"HalfIsSelectedByItsBits", "mali-g610", 0x7c01, "out[i] = as_short2(select((half2)0, as_half2(0x7c01 * in[1]), (short2)-1)).x;"},

    {"SubGroupsOfMali", "mali-g610", 16'02'05, "out[i] = sub_group_reduce_add(10000) + 100 * get_sub_group_id() + get_sub_group_local_id();"},
    {"SubGroupsOfIntel", "intel-uhd", 32'02, "out[i] = 100 * get_sub_group_size() + get_num_sub_groups();"},
    {"SubGroupsOfAmd", "amd-radeon-vii", 37, "out[i] = sub_group_scan_exclusive_add(1);"},
    {"IntelsRequiredSize", "intel-uhd", 103, "out[i] = sub_group_reduce_max(i);", "__attribute__((intel_reqd_sub_group_size(8)))"},
    {"QualcommsRequiredSize", "adreno-650", 37 ^ 33, "out[i] = qcom_sub_group_shuffle_xor((float)l, 33, CLK_SUB_GROUP_SHUFFLE_WIDTH_WAVE_SIZE_QCOM, 0.0f);",
     "__attribute__((qcom_reqd_sub_group_size(\"half\")))"},
    {"SignsInReductions", "intel-uhd", -63 + 0, "out[i] = sub_group_reduce_min((char)-l) + sub_group_reduce_min(l == 33 ? 0 : ~0u);"},
    {"ScanOfHalves", "intel-uhd", 3, "out[i] = sub_group_scan_inclusive_add(0.5h);"},
    {"BallotOfThoseThatTakePart", "intel-uhd", 0x2a, "if (l & 1) out[i] = sub_group_ballot(l < 38).x;"},
    {"Clusters", "intel-uhd", 36 + 37 + 38 + 39, "out[i] = sub_group_clustered_reduce_add(l, 4);"},
    {"ItemsMeetAgainAfterALoop", "intel-uhd", 32 + 24,
     "int n = 0; for (int turn = 0; turn < l % 4; turn++) n += sub_group_non_uniform_reduce_add(1);"
     "out[i] = n + sub_group_non_uniform_reduce_add(1);"},
    {"NoneGetsAheadInALoop", "intel-uhd", 3 * (32 + 16),
     "for (int turn = 0; turn < in[3]; turn++) { out[i] += sub_group_non_uniform_reduce_add(1); if (l & 1) out[i] += sub_group_non_uniform_reduce_add(1); }"},
    {"OneSubGroupWaitsForALaterOne", "intel-uhd", 9,
     "local atomic_int flag; if (l == 0) atomic_init(&flag, 0); barrier(CLK_LOCAL_MEM_FENCE);"
     "if (l == 63) atomic_store(&flag, 9); while (atomic_load(&flag) == 0) {} out[i] = atomic_load(&flag);"},
    {"SubGroupsOfAnArc", "intel-arc-a770", 32, "out[i] = get_sub_group_size();"},
    {"SubGroupHandsOverToAnotherGroup", "intel-uhd", 7,
     "if (i < 32) in[i] = 7; sub_group_barrier(CLK_GLOBAL_MEM_FENCE); if (l % 32 == 0) atomic_fetch_add((global atomic_int*)out, 1);"
     "sub_group_barrier(CLK_GLOBAL_MEM_FENCE); if (i == 101) out[i] = in[9];"},
    {"BarrierWithTheDevicesScope", "intel-uhd", 7,
     "if (i == 9) in[i] = 7; work_group_barrier(CLK_GLOBAL_MEM_FENCE, memory_scope_device); if (l == 0) atomic_inc(out);"
     "work_group_barrier(CLK_GLOBAL_MEM_FENCE, memory_scope_device); if (i == 101) out[i] = in[9];"},
    {"AtomicsOfVersion2", "mali-g610", 256, "atomic_int* sum = (global atomic_int*)out + 101; int seen = atomic_load(sum);"
     "while (!atomic_compare_exchange_weak(sum, &seen, seen + 1)) {}"},
    {"DenormalResultOfABuiltIn", "mali-g610", 4 << 19, "float x = exp2((float)-in[130]); int2 q; out[i] = as_int(x + rootn(x, 1) + remainder(x, 1) + remquo((float2)x, 1, &q).y);"},
    {"WholeSubGroupsLeaveEarly", "mali-g610", 32, "if (l < 32) return; out[i] = sub_group_broadcast(l, 0);"},
    {"ShuffleFromOutsideIsDropped", "intel-uhd", 6, "int sum = 1; for (int by = 1; by < 32; by *= 2) {"
     "int other = sub_group_shuffle_up(sum, by); if (get_sub_group_local_id() >= by) sum += other; } out[i] = sum;"},
    {"IntelsShuffleOfTwoValues", "intel-uhd", -35, "out[i] = intel_sub_group_shuffle_down(l, -l, 30);"},
    {"IntelsBlockRead", "intel-uhd", 37, "out[i] = intel_sub_group_block_read2((global uint*)in).y;"},
    {"SubGroupBarrierOrdersItsItems", "mali-g610", 1100 * 36,
     "local int a[64]; for (int n = 0; n < 1100; n++) { a[l] = l; sub_group_barrier(CLK_LOCAL_MEM_FENCE);"
     "out[i] += a[l ^ 1] + a[l & ~15] - (l & ~15); sub_group_barrier(CLK_LOCAL_MEM_FENCE); }"},
    {"WorkGroupFunctions", "mali-g610", 38 + 127 + 9, "out[i] = work_group_scan_inclusive_add(1) + work_group_reduce_max(i) + work_group_broadcast(l, 9);"},

    {"GenericPointersKnowTheirSpace", "intel-uhd", 124, "local int a; int b; out[i] = 100 * f(out) + 10 * f(&a) + f(&b);",
     "int f(int* p) { return (to_global(p) != 0) + 2 * (to_local(p) != 0) + 4 * (to_private(p) != 0); }"},
    {"GenericPointersReachEachSpace", "intel-uhd", 303, "local int a[64]; int b; put(a + l, i); put(&b, i); put(out + i, i); out[i] += a[l] + b;",
     "void put(int* p, int x) { *p = x; }"},
    {"ProgramScopeVariables", "mali-g610", 8 + 'b', "out[i] = *at + text[1] + zero;",
     "global int table[] = {7, 8}, zero; global int* global at = table + 1; constant char* global text = \"ab\";"},
    {"Blocks", "mali-g610", 2 * (101 + 37) + 1, "int (^add)(int) = ^(int x) { return x + in[l]; }; int (^one)(void) = ^{ return 1; }; out[i] = twice(add(i)) + one();",
     "int (^const twice)(int) = ^(int x) { return 2 * x; };"},
    {"DotProducts", "adreno-750", INT32_MAX - 250 - 4, "out[i] = dot_acc_sat_4x8packed_ss_int(0x7f * in[1], 2, INT_MAX - 5) - 250 + dot((char4)-1, (uchar4)in[1]);"},
    {"ArmsDotProduct", "mali-g610", 3, "out[i] = arm_dot_acc((char4)(1, 2, 3, -4), (char4)in[1], 1);"},
    {"AmdsMediaOperations", "amd-radeon-vii", 0x78ab'cdef + 0xb, "out[i] = amd_bytealign((uint2)0x12345678, (uint2)0xabcdef01, (uint2)in[1]).y + amd_bfe(0xabcu, 4u, 4u);"},
    {"QualcommsVectorsOf32", "adreno-750", 12, "float32 v = 0; v.sh = 5; v.sv = 7; out[i] = v.hi.s1 + v.hi.sf;",
     "\n#pragma OPENCL EXTENSION cl_qcom_extra_vector_types : enable\n"},

    {"DenormalsAreKept", "nvidia-h200", 0x400000, "out[i] = as_int(FLT_MIN / in[2]);"},
    {"DenormalsAreFlushed", "apple-m4-pro", 0, "out[i] = as_int(FLT_MIN / in[2]);"},
    {"DenormalDoublesAreNeverFlushed", "portable", 1, "out[i] = DBL_MIN / in[2] > 0;"},
};
// clang-format on

class Results : public testing::TestWithParam<Result> {};

TEST_P(Results, AreThoseOfTheSpecification) {
  const Result& result = GetParam();
  DeviceBench bench(result.device);
  EXPECT_EQ(bench.Run(result.body, result.before).at(101), result.expected);
  EXPECT_THAT(bench.Hazards(), IsEmpty());
}

INSTANTIATE_TEST_SUITE_P(Language, Results, testing::ValuesIn(kResults), testing::PrintToStringParamName());

// clang-format off
constexpr KernelBug kBugs[] = {
    {"CollectiveThatSomeSkip", "barrier-divergence", "of a sub-group reach a collective", "if (l < (BUG ? 40 : 32)) out[i] = sub_group_reduce_add(1);"},
    {"WorkGroupFunctionThatSomeSkip", "barrier-divergence", "of a group reach a collective", "if (!BUG || l < 32) out[i] = work_group_all(1);"},
    {"ShuffleForAWiderSubGroup", "undefined-read", "beyond the sub-group", "out[i] = sub_group_shuffle_xor(i, BUG ? 32 : 16);"},
    {"BroadcastFromSeveral", "kernel-fault", "different sources", "out[i] = sub_group_broadcast(i, BUG * (l & 1));"},
    {"UndefinedValueInAReduction", "undefined-read", "private \"x\"", "int x; if (!BUG || l != 3) x = 1; out[i] = sub_group_reduce_add(x);"},
    {"UndefinedHalf", "undefined-read", "private \"x\"", "half x; if (!BUG) x = 1; out[i] = sin(x);"},
    {"LockstepIsAssumed", "kernel-race", "local \"a\"", "local int a[64]; a[l] = l; if (!BUG) sub_group_barrier(CLK_LOCAL_MEM_FENCE); out[i] = a[l ^ 1];"},
    {"SubGroupBarrierForTheOtherSpace", "kernel-race", "\"in\"", "in[i] = 0; sub_group_barrier(BUG ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE); out[i] = in[i ^ 1];"},
    {"SubGroupBarrierForTheWholeGroup", "kernel-race", "local \"a\"",
     "local int a[2]; if (l % 32 == 0) a[l / 32] = 1; sub_group_barrier(CLK_LOCAL_MEM_FENCE); out[i] = a[BUG ? 0 : l / 32];"},
    {"NextWriteAfterASubGroupsRead", "kernel-race", "local \"a\"",
     "local int a[64]; for (int n = 0; n < 2; n++) { a[l] = n; sub_group_barrier(CLK_LOCAL_MEM_FENCE); out[i] = a[l ^ 1];"
     "if (!BUG) sub_group_barrier(CLK_LOCAL_MEM_FENCE); }"},
    {"WriteAfterTheReadsOfOtherSubGroups", "kernel-race", "local \"a\"",
     "local int a; if (l == 0) a = 1; barrier(CLK_LOCAL_MEM_FENCE); if (BUG || l < 32) out[i] = a; sub_group_barrier(CLK_LOCAL_MEM_FENCE); if (l == 0) a = 2;"},
    {"AtomicWithTheScopeOfAGroup", "kernel-race", "memory_scope_device",
     "atomic_fetch_add_explicit((global atomic_int*)out + (BUG ? 0 : i / 64), 1, memory_order_relaxed, memory_scope_work_group);"},
    {"AtomicOfAGroupBeforeOneOfTheDevice", "kernel-race", "memory_scope_device",
     "if (i == 0 || i == 1 || i == 64) atomic_fetch_add_explicit((global atomic_int*)out, 1, memory_order_relaxed,"
     "BUG && i == 1 ? memory_scope_work_group : memory_scope_device);"},
    {"AtomicLoadWithTheScopeOfAGroup", "kernel-race", "memory_scope_device",
     "if (i == 0) atomic_inc(in); if (i == 64) out[i] = atomic_load_explicit((global atomic_int*)in, memory_order_relaxed,"
     "BUG ? memory_scope_work_group : memory_scope_device);"},
    {"AtomicWithTheScopeOfASubGroup", "kernel-race", "memory_scope_work_group",
     "atomic_fetch_add_explicit((global atomic_int*)out + i / (BUG ? 64 : 32), 1, memory_order_relaxed, memory_scope_sub_group);"},
    {"LocalAtomicWithTheScopeOfASubGroup", "kernel-race", "memory_scope_work_group",
     "local atomic_int n; if (l == 0) atomic_init(&n, 0); barrier(CLK_LOCAL_MEM_FENCE); for (int turn = 0; turn < 2; turn++) {"
     "if (l / 32 == turn) atomic_fetch_add_explicit(&n, 1, memory_order_relaxed, memory_scope_sub_group); if (!BUG) barrier(CLK_LOCAL_MEM_FENCE); }"},
    {"HandoverWithTheScopeOfASubGroup", "kernel-race", "at a scope that includes both",
     "if (i == 0) { out[0] = 5; atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_release, memory_scope_sub_group); atomic_inc(in); }"
     "if (i == (BUG ? 32 : 31) && atomic_or(in, 0)) { atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_acquire, memory_scope_sub_group); out[1] = out[0]; }"},
    {"FenceForTheOtherSpace", "kernel-race", "that its flags name",
     "if (i == 0) { out[0] = 5; atomic_work_item_fence(BUG ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE, memory_order_release, memory_scope_device); atomic_inc(in); }"
     "if (i == 64 && atomic_or(in, 0)) { atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_acquire, memory_scope_device); out[1] = out[0]; }"},
    {"HandoverThroughANeighbourThatStaysInItsGroup", "kernel-race", "at a scope that includes both",
     "if (i == 0) { out[0] = 5; atomic_store_explicit(&near, 1, memory_order_release, memory_scope_work_group); }"
     "if (i == 1 && atomic_load_explicit(&near, memory_order_acquire, memory_scope_work_group)) {"
     "atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_release, BUG ? memory_scope_work_group : memory_scope_device); atomic_inc(in); }"
     "if (i == 64 && atomic_load((global atomic_int*)in)) out[1] = out[0];", "global atomic_int near;"},
    {"LockOfRelaxedAtomics", "kernel-race", "memory_order_acquire",
     "if (l == 0) { while (atomic_exchange_explicit(&lock, 1, BUG ? memory_order_relaxed : memory_order_acquire)) {} out[0] += 1;"
     "atomic_store_explicit(&lock, 0, BUG ? memory_order_relaxed : memory_order_release); }", "global atomic_int lock;"},
    {"ClustersOfThree", "kernel-fault", "power of two", "out[i] = sub_group_clustered_reduce_add(1, 4 - BUG);"},
    {"MisalignedBlockWrite", "kernel-fault", "multiple of 16", "if (i < 32) intel_sub_group_block_write((global uint*)out + 4 - BUG, 1u);"},
    {"BlockReadPastTheEnd", "out-of-bounds", "\"in\"[256]", "out[i] = intel_sub_group_block_read((global uint*)in + 224 + BUG);"},
    {"ProgramScopeArray", "out-of-bounds", "global \"table\"[2]", "out[i] = table[l % (2 + BUG)];", "global int table[2];"},
    {"RaceOnAProgramScopeVariable", "kernel-race", "global \"count\"", "if (BUG) count++; else atomic_inc(&count);", "global int count;"},
};
// clang-format on

class LanguageBugs : public testing::TestWithParam<KernelBug> {};

TEST_P(LanguageBugs, AreReportedOnce) {
  const KernelBug& bug = GetParam();
  DeviceBench bench("intel-uhd");
  bench.Run(bug.body, bug.before, "-DBUG=0");
  EXPECT_THAT(bench.Hazards(), IsEmpty());
  bench.Run(bug.body, bug.before, "-DBUG=1");
  EXPECT_THAT(bench.Hazards(), ElementsAre(AllOf(StartsWith(std::string("hazard: ") + bug.kind), HasSubstr(bug.words),
                                                 HasSubstr("k.cl:2 "))));
}

INSTANTIATE_TEST_SUITE_P(Language, LanguageBugs, testing::ValuesIn(kBugs), testing::PrintToStringParamName());

TEST(Language, AReductionThatCountsOnLockstepIsReportedAndGetsItsSum) {
  DeviceBench bench("amd-radeon-vii");
  const std::vector<int> out = bench.Run(
      "local int a[64]; a[l] = l; barrier(CLK_LOCAL_MEM_FENCE);"
      "for (int step = 32; step > 0; step /= 2) if (l < step) a[l] += a[l + step];"
      "if (l == 0) out[i] = a[0];");
  EXPECT_EQ(out.at(0), 63 * 32);
  EXPECT_THAT(bench.Hazards(), ElementsAre(HasSubstr("kernel-race")));
}

TEST(Language, ABallotHasTheBitsOfTheLargestSubGroupAlsoInASmallerOne) {
  DeviceBench bench("intel-uhd");
  cl_kernel kernel = bench.Kernel(bench.Built(R"(
    kernel void k(global int* out) {
      uint4 bits = (uint4)(0x40001000, 1, 1, 1);
      int4 seen = (int4)(get_sub_group_size(), sub_group_ballot_bit_count(bits), sub_group_ballot_find_lsb(bits),
                         sub_group_ballot_find_msb(bits));
      if (get_local_id(0) == 39) vstore4(seen, 0, out);
    })",
                                              "-cl-std=CL3.0"));
  cl_mem out = bench.New(4);
  bench.Launch(kernel, 40, 40, out);
  EXPECT_THAT(bench.Read(out), ElementsAre(8, 2, 12, 30));
  EXPECT_THAT(bench.Hazards(), IsEmpty());
}

TEST(Language, TheLargestSubGroupHasTheRequiredSizeAlsoInASmallerGroup) {
  DeviceBench bench("intel-uhd");
  cl_kernel kernel = bench.Kernel(bench.Built(R"(
    __attribute__((intel_reqd_sub_group_size(16))) kernel void k(global int* out) {
      vstore2((int2)(get_max_sub_group_size(), get_sub_group_size()), 0, out);
    })"));
  const size_t group = 4;
  cl_mem out = bench.New(2);
  bench.Launch(kernel, group, group, out);
  EXPECT_THAT(bench.Read(out), ElementsAre(16, 4));
  size_t most = 0;
  EXPECT_EQ(bench.api.GetKernelSubGroupInfo(kernel, bench.devices[0], CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE,
                                            sizeof group, &group, sizeof most, &most, nullptr),
            CL_SUCCESS);
  EXPECT_EQ(most, 16);
}

// On two threads, one group would wait for the other's page between its look at the cell and its atomic.
TEST(Language, AtomicsOfTooNarrowAScopeAreFoundInALargeLaunch) {
  DeviceBench bench("intel-uhd");
  cl_kernel kernel = bench.Kernel(bench.Built(DeviceBench::Around(R"(
    int group = get_group_id(0), sum = 0;
    if (l == 0) out[1 + group] = 1;
    for (int n = 0; n < 20000; n++) sum += in[n % 256] >> l % 8;
    in[256 + i] = sum;
    if (l == 63 && (group == 5 || group == 6))
      atomic_fetch_add_explicit((global atomic_int*)out, 1, memory_order_relaxed, memory_scope_work_group);)"),
                                              "-cl-std=CL3.0"));
  bench.Launch(kernel, 512, 64, bench.Counting(1024), bench.Counting());
  EXPECT_THAT(bench.Hazards(), ElementsAre(HasSubstr("memory_scope_device")));
}

TEST(Language, KernelsShareTheVariablesOfTheirProgram) {
  DeviceBench bench("mali-g610");
  const std::string source =
      "global int sum = 1; global int* global at; kernel void add(void) { sum += 10; at = &sum; }"
      "kernel void k(global int* out) { *out = *at; }";
  cl_mem out = bench.Buffer({0});
  for (const int launches : {3, 1}) {
    cl_program program = bench.Built(source, "-cl-std=CL2.0");
    for (int n = 0; n < launches; ++n) bench.Launch(bench.Kernel(program, "add"), 1, 1);
    bench.Launch(bench.Kernel(program), 1, 1, out);
    EXPECT_THAT(bench.Read(out), ElementsAre(1 + 10 * launches));
  }
  EXPECT_THAT(bench.Hazards(), IsEmpty());
}

TEST(Language, AddressesHaveTheDevicesBits) {
  DeviceBench bench("videocore-iv");
  cl_kernel kernel = bench.Kernel(bench.Built(R"(
    typedef struct { global int* at; size_t step; } Cursor;
    kernel void k(global int* a, int last) {
      Cursor both[2] = {{a + 1, -1}, {a, last}};
      a[1] = sizeof(Cursor) + vload2(get_global_id(0), a).x;
      a[2] = both[a[0] & 1].at[both[a[0] & 1].step] + (get_global_id(0) - 1 == UINT_MAX);
    })"));
  cl_mem buffer = bench.Buffer({10, 0, 0});
  bench.Launch(kernel, 1, 1, buffer, 0);
  EXPECT_THAT(bench.Read(buffer), ElementsAre(10, 18, 11));
  EXPECT_THAT(bench.Hazards(), IsEmpty());
  bench.Launch(kernel, 1, 1, bench.Buffer({1, 0, 0}), 3);
  EXPECT_THAT(bench.Hazards(), ElementsAre(HasSubstr("\"a\"[3]")));
}

TEST(Language, OnlyTheListedVersionsBuild) {
  DeviceBench bench("intel-uhd");
  cl_program program = bench.Source("kernel void k(void) {}");
  EXPECT_THAT(ErrorOutputOf([&] { EXPECT_EQ(bench.Build(program, "-cl-std=CL2.0"), CL_BUILD_PROGRAM_FAILURE); }),
              HasSubstr("CL_DEVICE_OPENCL_C_ALL_VERSIONS"));
  EXPECT_EQ(bench.Build(program, "-cl-std=CL3.0"), CL_SUCCESS);
}

TEST(Language, AnUnpublishedBuiltInIsNotGuessed) {
  DeviceBench bench("adreno-750");
  cl_kernel kernel =
      bench.Kernel(bench.Built("kernel void k(global int* a) { *a = qcom_get_physical_sub_group_id(); }"));
  EXPECT_THAT(ErrorOutputOf([&] { EXPECT_NE(bench.Launch(kernel, 1, 1, bench.Buffer({0})), CL_SUCCESS); }),
              AllOf(HasSubstr("not simulated"), HasSubstr("qcom_get_physical_sub_group_id")));
}

TEST(Language, AnEnqueueFromTheDeviceStopsOnlyItsOwnKernel) {
  DeviceBench bench("mali-g610");
  cl_program program = bench.Built(R"(
    kernel void parent(global int* a) { enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1), ^{}); }
    kernel void k(global int* a) { *a = 7; })",
                                   "-cl-std=CL2.0");
  EXPECT_EQ(bench.Value<size_t>(&Backend::GetProgramInfo, program, CL_PROGRAM_NUM_KERNELS), 2U);
  cl_mem out = bench.Buffer({0});
  bench.Launch(bench.Kernel(program), 1, 1, out);
  EXPECT_THAT(bench.Read(out), ElementsAre(7));
  EXPECT_THAT(ErrorOutputOf([&] { EXPECT_NE(bench.Launch(bench.Kernel(program, "parent"), 1, 1, out), CL_SUCCESS); }),
              HasSubstr("not simulated: kernel \"parent\": it uses"));
}

TEST(Language, AMaliRunsSmallerGroupsOfAKernelWithLargeArrays) {
  DeviceBench bench("mali-g610");
  const auto limit_of = [&](const std::string& options) {
    cl_kernel kernel = bench.Kernel(
        bench.Built("HEAD kernel void k(global int* a) { KIND int w[N] = {1}; *a = w[*a]; }", "-DKIND= " + options));
    return bench.Value<size_t>(&Backend::GetKernelWorkGroupInfo, kernel, bench.devices[0], CL_KERNEL_WORK_GROUP_SIZE);
  };
  EXPECT_EQ(limit_of("-DHEAD= -DN=32"), 1024U);
  EXPECT_EQ(limit_of("-DHEAD= -DN=33"), 512U);
  EXPECT_EQ(limit_of("-DHEAD= -DN=33 -DKIND=const"), 1024U);
  EXPECT_EQ(limit_of("-DHEAD=__attribute__((reqd_work_group_size(1024,1,1))) -DN=33"), 1024U);
}

// The errors of sin(1) to sin(255), in ULPs.
std::vector<double> ErrorsOfSine(uint64_t seed) {
  const std::vector<int> bits = DeviceBench("portable", {.seed = seed}).Run("out[i] = as_int(sin((float)in[i]));");
  EXPECT_EQ(bits.at(0), 0);
  std::vector<double> errors;
  for (size_t i = 1; i < bits.size(); ++i) {
    const double exact = std::sin(static_cast<double>(i));
    errors.push_back((std::bit_cast<float>(bits[i]) - exact) / std::ldexp(1.0, std::ilogb(exact) - 23));
  }
  return errors;
}

TEST(Language, WithASeedBuiltInsErrAsFarAsTheyMay) {
  EXPECT_THAT(ErrorsOfSine(0), testing::Each(testing::DoubleNear(0, 2)));
  const std::vector<double> errors = ErrorsOfSine(1);
  EXPECT_THAT(errors, testing::Each(testing::DoubleNear(0, 4)));
  EXPECT_LT(std::ranges::min(errors), -3);
  EXPECT_GT(std::ranges::max(errors), 3);
  EXPECT_EQ(errors, ErrorsOfSine(1));
  EXPECT_NE(errors, ErrorsOfSine(2));
  const std::vector<int> roots =
      DeviceBench("intel-uhd", {.seed = 1})
          .Run("out[i] = as_int(sqrt((float)in[i]));", "", "-cl-fp32-correctly-rounded-divide-sqrt");
  EXPECT_EQ(std::bit_cast<float>(roots.at(2)), std::sqrt(2.0F));
}

}  // namespace
}  // namespace cltape::test::language
