#include "base/os/memory/reachable.h"

#include <fcntl.h>
#include <link.h>
#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <deque>
#include <fstream>
#include <map>
#include <memory_resource>
#include <span>
#include <sstream>
#include <string>
#include <unordered_set>

#include "base/os/children.h"
#include "base/os/memory/pages.h"
#include "base/os/shared_library.h"

namespace cltape {
namespace {

struct Extent {
  uintptr_t begin = 0;
  size_t size = 0;

  bool Contains(uintptr_t address) const { return address - begin < size; }
};

// The C library's variables lead to the blocks that are free.
int AddStaticData(dl_phdr_info* info, size_t /*size*/, void* extents) {
  if (std::string_view(info->dlpi_name).find("/libc.so") != std::string_view::npos) return 0;
  for (const auto& segment : std::span(info->dlpi_phdr, info->dlpi_phnum)) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) == 0) continue;
    const uintptr_t begin = info->dlpi_addr + segment.p_vaddr;
    static_cast<std::pmr::deque<Extent>*>(extents)->push_back({begin - begin % sizeof(void*), segment.p_memsz});
  }
  return 0;
}

// The blocks that are in use, by glibc's layout or a sanitizer's word. It reads through the kernel, so any address will
// do.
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
      if (!line.ends_with("[heap]")) continue;
      if (main_.size == 0) main_.begin = begin;
      main_.size = end - main_.begin;
    }
    in_use_.resize(main_.size / kAlignment);
  }
  Heap(const Heap&) = delete;
  Heap& operator=(const Heap&) = delete;
  ~Heap() { close(memory_); }

  // Notes which blocks of the main heap are in use now. Free memory keeps the headers of old blocks, so only a walk
  // from the start tells them apart. Other threads' heaps are taken by their headers alone.
  void TakeStock() {
    if (sanitizer_owns_ != nullptr) return;
    void* probe = std::malloc(kAlignment);
    const volatile auto place = reinterpret_cast<uintptr_t>(probe);
    std::free(probe);
    cached_mark_ = WordAt(place + sizeof place);
    malloc_trim(0);  // Small free blocks look used until they are merged.
    for (uintptr_t block = main_.begin + kAlignment; main_.Contains(block) && StatedSize(block) != 0;
         block += StatedSize(block))
      in_use_[(block - main_.begin) / kAlignment] = LooksUsed(block);
  }

  void Read(Extent extent, std::pmr::vector<uintptr_t>& words) const {
    words.resize(extent.size / sizeof(uintptr_t));
    const ssize_t size =
        pread(memory_, words.data(), words.size() * sizeof(uintptr_t), static_cast<off_t>(extent.begin));
    words.resize(std::max<ssize_t>(size, 0) / sizeof(uintptr_t));
  }

  uintptr_t WordAt(uintptr_t address) const {
    uintptr_t word = 0;
    return pread(memory_, &word, sizeof word, static_cast<off_t>(address)) > 0 ? word : 0;
  }

  bool MayStartBlock(uintptr_t address) const {
    const auto after = ends_.upper_bound(address);
    return address % kAlignment == 0 && after != ends_.begin() && address < std::prev(after)->second;
  }

  // 0 if no block that is in use starts there.
  size_t SizeOfBlock(uintptr_t address) const {
    const auto* pointer = reinterpret_cast<const void*>(address);
    if (sanitizer_owns_ != nullptr) return sanitizer_owns_(pointer) != 0 ? sanitizer_size_(pointer) : 0;
    const bool used = main_.Contains(address) ? in_use_[(address - main_.begin) / kAlignment] : LooksUsed(address);
    const size_t size = used ? StatedSize(address) : 0;
    return size >= 2 * kAlignment && size <= kLargestBlock ? size - sizeof(size_t) : 0;
  }

 private:
  static constexpr size_t kAlignment = 16;
  static constexpr size_t kLargestBlock = size_t{1} << 20;  // Larger ones hold data.

  size_t StatedSize(uintptr_t block) const { return WordAt(block - sizeof block) & ~(kAlignment - 1); }

  // The next block's header says so, but also of a block in a thread's cache, which has a mark in its second word.
  bool LooksUsed(uintptr_t block) const {
    return (WordAt(block + StatedSize(block) - sizeof block) & 1) != 0 &&
           (cached_mark_ == 0 || WordAt(block + sizeof block) != cached_mark_);
  }

  const int memory_ = open("/proc/self/mem", O_RDONLY | O_CLOEXEC);
  std::map<uintptr_t, uintptr_t> ends_;  // Of the mappings that can be part of a heap.
  Extent main_;
  std::vector<bool> in_use_;
  uintptr_t cached_mark_ = 0;
  int (*sanitizer_owns_)(const void*) =
      reinterpret_cast<int (*)(const void*)>(FindGlobalSymbol("__sanitizer_get_ownership"));
  size_t (*sanitizer_size_)(const void*) =
      reinterpret_cast<size_t (*)(const void*)>(FindGlobalSymbol("__sanitizer_get_allocated_size"));
};

// `sought` has the pointers' complements. Sends the index of each that it finds.
void Scan(const std::map<uintptr_t, size_t>& sought, const std::function<void()>& forget, const SendToParent& send) {
  constexpr size_t kLargestStatics = size_t{16} << 20;
  Heap heap;
  // The scan's own blocks must not take the places of those that are freed.
  constexpr size_t kRoom = size_t{1} << 30;
  const Pages room(kRoom, 0);
  std::pmr::monotonic_buffer_resource fixed(room.data(), room.data() != nullptr ? kRoom : 0);
  std::pmr::unsynchronized_pool_resource pool(&fixed);
  std::pmr::deque<Extent> extents(&pool);
  dl_iterate_phdr(AddStaticData, &extents);
  const Module own = ModuleAt(reinterpret_cast<const void*>(&Scan));
  std::unordered_set<uintptr_t> tables;
  for (const auto& [complement, index] : sought) {
    const uintptr_t table = heap.WordAt(~complement);
    const Module maker = ModuleAt(reinterpret_cast<const void*>(table));
    if (maker.begin == maker.end || maker.begin == own.begin || !tables.insert(table).second) continue;
    std::erase_if(extents, [&](Extent one) { return maker.Contains(reinterpret_cast<const void*>(one.begin)); });
  }

  forget();
  heap.TakeStock();

  std::pmr::unordered_set<uintptr_t> seen(&pool);  // Complements too.
  std::pmr::vector<uintptr_t> words(&pool);
  size_t found = 0;
  for (; !extents.empty() && found < sought.size(); extents.pop_front()) {
    heap.Read({extents.front().begin, std::min(extents.front().size, kLargestStatics)}, words);
    for (const uintptr_t word : words) {
      const auto pointer = sought.find(~word);
      if ((pointer == sought.end() && !heap.MayStartBlock(word)) || !seen.insert(~word).second) continue;
      if (pointer != sought.end()) {
        send(std::to_string(pointer->second));
        ++found;
      } else if (const size_t size = heap.SizeOfBlock(word); size != 0 && !tables.contains(heap.WordAt(word))) {
        extents.push_back({word, size});
      }
    }
  }
}

}  // namespace

std::vector<bool> HeldByStatics(size_t count, const std::function<const void*(size_t)>& pointer,
                                const std::function<void()>& forget) {
  std::map<uintptr_t, size_t> sought;
  for (size_t i = 0; i < count; ++i) {
    if (pointer(i) != nullptr) sought[~reinterpret_cast<uintptr_t>(pointer(i))] = i;
  }
  std::vector<bool> held(count);
  if (sought.empty()) return held;
  const ForkedRun run = RunForked([&](const SendToParent& send) { Scan(sought, forget, send); }, {.core_dumps = false},
                                  std::chrono::minutes(1));
  for (const std::string& index : run.messages) held.at(std::stoul(index)) = true;
  return held;
}

}  // namespace cltape
