// Values in the types that kernels declare.
#include "model/program/declarations.h"

#include <gtest/gtest.h>

#include <array>

#include "base/bytes/raw.h"

namespace cltape {
namespace {

// As the first argument of the kernel k.
template <typename T>
std::string Shown(const T& value, const std::string& source, const std::string& options = "") {
  KernelDeclarations code(source, options);
  const std::vector<DeclaredParameter>* parameters = code.Of("k");
  return parameters != nullptr ? parameters->at(0).Literal(BytesOf(value)) : "";
}

std::string Taking(const std::string& type) { return "kernel void k(" + type + " x) {}"; }

TEST(DeclaredValues, TheSameBitsAreShownAsTheKernelTakesThem) {
  EXPECT_EQ(Shown(0x40490fdb, Taking("int")), "1078530011");
  EXPECT_EQ(Shown(0x40490fdb, Taking("const float")), "3.1415927f");
  EXPECT_EQ(Shown(-1, Taking("int")), "-1");
  EXPECT_EQ(Shown(-1, Taking("unsigned")), "4294967295");
  EXPECT_EQ(Shown(-1, Taking("char4")), "(char4)(-1, -1, -1, -1)");
  EXPECT_EQ(Shown(0, Taking("float")), "0.0f");
  EXPECT_EQ(Shown(0x7f800000, Taking("float")), "inf");
}

TEST(DeclaredValues, EachSizeOfScalarHasItsForm) {
  EXPECT_EQ(Shown(int8_t{-2}, Taking("signed char")), "-2");
  EXPECT_EQ(Shown(int16_t{-2}, Taking("unsigned short int")), "65534");
  EXPECT_EQ(Shown(uint16_t{0x3e00}, Taking("half")), "1.5h");
  EXPECT_EQ(Shown(INT64_MIN, Taking("long int")), "-9223372036854775808");
  EXPECT_EQ(Shown(UINT64_MAX, Taking("ulong")), "18446744073709551615");
  EXPECT_EQ(Shown(0.1, Taking("double")), "0.1");
}

TEST(DeclaredValues, AVectorOfThreeHidesItsPadding) {
  EXPECT_EQ(Shown(std::array{1.0F, 2.5F, 3.0F, 99.0F}, Taking("float3")), "(float3)(1.0f, 2.5f, 3.0f)");
}

TEST(DeclaredValues, TypedefsMacrosAndOptionsAreFollowed) {
  const std::string source = "#ifndef T\n#define T float\n#endif\ntypedef T real;\n" + Taking("real");
  EXPECT_EQ(Shown(2.0F, source), "2.0f");
  EXPECT_EQ(Shown(2.0F, source, "-D T=uint"), "1073741824");
}

TEST(DeclaredValues, TheSizeChoosesBetweenTheSidesOfAnIfWhereItCan) {
  const auto either = [](const std::string& first, const std::string& second) {
    return "#if WIDE\ntypedef " + first + " real;\n#else\ntypedef " + second + " real;\n#endif\n" + Taking("real");
  };
  EXPECT_EQ(Shown(2.0F, either("double", "float")), "2.0f");
  EXPECT_EQ(Shown(2.0, either("double", "float")), "2.0");
  EXPECT_EQ(Shown(2.0F, either("int", "float")), "");
  EXPECT_EQ(Shown(2.0F, either("Unknown", "float")), "");
}

TEST(DeclaredValues, NothingIsGuessed) {
  EXPECT_EQ(Shown(2.0, Taking("float")), "");
  EXPECT_EQ(Shown(2.0, Taking("global double*")), "");
  EXPECT_EQ(Shown(2, "typedef struct { int a; } S;" + Taking("S")), "");
  EXPECT_EQ(Shown(2, "#define A B\n#define B A\n" + Taking("A")), "");
  EXPECT_EQ(Shown(2, "kernel void k(\n#if MORE\nint more,\n#endif\nfloat x) {}"), "");
}

}  // namespace
}  // namespace cltape
