// Rows must change nothing but the time. A group of 8 is too narrow for any, and so shows what is right.
#include <random>

#include "base/text/text.h"
#include "engine/engine_bench.h"
#include "engine/run/program/program.h"

namespace cltape::test::rows {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr size_t kItems = 4096;  // Several pages, since the first row in each may give up.
constexpr size_t kNarrow = 8;

bool HasRows(const std::string& source) {
  engine::Program program(engine::Compiler(""), {.units = {{.source = source, .flags = {"-cl-std=CL3.0"}}}}, {});
  return program.Load({.kernel = "k"}).row_entry != nullptr;
}

struct Result {
  std::vector<int> in;
  std::vector<int> out;
  std::vector<std::string> hazards;
};

Result Launched(const std::string& source, size_t group, size_t items = kItems) {
  EngineBench bench({}, ProgramBench::Driver::kEngine, DeviceProfile::Named("intel-uhd"));
  cl_mem in = bench.Counting(4 * items);
  cl_mem out = bench.Counting(4 * items);
  bench.Launch(bench.Kernel(bench.Built(source, "-w -cl-std=CL3.0")), items, group, in, out);
  return {bench.Read(in), bench.Read(out), bench.Hazards()};
}

void ExpectSameAsOneByOne(const std::string& source, size_t items = kItems) {
  SCOPED_TRACE(source);
  const Result expected = Launched(source, kNarrow, items);
  const Result found = Launched(source, EngineBench::kGroup, items);
  EXPECT_TRUE(found.in == expected.in);
  EXPECT_TRUE(found.out == expected.out);
  EXPECT_THAT(found.hazards, IsEmpty());
}

TEST(Rows, GiveTheSameBytes) {
  const std::vector<const char*> bodies = {
      "if (i < 4001) out[i + 3] += 2 * in[i] + in[4095 - i] + in[7];",
      // Strides that are guessed, and are wrong in some rows.
      "out[i] = in[i % 100] + in[(i + 5) / 100] + in[(i + 9 & 63) + ((i + 3) >> 5)] + in[clamp(i - 7, 0, 999)];",
      "out[i] = (char)(i + 1) + (uchar)(3 - i) * 5 + (short)(i * 77) + (i - 70) % 33 + ((uint)(i - 9) > 50) + (i - "
      "99) / 40;",
      "out[i] = min(i + 0x7ffffff7, 5) + max((uint)i - 21, 9u) + ((long)(int)(i + 0x7fffff07u) >> 33);",
      "out[i] = in[i] / (i - 40) + 999 / max(i - 77, 1) + (i - 20) % (in[0] - 1) + get_global_id(i % 2);",
      // The optimizer makes an `or` of the sum, and one load of the two.
      "int j = i + in[1]; out[i] = (j & 1) ? 0 : abs(j + 1);",
      "int x; if (in[1]) { in[4096 + i] = 1; x = get_local_linear_id(); } else x = get_local_id(1); out[i] = x % 8;",
      // Which of two NaNs comes out.
      "((global float*)out)[i] = as_float(in[i] | 0x7fc00000) * as_float(in[1] | 0xffc00000) + 1;",
      // What an undone row has stored must not count.
      "out[i] += 1; out[i] *= 3; if (in[i] % 50 == 9) out[i] -= 2; in[i] += out[i];",
      "for (int n = 0; n < 3; ++n) out[n * 4096 + i] += n; for (int n = in[i] / 24 % 3; n > 0; --n) out[i] *= 5;",
      "switch (in[i] / 40 % 4) { case 0: case 3: out[i] = 4; break; case 1: out[i] += in[i]; }",
      "out[i ^ 5] = i; ((global uchar*)in)[3 * i + 1] += i;",
      "int4 v = ((global int4*)in)[i]; v.y = v[i & 3]; v[i / 3 & 3] = 7; ((global int4*)out)[i] = v.wzxy + (i & 1 ? "
      "v : 2);",
      "vstore3(vload3(i, in) * 2, i, out); out[12288 + i] = as_int(as_uchar4(in[i]).yxwz + (uchar4)i);",
      "float x = in[i] / 999.f; out[i] = as_int(native_divide(sin(x), 3 + x) + mad(x, x, rsqrt(x + 1)) + "
      "dot((float2)x, 2));",
      // A conversion of a number that is out of range.
      "out[i] = (uchar)(in[i] * 0.3f) + (short)(in[i] * -17.f) + (uint)(2e6f * (i - 50)) + convert_char_sat(i / "
      "9.f);",
      "int t[3], unset; for (int n = 0; n < 3; ++n) t[n] = in[i + n]; if (i > 20) unset = t[2]; out[i] = i > 30 ? "
      "unset : t[1];"};
  for (const char* body : bodies) {
    EXPECT_TRUE(HasRows(EngineBench::Around(body))) << body;
    ExpectSameAsOneByOne(EngineBench::Around(body));
  }
}

TEST(Rows, OfSeveralThreadsMayShareAPage) {
  // Groups that are far apart write side by side, and all read the same words.
  const std::string source = EngineBench::Around(R"(
      uint sum = 0;
      for (int n = 0; n < 50; ++n) sum = sum * 31 + out[65536 + n + i % 64 * 2];
      int at = i / 16 % 256 * 256 + i / 4096 * 16 + i % 16;
      out[at] += sum;
      if (in[i] % 999 == 5) out[at] ^= 1;)");
  EXPECT_TRUE(HasRows(source));
  ExpectSameAsOneByOne(source, size_t{1} << 16);
}

TEST(Rows, ThatFillTheirLogAreUndone) {
  ExpectSameAsOneByOne(EngineBench::Around("for (int n = 0; n < 9000; ++n) out[i] += n;"), 128);
}

TEST(Rows, GiveTheSameBytesForRandomIndexes) {
  std::mt19937_64 random(1);
  const auto pick = [&](std::initializer_list<const char*> choices) {
    return choices.begin()[random() % choices.size()];
  };
  for (int kernel = 0; kernel < 4; ++kernel) {
    std::string body = "uint sum = 0;";
    for (int term = 0; term < 4; ++term) {
      std::string value = "i";
      for (int step = 0; step < 3; ++step) {
        value = Format(
            fmt::runtime(pick({"({} + {})", "({1} - {0})", "({} * {})", "({} / {})", "({} % {})", "({} & {})",
                               "({} >> {} % 7)", "min((int){}, {})", "(int)max((uint){}, {}u)", "((short){} + {})",
                               "((uchar){} - {})", "({0} < {1} ? 3 : {0})", "({0} & 1 ? {1} : {0} + 1)"})),
            value, pick({"1", "3", "16", "31", "63", "100", "1020", "32760"}));
      }
      body += Format("sum = sum * 31 + {};", value);
    }
    ExpectSameAsOneByOne(EngineBench::Around(body + "out[i] = sum;"));
  }
}

// Each fault is in a row that is not the first of its page.
TEST(Rows, MissNoFault) {
  const std::vector<std::pair<const char*, const char*>> bugs = {
      {"kernel-race", "out[i + 1] = out[i] + 1;"},
      {"kernel-race", "out[i - (i == 77)] = i;"},
      {"kernel-race", "out[i - i / 128 * 16] = i;"},
      {"kernel-race", "out[i / 16 == 9 ? 5000 : i] = i;"},
      {"kernel-race", "int x = out[i / 16 == 9 ? 147 : i]; out[i] = x + 1;"},
      {"kernel-race", "out[i] = out[8000 + i % 64 * 3]; if (i == 4095) out[8009] = 0;"},
      {"out-of-bounds", "out[i] = in[i + 12289];"},
      {"out-of-bounds", "int unused = in[i == 999 ? -1 : i]; out[i] = 1;"},
      {"out-of-bounds", "out[i + 12289] = 1;"},
      {"out-of-bounds", "int t[2] = {1, 2}; out[i] = t[1] + ((int2)i)[i / 4095 * 2];"},
      {"misaligned-access", "*(global int*)((global char*)(out + i) + i / 2048) = 1;"},
      {"undefined-read", "int unset; if (i != 99) unset = 1; out[i] = 1; if (unset) out[i] = 2;"}};
  for (const auto& [kind, body] : bugs) {
    const std::string source = EngineBench::Around(body);
    EXPECT_TRUE(HasRows(source)) << body;
    EXPECT_THAT(Launched(source, EngineBench::kGroup).hazards, Contains(HasSubstr(kind))) << body;
  }
}

// A cell names only its first reader, and in a row that is another one.
TEST(Rows, TellAUsedLaneFromADiscardedOneInEitherOrder) {
  for (const size_t group : {kNarrow, EngineBench::kGroup}) {
    for (const char* order : {"int4 part = v[i], whole = v[i + 1];", "int4 whole = v[i], part = v[i + 1];"}) {
      const auto hazards = [&](const char* used) {
        const std::string body = Format(
            "global int4* v = (global int4*)in; if (i == 4095) return; {} out[i] = part.x + part.z + {};"
            "if (i == 200) in[401] = 5;",
            order, used);
        return Launched(EngineBench::Around(body), group).hazards;
      };
      EXPECT_THAT(hazards("whole.x + whole.y + whole.w"), Contains(HasSubstr("kernel-race"))) << order << group;
      EXPECT_THAT(hazards("whole.x + whole.w"), IsEmpty()) << order << group;
    }
  }
}

TEST(Rows, DefineWhatTheyStoreAndNoMore) {
  EngineBench bench;
  cl_mem fresh = bench.New(kItems);
  cl_mem counting = bench.Counting(kItems);
  const auto launch = [&](const char* body, cl_mem in, cl_mem out) {
    bench.Launch(bench.Kernel(bench.Built(EngineBench::Around(body))), kItems, EngineBench::kGroup, in, out);
  };
  launch("if (in[i] != 300) out[i] = 1;", counting, fresh);
  launch("if (i != 300 && in[i]) out[i] = 2;", fresh, counting);
  EXPECT_THAT(bench.Hazards(), IsEmpty());
  launch("if (in[i] != 7) out[i] = 2;", fresh, counting);
  launch("if (out[i] != 7) out[i] = 2;", counting, fresh);
  EXPECT_THAT(bench.Hazards(), testing::AllOf(testing::SizeIs(2), testing::Each(HasSubstr("undefined-read"))));
}

TEST(Rows, AreNotBuiltForAKernelThatWaits) {
  EXPECT_FALSE(HasRows(EngineBench::Around("out[i] = 1; barrier(CLK_GLOBAL_MEM_FENCE); in[i] = out[i ^ 1];")));
}

}  // namespace
}  // namespace cltape::test::rows
