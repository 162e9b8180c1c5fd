// Runs one launch on the kernel driver, over the simulator's memory.
#include <algorithm>
#include <cstring>
#include <list>

#include "cltape/enums.h"
#include "model/layout/pixel_format.h"
#include "simulator/calls/refusal.h"
#include "simulator/kernels/opencl_c/kernel_driver.h"
#include "simulator/kernels/opencl_c/oclgrind.h"
#include "simulator/objects/memory/memory.h"

namespace cltape::sim {
namespace {

// PoCL 3.1 crashes on a launch whose only memory object is an image over a buffer.
bool HasLoneBufferImage(const Launch& launch) {
  const auto image = std::ranges::find(launch.arguments, ArgumentKind::kImage, &LaunchArgument::kind);
  return std::ranges::count(launch.arguments, ArgumentKind::kImage, &LaunchArgument::kind) == 1 &&
         image->image.type == CL_MEM_OBJECT_IMAGE1D_BUFFER;
}

bool IsGivenBuffer(const LaunchArgument& argument) {
  return argument.kind == ArgumentKind::kBuffer && argument.data != nullptr;
}

// A tight copy of an image that the driver can't take as it lies. CL_RG can be widened to CL_RGBA.
class ImageCopy {
 public:
  ImageCopy(const LaunchArgument& argument, bool widen) : argument_(argument), layout_(argument.image) {
    layout_.row_pitch = layout_.slice_pitch = 0;
    std::string pixel(layout_.pixel_size, '\0');
    if (widen) {
      layout_.format.image_channel_order = CL_RGBA;
      pixel = PixelFormat(layout_.format).Pixel({0, 0, 0, 1});
      layout_.pixel_size = pixel.size();
    }
    pixels_.resize(layout_.Whole()->size());
    ForEachPixel([&](char* original, char* copy, size_t size) {
      pixel.copy(copy, pixel.size());
      std::memcpy(copy, original, size);
    });
  }

  void WriteBack() {
    ForEachPixel([](char* original, const char* copy, size_t size) {
      if (std::memcmp(original, copy, size) != 0) std::memcpy(original, copy, size);
    });
  }

  const ImageLayout& layout() const { return layout_; }
  char* data() { return pixels_.data(); }

 private:
  template <typename Visit>
  void ForEachPixel(Visit visit) {
    const Region whole = *argument_.image.Whole();
    const uint64_t size = argument_.image.pixel_size;
    whole.ForEachRun({0, whole.size()}, [&](uint64_t offset, uint64_t packed, uint64_t run) {
      char* copy = data() + packed / size * layout_.pixel_size;
      for (uint64_t at = 0; at < run; at += size, copy += layout_.pixel_size)
        visit(argument_.data + offset + at, copy, size);
    });
  }

  const LaunchArgument& argument_;
  ImageLayout layout_;
  std::vector<char> pixels_;
};

}  // namespace

// The driver's objects for the arguments of one launch.
class KernelDriver::Arguments {
 public:
  Arguments(KernelDriver& driver, const DriverKernel& kernel, const Launch& launch)
      : driver_(driver), api_(*driver.api_), kernel_(kernel) {
    if (driver.is_oclgrind_ || !HasLoneBufferImage(launch)) return;
    buffers_as_objects_ = std::ranges::any_of(launch.arguments, IsGivenBuffer);
    as_plain_image_ = !buffers_as_objects_;
  }
  Arguments(const Arguments&) = delete;
  Arguments& operator=(const Arguments&) = delete;
  ~Arguments() {
    for (cl_sampler sampler : samplers_) api_.ReleaseSampler(sampler);
    for (cl_mem image : images_) api_.ReleaseMemObject(image);
    for (const Buffer& buffer : buffers_) api_.ReleaseMemObject(buffer.handle);
  }

  cl_int Set(cl_uint index, const LaunchArgument& argument) {
    const auto set = [&](auto handle) { return api_.SetKernelArg(kernel_.handle, index, sizeof handle, &handle); };
    switch (argument.kind) {
      case ArgumentKind::kValue:
        return api_.SetKernelArg(kernel_.handle, index, argument.bytes.size(), argument.bytes.data());
      case ArgumentKind::kLocal:
        return api_.SetKernelArg(kernel_.handle, index, argument.size, nullptr);
      case ArgumentKind::kImage:
        if (!driver_.is_oclgrind_) RequireOwnTypeName(index, "image");
        return set(Image(argument));
      case ArgumentKind::kSampler:
        RequireOwnTypeName(index, "sampler_t");
        return set(Sampler(argument.sampler));
      case ArgumentKind::kBuffer:
      case ArgumentKind::kSvm:
        break;
    }
    if (argument.data == nullptr) return set(cl_mem{});
    // PoCL's kernels run in this process, and take any address. That spares a buffer and its migration.
    const bool as_object = driver_.is_oclgrind_ || (buffers_as_objects_ && IsGivenBuffer(argument));
    if (!as_object) return api_.SetKernelArgSVMPointer(kernel_.handle, index, argument.data);
    if (argument.kind == ArgumentKind::kSvm) NotSimulated("SVM in a kernel on Oclgrind; run it on PoCL");
    return set(BufferOver(argument.data, argument.size));
  }

  void WriteBack() {
    for (ImageCopy& copy : copies_) copy.WriteBack();
  }

 private:
  struct Buffer {
    char* data;
    uint64_t size;
    cl_mem handle;
  };

  // The drivers know a sampler, and PoCL an image, by the name of its type alone. They would crash, or read zeros.
  void RequireOwnTypeName(cl_uint index, std::string_view start) const {
    const KernelParameter& parameter = kernel_.signature.parameters[index];
    if (parameter.type.starts_with(start)) return;
    NotSimulated(Format("an image or a sampler whose type is a typedef: argument {} of kernel {}; spell out its type",
                        index, Quote(kernel_.signature.name)));
  }

  // Arguments that alias share a buffer, so that Oclgrind sees the races between them.
  cl_mem BufferOver(char* data, uint64_t size) {
    for (const Buffer& buffer : buffers_) {
      if (buffer.data == data && buffer.size == size) return buffer.handle;
    }
    cl_int status = CL_SUCCESS;
    cl_mem handle = api_.CreateBuffer(driver_.context_, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, size, data, &status);
    driver_.Check(status, "a buffer of this size");
    return buffers_.emplace_back(Buffer{data, size, handle}).handle;
  }

  cl_mem Image(const LaunchArgument& argument) {
    ImageLayout layout = argument.image;
    char* data = argument.data;
    // PoCL has no CL_RG, and Oclgrind ignores pitches.
    const bool widen = !driver_.is_oclgrind_ && layout.format.image_channel_order == CL_RG;
    if (widen || (driver_.is_oclgrind_ && layout.Whole()->span().size != layout.Whole()->size())) {
      ImageCopy& copy = copies_.emplace_back(argument, widen);
      layout = copy.layout();
      data = copy.data();
    }
    if (as_plain_image_) layout.type = CL_MEM_OBJECT_IMAGE1D;
    cl_image_desc description{layout.type, layout.width, layout.height, layout.depth, layout.array_size};
    cl_mem_flags flags = CL_MEM_READ_WRITE;
    if (layout.type == CL_MEM_OBJECT_IMAGE1D_BUFFER) {
      description.buffer = BufferOver(std::exchange(data, nullptr), layout.width * layout.pixel_size);
    } else {
      flags |= CL_MEM_USE_HOST_PTR;
      // PoCL's kernels step through a 1D array by its row pitch.
      description.image_row_pitch = layout.type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? layout.slice_pitch : layout.row_pitch;
      description.image_slice_pitch = HasSlices(layout) ? layout.slice_pitch : 0;
    }
    cl_int status = CL_SUCCESS;
    cl_mem image = api_.CreateImage(driver_.context_, flags, &layout.format, &description, data, &status);
    if (image == nullptr) {
      driver_.Check(status, Format("an image of this size with {} and {} in a kernel",
                                   EnumName(EnumGroup::kChannelOrder, layout.format.image_channel_order),
                                   EnumName(EnumGroup::kChannelType, layout.format.image_channel_data_type)));
    }
    return images_.emplace_back(image);
  }

  cl_sampler Sampler(const SamplerSettings& settings) {
    cl_int status = CL_SUCCESS;
    cl_sampler sampler =
        api_.CreateSampler(driver_.context_, settings.normalized, settings.addressing, settings.filter, &status);
    driver_.Check(status, "a sampler with these settings");
    return samplers_.emplace_back(sampler);
  }

  KernelDriver& driver_;
  Backend& api_;
  const DriverKernel& kernel_;
  // The two ways round a lone image over a buffer. A plain image can be less wide.
  bool buffers_as_objects_ = false;
  bool as_plain_image_ = false;
  std::vector<Buffer> buffers_;
  std::vector<cl_mem> images_;
  std::vector<cl_sampler> samplers_;
  std::list<ImageCopy> copies_;
};

std::vector<std::string> KernelDriver::Run(const DriverKernel& kernel, const Launch& launch) {
  const std::lock_guard lock(mutex_);
  Arguments arguments(*this, kernel, launch);
  uint64_t local_size = kernel.local_size;
  for (cl_uint i = 0; i < launch.arguments.size(); ++i) {
    const LaunchArgument& argument = launch.arguments[i];
    Check(arguments.Set(i, argument), "a kernel argument");
    if (argument.kind == ArgumentKind::kLocal) local_size += argument.size;
  }
  // PoCL would abort.
  if (local_size > local_mem_size_) Check(CL_OUT_OF_RESOURCES, "so much local memory");
  Check(api_->EnqueueNDRangeKernel(queue_, kernel.handle, launch.dimensions, launch.offset.data(), launch.global.data(),
                                   launch.local.data(), 0, nullptr, nullptr),
        "a launch");
  Check(api_->Finish(queue_), "a launch");
  if (!std::exchange(has_run_, true)) WatchForExit();
  arguments.WriteBack();
  return reports_ ? reports_->Take() : std::vector<std::string>();
}

}  // namespace cltape::sim
