#include "base/text/text_lines.h"

#include <gmock/gmock.h>

#include <fstream>
#include <sstream>
#include <vector>

#include "cltape/error.h"

namespace cltape {
namespace {

using testing::ElementsAre;
using testing::StartsWith;

// The lines, and then the error with the number of its line.
std::vector<std::string> LinesOf(std::istream&& in) {
  TextLines lines(in);
  std::vector<std::string> found;
  try {
    for (std::string line; lines.Next(line);) found.push_back(line);
  } catch (const Error& error) {
    found.push_back(std::to_string(lines.number()) + ": " + error.what());
  }
  return found;
}

std::vector<std::string> LinesOf(const std::string& bytes) { return LinesOf(std::istringstream(bytes)); }

std::string Utf16(const std::u16string& text, bool big_endian = false) {
  std::string bytes;
  for (const char16_t unit : u"\uFEFF" + text) {
    bytes += {static_cast<char>(big_endian ? unit >> 8 : unit), static_cast<char>(big_endian ? unit : unit >> 8)};
  }
  return bytes;
}

TEST(TextLines, AreTheSameInEachEncodingWithEachLineEnd) {
  // In UTF-16, U+0D0A has the bytes of both line ends.
  const std::string narrow = "a\r\n\r\n\u0D0A\U0001F600\r\n\nb\rc";
  const std::u16string wide = u"a\r\n\r\n\u0D0A\U0001F600\r\n\nb\rc";
  for (const std::string& saved :
       {narrow, narrow + "\r\n", "\uFEFF" + narrow, Utf16(wide), Utf16(wide + u"\n", true)}) {
    EXPECT_THAT(LinesOf(saved), ElementsAre("a", "", "\u0D0A\U0001F600", "", "b", "c"));
  }
  for (const std::string& empty : {std::string(), std::string("\uFEFF"), Utf16(u"")}) {
    EXPECT_THAT(LinesOf(empty), ElementsAre());
  }
}

TEST(TextLines, BadBytesAreAnErrorAtTheirLine) {
  EXPECT_THAT(LinesOf("a\n\u00E9 Intel\xAE x\n"), ElementsAre("a", StartsWith("2: \"\\xae\" is not printable UTF-8")));
  EXPECT_THAT(LinesOf("a\nb\xE2\x82"), ElementsAre("a", StartsWith("2: \"\\xe2\\x82\" is not")));
  for (const std::string& saved : {Utf16(u"a\nb") + "c", Utf16(u"a\n" + std::u16string{0xD800, 'b'})}) {
    EXPECT_THAT(LinesOf(saved), ElementsAre("a", StartsWith("2: the file starts as UTF-16, but")));
  }
}

TEST(TextLines, AFailedReadIsNotTakenForTheEnd) {
  EXPECT_THAT(LinesOf(std::ifstream("/")), ElementsAre("1: Is a directory"));
}

}  // namespace
}  // namespace cltape
