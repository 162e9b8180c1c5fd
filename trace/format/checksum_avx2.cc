// Compiled with -mavx2. It must use no inline function of another header, since the linker could pick this copy for
// all.
#include "trace/format/checksum_avx2.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace cltape::trace::avx2 {

Digest Hash(const char* bytes, size_t size) {
  const XXH128_hash_t hash = XXH3_128bits(bytes, size);
  return {hash.low64, hash.high64};
}

uint64_t Checksum(const char* bytes, size_t size, uint64_t seed) { return XXH3_64bits_withSeed(bytes, size, seed); }

}  // namespace cltape::trace::avx2
