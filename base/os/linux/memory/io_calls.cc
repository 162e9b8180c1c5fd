#include "base/os/memory/io_calls.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/uio.h>

#include <array>
#include <atomic>
#include <cstring>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/os/memory/pages.h"
#include "base/os/memory/readable.h"
#include "base/os/shared_library.h"

namespace cltape {
namespace {

struct IoFunction {
  enum class Shape : uint8_t {
    kBytes,    // (file, memory, size, ...)
    kVectors,  // (file, iovecs, count, ...)
    kItems,    // (memory, size, count, stream)
  };
  const char* name;
  Shape shape;
  bool fills;
};

constexpr auto kIoFunctions = [] {
  using enum IoFunction::Shape;
  return std::to_array<IoFunction>({{"write", kBytes, false},
                                    {"read", kBytes, true},
                                    {"pwrite", kBytes, false},
                                    {"pread", kBytes, true},
                                    {"pwrite64", kBytes, false},
                                    {"pread64", kBytes, true},
                                    {"send", kBytes, false},
                                    {"recv", kBytes, true},
                                    {"sendto", kBytes, false},
                                    {"recvfrom", kBytes, true},
                                    {"writev", kVectors, false},
                                    {"readv", kVectors, true},
                                    {"pwritev", kVectors, false},
                                    {"preadv", kVectors, true},
                                    {"fwrite", kItems, false},
                                    {"fread", kItems, true},
                                    {"fwrite_unlocked", kItems, false},
                                    {"fread_unlocked", kItems, true}});
}();

// All their arguments and results are integers or pointers, and travel in registers.
using IoEntry = uintptr_t (*)(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);

constinit std::atomic<IoObserver> io_observer = nullptr;
constinit std::array<std::atomic<uintptr_t>, kIoFunctions.size()> io_originals{};

void ShowIoCall(const IoFunction& function, uintptr_t first, uintptr_t second, uintptr_t third) {
  const IoObserver observer = io_observer;
  if (function.shape == IoFunction::Shape::kBytes) return observer({second, third}, function.fills);
  if (function.shape == IoFunction::Shape::kItems) return observer({first, second * third}, function.fills);
  const auto* vectors = reinterpret_cast<const iovec*>(second);
  const auto count = static_cast<unsigned>(third);
  if (count > UIO_MAXIOV || !IsReadable(vectors, count * sizeof(iovec))) return;
  for (const iovec& part : std::span(vectors, count)) {
    observer({reinterpret_cast<uintptr_t>(part.iov_base), part.iov_len}, function.fills);
  }
}

template <size_t kIndex>
uintptr_t ObservedIoCall(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f) {
  ShowIoCall(kIoFunctions[kIndex], a, b, c);
  return reinterpret_cast<IoEntry>(io_originals[kIndex].load())(a, b, c, d, e, f);
}

constexpr auto kObservedIoCalls = []<size_t... kIndex>(std::index_sequence<kIndex...>) {
  return std::to_array<IoEntry>({ObservedIoCall<kIndex>...});
}(std::make_index_sequence<kIoFunctions.size()>());

struct LinkedFile {
  std::string path;  // Empty for the program.
  uintptr_t base = 0;
  uintptr_t end = 0;
  const Elf64_Dyn* dynamic = nullptr;
  Range read_only = {};  // The pages that the dynamic linker has protected after it filled them.
};

int AddLinkedFile(dl_phdr_info* info, size_t /*size*/, void* files) {
  LinkedFile& file =
      static_cast<std::vector<LinkedFile>*>(files)->emplace_back(LinkedFile{info->dlpi_name, info->dlpi_addr});
  for (const auto& segment : std::span(info->dlpi_phdr, info->dlpi_phnum)) {
    const Range range = {file.base + segment.p_vaddr, segment.p_memsz};
    const uint64_t page = range.offset & -PageSize();
    if (segment.p_type == PT_LOAD) file.end = range.end();
    if (segment.p_type == PT_DYNAMIC) file.dynamic = reinterpret_cast<const Elf64_Dyn*>(range.offset);
    if (segment.p_type == PT_GNU_RELRO) file.read_only = {page, (range.end() & -PageSize()) - page};
  }
  return 0;
}

uintptr_t DynamicValue(const LinkedFile& file, int64_t tag) {
  const Elf64_Dyn* entry = file.dynamic;
  while (entry->d_tag != DT_NULL && entry->d_tag != tag) ++entry;
  return entry->d_tag == tag ? entry->d_un.d_val : 0;
}

// The dynamic linker adds the base only where it can write.
template <typename T>
const T* DynamicTable(const LinkedFile& file, int64_t tag) {
  const uintptr_t value = DynamicValue(file, tag);
  return reinterpret_cast<const T*>(value < file.base ? file.base + value : value);
}

void RedirectSlot(const LinkedFile& file, uintptr_t address, size_t function) {
  const std::atomic_ref slot(*reinterpret_cast<uintptr_t*>(address));
  const uintptr_t original = io_originals[function];
  const bool unbound = slot >= file.base && slot < file.end;
  if (original == 0 || (slot != original && !unbound)) return;
  const bool read_only = file.read_only.Contains({address, sizeof address});
  auto* page = reinterpret_cast<void*>(address & -PageSize());
  if (read_only && mprotect(page, PageSize(), PROT_READ | PROT_WRITE) != 0) return;
  slot = reinterpret_cast<uintptr_t>(kObservedIoCalls[function]);
  if (read_only) mprotect(page, PageSize(), PROT_READ);
}

void RedirectIoCalls(const LinkedFile& file) {
  if (file.dynamic == nullptr || DynamicValue(file, DT_PLTREL) != DT_RELA) return;
  const auto* symbols = DynamicTable<Elf64_Sym>(file, DT_SYMTAB);
  const char* names = DynamicTable<char>(file, DT_STRTAB);
  const std::span slots(DynamicTable<Elf64_Rela>(file, DT_JMPREL),
                        DynamicValue(file, DT_PLTRELSZ) / sizeof(Elf64_Rela));
  for (const Elf64_Rela& slot : slots) {
    const Elf64_Sym& symbol = symbols[ELF64_R_SYM(slot.r_info)];
    for (size_t i = 0; i < kIoFunctions.size() && symbol.st_shndx == SHN_UNDEF; ++i) {
      if (std::strcmp(names + symbol.st_name, kIoFunctions[i].name) == 0)
        RedirectSlot(file, file.base + slot.r_offset, i);
    }
  }
}

uint64_t CountOfLoads() {
  uint64_t count = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t, void* to) {
        *static_cast<uint64_t*>(to) = info->dlpi_adds;
        return 1;
      },
      &count);
  return count;
}

}  // namespace

void ObserveIoCalls(IoObserver observer) {
  static constinit std::atomic<uint64_t> loads_seen = 0;
  static constinit std::atomic<bool> busy = false;
  const uint64_t loads = CountOfLoads();
  if (loads == loads_seen || busy.exchange(true)) return;
  loads_seen = loads;
  std::vector<LinkedFile> files;
  dl_iterate_phdr(AddLinkedFile, &files);
  if (io_observer.exchange(observer) == nullptr) {
    for (size_t i = 0; i < kIoFunctions.size(); ++i) {
      const auto address = reinterpret_cast<uintptr_t>(FindGlobalSymbol(kIoFunctions[i].name));
      // An address in the program may be that of its linkage table, which would lead back here.
      if (address < files[0].base || address >= files[0].end) io_originals[i] = address;
    }
  }
  for (const LinkedFile& file : files) {
    // This waits for a thread that is still loading the file, and keeps another from unloading it.
    void* handle = dlopen(file.path.empty() ? nullptr : file.path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    link_map* map = nullptr;
    if (handle != nullptr && dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&map)) == 0 &&
        map->l_ld == file.dynamic)
      RedirectIoCalls(file);
    if (handle != nullptr) dlclose(handle);
  }
  busy = false;
}

}  // namespace cltape
