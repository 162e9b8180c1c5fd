// Compiled with -mavx2. It must use no inline function of another header, since the linker could pick this copy for
// all.
#include "base/bytes/hash_avx2.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace cltape::avx2 {

Digest Hash(const char* bytes, size_t size) {
  const XXH128_hash_t hash = XXH3_128bits(bytes, size);
  return {hash.low64, hash.high64};
}

uint64_t Checksum(const char* bytes, size_t size, uint64_t seed) { return XXH3_64bits_withSeed(bytes, size, seed); }

}  // namespace cltape::avx2
