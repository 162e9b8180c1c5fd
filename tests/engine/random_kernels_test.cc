// Random kernels that are valid give PoCL's bytes and no report. With one fault planted, they give that report.
#include <random>

#include "base/text/text.h"
#include "engine/engine_bench.h"

namespace cltape::test::random_kernels {
namespace {

using testing::HasSubstr;

struct Fault {
  const char* kind;
  const char* statement;  // Of an expression.
};

constexpr auto kFaults = std::to_array<Fault>({
    {"out-of-bounds", "a += in[256 + ({}) % 9];"},
    {"out-of-bounds", "own[8 + ({}) % 3] = a;"},
    {"out-of-bounds", "b ^= tile[64 + ({}) % 64];"},
    {"misaligned-access", "a += *(global uint*)((global char*)in + 1 + ({}) % 3);"},
    {"null-pointer", "((global int*)0)[({}) % 99] = a;"},
    {"undefined-read", "{{ uint never[2]; if (never[({}) % 2] > 9) a++; }}"},
    {"kernel-race", "shared = ({}) << 8 | l;"},
    {"kernel-race", "out[i ^ 64] += {};"},
    {"barrier-divergence", "if (l != ({}) % 1) barrier(CLK_LOCAL_MEM_FENCE);"},
});

class Writer {
 public:
  explicit Writer(uint64_t seed) : random_(seed) {}

  std::string Kernel(const Fault* fault) {
    constexpr size_t kStatements = 14;
    const size_t faulty = Below(kStatements);
    std::string body =
        "local uint tile[64]; local int shared; uint a = in[i], b = l * 77, c = 3, own[8] = {1, 2, 3}; uint4 v = a;"
        "Cell cell = {1, 2, 3}; tile[l] = i; barrier(CLK_LOCAL_MEM_FENCE);\n";
    for (size_t line = 0; line < kStatements; ++line) {
      body += Statement(2, true) + '\n';
      if (fault != nullptr && line == faulty) body += Format(fmt::runtime(fault->statement), Value(2)) + " // here\n";
    }
    return EngineBench::Around(
        body + "out[i] = a ^ b * 3 ^ c * 5 ^ own[l % 8] ^ v.x + v.y + v.z + v.w ^ cell.tag + cell.wide;",
        "typedef struct { uchar tag; ulong wide; uint3 three; } Cell;"
        "uint mix2(uint* p, uint x) { return *p = *p * 31 + x; }"
        "Cell flip(Cell c) { c.wide = c.wide * 7 + c.three.y; c.tag++; return c; }");
  }

 private:
  size_t Below(size_t count) { return random_() % count; }
  const char* Pick(std::initializer_list<const char*> choices) { return choices.begin()[Below(choices.size())]; }

  std::string Value(int depth) {
    if (depth == 0)
      return Pick({"a", "b", "c", "(uint)l", "(uint)i", "v.y", "v.w", "7u", "0x80000001u", "(uint)cell.wide"});
    const std::string x = Value(depth - 1);
    const std::string y = Value(Below(depth));
    return Format(fmt::runtime(Pick({"({} + {})",
                                     "({} - {})",
                                     "({} * {})",
                                     "({} ^ {})",
                                     "({} & {})",
                                     "({} | {})",
                                     "({} << {})",
                                     "({} >> {})",
                                     "({} / ({} | 1))",
                                     "({} % ({} | 1))",
                                     "({0} < {1} ? {1} : c)",
                                     "min({}, {})",
                                     "rotate({}, {})",
                                     "mul_hi({}, {})",
                                     "add_sat({}, {})",
                                     "(clz({}) + popcount({}))",
                                     "(uint)in[({} + {}) % 256]",
                                     "own[({} ^ {}) % 8]",
                                     "tile[({} - {}) % 64]",
                                     "(uint)((float)({} % 999) * (float)({} % 999))",
                                     "(uint)convert_uchar_sat((int){} >> {})",
                                     "(uint)vload4({} % 60, in + {} % 4).z",
                                     "select({}, {}, c & 1)"})),
                  x, y);
  }

  // All work-items come to a `uniform` one, so it may have barriers.
  std::string Statement(int depth, bool uniform) {
    const std::string x = Value(2);
    const std::string y = Value(1);
    const size_t kind = Below(depth == 0 ? 5 : 9);
    if (kind == 8)
      return Format("for (uint n = 0; n < {} % 4; n++) {{ {} }}", y.size(),
                    Statement(depth - 1, uniform) + Statement(depth - 1, uniform));
    if (kind == 7) return Format("for (uint n = {} % 4; n > 0; n--) {{ {} }}", y, Statement(depth - 1, false));
    if (kind >= 5) {
      const std::string then = Statement(depth - 1, false);
      return Format("if ({} > {}) {{ {} }} else {{ {} }}", x, y, then, Statement(depth - 1, false));
    }
    if (kind == 4 && uniform) {
      return Format("c = {}; barrier(CLK_LOCAL_MEM_FENCE); {} barrier(CLK_LOCAL_MEM_FENCE);", x,
                    Pick({"tile[63 - l] = c;", "tile[(l * 5 + 1) % 64] += c;", "atomic_add(&tile[c % 64], a);"}));
    }
    return Format(fmt::runtime(Pick({"a = {} + {};", "b ^= {} - {};", "own[{1} % 8] = {0};", "v.zx = (uint2)({}, {});",
                                     "v = shuffle(v + {}, (uint4)({}, 1, 2, 0));", "c = {}; b = mix2(&own[{} % 8], c);",
                                     "cell.three.y = {} + {}; cell = flip(cell);", "out[i] += {} ^ {}; a += out[i];"})),
                  x, y);
  }

  std::mt19937_64 random_;
};

class RandomKernels : public testing::TestWithParam<uint64_t> {};

TEST_P(RandomKernels, GivePoclsBytesAndNoReport) {
  const std::string source = Writer(GetParam()).Kernel(nullptr);
  EngineBench checked({.seed = GetParam() % 2 * GetParam()});
  EXPECT_EQ(checked.Compute(source, "-w"), EngineBench({}, ProgramBench::Driver::kPocl).Compute(source, "-w"))
      << source;
  EXPECT_THAT(checked.Hazards(), testing::IsEmpty()) << source;
}

TEST_P(RandomKernels, GiveTheReportOfAPlantedFault) {
  for (uint64_t seed = 2 * GetParam(); seed < 2 * GetParam() + 2; ++seed) {
    const Fault& fault = kFaults[seed % kFaults.size()];
    const std::string source = Writer(seed).Kernel(&fault);
    EngineBench checked({.seed = seed % 3});
    checked.Compute(source, "-w");
    const std::vector<std::string> hazards = checked.Hazards();
    ASSERT_FALSE(hazards.empty()) << source;
    EXPECT_THAT(hazards[0], testing::StartsWith(std::string("hazard: ") + fault.kind)) << source;
    EXPECT_THAT(hazards[0], HasSubstr(MarkedLine(source))) << source;
    EXPECT_EQ(hazards.size(), 1) << testing::PrintToString(hazards) << source;
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomKernels, testing::Range<uint64_t>(0, 9));

}  // namespace
}  // namespace cltape::test::random_kernels
