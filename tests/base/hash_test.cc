#include <gmock/gmock.h>

#include <algorithm>
#include <random>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/bytes/hash.h"

namespace cltape::test {
namespace {

TEST(Hashing, IsXxh3AtEverySizeAndAlignment) {
  constexpr size_t kLargest = size_t{256} << 10;
  std::string noise(kLargest + 1, 0);
  std::ranges::generate(noise, [random = std::mt19937()]() mutable { return static_cast<char>(random()); });
  for (const size_t size : {size_t{0}, size_t{1024}, size_t{1025}, size_t{4099}, kLargest}) {
    const std::string_view bytes(&noise[1], size);
    const XXH128_hash_t expected = XXH3_128bits(bytes.data(), size);
    EXPECT_EQ(Hash(bytes), (Digest{expected.low64, expected.high64}));
    EXPECT_EQ(Checksum(bytes, 5), XXH3_64bits_withSeed(bytes.data(), size, 5));
  }
}

}  // namespace
}  // namespace cltape::test
