// Views of mapped memory, from Queue::Map().
//
//   cltape::MappedArray<float> view = queue.Map(buffer, CL_MAP_WRITE);
//   std::ranges::fill(view, 1.0f);
//   const cltape::Event unmapped = view.Unmap();  // view.empty() from here on
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <utility>

#include "cltape/raii/event.h"
#include "cltape/raii/extent.h"

namespace cltape {

namespace internal {
struct OpenMap;
}

// A view keeps its queue and its memory alive. It is empty after Unmap(), or a move. If it is destroyed or assigned to
// while mapped, it unmaps and waits, since the caller gets no event to wait for.
class MappedView {
 public:
  MappedView();
  MappedView(MappedView&& other) noexcept;
  MappedView& operator=(MappedView&& other) noexcept;
  ~MappedView();

  bool empty() const { return shape_.data == nullptr; }

  // The event of the map. After MapAsync(), wait for it before using the memory.
  const Event& event() const;

  // Doesn't block. If it throws, the view is still mapped.
  Event Unmap(const WaitList& after = {});

 protected:
  struct Shape {
    void* data = nullptr;
    Coordinates region{};
    size_t row_pitch = 0;
    size_t slice_pitch = 0;
  };

  const Shape& shape() const { return shape_; }

  // These throw Error for a place outside the view.
  void CheckIndex(size_t index) const;
  void* RowStart(size_t y, size_t z) const;

 private:
  friend class Queue;

  MappedView(Shape shape, internal::OpenMap map);

  std::unique_ptr<internal::OpenMap> map_;
  Shape shape_;
};

// A contiguous range of a buffer or of SVM.
template <typename T>
class MappedArray : public MappedView {
 public:
  using value_type = T;

  MappedArray() = default;

  T* data() const { return static_cast<T*>(shape().data); }
  size_t size() const { return shape().region[0]; }
  T* begin() const { return data(); }
  T* end() const { return data() + size(); }

  // Throws Error for an index past the end.
  T& operator[](size_t index) const {
    CheckIndex(index);
    return data()[index];
  }

 private:
  friend class Queue;
  explicit MappedArray(MappedView view) : MappedView(std::move(view)) {}
};

// Rows of pixels, which may have padding between them.
template <typename Pixel>
class MappedImage : public MappedView {
 public:
  MappedImage() = default;

  void* data() const { return shape().data; }
  size_t width() const { return shape().region[0]; }
  size_t height() const { return shape().region[1]; }
  size_t depth() const { return shape().region[2]; }

  // In bytes.
  size_t row_pitch() const { return shape().row_pitch; }
  size_t slice_pitch() const { return shape().slice_pitch; }

  // Throws Error for a row outside the view.
  std::span<Pixel> Row(size_t y, size_t z = 0) const { return {static_cast<Pixel*>(RowStart(y, z)), width()}; }

 private:
  friend class Queue;
  explicit MappedImage(MappedView view) : MappedView(std::move(view)) {}
};

}  // namespace cltape
