#include "base/os/memory/pages.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <map>
#include <mutex>
#include <vector>

#include "base/os/forks.h"

namespace cltape {
namespace {

char* MapZeros(uint64_t size) {
  void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return start != MAP_FAILED ? static_cast<char*>(start) : nullptr;
}

// Cuts blocks of equal length from large mappings, and keeps their addresses for the next of that length.
class PagePool {
 public:
  static PagePool& Instance() {
    static auto* const pool = new PagePool;
    return *pool;
  }

  char* Take(uint64_t length) {
    constexpr uint64_t kMostAtOnce = 64;
    const std::lock_guard lock(mutex_);
    Shelf& shelf = shelves_[length];
    if (shelf.free.empty()) {
      const uint64_t count = std::clamp<uint64_t>(shelf.made, 1, kMostAtOnce);
      char* start = MapZeros(count * length);
      if (start == nullptr) return nullptr;
      madvise(start, count * length, MADV_NOHUGEPAGE);
      for (uint64_t i = 0; i < count; ++i) shelf.free.push_back(start + i * length);
      shelf.made += count;
    }
    char* block = shelf.free.back();
    shelf.free.pop_back();
    return block;
  }

  void Give(char* block, uint64_t length) {
    DiscardPages(block, length);
    const std::lock_guard lock(mutex_);
    shelves_[length].free.push_back(block);
  }

 private:
  struct Shelf {
    uint64_t made = 0;
    std::vector<char*> free;
  };

  GlobalMutex mutex_;
  std::map<uint64_t, Shelf> shelves_;
};

}  // namespace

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

// With MS_ASYNC, Linux only looks whether the range is mapped. msync() itself would be a point of cancellation.
bool HasAddresses(const void* begin, uint64_t size) {
  const auto address = reinterpret_cast<uintptr_t>(begin);
  const uintptr_t start = address & -PageSize();
  const int saved = errno;
  const bool mapped = size == 0 || (address + size + PageSize() > address && size < (uint64_t{1} << 63) &&
                                    syscall(SYS_msync, start, address + size - start, MS_ASYNC) == 0);
  errno = saved;
  return mapped;
}

void DiscardPages(char* begin, uint64_t size) {
  // The program may have locked them, as it does with pinned memory.
  if (madvise(begin, size, MADV_DONTNEED) != 0 && munlock(begin, size) == 0) madvise(begin, size, MADV_DONTNEED);
}

Pages::Pages(uint64_t size, uint64_t alignment) {
  if (__builtin_add_overflow(size, alignment + 1, &length_)) return;
  start_ = MapZeros(length_);
  if (start_ == nullptr) return;
  data_ = start_ + (alignment != 0 ? -reinterpret_cast<uintptr_t>(start_) % alignment : 0);
}

Pages::Pages(uint64_t size, OneOfMany /*tag*/) {
  constexpr uint64_t kLargestPooled = uint64_t{64} << 20;
  constexpr uint64_t kLargestWithSmallPages = uint64_t{2} << 30;
  if (__builtin_add_overflow(size, 1, &length_)) return;
  pooled_ = size <= kLargestPooled;
  if (pooled_) {
    const uint64_t step = std::max(PageSize(), std::bit_floor(length_) / 8);  // For few different lengths.
    length_ = (length_ + step - 1) & -step;
  }
  data_ = start_ = pooled_ ? PagePool::Instance().Take(length_) : MapZeros(length_);
  if (!pooled_ && start_ != nullptr && size <= kLargestWithSmallPages) madvise(start_, length_, MADV_NOHUGEPAGE);
}

Pages::~Pages() {
  if (start_ == nullptr) return;
  if (pooled_) {
    PagePool::Instance().Give(start_, length_);
  } else {
    munmap(start_, length_);
  }
}

void Pages::Discard() const {
  if (start_ != nullptr) DiscardPages(start_, length_);
}

bool MakeWritable(void* address) {
  return mprotect(static_cast<char*>(address) - reinterpret_cast<uintptr_t>(address) % PageSize(), PageSize(),
                  PROT_READ | PROT_WRITE) == 0;
}

}  // namespace cltape
