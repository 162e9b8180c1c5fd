#include "base/os/pages.h"

#include <sys/mman.h>

namespace cltape {

Pages::Pages(uint64_t size, uint64_t alignment) {
  if (__builtin_add_overflow(size, alignment + 1, &length_)) return;
  void* start = mmap(nullptr, length_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) return;
  start_ = start;
  data_ = static_cast<char*>(start) + (alignment != 0 ? -reinterpret_cast<uintptr_t>(start) % alignment : 0);
}

Pages::~Pages() {
  if (start_ != nullptr) munmap(start_, length_);
}

void Pages::Discard() const {
  if (start_ != nullptr) madvise(start_, length_, MADV_DONTNEED);
}

}  // namespace cltape
