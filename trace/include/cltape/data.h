// Bulk data in a trace: named by content, in chunks, stored once.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace cltape {

inline constexpr size_t kInlineLimit = 256;
inline constexpr size_t kChunkSize = size_t{256} << 10;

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

struct Data {
  uint64_t size = 0;
  std::string bytes;           // If size <= kInlineLimit.
  std::vector<Digest> chunks;  // Otherwise. Each but the last has kChunkSize bytes.

  // In a trace without data, small data has no bytes either, and one hash.
  bool operator==(const Data&) const = default;
};

}  // namespace cltape

template <>
struct std::hash<cltape::Digest> {
  size_t operator()(const cltape::Digest& digest) const noexcept { return digest.low; }
};
