// An LLVM that was built without arc4random() names its temporary files with rand(), and first seeds that by the clock.
// Inside a driver, that would change the numbers of the program in a recording, and not in its replay. So it gets
// a generator of its own.
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <iterator>

#include "base/os/bare_library.h"

namespace {

constinit std::atomic<unsigned> compilers_seed = 1;

bool IsCompiler(const void* caller) {
  static constinit std::atomic<const void*> programs_callers[251] = {};  // The search is slow.
  auto& programs_caller = programs_callers[reinterpret_cast<uintptr_t>(caller) % std::size(programs_callers)];
  if (caller == programs_caller.load(std::memory_order_relaxed)) return false;
  const char* path = cltape::PathOfLibraryAt(caller);
  if (path != nullptr && std::strstr(path, "/libLLVM") != nullptr) return true;
  programs_caller.store(caller, std::memory_order_relaxed);
  return false;
}

}  // namespace

// In the C library, these are the same as random() and srandom().
extern "C" int rand() noexcept {  // NOLINT(readability-identifier-naming)
  if (!IsCompiler(__builtin_return_address(0))) return static_cast<int>(random());
  unsigned seed = compilers_seed++;
  return rand_r(&seed);
}

extern "C" void srand(unsigned seed) noexcept {  // NOLINT(readability-identifier-naming)
  if (!IsCompiler(__builtin_return_address(0))) return srandom(seed);
  compilers_seed = seed;
}
