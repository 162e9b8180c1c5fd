// What buffers and SVM have in common: they are arrays, and a queue's commands take one or a part of one.
//
//   queue.Copy(a.Part(0, 16), b.Part(48, 16));  // offsets and counts are in elements
#pragma once

#include <concepts>
#include <cstddef>
#include <ranges>
#include <span>
#include <type_traits>
#include <utility>

namespace cltape {

// A type whose bytes can go to a device as they are. A bool has no fixed size there.
template <typename T>
concept DeviceValue = std::is_trivially_copyable_v<T> && !std::is_const_v<T> && !std::is_same_v<T, bool>;

// A Buffer, an Svm, or a Part() of one.
template <typename Array>
concept DeviceArray = requires(const Array& array) { LocationOf(array); };

// A std::vector, a std::array, a std::span, or the like.
template <typename Host>
concept HostArray = std::ranges::contiguous_range<Host> && std::ranges::sized_range<Host> &&
                    DeviceValue<std::ranges::range_value_t<Host>>;

template <typename Host, typename T>
concept HostArrayOf = HostArray<Host> && std::same_as<std::ranges::range_value_t<Host>, T>;

// Not a temporary container, which would be gone before a command that doesn't block has used it.
template <typename Host>
concept Lasting = std::ranges::borrowed_range<Host>;

namespace internal {

// Elements of a device's memory.
struct Elements {
  size_t element_size = 1;
  size_t first = 0;
  size_t count = 0;

  size_t offset() const { return first * element_size; }
  size_t size() const { return count * element_size; }

  // Throws Error if it isn't inside.
  Elements Part(size_t part_first, size_t part_count) const;
};

template <typename Memory>
struct Location {
  Memory memory;
  Elements elements;
};

// Throws Error if the product doesn't fit in a size_t.
size_t ArrayBytes(size_t count, size_t element_size);

template <HostArray Host>
std::span<const std::byte> BytesIn(const Host& host) {
  return std::as_bytes(std::span(std::ranges::data(host), std::ranges::size(host)));
}

template <HostArray Host>
std::span<std::byte> WritableBytesIn(Host& host) {
  return std::as_writable_bytes(std::span(std::ranges::data(host), std::ranges::size(host)));
}

}  // namespace internal

// A range of a buffer or of SVM, which keeps all of that alive. Users name it BufferPart<T> or SvmPart<T>.
template <typename T, typename Memory>
class ArrayPart {
 public:
  using value_type = T;

  ArrayPart(internal::Location<Memory> whole, size_t first, size_t count)
      : location_{std::move(whole.memory), whole.elements.Part(first, count)} {}

  // Declaring the copy suppresses the move, so a part is never left empty.
  ArrayPart(const ArrayPart&) = default;
  ArrayPart& operator=(const ArrayPart&) = default;

  size_t size() const { return location_.elements.count; }

  friend const internal::Location<Memory>& LocationOf(const ArrayPart& part) { return part.location_; }

 private:
  internal::Location<Memory> location_;
};

}  // namespace cltape
