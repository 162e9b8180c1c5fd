// Bulk data in a trace: named by content, in chunks, stored once.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cltape/digest.h"

namespace cltape {

inline constexpr size_t kInlineLimit = 256;
inline constexpr size_t kChunkSize = size_t{256} << 10;

struct Data {
  uint64_t size = 0;
  std::string bytes;           // If size <= kInlineLimit.
  std::vector<Digest> chunks;  // Otherwise. Each but the last has kChunkSize bytes.

  // In a trace without data, small data has no bytes either, and one hash.
  bool operator==(const Data&) const = default;
};

// Cuts bytes into chunks, and hands each to `keep`.
using ChunkSink = std::function<void(const Digest&, std::string_view)>;
Data MakeData(std::string_view bytes, const ChunkSink& keep);

}  // namespace cltape
