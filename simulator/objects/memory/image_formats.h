// Which image formats a device has.
#pragma once

#include <vector>

#include "cltape/device_profile.h"
#include "cltape/internal/region.h"

namespace cltape::sim {

// What clGetSupportedImageFormats gives.
std::vector<cl_image_format> SupportedFormats(const DeviceProfile& profile, cl_mem_flags flags,
                                              cl_mem_object_type type);

bool HasFormat(const std::vector<cl_image_format>& formats, cl_image_format wanted);

// Refuses an image whose format is not among those, and says why it isn't.
void CheckFormatOn(const ImageLayout& image, cl_mem_flags flags, const DeviceProfile& profile);

}  // namespace cltape::sim
