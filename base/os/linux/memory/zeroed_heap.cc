// All of libcltape-heap.so; it is no part of the library `base`, and needs no C++ runtime. Each function calls its
// namesake in the next library, so every block stays that allocator's own, and free() and calloc() need no change.
// The C++ runtimes' operator new and glibc's reallocarray() come through here.
#include "base/os/memory/zeroed_heap.h"

#include <dlfcn.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>

// Those of AddressSanitizer and LeakSanitizer have it.
extern "C" [[gnu::weak]] void __lsan_do_leak_check();  // NOLINT(readability-identifier-naming)

namespace cltape {
namespace {

enum Entry : uint8_t { kMalloc, kRealloc, kAlignedAlloc, kMemalign, kPosixMemalign, kValloc, kPvalloc };
constexpr std::array kEntryNames = {"malloc",         "realloc", "aligned_alloc", "memalign",
                                    "posix_memalign", "valloc",  "pvalloc"};

struct NextFunction {
  void* address;
  size_t (*usable_size)(void*);  // Null unless the same library has it: another's would misread the block.
};

constinit std::array<NextFunction, kEntryNames.size()> next_functions = {};
constinit std::atomic<bool> zeroes = false;
constinit std::atomic<unsigned char> fill = 0;

const void* LibraryOf(const void* function) {
  Dl_info library = {};
  return dladdr(function, &library) != 0 ? library.dli_fbase : nullptr;
}

// A dlsym() that succeeds doesn't call malloc(). Other libraries' constructors allocate before this one's turn.
[[gnu::constructor]] void FindNextFunctions() {
  const char* wanted = std::getenv(kZeroHeapVariable);
  zeroes = wanted != nullptr && std::strcmp(wanted, "1") == 0;
  if (next_functions.back().address != nullptr) return;
  void* usable_size = dlsym(RTLD_NEXT, "malloc_usable_size");
  const void* its_library = LibraryOf(usable_size);
  for (size_t i = 0; i < kEntryNames.size(); ++i) {
    void* address = dlsym(RTLD_NEXT, kEntryNames[i]);
    next_functions[i] = {
        address, reinterpret_cast<size_t (*)(void*)>(LibraryOf(address) == its_library ? usable_size : nullptr)};
  }
}

template <typename Function>
Function* Next(Entry entry) {
  if (next_functions[entry].address == nullptr) [[unlikely]]
    FindNextFunctions();
  return reinterpret_cast<Function*>(next_functions[entry].address);
}

// A leak checker must see who allocates. The launcher has AddressSanitizer do the filling.
bool Zeroes() { return zeroes.load(std::memory_order_relaxed) && &__lsan_do_leak_check == nullptr; }

// Writing to a page that is not in memory would commit it. It may be in swap, and so is dropped instead.
void ZeroPages(char* begin, size_t pages, size_t page_size) {
  constexpr size_t kHuge = size_t{32} << 20;  // Allocators take fresh pages for these, so it is not worth asking.
  if (pages * page_size >= kHuge && madvise(begin, pages * page_size, MADV_DONTNEED) == 0) return;
  std::array<unsigned char, 1024> resident;
  while (pages != 0) {
    const size_t count = std::min(pages, resident.size());
    if (mincore(begin, count * page_size, resident.data()) != 0) resident.fill(1);
    for (size_t first = 0, last = 0; first < count; first = last) {
      while (last < count && (resident[last] & 1) == (resident[first] & 1)) ++last;
      char* run = begin + first * page_size;
      const size_t size = (last - first) * page_size;
      if ((resident[first] & 1) != 0 || madvise(run, size, MADV_DONTNEED) != 0) std::memset(run, 0, size);
    }
    begin += count * page_size;
    pages -= count;
  }
}

[[gnu::noinline]] void ZeroLarge(char* begin, size_t size) {
  const int saved = errno;
  const auto page_size = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  const size_t head = -reinterpret_cast<uintptr_t>(begin) % page_size;
  const size_t tail = (size - head) % page_size;
  std::memset(begin, 0, head);
  ZeroPages(begin + head, (size - head) / page_size, page_size);
  std::memset(begin + size - tail, 0, tail);
  errno = saved;
}

void Zero(void* block, size_t from, size_t to) {
  constexpr size_t kLarge = size_t{128} << 10;
  char* begin = static_cast<char*>(block) + from;
  to - from < kLarge ? void(std::memset(begin, fill.load(std::memory_order_relaxed), to - from))
                     : ZeroLarge(begin, to - from);
}

// With its spare bytes, since realloc() can't tell those from the ones in use.
void* Zeroed(Entry entry, void* block, size_t size) {
  const auto usable_size = next_functions[entry].usable_size;
  if (block != nullptr) Zero(block, 0, usable_size != nullptr ? usable_size(block) : size);
  return block;
}

template <typename... Arguments>
void* Allocate(Entry entry, size_t size, Arguments... arguments) {
  const auto next = Next<void*(Arguments...)>(entry);
  return Zeroes() ? Zeroed(entry, next(arguments...), size) : next(arguments...);
}

void* Reallocate(void* block, size_t size) {
  if (block == nullptr) return Allocate(kRealloc, size, block, size);
  const auto next = Next<void*(void*, size_t)>(kRealloc);
  const auto usable_size = next_functions[kRealloc].usable_size;
  if (!Zeroes() || usable_size == nullptr) return next(block, size);
  const size_t before = usable_size(block);
  void* resized = next(block, size);
  if (resized == nullptr) return nullptr;
  // Growth into the spare bytes must not cost their whole length each time.
  if (const size_t after = usable_size(resized); after != before || resized != block)
    Zero(resized, std::min(before, size), after);
  return resized;
}

int AllocateInto(void** block, size_t alignment, size_t size) {
  const auto next = Next<int(void**, size_t, size_t)>(kPosixMemalign);
  if (!Zeroes()) return next(block, alignment, size);
  const int error = next(block, alignment, size);
  if (error == 0) Zeroed(kPosixMemalign, *block, size);
  return error;
}

}  // namespace
}  // namespace cltape

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

std::atomic<bool>* CltapeZeroedHeap() { return &cltape::zeroes; }
std::atomic<unsigned char>* CltapeHeapFill() { return &cltape::fill; }

void* malloc(size_t size) noexcept { return cltape::Allocate(cltape::kMalloc, size, size); }
void* valloc(size_t size) noexcept { return cltape::Allocate(cltape::kValloc, size, size); }
void* pvalloc(size_t size) noexcept { return cltape::Allocate(cltape::kPvalloc, size, size); }
void* realloc(void* block, size_t size) noexcept { return cltape::Reallocate(block, size); }

void* aligned_alloc(size_t alignment, size_t size) noexcept {
  return cltape::Allocate(cltape::kAlignedAlloc, size, alignment, size);
}

void* memalign(size_t alignment, size_t size) noexcept {
  return cltape::Allocate(cltape::kMemalign, size, alignment, size);
}

int posix_memalign(void** block, size_t alignment, size_t size) noexcept {
  return cltape::AllocateInto(block, alignment, size);
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)
