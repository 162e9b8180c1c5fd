#include "model/state/image_facts.h"

#include <algorithm>

#include "model/layout/pixel_format.h"

namespace cltape {

Description AmendmentIn(std::span<const Description> descriptions) {
  const auto found = std::ranges::find_if(descriptions, OnlyAmends);
  return found != descriptions.end() ? *found : Description{};
}

void Amend(ImageLayout& image, const Description& facts) {
  constexpr uint64_t kMaxLevels = 64;
  if (facts[CL_IMAGE_NUM_MIP_LEVELS].null()) return;
  image.levels = std::clamp<uint64_t>(facts[CL_IMAGE_NUM_MIP_LEVELS].number, 1, kMaxLevels);
  image.stored_by_row_pitch = facts[kStoredByRowPitch].number != 0;
  if (const std::optional<ExtensionFormat> format = FindExtensionFormat(image.format)) {
    image.pixel_size = format->size;
    image.pixel_group = format->pixels;
    image.planar = format->planar;
  } else if (const uint64_t size = facts[CL_IMAGE_ELEMENT_SIZE].number; size != 0) {
    image.pixel_size = size;
  }
}

}  // namespace cltape
