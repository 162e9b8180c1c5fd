// The image and sampler arguments of a C++ kernel.
//
//   device.DefineKernel("halve", [](cltape::WorkItem item, cltape::KernelImage<const void> in,
//                                   cltape::KernelSampler sampler, cltape::KernelImage<float> out) {
//     const size_t x = item.GlobalId(0), y = item.GlobalId(1);
//     out(x, y) = in.ReadFloat(sampler, 2 * x + 1, 2 * y + 1).s[0];
//   });
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "cltape/internal/pixel_grid.h"

namespace cltape {

// An argument, or a constant of the kernel. The default reads as OpenCL C does without a sampler.
struct KernelSampler {
  bool normalized_coords = false;
  cl_addressing_mode addressing_mode = CL_ADDRESS_NONE;
  cl_filter_mode filter_mode = CL_FILTER_NEAREST;
};

// An image of any of the six types. `Pixel` is one pixel as it is stored, such as cl_uchar4, or void for any format;
// it is const for an image that is only read. Coordinates are those of OpenCL C: the last one of an array is the
// layer. What OpenCL C leaves undefined, such as a pixel outside the image, throws Error.
template <typename Pixel>
class KernelImage {
 public:
  explicit KernelImage(const sim::PixelGrid& grid) : grid_(grid) {}

  // Each is 1 for a type of image that doesn't have it.
  size_t Width() const { return grid_.extent[0]; }
  size_t Height() const { return grid_.layer_axis == 1 ? 1 : grid_.extent[1]; }
  size_t Depth() const { return grid_.layer_axis == 2 ? 1 : grid_.extent[2]; }
  size_t ArraySize() const { return grid_.layer_axis == 0 ? 1 : grid_.extent[grid_.layer_axis]; }

  cl_mem_object_type Type() const { return grid_.layout->type; }
  cl_channel_order ChannelOrder() const { return grid_.layout->format.image_channel_order; }
  cl_channel_type ChannelDataType() const { return grid_.layout->format.image_channel_data_type; }

  // The stored pixel, with no conversion.
  std::add_lvalue_reference_t<Pixel> operator()(int64_t x, int64_t y = 0, int64_t z = 0) const {
    static_assert(!std::is_void_v<Pixel>, "name the pixel's type in KernelImage<>, or use Read...() and Write...()");
    return *reinterpret_cast<Pixel*>(grid_.At(x, y, z));
  }

  // read_imagef, read_imagei and read_imageui.
  cl_float4 ReadFloat(KernelSampler sampler, double x, double y = 0, double z = 0) const {
    return Read<cl_float4>(sim::ColorKind::kFloat, sampler, {x, y, z});
  }
  cl_int4 ReadInt(KernelSampler sampler, double x, double y = 0, double z = 0) const {
    return Read<cl_int4>(sim::ColorKind::kInt, sampler, {x, y, z});
  }
  cl_uint4 ReadUint(KernelSampler sampler, double x, double y = 0, double z = 0) const {
    return Read<cl_uint4>(sim::ColorKind::kUint, sampler, {x, y, z});
  }

  // write_imagef, write_imagei and write_imageui.
  void WriteFloat(cl_float4 color, int64_t x, int64_t y = 0, int64_t z = 0) const {
    Write(sim::ColorKind::kFloat, color, grid_.At(x, y, z));
  }
  void WriteInt(cl_int4 color, int64_t x, int64_t y = 0, int64_t z = 0) const {
    Write(sim::ColorKind::kInt, color, grid_.At(x, y, z));
  }
  void WriteUint(cl_uint4 color, int64_t x, int64_t y = 0, int64_t z = 0) const {
    Write(sim::ColorKind::kUint, color, grid_.At(x, y, z));
  }

 private:
  template <typename Vector>
  Vector Read(sim::ColorKind kind, KernelSampler sampler, const std::array<double, 3>& at) const {
    const sim::Color color =
        grid_.Sample(kind, {sampler.normalized_coords, sampler.addressing_mode, sampler.filter_mode}, at);
    Vector vector = {};
    for (size_t i = 0; i < color.size(); ++i) vector.s[i] = static_cast<std::decay_t<decltype(vector.s[i])>>(color[i]);
    return vector;
  }

  template <typename Vector>
  void Write(sim::ColorKind kind, const Vector& vector, char* pixel) const {
    static_assert(!std::is_const_v<Pixel>, "a KernelImage<const ...> is only read");
    sim::Color color = {};
    for (size_t i = 0; i < color.size(); ++i) color[i] = vector.s[i];
    grid_.Store(kind, color, pixel);
  }

  sim::PixelGrid grid_;
};

}  // namespace cltape
