#include "base/os/imports.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>

#include <cstring>
#include <mutex>
#include <vector>

#include "base/os/forks.h"
#include "base/os/memory/pages.h"
#include "cltape/range.h"

namespace cltape {
namespace {

constinit GlobalMutex slots_mutex;
constinit std::atomic<uint64_t> discounted_loads = 0;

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

void RedirectSlot(const LinkedFile& file, uintptr_t address, const Redirection& redirection) {
  const std::atomic_ref slot(*reinterpret_cast<uintptr_t*>(address));
  const bool unbound = slot >= file.base && slot < file.end;
  if (slot == 0 || slot == redirection.to || (redirection.only_from != 0 && slot != redirection.only_from && !unbound))
    return;
  const bool read_only = file.read_only.Contains({address, sizeof address});
  auto* page = reinterpret_cast<void*>(address & -PageSize());
  const std::lock_guard lock(slots_mutex);
  if (read_only && mprotect(page, PageSize(), PROT_READ | PROT_WRITE) != 0) return;
  slot = redirection.to;
  if (read_only) mprotect(page, PageSize(), PROT_READ);
}

// A call goes through a slot of the procedure linkage table, or with -fno-plt through one of the global offset table.
bool IsCallSlot(const Elf64_Rela& relocation) {
  const auto type = ELF64_R_TYPE(relocation.r_info);
  return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT || type == R_AARCH64_JUMP_SLOT ||
         type == R_AARCH64_GLOB_DAT;
}

void RedirectIn(const LinkedFile& file, std::span<const Redirection> redirections) {
  const auto* symbols = DynamicTable<Elf64_Sym>(file, DT_SYMTAB);
  const char* names = DynamicTable<char>(file, DT_STRTAB);
  for (const auto& [table, size] : {std::pair{DT_JMPREL, DT_PLTRELSZ}, {DT_RELA, DT_RELASZ}}) {
    const std::span all(DynamicTable<Elf64_Rela>(file, table), DynamicValue(file, size) / sizeof(Elf64_Rela));
    // Those that need no symbol come first, and are most of a large library's.
    for (const Elf64_Rela& slot : all.subspan(table == DT_RELA ? DynamicValue(file, DT_RELACOUNT) : 0)) {
      const Elf64_Sym& symbol = symbols[ELF64_R_SYM(slot.r_info)];
      if (!IsCallSlot(slot) || symbol.st_shndx != SHN_UNDEF) continue;
      for (const Redirection& redirection : redirections) {
        if (std::strcmp(names + symbol.st_name, redirection.name) == 0)
          RedirectSlot(file, file.base + slot.r_offset, redirection);
      }
    }
  }
}

std::vector<LinkedFile> LinkedFiles() {
  std::vector<LinkedFile> files;
  dl_iterate_phdr(AddLinkedFile, &files);
  return files;
}

}  // namespace

uint64_t CountOfLoads() {
  uint64_t loads = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t, void* to) {
        *static_cast<uint64_t*>(to) = info->dlpi_adds;
        return 1;
      },
      &loads);
  return loads - discounted_loads;
}

void DiscountNextLoad() { ++discounted_loads; }

bool Redirector::IsDue() {
  const uint64_t loads = CountOfLoads();
  return loads_seen_ != loads && loads_seen_.exchange(loads) != loads;
}

void Redirector::Redirect(std::span<const Redirection> redirections,
                          const std::function<bool(const std::string&)>& wanted) {
  for (const LinkedFile& file : LinkedFiles()) {
    if (file.dynamic == nullptr || !wanted(file.path)) continue;
    // This waits for a thread that is still loading the file, and keeps another from unloading it.
    void* handle = dlopen(file.path.empty() ? nullptr : file.path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    link_map* map = nullptr;
    if (handle != nullptr && dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&map)) == 0 &&
        map->l_ld == file.dynamic) {
      RedirectIn(file, redirections);
    }
    if (handle != nullptr) dlclose(handle);
  }
}

bool IsInProgramFile(uintptr_t address) {
  static const Range program = [] {
    const LinkedFile file = LinkedFiles().at(0);
    return Range{file.base, file.end - file.base};
  }();
  return program.Contains({address, 1});
}

}  // namespace cltape
