#include "analysis/rerun/rerun_formats.h"

#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <cctype>

namespace cltape::rerun {
namespace {

constexpr size_t kTriple = 3;

size_t TripleAt(std::string_view word, size_t at) {
  return (word[at] & 31U) << 10 | (word[at + 1] & 31U) << 5 | (word[at + 2] & 31U);
}

template <typename Visit>
void ForEachLongWord(std::string_view text, const Visit& visit) {
  for (size_t start = 0, end = 0; end <= text.size(); ++end) {
    if (end < text.size() && std::isalpha(static_cast<unsigned char>(text[end])) != 0) continue;
    if (end - start >= kTriple) visit(text.substr(start, end - start));
    start = end + 1;
  }
}

bool CouldBeANumber(std::string_view word) {
  return word.find_first_not_of("abcdefxpABCDEFXP") == word.npos || boost::istarts_with(word, "inf") ||
         boost::iequals(word, "nan") || word == "nil";
}

// `rest` follows the name printf.
bool EndsItsLine(std::string_view rest) {
  std::string_view last;
  for (;;) {
    rest.remove_prefix(std::min(rest.find_first_not_of("( \t\r\n"), rest.size()));
    if (!rest.starts_with('"')) return last.ends_with("\\n");
    size_t end = 1;
    while (end < rest.size() && rest[end] != '"') end += rest[end] == '\\' ? 2 : 1;
    last = rest.substr(0, end);
    rest.remove_prefix(std::min(end + 1, rest.size()));
  }
}

}  // namespace

void Formats::AddConversion(std::string_view rest) {
  const size_t at = rest.find_first_not_of("-+#.0123456789vhl");
  const char kind = at == rest.npos ? '\0' : rest[at];
  any_words_ |= kind == 'c';
  addresses_ |= kind == 'p';
  hexadecimals_ |= kind == 'x' || kind == 'X';
  drops_zeros_ |= kind == 'g' || kind == 'G';
}

void Formats::AddSource(std::string_view code) {
  ForEachLongWord(code, [&](std::string_view word) {
    for (size_t i = 0; i + kTriple <= word.size(); ++i) triples_.set(TripleAt(word, i));
    if (word == "printf") shares_lines_ |= !EndsItsLine(code.substr(word.end() - code.begin()));
  });
  bool quoted = false;
  for (size_t i = 0; i < code.size(); ++i) {
    if (code[i] == '%' && quoted) AddConversion(code.substr(i + 1));
    quoted = code[i] != '\n' && quoted != (code[i] == '"');
    if (code[i] == '\\') ++i;
  }
}

void Formats::AddBinary() { any_words_ = addresses_ = hexadecimals_ = drops_zeros_ = shares_lines_ = true; }

bool Formats::CanPrint(std::string_view line) const {
  int balance = 0;
  ForEachLongWord(line, [&](std::string_view word) {
    // Only its ends, since it can be put together from several strings.
    if (triples_[TripleAt(word, 0)] && triples_[TripleAt(word, word.size() - kTriple)]) {
      ++balance;
    } else if (!CouldBeANumber(word)) {
      --balance;
    }
  });
  return any_words_ || balance >= 0;
}

}  // namespace cltape::rerun
