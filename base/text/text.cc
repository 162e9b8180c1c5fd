// Compiled in, so that the drop-in library does not load an fmt into other people's processes.
#define FMT_HEADER_ONLY
#include "base/text/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <span>

namespace cltape {

std::string FormatArguments(fmt::string_view format, fmt::format_args arguments) {
  return fmt::vformat(format, arguments);
}

std::string Join(const std::vector<std::string>& parts, std::string_view separator) {
  return fmt::to_string(fmt::join(parts, separator));
}

std::string Quote(std::string_view text, size_t limit) {
  return Format("{:?}{}", text.substr(0, limit), text.size() > limit ? "..." : "");
}

std::string ShellQuote(std::string_view word) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("_-+=./:,@%#").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (!word.empty() && !word.starts_with('#') && std::ranges::all_of(word, plain)) return std::string(word);
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

std::string Hex(std::string_view bytes, size_t limit) {
  const std::span shown(reinterpret_cast<const uint8_t*>(bytes.data()), std::min(bytes.size(), limit));
  return fmt::format("{:02x}{}", fmt::join(shown, " "), bytes.size() > limit ? " ..." : "");
}

std::string ByteSize(uint64_t size) {
  for (const auto& [shift, unit] : {std::pair{30, "GiB"}, {20, "MiB"}, {10, "KiB"}}) {
    if (size != 0 && size % (uint64_t{1} << shift) == 0) return Format("{} {}", size >> shift, unit);
  }
  return Plural(size, "byte");
}

std::string Plural(uint64_t count, std::string_view noun) {
  return Format("{} {}{}", count, noun, count == 1 ? "" : noun.ends_with('s') ? "es" : "s");
}

}  // namespace cltape
