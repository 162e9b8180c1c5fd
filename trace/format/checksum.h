// The checksum of headers, payloads and journals.
#pragma once

#include <cstdint>
#include <string_view>

namespace cltape::trace {

// XXH3-64.
uint64_t Checksum(std::string_view bytes, uint64_t seed = 0);

}  // namespace cltape::trace
