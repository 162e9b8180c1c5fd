// A pixel as OpenCL C's image functions see it.
#pragma once

#include <array>
#include <cstdint>

namespace cltape::internal {

// Red, green, blue and alpha. A double holds every float, int and uint.
using Color = std::array<double, 4>;

// Which of the three sets of image functions is meant.
enum class ColorKind : uint8_t { kFloat, kInt, kUint };

}  // namespace cltape::internal
