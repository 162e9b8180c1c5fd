// A command queue, and its commands.
//
//   const cltape::Queue queue(context);
//   const cltape::Event written = queue.WriteAsync(buffer, values);
//   const cltape::Event launched = queue.Launch(kernel, values.size(), {}, {written});
//   values = queue.Read(buffer, {launched});
//
// Read, Write, Map and Finish block; each other command returns its event at once. The last parameter lists the events
// that a command comes after. Data that is empty or doesn't fit is an Error, and the backend isn't called.
#pragma once

#include <bit>
#include <initializer_list>
#include <vector>

#include "cltape/raii/buffer.h"
#include "cltape/raii/event.h"
#include "cltape/raii/extent.h"
#include "cltape/raii/image.h"
#include "cltape/raii/kernel.h"
#include "cltape/raii/mapped.h"
#include "cltape/raii/svm.h"

namespace cltape {

class Queue : public Wrapper<ObjectKind::kQueue, EnumGroup::kCommandQueueInfo> {
 public:
  using Wrapper::Wrapper;

  // On the context's first device.
  explicit Queue(const Context& context, cl_command_queue_properties properties = 0);
  Queue(const Context& context, const Device& device, cl_command_queue_properties properties = 0);

  void Flush() const;
  void Finish() const;

  // With no events, these come after all earlier commands. A barrier also holds back all later ones.
  Event Marker(const WaitList& after = {}) const;
  Event Barrier(const WaitList& after = {}) const;

  // Kernels. With no `local`, the driver chooses the size of the work-groups.

  Event Launch(const Kernel& kernel, const Extent& global, const Extent& local = {}, const WaitList& after = {}) const;
  Event LaunchAt(const Kernel& kernel, const Coordinates& offset, const Extent& global, const Extent& local = {},
                 const WaitList& after = {}) const;
  Event LaunchTask(const Kernel& kernel, const WaitList& after = {}) const;

  // Buffers and SVM. If the host data or a copy's source is shorter than the array, only the array's start is used.
  //
  // The host data of ReadAsync and WriteAsync must stay until the command is complete. If an exception destroys the
  // last copy of their event, that waits first; so declare the event after the data.

  template <DeviceArray Array,
            HostArrayOf<typename Array::value_type> Host = std::initializer_list<typename Array::value_type>>
  void Write(const Array& to, const Host& from, const WaitList& after = {}) const {
    WriteBytes(LocationOf(to), internal::BytesIn(from), CL_TRUE, after);
  }
  template <DeviceArray Array, HostArrayOf<typename Array::value_type> Host>
    requires Lasting<Host>
  Event WriteAsync(const Array& to, Host&& from, const WaitList& after = {}) const {
    return WriteBytes(LocationOf(to), internal::BytesIn(from), CL_FALSE, after);
  }

  template <DeviceArray Array>
  std::vector<typename Array::value_type> Read(const Array& from, const WaitList& after = {}) const {
    std::vector<typename Array::value_type> values(from.size());
    Read(from, values, after);
    return values;
  }
  template <DeviceArray Array, HostArrayOf<typename Array::value_type> Host>
    requires Lasting<Host>
  void Read(const Array& from, Host&& to, const WaitList& after = {}) const {
    ReadBytes(LocationOf(from), internal::WritableBytesIn(to), CL_TRUE, after);
  }
  template <DeviceArray Array, HostArrayOf<typename Array::value_type> Host>
    requires Lasting<Host>
  Event ReadAsync(const Array& from, Host&& to, const WaitList& after = {}) const {
    return ReadBytes(LocationOf(from), internal::WritableBytesIn(to), CL_FALSE, after);
  }

  // Between two buffers, or within SVM.
  template <DeviceArray From, DeviceArray To>
    requires std::same_as<typename From::value_type, typename To::value_type>
  Event Copy(const From& from, const To& to, const WaitList& after = {}) const {
    return CopyBytes(LocationOf(from), LocationOf(to), after);
  }

  template <DeviceArray Array>
  Event Fill(const Array& array, const typename Array::value_type& value, const WaitList& after = {}) const {
    static_assert(std::has_single_bit(sizeof value) && sizeof value <= sizeof(cl_long16),
                  "OpenCL fills only with patterns of 1, 2, 4, ... 128 bytes");
    return FillBytes(LocationOf(array), &value, after);
  }

  template <DeviceArray Array>
  MappedArray<typename Array::value_type> Map(const Array& array, cl_map_flags flags,
                                              const WaitList& after = {}) const {
    return MappedArray<typename Array::value_type>(MapBytes(LocationOf(array), flags, CL_TRUE, after));
  }
  template <DeviceArray Array>
  MappedArray<typename Array::value_type> MapAsync(const Array& array, cl_map_flags flags,
                                                   const WaitList& after = {}) const {
    return MappedArray<typename Array::value_type>(MapBytes(LocationOf(array), flags, CL_FALSE, after));
  }

  // Moves SVM to this queue's device, or where the flags say. Throws Error if its backend is no ICL21.
  template <DeviceArray Array>
  Event Migrate(const Array& svm, cl_mem_migration_flags flags = 0, const WaitList& after = {}) const {
    return MigrateSvm(LocationOf(svm), flags, after);
  }

  // All copies of `svm` are empty from here on. Throws Error if it is mapped, or borrowed.
  template <typename T>
  Event Free(const Svm<T>& svm, const WaitList& after = {}) const {
    return FreeSvm(LocationOf(svm), after);
  }

  // Images. Host data has exactly the bytes of the pixels, with no padding, in elements of any type.

  template <HostArray Host>
  void Write(const ImagePart& to, const Host& from, const WaitList& after = {}) const {
    WriteBytes(to, internal::BytesIn(from), CL_TRUE, after);
  }
  template <HostArray Host>
    requires Lasting<Host>
  Event WriteAsync(const ImagePart& to, Host&& from, const WaitList& after = {}) const {
    return WriteBytes(to, internal::BytesIn(from), CL_FALSE, after);
  }

  template <DeviceValue T>
  std::vector<T> Read(const ImagePart& from, const WaitList& after = {}) const {
    std::vector<T> values(internal::WholeElements(from.size_bytes(), sizeof(T)));
    Read(from, values, after);
    return values;
  }
  template <HostArray Host>
    requires Lasting<Host>
  void Read(const ImagePart& from, Host&& to, const WaitList& after = {}) const {
    ReadBytes(from, internal::WritableBytesIn(to), CL_TRUE, after);
  }
  template <HostArray Host>
    requires Lasting<Host>
  Event ReadAsync(const ImagePart& from, Host&& to, const WaitList& after = {}) const {
    return ReadBytes(from, internal::WritableBytesIn(to), CL_FALSE, after);
  }

  // The target, or the buffer, may be larger than the pixels that are copied.
  Event Copy(const ImagePart& from, const ImagePart& to, const WaitList& after = {}) const;
  template <DeviceArray Array>
  Event Copy(const ImagePart& from, const Array& buffer, const WaitList& after = {}) const {
    return CopyBytes(from, LocationOf(buffer), after);
  }
  template <DeviceArray Array>
  Event Copy(const Array& buffer, const ImagePart& to, const WaitList& after = {}) const {
    return CopyBytes(LocationOf(buffer), to, after);
  }

  // CL_SIGNED_INT* formats take a cl_int4, CL_UNSIGNED_INT* a cl_uint4, and all others a cl_float4.
  Event Fill(const ImagePart& part, const cl_float4& color, const WaitList& after = {}) const;
  Event Fill(const ImagePart& part, const cl_int4& color, const WaitList& after = {}) const;
  Event Fill(const ImagePart& part, const cl_uint4& color, const WaitList& after = {}) const;

  // A Pixel has the size of one stored pixel.
  template <DeviceValue Pixel>
  MappedImage<Pixel> Map(const ImagePart& part, cl_map_flags flags, const WaitList& after = {}) const {
    return MappedImage<Pixel>(MapPixels(part, sizeof(Pixel), flags, CL_TRUE, after));
  }
  template <DeviceValue Pixel>
  MappedImage<Pixel> MapAsync(const ImagePart& part, cl_map_flags flags, const WaitList& after = {}) const {
    return MappedImage<Pixel>(MapPixels(part, sizeof(Pixel), flags, CL_FALSE, after));
  }

 private:
  using InBuffer = internal::BufferLocation;
  using InSvm = internal::SvmLocation;
  using Source = std::span<const std::byte>;
  using Target = std::span<std::byte>;

  // A read or a write that blocks has no event.
  Event WriteBytes(const InBuffer& to, Source from, cl_bool blocking, const WaitList& after) const;
  Event ReadBytes(const InBuffer& from, Target to, cl_bool blocking, const WaitList& after) const;
  Event CopyBytes(const InBuffer& from, const InBuffer& to, const WaitList& after) const;
  Event FillBytes(const InBuffer& to, const void* value, const WaitList& after) const;
  MappedView MapBytes(const InBuffer& part, cl_map_flags flags, cl_bool blocking, const WaitList& after) const;

  Event WriteBytes(const InSvm& to, Source from, cl_bool blocking, const WaitList& after) const;
  Event ReadBytes(const InSvm& from, Target to, cl_bool blocking, const WaitList& after) const;
  Event CopyBytes(const InSvm& from, const InSvm& to, const WaitList& after) const;
  Event FillBytes(const InSvm& to, const void* value, const WaitList& after) const;
  MappedView MapBytes(const InSvm& part, cl_map_flags flags, cl_bool blocking, const WaitList& after) const;
  Event MigrateSvm(const InSvm& part, cl_mem_migration_flags flags, const WaitList& after) const;
  Event FreeSvm(const InSvm& whole, const WaitList& after) const;

  Event WriteBytes(const ImagePart& to, Source from, cl_bool blocking, const WaitList& after) const;
  Event ReadBytes(const ImagePart& from, Target to, cl_bool blocking, const WaitList& after) const;
  Event CopyBytes(const ImagePart& from, const InBuffer& to, const WaitList& after) const;
  Event CopyBytes(const InBuffer& from, const ImagePart& to, const WaitList& after) const;
  MappedView MapPixels(const ImagePart& part, size_t pixel_size, cl_map_flags flags, cl_bool blocking,
                       const WaitList& after) const;
};

}  // namespace cltape
