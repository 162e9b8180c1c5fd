// An array as a picture.
#pragma once

#include "analysis/arrays/traced_array.h"
#include "analysis/reports/image_png.h"

namespace cltape {

struct ArrayPicture : Picture {
  uint64_t differing = 0;  // Elements.
};

// The last axis runs across, and the others down. A vector's components, or a last axis of 2 to 4 after two others, are
// red, green and blue; of two, the first is blue as well. With a comparison, the pixels that differ are marked. Throws
// Error.
ArrayPicture DrawArray(const TracedArray& array, const ArrayComparison* comparison);

}  // namespace cltape
