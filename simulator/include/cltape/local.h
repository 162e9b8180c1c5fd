// A `local` argument of a C++ kernel: memory that one work-group shares. For each group it starts out full of NaNs.
//
//   device.DefineKernel("flip", [](cltape::WorkItem item, std::span<int> data, cltape::Local<int> tile) {
//     tile[item.LocalId(0)] = data[item.GlobalId(0)];
//     item.Barrier();
//     data[item.GlobalId(0)] = tile[item.LocalSize(0) - 1 - item.LocalId(0)];
//   });
#pragma once

#include <cstddef>
#include <span>

namespace cltape {

namespace sim {
[[noreturn]] void ThrowOutsideLocal(size_t index, size_t size);
}

template <typename T>
class Local : public std::span<T> {
 public:
  explicit Local(std::span<T> elements) : std::span<T>(elements) {}

  // Throws Error for an index past the end.
  T& operator[](size_t index) const {
    if (index >= this->size()) sim::ThrowOutsideLocal(index, this->size());
    return this->data()[index];
  }
};

}  // namespace cltape
