#include "analysis/text/text_syntax.h"

#include <algorithm>
#include <boost/algorithm/hex.hpp>
#include <cctype>
#include <charconv>

#include "base/text/text.h"
#include "cltape/error.h"

namespace cltape::text {
namespace {

constexpr std::string_view kEscapedBytes = "\n\r\t\"\\";
constexpr std::string_view kEscapeLetters = "nrt\"\\";

bool IsAscii(char c) { return static_cast<uint8_t>(c) < 0x80; }

// One ASCII character, or all the other bytes up to the next one.
std::string_view FirstRun(std::string_view bytes) {
  return bytes.substr(0, std::max<size_t>(1, std::ranges::find_if(bytes, IsAscii) - bytes.begin()));
}

bool IsPrintableRun(std::string_view run) {
  return IsAscii(run[0]) ? run[0] >= ' ' && run[0] <= '~' : Quote(run).find('\\') == std::string::npos;
}

}  // namespace

bool IsPlain(std::string_view bytes) {
  for (std::string_view run; !bytes.empty(); bytes.remove_prefix(run.size())) {
    run = FirstRun(bytes);
    if (run != "\t" && !IsPrintableRun(run)) return false;
  }
  return true;
}

void RequireText(std::string_view bytes) {
  for (std::string_view run; !bytes.empty(); bytes.remove_prefix(run.size())) {
    run = FirstRun(bytes);
    if (IsAscii(run[0]) && IsPrintableRun(run)) continue;
    if (Quote(run).find("\\x") == std::string::npos) continue;
    throw Error(Format("{} is not printable UTF-8; save the file as UTF-8, or write those bytes so in a string",
                       Quoted(run.substr(0, 8))));
  }
}

std::string Quoted(std::string_view bytes) {
  std::string text = "\"";
  for (std::string_view run; !bytes.empty(); bytes.remove_prefix(run.size())) {
    run = FirstRun(bytes);
    if (const size_t escape = kEscapedBytes.find(run[0]); escape != std::string_view::npos) {
      text += {'\\', kEscapeLetters[escape]};
    } else if (IsPrintableRun(run)) {
      text += run;
    } else {
      for (const char& byte : run) text += "\\x" + HexDigits({&byte, 1});
    }
  }
  return text + '"';
}

void Line::SkipSpace() {
  constexpr std::string_view kNoBreakSpace = "\xC2\xA0";  // What web pages and mail make of indentation.
  for (;;) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t"), rest_.size()));
    if (!rest_.starts_with(kNoBreakSpace)) return;
    rest_.remove_prefix(kNoBreakSpace.size());
  }
}

bool Line::AtEnd() { return Sees("#") || rest_.empty(); }

void Line::ExpectEnd() {
  if (!AtEnd()) Fail("the end of the line");
}

bool Line::Sees(std::string_view sign) {
  SkipSpace();
  return rest_.starts_with(sign);
}

bool Line::Take(std::string_view sign) {
  if (!Sees(sign)) return false;
  rest_.remove_prefix(sign.size());
  return true;
}

void Line::Expect(std::string_view sign) {
  if (!Take(sign)) Fail(Quote(sign));
}

std::string_view Line::NextWord() {
  if (AtEnd()) return {};
  const auto* end = std::ranges::find_if_not(rest_, [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '.' || c == '#' || c == '+' || c == '-';
  });
  const std::string_view word(rest_.begin(), end);
  return word.ends_with('-') && rest_.substr(word.size()).starts_with('>') ? word.substr(0, word.size() - 1) : word;
}

std::string_view Line::Word(std::string_view expected) {
  const std::string_view word = NextWord();
  if (word.empty()) Fail(expected);
  rest_.remove_prefix(word.size());
  return word;
}

bool Line::TakeWord(std::string_view word) { return NextWord() == word && Take(word); }

std::string Line::String() {
  Expect("\"");
  std::string bytes;
  for (;;) {
    const size_t end = rest_.find_first_of("\"\\");
    if (end == std::string_view::npos) throw Error("a string has no closing quote");
    const std::string_view plain = rest_.substr(0, end);
    RequireText(plain);
    bytes += plain;
    const bool closes = rest_[end] == '"';
    rest_.remove_prefix(end + 1);
    if (closes) return bytes;
    if (rest_.starts_with('x') && rest_.size() >= 3) {
      bytes += ParseHexDigits(rest_.substr(1, 2));
      rest_.remove_prefix(3);
    } else if (!rest_.empty() && kEscapeLetters.find(rest_[0]) != std::string_view::npos) {
      bytes += kEscapedBytes[kEscapeLetters.find(rest_[0])];
      rest_.remove_prefix(1);
    } else {
      throw Error(
          Format(R"(a backslash before {} means nothing; use \\, \", \n, \r, \t or \xNN)", Quote(rest_.substr(0, 1))));
    }
  }
}

void Line::Fail(std::string_view expected) {
  throw Error(Format("expected {}, and found {}", expected, AtEnd() ? "the end of the line" : Quote(rest_, 30)));
}

uint64_t ParseInteger(std::string_view word) {
  std::string_view digits = word;
  const bool negative = digits.starts_with('-');
  if (negative || digits.starts_with('+')) digits.remove_prefix(1);
  const bool hex = digits.starts_with("0x") || digits.starts_with("0X");
  if (hex) digits.remove_prefix(2);
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number, hex ? 16 : 10);
  if (error != std::errc() || end != digits.data() + digits.size() || (negative && number > uint64_t{1} << 63)) {
    throw Error(Format("{} is not a whole number of 64 bits", Quote(word, 40)));
  }
  return negative ? -number : number;
}

std::string HexDigits(std::string_view bytes) { return boost::algorithm::hex_lower(std::string(bytes)); }

std::string ParseHexDigits(std::string_view word) try {
  return boost::algorithm::unhex(std::string(word));
} catch (const boost::algorithm::hex_decode_error&) {
  throw Error(Format("{} is not pairs of hexadecimal digits", Quote(word, 40)));
}

}  // namespace cltape::text
