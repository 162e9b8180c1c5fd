#include <gmock/gmock.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "trace/format/checksum.h"
#include "trace/sample_trace.h"

namespace cltape::test {
namespace {

TEST(Hashing, IsXxh3AtEverySizeAndAlignment) {
  const std::string noise = Noise(kChunkSize + 1);
  for (const size_t size : {size_t{0}, size_t{1024}, size_t{1025}, size_t{4099}, size_t{kChunkSize}}) {
    const std::string_view bytes(&noise[1], size);
    const XXH128_hash_t expected = XXH3_128bits(bytes.data(), size);
    EXPECT_EQ(Hash(bytes), (Digest{expected.low64, expected.high64}));
    EXPECT_EQ(trace::Checksum(bytes, 5), XXH3_64bits_withSeed(bytes.data(), size, 5));
  }
}

}  // namespace
}  // namespace cltape::test
