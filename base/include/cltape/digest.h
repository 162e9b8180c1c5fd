// The name of some bytes, by their content.
#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace cltape {

// XXH3-128.
struct Digest {
  uint64_t low = 0;
  uint64_t high = 0;

  bool operator==(const Digest&) const = default;
  std::strong_ordering operator<=>(const Digest&) const = default;
};

Digest Hash(std::string_view bytes);

// 32 hexadecimal digits, as xxh128sum prints them.
std::string ToString(const Digest& digest);

}  // namespace cltape

template <>
struct std::hash<cltape::Digest> {
  size_t operator()(const cltape::Digest& digest) const noexcept { return digest.low; }
};
