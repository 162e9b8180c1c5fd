// Of data that varies, two runs have some bytes equal by chance: the high bytes of a time, one random byte in 256,
// every second random bool. A third run would differ there, so they must go unchecked with the bytes that did differ.
#pragma once

#include <string_view>

#include "base/bytes/ranges.h"

namespace cltape {

inline constexpr size_t kWordSize = 4;

// The bytes that differ between `first` and the later `second`, and those that are likely to be equal only by chance.
// If the data is known to be an array, `element_size` is that of its elements, in whole words.
Ranges WithChanceBytes(std::string_view first, std::string_view second, const Ranges& differing,
                       size_t element_size = 0);

}  // namespace cltape
