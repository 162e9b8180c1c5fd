// Takes text apart.
#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace cltape {

inline std::string_view UpToNul(std::string_view text) { return text.substr(0, text.find('\0')); }

// One piece more than there are separators, so also empty ones.
inline std::vector<std::string_view> SplitAt(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (size_t at = 0; at <= text.size(); at += pieces.back().size() + 1) {
    pieces.push_back(text.substr(at, text.find(separator, at) - at));
  }
  return pieces;
}

// None unless all of the text is one number that fits. An integer can have a base other than 10.
template <typename Number = uint64_t>
std::optional<Number> WholeNumber(std::string_view text, auto... base) {
  Number number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base...);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

}  // namespace cltape
