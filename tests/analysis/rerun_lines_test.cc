// Which differences in printed text count.
#include "analysis/rerun/rerun_lines.h"

#include <gmock/gmock.h>

namespace cltape::rerun {
namespace {

PrintedLines Printed(const std::string& format, std::string_view recorded, std::string_view now,
                     Tolerance tolerance = {}) {
  Formats formats;
  formats.AddSource("kernel void k() { printf(\"" + format + "\", x); }");
  return CompareLines(recorded, now, formats, tolerance);
}

TEST(PrintedLines, TheirOrderDoesNotCountButHowOftenEachComesDoes) {
  const std::string format = "item %d has %d\\n";
  EXPECT_FALSE(Printed(format, "item 1 has 2\nitem 2 has 1\n", "item 2 has 1\nitem 1 has 2\n").differ());
  EXPECT_TRUE(Printed(format, "item 1 has 2\nitem 2 has 1\n", "item 1 has 1\nitem 2 has 2\n").differ());
  EXPECT_EQ(Printed(format, "item 1 has 2\nitem 1 has 2\n", "item 1 has 2\n").missing, 1U);
  EXPECT_EQ(Printed(format, "", "item 1 has 2\n").first_added, "item 1 has 2");
}

TEST(PrintedLines, OnlyFloatsObeyTheTolerance) {
  const std::string format = "%d: %f\\n";
  EXPECT_TRUE(Printed(format, "1: 0.333333\n", "1: 0.333334\n").differ());
  EXPECT_EQ(Printed(format, "1: 0.333333\n", "1: 0.333334\n", {.ulp = 1}).tolerated, 1U);
  EXPECT_TRUE(Printed(format, "1: 0.333333\n", "1: 0.333343\n", {.ulp = 1}).differ());
  EXPECT_FALSE(Printed(format, "1: 1000.000000\n", "1: 1000.000122\n", {.ulp = 2}).differ());
  EXPECT_TRUE(Printed(format, "1000: 0.500000\n", "1001: 0.500000\n", {.relative = 0.1}).differ());
  EXPECT_TRUE(Printed(format, "1: 0.500000\n", "1: nan\n", {.relative = 0.1}).differ());
  EXPECT_FALSE(Printed(format, "1: nan\n2: inf\n", "1: -nan\n2: INF\n").differ());
  EXPECT_FALSE(Printed("%7.3f\\n", "  9.999\n", " 10.000\n", {.ulp = 1}).differ());
  EXPECT_FALSE(Printed("%g\\n", "1\n2.5e+10\n", "0.999999\n2.50001e+10\n", {.ulp = 1}).differ());
  EXPECT_TRUE(Printed("%g\\n", "0.5\n", "0.6\n", {.ulp = 1}).differ());
}

TEST(PrintedLines, CloseFloatsFindTheirPartners) {
  EXPECT_FALSE(Printed("%.2f\\n", "1.00\n1.10\n1.20\n", "1.30\n1.20\n1.10\n", {.relative = 0.1}).differ());
  EXPECT_FALSE(Printed("%.2f %.1f\\n", "1.00 5.0\n1.00 7.0\n", "1.01 5.0\n0.99 7.0\n", {.ulp = 1}).differ());
}

TEST(PrintedLines, AddressesDoNotCountButHexadecimalNumbersDo) {
  EXPECT_FALSE(Printed("%p\\n", "0x7f0012345000\n(nil)\n", "0x100\n0x0\n").differ());
  EXPECT_TRUE(Printed("%#lx\\n", "0x7f0012345000\n", "0x7f0012346000\n").differ());
  EXPECT_TRUE(Printed("%p %#x\\n", "0x7f0012345000 0x1f\n", "0x7f0012346000 0x2f\n").differ());
}

TEST(PrintedLines, ADriversOwnWordsAreLeftOut) {
  const PrintedLines lines = Printed("total %d\\n", "total 7\n", "warning: kernel spills 3 registers\ntotal 7\n");
  EXPECT_FALSE(lines.differ());
  EXPECT_EQ(lines.of_drivers, 1U);
  EXPECT_TRUE(Printed("%c", "hello world\n", "jello world\n").differ());
  EXPECT_TRUE(Printed("%x\\n", "deadbeef\n", "deadbeaf\n").differ());
}

TEST(PrintedLines, ASharedLineInAnotherOrderIsNeitherADifferenceNorAgreement) {
  const PrintedLines lines = Printed("%d ", "1 2 3 ", "3 1 2 ");
  EXPECT_FALSE(lines.differ());
  EXPECT_EQ(lines.shuffled, 1U);
  EXPECT_TRUE(Printed("%d ", "1 2 3 ", "3 1 1 ").differ());
}

}  // namespace
}  // namespace cltape::rerun
