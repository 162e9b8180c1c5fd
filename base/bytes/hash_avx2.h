// XXH3 for long input, on x86-64 processors that have AVX2. Debian's static libxxhash doesn't choose at run time.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cltape/digest.h"

namespace cltape::avx2 {

Digest Hash(const char* bytes, size_t size);
uint64_t Checksum(const char* bytes, size_t size, uint64_t seed);

}  // namespace cltape::avx2
