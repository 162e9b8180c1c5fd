#include "base/os/memory/reachable.h"

#include <fcntl.h>
#include <link.h>
#include <unistd.h>

#include <deque>
#include <fstream>
#include <map>
#include <span>
#include <sstream>
#include <string>
#include <unordered_set>
#include <vector>

#include "base/os/shared_library.h"

namespace cltape {
namespace {

struct Extent {
  uintptr_t begin;
  size_t size;
};

// The C library's variables lead to the blocks that are free.
int AddStaticData(dl_phdr_info* info, size_t /*size*/, void* extents) {
  if (std::string_view(info->dlpi_name).find("/libc.so") != std::string_view::npos) return 0;
  for (const auto& segment : std::span(info->dlpi_phdr, info->dlpi_phnum)) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) == 0) continue;
    const uintptr_t begin = info->dlpi_addr + segment.p_vaddr;
    static_cast<std::deque<Extent>*>(extents)->push_back({begin - begin % sizeof(void*), segment.p_memsz});
  }
  return 0;
}

// It reads through the kernel, since another thread may free what is being read.
class Heap {
 public:
  Heap() {
    std::ifstream maps("/proc/self/maps");
    for (std::string line; std::getline(maps, line);) {
      uintptr_t begin = 0;
      uintptr_t end = 0;
      char dash = 0;
      std::string rights;
      std::istringstream(line) >> std::hex >> begin >> dash >> end >> rights;
      if (rights == "rw-p" && line.find('/') == std::string::npos) ends_[begin] = end;
    }
  }
  Heap(const Heap&) = delete;
  Heap& operator=(const Heap&) = delete;
  ~Heap() { close(memory_); }

  std::vector<uintptr_t> Read(Extent extent) const {
    std::vector<uintptr_t> words(extent.size / sizeof(uintptr_t));
    const ssize_t size =
        pread(memory_, words.data(), words.size() * sizeof(uintptr_t), static_cast<off_t>(extent.begin));
    words.resize(std::max<ssize_t>(size, 0) / sizeof(uintptr_t));
    return words;
  }

  bool MayStartBlock(uintptr_t address) const {
    const auto after = ends_.upper_bound(address);
    return address % kAlignment == 0 && after != ends_.begin() && address < std::prev(after)->second;
  }

  // 0 if no block that is in use starts there.
  size_t SizeOfBlock(uintptr_t address) const {
    const auto* pointer = reinterpret_cast<const void*>(address);
    if (sanitizer_owns_ != nullptr) return sanitizer_owns_(pointer) != 0 ? sanitizer_size_(pointer) : 0;
    // glibc has a block's size before it, and its lowest bit in the next block's says that this one is in use.
    const size_t size = WordBefore(address) & ~(kAlignment - 1);
    const bool plausible = size >= 2 * kAlignment && size <= kLargestBlock && (WordBefore(address + size) & 1) != 0;
    return plausible ? size - sizeof(size_t) : 0;
  }

 private:
  static constexpr size_t kAlignment = 16;
  static constexpr size_t kLargestBlock = size_t{1} << 20;  // Larger ones hold data.

  uintptr_t WordBefore(uintptr_t address) const {
    const std::vector<uintptr_t> word = Read({address - sizeof address, sizeof address});
    return word.empty() ? 0 : word[0];
  }

  const int memory_ = open("/proc/self/mem", O_RDONLY | O_CLOEXEC);
  std::map<uintptr_t, uintptr_t> ends_;  // Of the mappings that can be part of a heap.
  int (*sanitizer_owns_)(const void*) =
      reinterpret_cast<int (*)(const void*)>(FindGlobalSymbol("__sanitizer_get_ownership"));
  size_t (*sanitizer_size_)(const void*) =
      reinterpret_cast<size_t (*)(const void*)>(FindGlobalSymbol("__sanitizer_get_allocated_size"));
};

}  // namespace

std::set<const void*> HeldByStatics(const std::set<const void*>& pointers) {
  constexpr size_t kLargestStatics = size_t{16} << 20;
  std::set<const void*> held;
  const Heap heap;
  std::deque<Extent> extents;
  dl_iterate_phdr(AddStaticData, &extents);
  std::unordered_set<uintptr_t> seen;
  for (; !extents.empty() && held.size() < pointers.size(); extents.pop_front()) {
    for (const uintptr_t word : heap.Read({extents.front().begin, std::min(extents.front().size, kLargestStatics)})) {
      if (pointers.contains(reinterpret_cast<const void*>(word))) {
        held.insert(reinterpret_cast<const void*>(word));
      } else if (heap.MayStartBlock(word) && seen.insert(word).second) {
        if (const size_t size = heap.SizeOfBlock(word); size != 0) extents.push_back({word, size});
      }
    }
  }
  return held;
}

}  // namespace cltape
