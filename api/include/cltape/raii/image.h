// Images in two and three dimensions.
//
//   const cltape::Image2D image(context, {CL_RGBA, CL_UNORM_INT8}, 640, 480);
//   queue.Fill(image.Part({8, 8}, {16, 16}), cl_float4{{1, 0, 0, 1}});
#pragma once

#include "cltape/raii/context.h"
#include "cltape/raii/extent.h"
#include "cltape/raii/wrapper.h"

namespace cltape {

class ImagePart;

// An Image2D or an Image3D.
class Image : public Wrapper<ObjectKind::kImage, EnumGroup::kMemInfo, EnumGroup::kImageInfo> {
 public:
  Image() = default;

  // In pixels; 0 if it is empty.
  size_t width() const { return *this ? size_.sizes()[0] : 0; }
  size_t height() const { return *this ? size_.sizes()[1] : 0; }
  size_t depth() const { return *this ? size_.sizes()[2] : 0; }

  cl_image_format format() const { return format_; }
  size_t pixel_size() const { return pixel_size_; }

  // A region to pass to a Queue method. Throws Error if it isn't inside the image.
  ImagePart Part(const Coordinates& origin, const Extent& size) const;

 protected:
  Image(const Context& context, cl_image_format format, const Extent& size, cl_mem_flags flags);
  Image(ICL12& api, cl_mem handle, Ownership ownership, cl_mem_object_type type);

 private:
  Extent size_;
  cl_image_format format_{};
  size_t pixel_size_ = 0;
};

// The constructors that take a handle throw Error if it has another CL_MEM_TYPE.
class Image2D : public Image {
 public:
  Image2D() = default;
  Image2D(const Context& context, cl_image_format format, size_t width, size_t height,
          cl_mem_flags flags = CL_MEM_READ_WRITE)
      : Image(context, format, {width, height}, flags) {}
  Image2D(ICL12& api, cl_mem handle, Ownership ownership) : Image(api, handle, ownership, CL_MEM_OBJECT_IMAGE2D) {}
};

class Image3D : public Image {
 public:
  Image3D() = default;
  Image3D(const Context& context, cl_image_format format, size_t width, size_t height, size_t depth,
          cl_mem_flags flags = CL_MEM_READ_WRITE)
      : Image(context, format, {width, height, depth}, flags) {}
  Image3D(ICL12& api, cl_mem handle, Ownership ownership) : Image(api, handle, ownership, CL_MEM_OBJECT_IMAGE3D) {}
};

// A box of pixels. It keeps its image alive.
class ImagePart {
 public:
  // The whole image. This is implicit, so that an image can be passed where a part is expected.
  ImagePart(const Image& image);
  ImagePart(Image image, const Coordinates& origin, const Extent& size);

  const Image& image() const { return image_; }
  const Coordinates& origin() const { return origin_; }
  const Coordinates& region() const { return region_; }

  // With no padding between rows.
  size_t size_bytes() const;

 private:
  Image image_;
  Coordinates origin_;
  Coordinates region_;
};

}  // namespace cltape
