// The words, strings and signs in one line of a text trace.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace cltape::text {

// Printable UTF-8 and tabs, which any editor leaves as they are.
bool IsPlain(std::string_view bytes);

// Throws Error at a control character, a no-break space, or bytes that are not UTF-8.
void RequireText(std::string_view bytes);

// In double quotes. Unlike Quote(), it tells a byte from a code point, so it can be read back.
std::string Quoted(std::string_view bytes);

// Methods throw Error, which says what was expected and what is there.
class Line {
 public:
  explicit Line(std::string_view text) : rest_(text) {}

  bool AtEnd();  // A comment is the end.
  void ExpectEnd();

  bool Sees(std::string_view sign);
  bool Take(std::string_view sign);
  void Expect(std::string_view sign);

  // Letters, digits and "_.#+-". NextWord() leaves it there, and is empty if there is none.
  std::string_view NextWord();
  std::string_view Word(std::string_view expected);
  bool TakeWord(std::string_view word);

  std::string String();

  // What follows, as it stands.
  std::string_view Rest() const { return rest_; }

  [[noreturn]] void Fail(std::string_view expected);

 private:
  void SkipSpace();

  std::string_view rest_;
};

// Decimal or 0x hexadecimal; a negative number is sign-extended.
uint64_t ParseInteger(std::string_view word);

// Pairs of hexadecimal digits.
std::string HexDigits(std::string_view bytes);
std::string ParseHexDigits(std::string_view word);

}  // namespace cltape::text
