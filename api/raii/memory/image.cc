#include "cltape/raii/image.h"

#include "api/raii/calls.h"
#include "base/text/text.h"
#include "cltape/range.h"

namespace cltape {
namespace {

internal::Reference NewImage(const Context& context, cl_image_format format, const Extent& size, cl_mem_flags flags) {
  const bool flat = size.dimensions() == 2;
  const auto [width, height, depth] = size.sizes();
  cl_image_desc description{};
  description.image_type = flat ? CL_MEM_OBJECT_IMAGE2D : CL_MEM_OBJECT_IMAGE3D;
  description.image_width = width;
  description.image_height = height;
  description.image_depth = flat ? 0 : depth;
  return internal::Create(context.api(), Call(Function::kCreateImage, context.handle(), flags, &format, &description),
                          Format(" for {}x{}x{} pixels of {}, {}", width, height, depth,
                                 EnumName(EnumGroup::kChannelOrder, format.image_channel_order),
                                 EnumName(EnumGroup::kChannelType, format.image_channel_data_type)));
}

}  // namespace

Image::Image(const Context& context, cl_image_format format, const Extent& size, cl_mem_flags flags)
    : Wrapper(NewImage(context, format, size, flags)),
      size_(size),
      format_(format),
      pixel_size_(Info<CL_IMAGE_ELEMENT_SIZE>()) {}

Image::Image(ICL12& api, cl_mem handle, Ownership ownership, cl_mem_object_type type)
    : Wrapper(api, handle, ownership) {
  if (const cl_mem_object_type found = Info<CL_MEM_TYPE>(); found != type) {
    throw Error(Format("the image to wrap is a {}, and no {}", EnumName(EnumGroup::kMemObjectType, found),
                       EnumName(EnumGroup::kMemObjectType, type)));
  }
  size_ = {Info<CL_IMAGE_WIDTH>(), Info<CL_IMAGE_HEIGHT>(), type == CL_MEM_OBJECT_IMAGE3D ? Info<CL_IMAGE_DEPTH>() : 1};
  format_ = Info<CL_IMAGE_FORMAT>();
  pixel_size_ = Info<CL_IMAGE_ELEMENT_SIZE>();
}

ImagePart Image::Part(const Coordinates& origin, const Extent& size) const { return {*this, origin, size}; }

ImagePart::ImagePart(const Image& image) : ImagePart(image, {}, {image.width(), image.height(), image.depth()}) {}

ImagePart::ImagePart(Image image, const Coordinates& origin, const Extent& size)
    : image_(std::move(image)), origin_(origin), region_(size.sizes()) {
  if (!image_) internal::ThrowEmpty(ObjectKind::kImage);
  const Coordinates whole{image_.width(), image_.height(), image_.depth()};
  for (size_t i = 0; i < whole.size(); ++i) {
    if (size.dimensions() == 0 || region_[i] == 0) throw Error("a part of an image must have pixels");
    if (Range{0, whole[i]}.Contains({origin_[i], region_[i]})) continue;
    throw Error(Format("a part of {}x{}x{} pixels from ({}, {}, {}) is not inside an image of {}x{}x{}", region_[0],
                       region_[1], region_[2], origin_[0], origin_[1], origin_[2], whole[0], whole[1], whole[2]));
  }
}

size_t ImagePart::size_bytes() const {
  size_t size = image_.pixel_size();
  for (const size_t count : region_) size = internal::ArrayBytes(count, size);
  return size;
}

}  // namespace cltape
