// Images of all six types: how they are made, and what they say about themselves.
#include "model/layout/pixel_format.h"
#include "simulator/calls/handlers.h"
#include "simulator/objects/memory/image_formats.h"
#include "simulator/objects/memory/memory.h"

namespace cltape::sim {
namespace {

bool IsImageType(cl_mem_object_type type) {
  return type >= CL_MEM_OBJECT_IMAGE2D && type <= CL_MEM_OBJECT_IMAGE1D_BUFFER;
}

cl_image_desc DescriptionOf(const Request& request) {
  if (request.call.Has(Param::kImageDesc)) {
    const auto* description = request.Get<const cl_image_desc*>(Param::kImageDesc);
    Require(description != nullptr, CL_INVALID_IMAGE_DESCRIPTOR, "image_desc is null");
    Require(IsImageType(description->image_type), CL_INVALID_IMAGE_DESCRIPTOR, "image_type is no type of image");
    Require(description->num_mip_levels == 0 && description->num_samples == 0, CL_INVALID_IMAGE_DESCRIPTOR,
            "num_mip_levels and num_samples must be 0");
    return *description;
  }
  const bool solid = request.call.Has(Param::kImageDepth);
  Require(!solid || request.Get(Param::kImageDepth) > 1, CL_INVALID_IMAGE_SIZE, "the depth must be above 1");
  return {.image_type = static_cast<cl_mem_object_type>(solid ? CL_MEM_OBJECT_IMAGE3D : CL_MEM_OBJECT_IMAGE2D),
          .image_width = request.Get(Param::kImageWidth),
          .image_height = request.Get(Param::kImageHeight),
          .image_depth = solid ? request.Get(Param::kImageDepth) : 0,
          .image_row_pitch = request.Get(Param::kImageRowPitch),
          .image_slice_pitch = solid ? request.Get(Param::kImageSlicePitch) : 0};
}

// Without its pitches. What its type does not have is 0.
ImageLayout LayoutOf(const cl_image_desc& description, cl_image_format format) {
  const cl_mem_object_type type = description.image_type;
  const bool array = type == CL_MEM_OBJECT_IMAGE1D_ARRAY || type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
  return {.type = type,
          .format = format,
          .pixel_size = PixelFormat(format).size,
          .width = description.image_width,
          .height = type <= CL_MEM_OBJECT_IMAGE2D_ARRAY ? description.image_height : 0,
          .depth = type == CL_MEM_OBJECT_IMAGE3D ? description.image_depth : 0,
          .array_size = array ? description.image_array_size : 0};
}

void SetPitches(ImageLayout& image, const cl_image_desc& description, bool has_source, cl_int error) {
  constexpr uint64_t kLargestPitch = uint64_t{1} << 40;
  const uint64_t row = description.image_row_pitch;
  const uint64_t slice = HasSlices(image) ? description.image_slice_pitch : 0;
  Require(has_source || (row == 0 && slice == 0), error, "the pitches must be 0 without a host_ptr");
  image.row_pitch = row != 0 ? row : image.width * image.pixel_size;
  Require(image.row_pitch >= image.width * image.pixel_size && row % image.pixel_size == 0 && row < kLargestPitch,
          error, "the row pitch {} is less than a row, or no multiple of a pixel's {} bytes", row, image.pixel_size);
  const uint64_t tight = image.row_pitch * std::max<uint64_t>(image.height, 1);
  image.slice_pitch = slice != 0 ? slice : tight;
  Require(image.slice_pitch >= tight && slice % image.row_pitch == 0 && slice < kLargestPitch, error,
          "the slice pitch {} is less than a slice, or no multiple of the row pitch", slice);
}

void CheckImageFromBuffer(const ImageLayout& image, const Memory& buffer) {
  Require(image.slice_pitch <= buffer.size, CL_INVALID_IMAGE_DESCRIPTOR, "the image is larger than {}", buffer);
  if (image.type != CL_MEM_OBJECT_IMAGE2D) return;
  Require(buffer.context->AnyDevice(std::mem_fn(&DeviceProfile::image_pitch_alignment)), CL_INVALID_OPERATION,
          "the device can't make a 2D image from a buffer");
  for (const DevicePtr& device : buffer.context->devices) {
    const uint64_t pitch = std::max<uint64_t>(1, device->profile.image_pitch_alignment) * image.pixel_size;
    const uint64_t base = std::max<uint64_t>(1, device->profile.image_base_address_alignment) * image.pixel_size;
    RequireWithinLimit(image.row_pitch % pitch == 0, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
                       "the rows in {} are {} bytes apart, and the device needs a multiple of {} "
                       "(CL_DEVICE_IMAGE_PITCH_ALIGNMENT, in pixels). Pad the rows",
                       buffer, image.row_pitch, pitch);
    RequireWithinLimit(reinterpret_cast<uintptr_t>(buffer.host) % base == 0, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
                       "the device needs the host_ptr of {} at a multiple of {} bytes "
                       "(CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT, in pixels). Align it",
                       buffer, base);
  }
}

// Only the order of the channels may differ, and only between these pairs.
void CheckImageFromImage(const ImageLayout& image, const ImageLayout& other) {
  const auto [low, high] = std::minmax(image.format.image_channel_order, other.format.image_channel_order);
  const bool orders_agree = low == high || (low == CL_BGRA && high == CL_sBGRA) ||
                            (low == CL_RGBA && high == CL_sRGBA) || (low == CL_R && high == CL_DEPTH);
  Require(other.type == image.type && other.Extent() == image.Extent(), CL_INVALID_IMAGE_DESCRIPTOR,
          "an image that is made from another must have its type and size");
  Require(orders_agree && other.format.image_channel_data_type == image.format.image_channel_data_type,
          CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "the format does not suit that of the other image");
}

void CreateImage(Request& request) {
  const MemoryPtr memory = NewMemory(request);
  const auto* format = request.Get<const cl_image_format*>(Param::kImageFormat);
  Require(format != nullptr && PixelFormat(*format).valid, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
          "image_format is null, or its order and type don't go together");
  const cl_image_desc description = DescriptionOf(request);
  CheckHostPointer(request, *memory);
  ImageLayout& image = memory->image.emplace(LayoutOf(description, *format));
  const Triple extent = image.Extent();
  Require(std::ranges::min(extent) != 0, CL_INVALID_IMAGE_SIZE, "a side of the image is 0");

  const bool may_share = image.type == CL_MEM_OBJECT_IMAGE1D_BUFFER || image.type == CL_MEM_OBJECT_IMAGE2D;
  Require(may_share || description.buffer == nullptr, CL_INVALID_IMAGE_DESCRIPTOR,
          "this type of image can't be made from a memory object");
  const MemoryPtr parent = description.buffer != nullptr || image.type == CL_MEM_OBJECT_IMAGE1D_BUFFER
                               ? request.Lookup<Memory>(description.buffer, CL_INVALID_IMAGE_DESCRIPTOR)
                               : nullptr;
  // An image of a read-only object is read-only too, and more formats can be read than written.
  const bool inherits = parent && (memory->flags & kKernelAccessFlags) == 0;
  const cl_mem_flags access = inherits ? parent->flags : memory->flags;
  CheckOnAnyDevice(*memory->context, [&](const DeviceProfile& profile) { CheckImageOn(image, access, profile); });
  SetPitches(image, description, parent || request.Get(Param::kHostPtr) != 0,
             request.call.Has(Param::kImageDesc) ? CL_INVALID_IMAGE_DESCRIPTOR : CL_INVALID_IMAGE_SIZE);
  if (parent) {
    Require(parent->context == memory->context, CL_INVALID_IMAGE_DESCRIPTOR, "{} is of another context", *parent);
    parent->image ? CheckImageFromImage(image, *parent->image) : CheckImageFromBuffer(image, *parent);
    if (parent->image) std::tie(image.row_pitch, image.slice_pitch) = std::pair(parent->image->row_pitch, parent->size);
    ShareStorage(*memory, parent, 0);
  }
  const std::optional<Region> whole = image.Whole();
  Require(whole.has_value(), CL_INVALID_IMAGE_SIZE, "the image is too large for any address space");
  memory->size = image.slice_pitch * std::max({image.depth, image.array_size, uint64_t{1}});
  if (!parent) {
    CheckOnAnyDevice(*memory->context, [&](const DeviceProfile& profile) {
      CheckAllocationSize(whole->size(), CL_INVALID_IMAGE_SIZE, profile);
    });
    Allocate(request, *memory, ObjectKind::kImage, *whole);
  }
  request.Return(memory, ObjectKind::kImage);
}

void GetImageInfo(Request& request) {
  const MemoryPtr memory = request.Object<Memory>(Param::kImage);
  Require(memory->image.has_value(), CL_INVALID_MEM_OBJECT, "{} is no image", *memory);
  const ImageLayout& image = *memory->image;
  request.ReplyFrom({{CL_IMAGE_FORMAT, Answer::Array(std::vector{image.format})},
                     {CL_IMAGE_ELEMENT_SIZE, image.pixel_size},
                     {CL_IMAGE_ROW_PITCH, image.row_pitch},
                     {CL_IMAGE_SLICE_PITCH, HasSlices(image) ? image.slice_pitch : 0},
                     {CL_IMAGE_WIDTH, image.width},
                     {CL_IMAGE_HEIGHT, image.height},
                     {CL_IMAGE_DEPTH, image.depth},
                     {CL_IMAGE_ARRAY_SIZE, image.array_size, 12},
                     {CL_IMAGE_BUFFER, memory->parent, 12},
                     {CL_IMAGE_NUM_MIP_LEVELS, Answer(), 12},
                     {CL_IMAGE_NUM_SAMPLES, Answer(), 12}});
}

void GetSupportedImageFormats(Request& request) {
  const auto context = request.Object<Context>(Param::kContext);
  const cl_mem_flags flags = request.Get(Param::kFlags);
  const auto type = request.Get<cl_mem_object_type>(Param::kImageType);
  CheckMemoryFlags(flags & ~cl_mem_flags{CL_MEM_KERNEL_READ_AND_WRITE});
  Require(IsImageType(type), CL_INVALID_VALUE, "image_type is no type of image");
  Require(request.Get<cl_uint>(Role::kCapacity) != 0 || request.Get(Role::kAnswer) == 0, CL_INVALID_VALUE,
          "num_entries is 0");
  std::vector<cl_image_format> formats;
  for (const DevicePtr& device : context->devices) {
    for (const cl_image_format format : SupportedFormats(device->profile, flags, type)) {
      if (!HasFormat(formats, format)) formats.push_back(format);
    }
  }
  WriteList(request.call, formats.data(), formats.size());
}

}  // namespace

void CheckImageOn(const ImageLayout& image, cl_mem_flags flags, const DeviceProfile& profile) {
  RequireWithinLimit(profile.image_support, CL_INVALID_OPERATION,
                     "the device has no images (CL_DEVICE_IMAGE_SUPPORT). Use buffers there");
  const auto check = [](uint64_t size, uint64_t limit, std::string_view query) {
    RequireWithinLimit(size <= limit, CL_INVALID_IMAGE_SIZE,
                       "a side of the image is {}, and the device allows {} (CL_DEVICE_{}). Split the image", size,
                       limit, query);
  };
  if (image.type == CL_MEM_OBJECT_IMAGE3D) {
    check(image.width, profile.image3d_max_width, "IMAGE3D_MAX_WIDTH");
    check(image.height, profile.image3d_max_height, "IMAGE3D_MAX_HEIGHT");
    check(image.depth, profile.image3d_max_depth, "IMAGE3D_MAX_DEPTH");
  } else if (image.type == CL_MEM_OBJECT_IMAGE1D_BUFFER) {
    check(image.width, profile.image_max_buffer_size, "IMAGE_MAX_BUFFER_SIZE");
  } else {
    check(image.width, profile.image2d_max_width, "IMAGE2D_MAX_WIDTH");
    check(image.height, profile.image2d_max_height, "IMAGE2D_MAX_HEIGHT");
    check(image.array_size, profile.image_max_array_size, "IMAGE_MAX_ARRAY_SIZE");
  }
  CheckFormatOn(image, flags, profile);
}

Handlers ImageHandlers() {
  return {{Function::kCreateImage, CreateImage},   {Function::kCreateImage2D, CreateImage},
          {Function::kCreateImage3D, CreateImage}, {Function::kCreateImageWithProperties, CreateImage},
          {Function::kGetImageInfo, GetImageInfo}, {Function::kGetSupportedImageFormats, GetSupportedImageFormats}};
}

}  // namespace cltape::sim
