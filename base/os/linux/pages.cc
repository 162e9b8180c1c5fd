#include "base/os/pages.h"

#include <sys/mman.h>
#include <unistd.h>

namespace cltape {

uint64_t PageSize() { return static_cast<uint64_t>(getpagesize()); }

uint64_t TilePages(char* begin, uint64_t size, std::string_view tile) {
  constexpr int kFlags = MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE;
  const int file = memfd_create("cltape tile", MFD_CLOEXEC);
  uint64_t done = 0;
  if (write(file, tile.data(), tile.size()) == static_cast<ssize_t>(tile.size())) {
    while (size - done >= tile.size() &&
           mmap(begin + done, tile.size(), PROT_READ | PROT_WRITE, kFlags, file, 0) != MAP_FAILED) {
      done += tile.size();
    }
  }
  close(file);
  return done;
}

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

void Pages::AvoidHugePages() const {
  if (start_ != nullptr) madvise(start_, length_, MADV_NOHUGEPAGE);
}

}  // namespace cltape
