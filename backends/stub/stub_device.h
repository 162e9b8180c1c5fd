// The platform and the device that the stub claims to be.
#pragma once

#include <vector>

#include "model/device/answer.h"

namespace cltape::stub {

inline constexpr cl_uint kComputeUnits = 8;
inline constexpr size_t kMaxWorkGroupSize = 256;
inline constexpr size_t kSubGroupSize = 32;
inline constexpr cl_uint kDeviceQueueSize = 16 << 10;

// The answers of the platform, and those that all of its devices and sub-devices share.
Answer FixedAnswer(cl_uint query);

std::vector<cl_image_format> ImageFormats();

}  // namespace cltape::stub
