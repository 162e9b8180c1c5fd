// The image formats of a device: those that the specification demands of it, and those that its driver adds.
// docs/profiles.md names the source of each list.
#include "simulator/objects/memory/image_formats.h"

#include <algorithm>

#include "cltape/enums.h"
#include "model/layout/pixel_format.h"
#include "simulator/objects/memory/memory.h"
#include "simulator/profiles/profile_rules.h"

namespace cltape::sim {
namespace {

enum class FormatList : uint8_t { kUnknown, kPortable, kAmd, kIntel, kNvidia };

FormatList FormatListOf(const DeviceProfile& profile) {
  const std::string platform = profile.other.Text(CL_PLATFORM_NAME);
  if (platform.empty() || platform == "cltape simulator") return FormatList::kPortable;
  if ((profile.type & CL_DEVICE_TYPE_GPU) == 0) return FormatList::kUnknown;
  if (platform == "AMD Accelerated Parallel Processing") return FormatList::kAmd;
  if (platform.starts_with("Intel(R) OpenCL") && platform.ends_with("Graphics")) return FormatList::kIntel;
  return HasNvidiasDriver(profile.other) ? FormatList::kNvidia : FormatList::kUnknown;
}

// The formats that one device has for one type of image and one kind of access.
class FormatCollector {
 public:
  FormatCollector(const DeviceProfile& profile, cl_mem_flags flags, cl_mem_object_type type)
      : profile_(profile),
        type_(type),
        read_and_write_((flags & CL_MEM_KERNEL_READ_AND_WRITE) != 0),
        written_(read_and_write_ || (flags & CL_MEM_READ_ONLY) == 0) {}

  std::vector<cl_image_format> Collect() && {
    if (!HasSuchImages()) return {};
    switch (FormatListOf(profile_)) {
      case FormatList::kUnknown:
        AddUsual();
        break;
      case FormatList::kPortable:
        AddPortable();
        break;
      case FormatList::kAmd:
        AddAmds();
        break;
      case FormatList::kIntel:
        AddIntels();
        break;
      case FormatList::kNvidia:
        AddNvidias();
        break;
    }
    AddRequired();
    return std::move(formats_);
  }

 private:
  using Types = std::vector<cl_channel_type>;

  static Types PlainTypesBut(const Types& missing) {
    Types types = PlainChannelTypes();
    std::erase_if(types, [&](cl_channel_type type) { return std::ranges::count(missing, type) != 0; });
    return types;
  }

  bool HasSuchImages() const {
    if (!profile_.image_support || (read_and_write_ && profile_.max_read_write_image_args == 0)) return false;
    if (type_ != CL_MEM_OBJECT_IMAGE3D) return type_ == CL_MEM_OBJECT_IMAGE2D || profile_.version >= 12;
    // Before 3.0, a 3D image can be made writable even where no kernel could write it.
    return profile_.image3d_max_depth != 0 &&
           (!written_ || profile_.version < 30 || profile_.HasExtension("cl_khr_3d_image_writes"));
  }

  void Add(std::initializer_list<cl_channel_order> orders, const Types& types) {
    for (const cl_channel_order order : orders) {
      for (const cl_channel_type type : types) {
        if (!HasFormat(formats_, {order, type})) formats_.push_back({order, type});
      }
    }
  }

  void AddDepth() {
    if (type_ == CL_MEM_OBJECT_IMAGE2D || type_ == CL_MEM_OBJECT_IMAGE2D_ARRAY)
      Add({CL_DEPTH}, {CL_UNORM_INT16, CL_FLOAT});
  }

  void AddSrgb() {
    if (type_ != CL_MEM_OBJECT_IMAGE1D_BUFFER) Add({CL_sRGBA}, {CL_UNORM_INT8});
  }

  // The specification's "Minimum List of Supported Image Formats", and what two extensions add to it.
  void AddRequired() {
    if (read_and_write_) return Add({CL_R, CL_RGBA}, PlainTypesBut({CL_UNORM_INT16, CL_SNORM_INT8, CL_SNORM_INT16}));
    Add({CL_RGBA}, PlainTypesBut({CL_SNORM_INT8, CL_SNORM_INT16}));
    if (!profile_.embedded_profile) Add({CL_BGRA}, {CL_UNORM_INT8});
    const bool full_2x = profile_.version / 10 == 2 && !profile_.embedded_profile;
    if (full_2x) Add({CL_R, CL_RG, CL_RGBA}, PlainChannelTypes());
    if (full_2x || profile_.HasExtension("cl_khr_depth_images")) AddDepth();
    if ((full_2x && !written_) || profile_.HasExtension("cl_khr_srgb_image_writes")) AddSrgb();
  }

  // Only OpenCL 2.x demands these, but programs for any version count on CL_R, and those for 3.0 on the rest.
  void AddUsual() {
    if (read_and_write_) return;
    Add({CL_R}, PlainChannelTypes());
    if (profile_.version >= 20) Add({CL_RG, CL_RGBA}, PlainChannelTypes());
  }

  // Every runner of kernels can take these, PoCL 3.1 too.
  void AddPortable() {
    Add({CL_R, CL_A, CL_RGBA}, PlainChannelTypes());
    Add({CL_BGRA, CL_ARGB}, {CL_UNORM_INT8, CL_SNORM_INT8, CL_SIGNED_INT8, CL_UNSIGNED_INT8});
  }

  void AddAmds() {
    Add({CL_R, CL_A, CL_RG, CL_RGBA}, PlainChannelTypes());
    Add({CL_ARGB, CL_BGRA}, {CL_SNORM_INT8, CL_UNORM_INT8, CL_SIGNED_INT8, CL_UNSIGNED_INT8});
    Add({CL_LUMINANCE, CL_INTENSITY},
        {CL_SNORM_INT8, CL_SNORM_INT16, CL_UNORM_INT8, CL_UNORM_INT16, CL_HALF_FLOAT, CL_FLOAT});
    if (profile_.version >= 20) AddDepth();
    const bool rocm = profile_.driver_version.find("(HSA") != std::string::npos;
    if (rocm) Add({CL_RA}, PlainChannelTypes());
  }

  void AddIntels() {
    const Types unsigned_fractions_and_floats = {CL_UNORM_INT8, CL_UNORM_INT16, CL_HALF_FLOAT, CL_FLOAT};
    Add({CL_RGBA, CL_R, CL_RG}, PlainChannelTypes());
    Add({CL_BGRA, CL_A}, {CL_UNORM_INT8});
    Add({CL_LUMINANCE}, unsigned_fractions_and_floats);
    AddDepth();
    if (written_) return;
    Add({CL_INTENSITY, CL_A}, unsigned_fractions_and_floats);
    if (profile_.version >= 20) Add({CL_sRGBA, CL_sBGRA}, {CL_UNORM_INT8});
  }

  void AddNvidias() {
    Add({CL_R, CL_A, CL_RG, CL_RA, CL_RGBA}, PlainTypesBut({CL_SNORM_INT8}));
    Add({CL_BGRA, CL_ARGB}, {CL_UNORM_INT8, CL_SIGNED_INT8, CL_UNSIGNED_INT8, CL_SNORM_INT8, CL_SNORM_INT16});
    Add({CL_INTENSITY, CL_LUMINANCE}, {CL_FLOAT, CL_HALF_FLOAT, CL_UNORM_INT8, CL_UNORM_INT16, CL_SNORM_INT16});
    if (written_) return;
    AddDepth();
    AddSrgb();
  }

  const DeviceProfile& profile_;
  cl_mem_object_type type_;
  bool read_and_write_;
  bool written_;
  std::vector<cl_image_format> formats_;
};

}  // namespace

bool HasFormat(const std::vector<cl_image_format>& formats, cl_image_format wanted) {
  return std::ranges::any_of(formats, [&](cl_image_format format) { return IsSameFormat(format, wanted); });
}

std::vector<cl_image_format> SupportedFormats(const DeviceProfile& profile, cl_mem_flags flags,
                                              cl_mem_object_type type) {
  return FormatCollector(profile, flags, type).Collect();
}

void CheckFormatOn(const ImageLayout& image, cl_mem_flags flags, const DeviceProfile& profile) {
  if (HasFormat(SupportedFormats(profile, flags, image.type), image.format)) return;
  const std::string name = Format("{} with {}", EnumName(EnumGroup::kChannelOrder, image.format.image_channel_order),
                                  EnumName(EnumGroup::kChannelType, image.format.image_channel_data_type));
  // In these two cases the real device may have it, so the program is not at fault.
  if (!PixelFormat(image.format).convertible())
    NotSimulated(Format("images of {}, whose channels share their bytes", name), CL_IMAGE_FORMAT_NOT_SUPPORTED);
  if (FormatListOf(profile) == FormatList::kUnknown) {
    NotSimulated(
        Format("such an image of {}: OpenCL doesn't demand it, and the formats of this driver are not known", name),
        CL_IMAGE_FORMAT_NOT_SUPPORTED);
  }
  const auto lacks = [&](cl_mem_flags access, cl_mem_object_type type) {
    return !HasFormat(SupportedFormats(profile, access, type), image.format);
  };
  RequireWithinLimit(lacks(CL_MEM_READ_ONLY, image.type), CL_IMAGE_FORMAT_NOT_SUPPORTED,
                     "the device has {} only for reading. Pass CL_MEM_READ_ONLY, or use another format", name);
  RequireWithinLimit(lacks(flags, CL_MEM_OBJECT_IMAGE2D), CL_IMAGE_FORMAT_NOT_SUPPORTED,
                     "the device has {} for 2D images, but not for this type. Use another format or type", name);
  RequireWithinLimit(false, CL_IMAGE_FORMAT_NOT_SUPPORTED,
                     "the device lacks {}. Use a format that clGetSupportedImageFormats lists", name);
}

}  // namespace cltape::sim
