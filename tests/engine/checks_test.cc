// Each kind of bug gives one report with its line, and the same kernel without it gives none.
#include "engine/engine_bench.h"

namespace cltape::test::checks {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

// clang-format off
constexpr KernelBug kBugs[] = {
    {"ReadPastTheEnd", "out-of-bounds", "reads argument \"in\"[256] (buffer#", "out[i] = in[i + BUG]; // here"},
    {"WriteBeforeTheStart", "out-of-bounds", "writes argument \"out\"[-1]", "out[i - BUG] = 1; // here"},
    {"OneStrayIndexInSeveralLines", "out-of-bounds", "(4 times", "int sum = in[i + BUG] + out[i + BUG]; // here\n in[i + BUG] = sum;\n out[i + BUG] = 0;"},
    {"FarIndex", "out-of-bounds", "(255 times", "out[i] = in[i * (BUG ? 1l << 40 : 1)]; // here"},
    {"IndexThatLandsInAnotherBuffer", "out-of-bounds", "argument \"in\"", "if (i == 0) *out = in[BUG * (out - in + 1)]; // here"},
    {"PoisonAsAnIndexIsNoSecondBug", "out-of-bounds", "\"in\"[256]", "int j = in[i + BUG]; // here\n if (j > 5) out[i] = in[j];"},
    {"LocalArray", "out-of-bounds", "local \"a\"[64], which has 64 elements",
     "local int a[64], b[64]; b[l] = 0;\n a[l + BUG] = 1; // here"},
    {"PrivateArrayInAFunction", "out-of-bounds", "private \"w\"[4]",
     "int w[4] = {1, 2, 3, 4};\n out[i] = *at(w, i % (4 + BUG)); // here", "int* at(int* p, int n) { return p + n; }"},
    {"PrivateArrayAtAFixedIndex", "out-of-bounds", "private \"w\"[2]", "int w[2] = {i, l}, *p = w;\n out[i] = p[1 + BUG]; // here"},
    {"ConstantArray", "out-of-bounds", "constant \"t\"[3]", "out[i] = t[i % (3 + BUG)]; // here", "constant int t[] = {1, 2, 3};"},
    {"VectorOverTheEnd", "out-of-bounds", "16 bytes at offset 1012", "out[i] = vload4(0, in + 252 + BUG).x; // here"},
    {"PointerInAStruct", "out-of-bounds", "\"in\"[256]",
     "Row a = {in, i}, b = a;\n out[i] = b.p[b.n + BUG]; // here", "typedef struct { global int* p; int n; } Row;"},
    {"PointerFromAnInteger", "out-of-bounds", "\"in\"[256]", "out[i] = *(global int*)((ulong)in + 4 * (i + BUG)); // here"},
    {"ChosenPointer", "out-of-bounds", "private \"b\"[2]",
     "int a[8] = {0}, b[2] = {0};\n out[i] = (i & 1 ? a : b)[1 + BUG]; // here"},
    {"LaneOfAVector", "out-of-bounds", "a lane", "int4 v = i;\n out[i] = v[i % (4 + BUG)]; // here"},
    {"Atomic", "out-of-bounds", "updates argument \"out\"[256]", "atomic_inc(out + i + BUG); // here"},
    {"SecondResultOfABuiltIn", "out-of-bounds", "writes", "frexp(1.0f, out + i + BUG); // here"},
    {"MisalignedVector", "misaligned-access", "no multiple of 16", "out[i] = ((global int4*)(in + 4 - BUG))->x + dot(convert_float4(*(global int4*)(in + 4 - BUG)), 1); // here"},
    {"LaneOfAMisalignedVector", "misaligned-access", "no multiple of 16", "if (i < 32) ((global int4*)(out + 4 - BUG))[i].z = 1; // here"},
    {"LaneOfAVectorInMemory", "out-of-bounds", "a lane", "if (i < 32) ((global int4*)out)[i][i % (4 + BUG)] = 1; // here"},
    {"TapsOfAStencil", "out-of-bounds", "(2 times", "if (!BUG && i % 255 == 0) return; int sum = in[i - 1]; // here\n out[i] = sum + in[i + 1];"},
    {"MisalignedLocal", "misaligned-access", "no multiple of 4",
     "local char a[512];\n *(local int*)(a + 8 * l + BUG) = 1; // here"},
    {"NullPointer", "null-pointer", "a null pointer", "global int* p = BUG && i == 3 ? 0 : out;\n p[i] = 1; // here"},
    {"WriteToAConstant", "read-only-write", "constant memory",
     "if (i == 0) *(global int*)(BUG ? (ulong)t : (ulong)out) = 1; // here", "constant int t[] = {1};"},
    {"BranchOnAVariable", "undefined-read", "private \"x\", which was not set",
     "int x; if (!BUG || i != 7) x = 1;\n if (x) out[i] = 1; // here"},
    {"VariableOfAnEarlierTurn", "undefined-read", "private \"x\"",
     "for (int n = 0; n < 2; n++) { int x; if (!BUG || n == 0) x = 1;\n if (x) out[i] = 1; // here\n }"},
    {"IndexFromAnArray", "undefined-read", "indexes with",
     "int a[4]; for (int n = BUG; n < 4; n++) a[n] = n;\n out[i] = in[a[i % 4]]; // here"},
    {"SumThatIsDownloaded", "undefined-read", "is computed from private \"sum\"",
     "int sum; if (!BUG) sum = 0;\n for (int n = 0; n < 3; n++) sum += in[n]; // here\n out[i] = sum;"},
    {"LocalMemoryThatIsDownloaded", "undefined-read", "comes from local \"a\"",
     "local int a[64]; if (l >= BUG) a[l] = 1; barrier(CLK_LOCAL_MEM_FENCE);\n out[i] = a[63 - l]; // here"},
    {"LocalMemoryOfTheGroupBefore", "undefined-read", "local \"a\"",
     "local int a; if (l == 0 && (!BUG || i == 0)) a = 1; barrier(CLK_LOCAL_MEM_FENCE);\n if (a) out[i] = 1; // here"},
    {"FieldOfAStruct", "undefined-read", "private \"p\"",
     "Pair p; p.a = 1; if (!BUG) p.b = 2;\n if (i < 128) ((global Pair*)out)[i] = p; // here", "typedef struct { char a; int b; } Pair;"},
    {"ElementOfAStructsArray", "undefined-read", "private \"m\"",
     "Matrix m; for (int n = BUG; n < 16; n++) m.a[n] = n;\n if (i < 16) ((global Matrix*)out)[i] = m; // here", "typedef struct { int a[16]; } Matrix;"},
    {"ElementBesideAnotherUndefinedOne", "undefined-read", "private \"a\"",
     "int a[2], other; a[in[0]] = other; if (!BUG) a[1] = 1;\n out[i] = a[in[1]]; // here", "", "-w"},
    {"ThroughABuiltIn", "undefined-read", "private \"x\"", "float x; if (!BUG) x = 1;\n out[i] = sqrt(x); // here"},
    {"MissingReturn", "undefined-read", "branches on", "if (f(BUG)) out[i] = 1; // here", "int f(int x) { if (x == 0) return 1; }", "-w"},
    {"MissingBarrier", "kernel-race", "two work-items use local \"a\"[",
     "local int a[64]; a[l] = i; if (!BUG) barrier(CLK_LOCAL_MEM_FENCE);\n out[i] = a[63 - l]; // here"},
    {"MissingBarrierBeforeTheNextTurn", "kernel-race", "local \"a\"",
     "local int a[64]; for (int n = 0; n < 2; n++) {\n a[l] = n + l; // here\n barrier(CLK_LOCAL_MEM_FENCE);"
     "out[i] += a[63 - l]; if (!BUG) barrier(CLK_LOCAL_MEM_FENCE); }"},
    {"BarrierForTheOtherSpace", "kernel-race", "barrier(CLK_GLOBAL_MEM_FENCE)",
     "in[i] = 1; barrier(BUG ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE);\n out[i] = in[i ^ 1]; // here"},
    {"FirstReaderWritesLater", "kernel-race", "local \"a\"",
     "local int a; if (l == 0) a = 1; barrier(CLK_LOCAL_MEM_FENCE); out[i] = a;"
     "barrier(BUG ? CLK_GLOBAL_MEM_FENCE : CLK_LOCAL_MEM_FENCE);\n if (l == 0) a = 2; // here"},
    {"BarrierDoesNotOrderGroups", "kernel-race", "two groups",
     "in[i] = 1; barrier(CLK_GLOBAL_MEM_FENCE);\n out[i] = in[i ^ (BUG ? 64 : 1)]; // here"},
    {"WriteThatItsGroupHasReadSince", "kernel-race", "two groups",
     "if (i == 0) in[0] = 5; // here\n barrier(CLK_GLOBAL_MEM_FENCE);\n if (BUG || i < 64) out[i] = in[0];"},
    {"CounterClearedWithNoBarrier", "kernel-race", "local \"count\"",
     "local int count;\n if (l == 0) count = 0; // here\n if (!BUG) barrier(CLK_LOCAL_MEM_FENCE); atomic_inc(&count);"},
    {"CounterWithNoAtomic", "kernel-race", "argument \"out\"[0]", "if (BUG) ++*out; else atomic_inc(out); // here"},
    {"UsedLaneOfAVector", "kernel-race", "argument \"in\"", "int2 v = *(global int2*)in; // here\n out[i] = v.y; if (i == 9) in[BUG] = 99;"},
    {"WritesOfOtherValues", "kernel-race", "let only one write", "out[i / 64] = BUG ? l : 1; // here"},
    {"ReadBeforeAnothersAtomic", "kernel-race", "with no atomic",
     "if (i < 64) out[i] = *in; // here\n barrier(BUG ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE); if (i == 0) atomic_inc(in);"},
    {"ReadBesideAtomics", "kernel-race", "updates", "atomic_inc(in);\n if (BUG) out[i] = *in; // here"},
    {"ByteOfAnothersWord", "kernel-race", "argument \"out\"", "out[i] = 1;\n ((global char*)out)[4 * (i ^ BUG) + 3] = 2; // here"},
    {"RelaxedAtomicsOrderNothing", "kernel-race", "two groups",
     "if (l != 0) return; in[i] = 1; // here\n"
     "if (atomic_fetch_add_explicit((global atomic_int*)out, 1, BUG ? memory_order_relaxed : memory_order_acq_rel,"
     "memory_scope_device) == 3) out[1] = in[0] + in[64] + in[128] + in[192];", "", "-cl-std=CL3.0"},
    {"EarlyReturn", "barrier-divergence", "item (250,0,0) has ended",
     "if (BUG && i >= 250) return;\n barrier(CLK_LOCAL_MEM_FENCE); // here"},
    {"TwoBarriers", "barrier-divergence", "is at another one", "if (l < 32 || !BUG) f(); else f(); // here",
     "void f(void) { barrier(CLK_LOCAL_MEM_FENCE); }"},
    {"LoopOfUnequalLength", "barrier-divergence", "has ended",
     "for (int n = l; n < (BUG ? 100 : 128); n += 64) barrier(CLK_LOCAL_MEM_FENCE); // here"},
    {"CopyWithNoWait", "unawaited-copy", "no wait",
     "local int a[64]; a[l] = i; barrier(CLK_LOCAL_MEM_FENCE);\n event_t e = async_work_group_copy(out + i - l, a, 64, 0); // here\n"
     "if (!BUG) wait_group_events(1, &e);"},
    {"CopyThatIsUsedEarly", "unawaited-copy", "local \"a\"",
     "local int a[64];\n event_t e = async_work_group_copy(a, in, 64, 0); // here\n if (!BUG) wait_group_events(1, &e);"
     "barrier(CLK_LOCAL_MEM_FENCE); if (a[l] > 5) out[i] = 1; if (BUG) wait_group_events(1, &e);"},
    {"CopyWithOtherArguments", "barrier-divergence", "different arguments",
     "local int a[64];\n event_t e = async_work_group_copy(a, in + BUG * l, 64, 0); // here\n wait_group_events(1, &e);"},
    {"EndlessLoop", "endless-kernel", "--kernel-timeout", "for (uint n = 1; n != 8; n += 1 + BUG) out[i]++; // here"},
    {"EndlessLoopWithABarrier", "endless-kernel", "0.2 s", "while (in[BUG]) barrier(CLK_LOCAL_MEM_FENCE); // here"},
    {"Trap", "kernel-fault", "trap", "if (BUG) __builtin_trap(); // here"},
    {"PrintfOfAFloatAsAnInteger", "kernel-fault", "a float", "if (BUG) printf(\"%d\", 1.5f); // here", "", "-w"},
    {"PrintfWithAnEndlessField", "kernel-fault", "lacks", "if (BUG) printf(\"%2000000000d\", i); // here", "", "-w"},
    {"PrintfWithTooFewArguments", "kernel-fault", "too few", "if (BUG) printf(\"%d %d\", i); // here", "", "-w"},
};
// clang-format on

class Checks : public testing::TestWithParam<KernelBug> {};

TEST_P(Checks, ReportItOnceWithItsLine) {
  const KernelBug& bug = GetParam();
  const std::string source = EngineBench::Around(bug.body, bug.before);
  const bool endless = bug.kind == std::string("endless-kernel");
  EngineBench bench({.kernel_timeout = std::chrono::milliseconds(endless ? 200 : 60'000)});
  bench.Compute(source, std::string("-DBUG=0 ") + bug.options);
  EXPECT_THAT(bench.Hazards(), IsEmpty());
  for (int launch = 0; launch < 2; ++launch) bench.Compute(source, std::string("-DBUG=1 ") + bug.options);
  EXPECT_THAT(bench.Hazards(),
              ElementsAre(AllOf(StartsWith(std::string("hazard: ") + bug.kind), HasSubstr("kernel \"k\""),
                                HasSubstr(bug.words), HasSubstr(MarkedLine(source)), HasSubstr("// here"))));
}

INSTANTIATE_TEST_SUITE_P(Bugs, Checks, testing::ValuesIn(kBugs), testing::PrintToStringParamName());

struct Correct {
  const char* name;
  int expected;  // In out[5].
  const char* body;
  const char* before = "";
  const char* options = "";
};

void PrintTo(const Correct& kernel, std::ostream* out) { *out << kernel.name; }

// clang-format off
constexpr Correct kCorrect[] = {
    {"NeighboursWriteLanesOfOneVector", 5,
     "global int4* v = (global int4*)out + i / 4; if (i % 4 == 0) v->x = i; if (i % 4 == 1) v->y = i;"
     "if (i % 4 == 2) v->wz = i;"},
    {"VectorSwizzledIntoItself", 43, "local int4 v; if (l == 5) { v = (int4)(1, 2, 3, 4); v = v.wzyx; out[i] = 10 * v.x + v.y; }"},
    {"ShuffleThatLooksLikePadding", 9, "int3 a = i, b = 9;"
     "if (i == 0) { *(global int4*)(out + 8) = __builtin_shufflevector(a, b, 0, 1, 2, 3); out[5] = out[11]; }"},
    {"TailOfAUnion", 3, "Tagged t; t.tag = 0; t.u.c = 1; if (i < 32) ((global Tagged*)out)[i] = t; if (i == 1) out[5] = 3;",
     "typedef struct { int tag; union { char c; int w[4]; } u; } Tagged;"},
    {"SwapsAfterABarrier", 256, "int seen = out[5], old; barrier(CLK_LOCAL_MEM_FENCE); while ((old = atomic_cmpxchg(out + 5, seen, seen + 1)) != seen) seen = old;"},
    {"ClangsOwnAtomics", 257, "__sync_fetch_and_add(out + 5, 1); if (__sync_bool_compare_and_swap(out, 0, 1)) __sync_fetch_and_add(out + 5, 1);"},
    {"MathAtItsEdges", 7, "float big = in[1] * 1e30f; out[i] = isinf(sinh((double)big)) + isnan(ldexp(NAN + big, -in[200] << 20)) + !signbit(cospi(in[1] * 0.5f))"
     "+ signbit(tanpi(in[3] * 1.0)) + (pow(big * 1e100, big * -1e100) == 0) + (tgamma((float2)in[5]).y == 24) + !convert_int2_sat((double2)NAN + big).x;"},
    {"LaneByItsNumber", 5, "((global int4*)out)[i / 4][i % 4] += i;"},
    {"ThreeLanesBesideTheFourth", 4,
     "if (i % 4 == 0) ((global int3*)out)[i / 4] = ((global int3*)out)[i / 4] + i; if (i % 4 == 3) out[i] = 1;"},
    {"UnusedLanesAndFieldsAreWrittenByOthers", 3,
     "int2 v = *(global int2*)in; Pair p = ((global Pair*)in)[1]; out[i] = v.y + p.a; if (i == 9) in[0] = in[3] = 99;",
     "typedef struct { int a, b; } Pair;"},
    {"NeighboursWriteBytes", 0x17161514, "((global uchar*)out)[i] = i;"},
    {"AllWriteOneValueAndReadIt", 7, "local int n; n = 7; in[0] = n; out[i] = in[0];"},
    {"SumByCompareAndSwap", 256, "int seen; do seen = out[5]; while (atomic_cmpxchg(out + 5, seen, seen + 1) != seen);"},
    {"UndefinedValuesAreMovedAndDropped", 5,
     "local Item tile[64]; if (l < 9) { Item one; one.tag = 0; one.value = l; tile[l] = one; } barrier(CLK_LOCAL_MEM_FENCE);"
     "Item mine = tile[l]; out[i] = select(0, mine.value + mine.tag, l < 9);", "typedef struct { char tag; int value; } Item;"},
    {"PaddingIsDownloaded", 2, "Item one; one.tag = 0; one.value = i; if (i < 128) ((global Item*)out)[i] = one;",
     "typedef struct { char tag; int value; } Item;"},
    {"UnusedLaneIsDownloaded", 2, "int4 v; v.xyz = i; if (i < 64) ((global int4*)out)[i] = abs(v).x > 999 ? 0 : v * 2;"},
    {"MasksAndShiftsDefineBits", 0x05050505, "uint x; for (int n = 0; n < 4; n++) x = x << 8 | l; if (x) out[i] = x;"},
    {"ZeroDecidesAProduct", 0, "int x; out[i] = x * (in[0]) + (x & in[0]);", "", "-w"},
    {"PartOfAUnion", 5, "union { uint whole; uchar bytes[4]; } u; u.bytes[0] = l; if ((u.whole & 255) == 5) out[i] = 5;"},
    {"DivisionsThatWouldTrap", 2, "out[i] = select(INT_MIN / (in[0] - 1) + 1 % in[0], 12 / (i % 2 * i), i == 5);"},
    {"PointerStraysAndReturns", 5, "global int* p = in - 1000000; out[i] = p[1000000 + i];"},
    {"PrivatePointerThroughAnInteger", 6, "int a[2] = {i, i + 1}; ulong at = (ulong)a; barrier(CLK_LOCAL_MEM_FENCE); out[i] = ((int*)at)[in[1]];"},
    {"ArrayOfPointers", 15, "int a = i, b = 2 * i, *p[2] = {&a, &b}; out[i] = *p[i & 1] + *p[~i & 1];"},
    {"PrivateArrayLivesAcrossBarriers", 18,
     "int a[3]; for (int n = 0; n < in[3]; n++) { a[n] = i + n; barrier(CLK_LOCAL_MEM_FENCE); } out[i] = a[0] + a[1] + a[2];"},
    {"LargePrivateArray", 5, "int a[1 << 19]; if (i == 5) { a[in[9] << 15] = i; out[i] = a[9 << 15]; }"},
    {"CopiesInAndOut", 20,
     "local int a[64]; event_t e = async_work_group_strided_copy(a, in, 64, 2, 0); wait_group_events(1, &e); a[l] *= 2;"
     "barrier(CLK_LOCAL_MEM_FENCE); e = async_work_group_copy(out + i - l, a, 64, 0); wait_group_events(1, &e);"
     "a[l] = out[i ^ 1];"},
    {"HalvesInMemory", 3, "ushort h[4]; vstore_half4_rtz((float4)(3.001f), 0, (half*)h); out[i] = vload_half(i % 4, (half*)h);"},
    {"InlineFunctionWithNoOtherDefinition", 10, "out[i] = twice(i);", "inline int twice(int x) { return 2 * x; }"},
    {"StructByValue", 11, "Pair p = {i, 1}; out[i] = bump(p) + p.a;",
     "typedef struct { int a, b; } Pair; int bump(Pair p) { return p.a += p.b; }"},
};
// clang-format on

class CorrectKernels : public testing::TestWithParam<Correct> {};

TEST_P(CorrectKernels, RaiseNoAlarm) {
  const Correct& kernel = GetParam();
  for (const uint64_t seed : {0, 3}) {
    EngineBench bench({.seed = seed});
    EXPECT_EQ(bench.Compute(EngineBench::Around(kernel.body, kernel.before), kernel.options).at(5), kernel.expected);
    EXPECT_THAT(bench.Hazards(), IsEmpty());
  }
}

INSTANTIATE_TEST_SUITE_P(Kernels, CorrectKernels, testing::ValuesIn(kCorrect), testing::PrintToStringParamName());

// It is too large to be copied into each of its callers.
TEST(Checks, ReachIntoAFunctionThatStaysOne) {
  std::string function = "int f(int* own, global int* shared, int n, int bias) { int sum = bias;";
  for (int line = 0; line < 600; ++line) function += " sum = sum * 3 + own[1] + n;";
  function += "\n return sum + own[n % 3] + \n shared[n]; }";
  std::string calls = "int a[3] = {1, 2, 3}, b[2] = {4, 5}, unset;";
  for (int call = 0; call < 4; ++call) calls += " f(a, in, i, unset);";
  const auto hazards_of = [&](const std::string& last) {
    EngineBench bench;
    bench.Compute(EngineBench::Around(calls + last, function), "-w");
    return bench.Hazards();
  };
  EXPECT_THAT(hazards_of("out[i] = f(a, in, i, 0);"), IsEmpty());
  EXPECT_THAT(hazards_of("out[i] = f(b, in + 1, i, 0);"),
              ElementsAre(HasSubstr("private \"b\"[2]"), HasSubstr("argument \"in\"[256]")));
  EXPECT_THAT(hazards_of("out[i] = f(a, in, i, unset);"), ElementsAre(HasSubstr("private \"unset\"")));
}

}  // namespace
}  // namespace cltape::test::checks
