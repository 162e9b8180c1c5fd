#include "base/text/text_lines.h"

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>
#include <cstdio>
#include <string_view>
#include <utility>

#include "base/text/text.h"
#include "cltape/error.h"

namespace cltape {
namespace {

namespace conv = boost::locale::conv;

// The first byte of a byte order mark. UTF-8 has neither.
constexpr int kLittleEndian = 0xFF;
constexpr int kBigEndian = 0xFE;

std::string RequireUtf8(const std::string& bytes) {
  std::string valid = conv::utf_to_utf<char>(bytes, conv::skip);
  if (valid.size() == bytes.size()) return valid;
  const auto bad = std::ranges::mismatch(bytes, valid).in1;
  const std::string run(bad, std::find_if(bad + 1, bytes.end(), [](unsigned char byte) { return byte < 0x80; }));
  throw Error(Format("{} is not printable UTF-8; save the file as UTF-8", Quote(run, 8)));
}

}  // namespace

// A line of bytes or of UTF-16 code units. A line end is one unit in both, and never a part of another character.
template <typename Unit>
std::basic_string<Unit> TextLines::NextUnits() {
  constexpr size_t kMaxLine = size_t{256} << 20;
  std::basic_string<Unit> units;
  for (int unit = in_.sbumpc(); unit != EOF; unit = in_.sbumpc()) {
    if constexpr (sizeof(Unit) == 2) {
      const int second = in_.sbumpc();
      if (second == EOF && skips_) break;
      if (second == EOF) throw conv::conversion_error();
      unit = first_byte_ == kBigEndian ? unit << 8 | second : second << 8 | unit;
    }
    if (std::exchange(after_return_, unit == '\r') && unit == '\n') continue;
    ended_ = unit == '\n' || unit == '\r';
    if (ended_) return units += Unit{'\n'};
    if (units.size() == kMaxLine) throw Error(Format("a line is longer than {}", ByteSize(kMaxLine)));
    units += static_cast<Unit>(unit);
  }
  return units;
}

bool TextLines::Next(std::string& line) try {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (++number_ == 1) first_byte_ = in_.sgetc();
  line = first_byte_ == kLittleEndian || first_byte_ == kBigEndian
             ? conv::utf_to_utf<char>(NextUnits<char16_t>(), skips_ ? conv::skip : conv::stop)
         : skips_ ? conv::utf_to_utf<char>(NextUnits<char>(), conv::skip)
                  : RequireUtf8(NextUnits<char>());
  // At any line, since files may have been joined.
  if (line.starts_with(kByteOrderMark)) line.erase(0, kByteOrderMark.size());
  if (line.empty()) return false;
  if (ended_) line.pop_back();
  return true;
} catch (const conv::conversion_error&) {
  throw Error("the file starts as UTF-16, but this line is not UTF-16; save the file as UTF-8");
} catch (const std::ios::failure& failure) {
  throw Error(failure.code().message());
}

}  // namespace cltape
