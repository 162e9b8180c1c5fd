// The memory behind one of the program's file descriptors, such as a dma-buf or a memfd.
#pragma once

#include <cstdint>

namespace cltape {

// 0 if it is not known.
uint64_t SizeBehind(int descriptor);

// Maps it. That outlasts the descriptor.
class DescriptorMemory {
 public:
  // data() is null unless it has that many bytes, and can be mapped for reading and writing.
  DescriptorMemory(int descriptor, uint64_t size);
  DescriptorMemory(const DescriptorMemory&) = delete;
  DescriptorMemory& operator=(const DescriptorMemory&) = delete;
  ~DescriptorMemory();

  char* data() const { return data_; }

 private:
  char* data_ = nullptr;
  uint64_t size_;
};

}  // namespace cltape
