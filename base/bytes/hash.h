// Hashes of bytes: Hash() names data by its content, and Checksum() shows that bytes have changed.
#pragma once

#include <cstdint>
#include <string_view>

#include "cltape/digest.h"

namespace cltape {

// XXH3-64.
uint64_t Checksum(std::string_view bytes, uint64_t seed = 0);

}  // namespace cltape
