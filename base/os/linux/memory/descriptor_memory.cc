#include "base/os/memory/descriptor_memory.h"

#include <sys/mman.h>
#include <sys/stat.h>

namespace cltape {

uint64_t SizeBehind(int descriptor) {
  struct stat status = {};
  return fstat(descriptor, &status) == 0 ? static_cast<uint64_t>(status.st_size) : 0;
}

DescriptorMemory::DescriptorMemory(int descriptor, uint64_t size) : size_(size) {
  if (size == 0 || size > SizeBehind(descriptor)) return;
  void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  if (pages != MAP_FAILED) data_ = static_cast<char*>(pages);
}

DescriptorMemory::~DescriptorMemory() {
  if (data_ != nullptr) munmap(data_, size_);
}

}  // namespace cltape
