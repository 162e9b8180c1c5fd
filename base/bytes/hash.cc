#include "base/bytes/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/bytes/hash_avx2.h"
#include "base/text/text.h"

namespace cltape {
namespace {

bool GainsFromAvx2([[maybe_unused]] std::string_view bytes) {
#ifdef __x86_64__
  return bytes.size() > 1024 && __builtin_cpu_supports("avx2");
#else
  return false;
#endif
}

}  // namespace

Digest Hash(std::string_view bytes) {
  if (GainsFromAvx2(bytes)) return avx2::Hash(bytes.data(), bytes.size());
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {hash.low64, hash.high64};
}

std::string ToString(const Digest& digest) { return Format("{:016x}{:016x}", digest.high, digest.low); }

uint64_t Checksum(std::string_view bytes, uint64_t seed) {
  if (GainsFromAvx2(bytes)) return avx2::Checksum(bytes.data(), bytes.size(), seed);
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

}  // namespace cltape
