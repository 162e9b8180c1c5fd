// The call that makes an ordinary image gives its whole layout. For the others the recorder asks the driver, and
// stores a description with the call. A trace without one has its transfers cut as for an ordinary image.
#pragma once

#include <span>

#include "cltape/call_record.h"
#include "cltape/internal/region.h"

namespace cltape {

// Facts that no query of OpenCL's gives. The images of a 1D array lie a slice pitch apart, but some drivers, such as
// PoCL, go by the row pitch: in the image's own memory, or in the host's memory of this read or write.
inline constexpr cl_uint kStoredByRowPitch = 0xC17A0001;
inline constexpr cl_uint kTransferredByRowPitch = 0xC17A0002;

// It adds to what calls say of an image, and doesn't describe a foreign object.
inline bool OnlyAmends(const Description& facts) {
  return facts.object.kind == ObjectKind::kImage && facts[CL_MEM_TYPE].null();
}

// The one such description among those of a call; one without facts if there is none.
Description AmendmentIn(std::span<const Description> descriptions);

// Does nothing unless the facts have CL_IMAGE_NUM_MIP_LEVELS.
void Amend(ImageLayout& image, const Description& facts);

}  // namespace cltape
