#include "model/layout/pixel_format.h"
#include "simulator/objects/memory/memory.h"

namespace cltape::sim {

std::vector<cl_image_format> SupportedFormats(const DeviceProfile& profile, cl_mem_flags flags,
                                              cl_mem_object_type type) {
  if (!profile.image_support) return {};
  const bool read_and_write = (flags & CL_MEM_KERNEL_READ_AND_WRITE) != 0;
  const bool written = read_and_write || (flags & CL_MEM_READ_ONLY) == 0;
  if (read_and_write && profile.max_read_write_image_args == 0) return {};
  if (type == CL_MEM_OBJECT_IMAGE3D) {
    if (profile.image3d_max_depth == 0) return {};
    if (written && profile.version >= 30 && !profile.HasExtension("cl_khr_3d_image_writes")) return {};
  } else if (type != CL_MEM_OBJECT_IMAGE2D && profile.version < 12) {
    return {};
  }

  std::vector<cl_image_format> formats;
  const auto add = [&](cl_channel_order order, const std::vector<cl_channel_type>& channels) {
    for (const cl_channel_type channel : channels) formats.push_back({order, channel});
  };
  const std::vector<cl_channel_type> all = PlainChannelTypes();
  // PoCL 3.1 runs these, and they cover the minimum lists of OpenCL 1.x and 3.0.
  for (const cl_channel_order order : {CL_R, CL_A, CL_RGBA}) add(order, all);
  for (const cl_channel_order order : {CL_BGRA, CL_ARGB})
    add(order, {CL_UNORM_INT8, CL_SNORM_INT8, CL_SIGNED_INT8, CL_UNSIGNED_INT8});

  // A program may count on the longer list of 2.x without asking, though PoCL can't take these.
  if (profile.version / 10 == 2 && !profile.embedded_profile && !read_and_write) {
    add(CL_RG, all);
    if (type == CL_MEM_OBJECT_IMAGE2D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY) add(CL_DEPTH, {CL_UNORM_INT16, CL_FLOAT});
    if (!written && type != CL_MEM_OBJECT_IMAGE1D_BUFFER) add(CL_sRGBA, {CL_UNORM_INT8});
  }
  return formats;
}

}  // namespace cltape::sim
