// A buffer of elements of one type.
//
//   const cltape::Buffer<float> x(context, values, CL_MEM_READ_ONLY);  // a copy of the values
//   const cltape::Buffer<float> y(context, values.size());             // undefined contents
#pragma once

#include <initializer_list>

#include "cltape/raii/array.h"
#include "cltape/raii/context.h"
#include "cltape/raii/wrapper.h"

namespace cltape {

namespace internal {
using BufferLocation = Location<Reference>;

// `contents` is copied, unless it is null.
Reference NewBuffer(const Context& context, cl_mem_flags flags, size_t size, const void* contents);

// How many elements fit in `size` bytes. Throws Error if bytes are left over.
size_t WholeElements(size_t size, size_t element_size);
}  // namespace internal

template <typename T>
using BufferPart = ArrayPart<T, internal::Reference>;

template <DeviceValue T>
class Buffer : public Wrapper<ObjectKind::kBuffer, EnumGroup::kMemInfo> {
 public:
  using value_type = T;

  Buffer() = default;

  Buffer(const Context& context, size_t count, cl_mem_flags flags = CL_MEM_READ_WRITE)
      : Wrapper(internal::NewBuffer(context, flags, internal::ArrayBytes(count, sizeof(T)), nullptr)), count_(count) {}

  template <HostArrayOf<T> Host>
  Buffer(const Context& context, const Host& contents, cl_mem_flags flags = CL_MEM_READ_WRITE)
      : Wrapper(internal::NewBuffer(context, flags, internal::BytesIn(contents).size(), std::ranges::data(contents))),
        count_(std::ranges::size(contents)) {}

  Buffer(const Context& context, std::initializer_list<T> contents, cl_mem_flags flags = CL_MEM_READ_WRITE)
      : Buffer(context, std::span(contents), flags) {}

  Buffer(ICL12& api, cl_mem handle, Ownership ownership)
      : Wrapper(api, handle, ownership), count_(internal::WholeElements(Info<CL_MEM_SIZE>(), sizeof(T))) {}

  // In elements; 0 if it is empty.
  size_t size() const { return *this ? count_ : 0; }

  // A range to pass to a Queue method; no sub-buffer is created. Throws Error if it isn't inside the buffer.
  BufferPart<T> Part(size_t first, size_t count) const { return {LocationOf(*this), first, count}; }

  // The same buffer with another element type. Throws Error unless its size is a multiple of sizeof(U).
  template <DeviceValue U>
  Buffer<U> As() const {
    return Buffer<U>(LocationOf(*this));
  }

  friend internal::BufferLocation LocationOf(const Buffer& buffer) {
    return {ReferenceOf(buffer), {sizeof(T), 0, buffer.count_}};
  }

 private:
  template <DeviceValue>
  friend class Buffer;

  explicit Buffer(const internal::BufferLocation& whole)
      : Wrapper(whole.memory), count_(internal::WholeElements(whole.elements.size(), sizeof(T))) {}

  size_t count_ = 0;
};

template <HostArray Host>
Buffer(const Context&, const Host&, cl_mem_flags = 0) -> Buffer<std::ranges::range_value_t<Host>>;

}  // namespace cltape
