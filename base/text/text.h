// Text for messages. fmt's formatting code is compiled once, behind Format().
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace cltape {

std::string FormatArguments(fmt::string_view format, fmt::format_args arguments);

template <typename... Arguments>
std::string Format(fmt::format_string<const Arguments&...> format, const Arguments&... arguments) {
  return FormatArguments(format, fmt::make_format_args(arguments...));
}

std::string Join(const std::vector<std::string>& parts, std::string_view separator);

// In double quotes, with line breaks, control characters and invalid UTF-8 escaped. Text beyond
// `limit` bytes is left out, and "..." follows.
std::string Quote(std::string_view text, size_t limit = std::string_view::npos);

// For a POSIX shell; a plain word stays as it is.
std::string ShellQuote(std::string_view word);

// "00 00 40 40", with at most `limit` bytes.
std::string Hex(std::string_view bytes, size_t limit = 32);

// "12 bytes", "4 KiB". Exact: a unit is used only if it divides the size.
std::string ByteSize(uint64_t size);

// "1 call", "2 calls".
std::string Plural(uint64_t count, std::string_view noun);

}  // namespace cltape
