#include "checksum.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "cltape/data.h"

namespace cltape {

Digest Hash(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {hash.low64, hash.high64};
}

uint64_t trace::Checksum(std::string_view bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

}  // namespace cltape
