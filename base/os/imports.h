// Redirects the calls that a loaded file makes to functions of other files, such as the C library's.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <span>
#include <string>

namespace cltape {

struct Redirection {
  const char* name;
  uintptr_t to;
  uintptr_t only_from = 0;  // If set, a call that is bound to another address is left alone.
};

// One use of that, which keeps track of the files that it has seen. Safe to use from many threads.
class Redirector {
 public:
  // Whether files have been loaded since the last time that it returned true. It is cheap.
  bool IsDue();

  // In each file that is `wanted`. The program's own path is empty.
  static void Redirect(std::span<const Redirection> redirections,
                       const std::function<bool(const std::string& path)>& wanted);

 private:
  std::atomic<uint64_t> loads_seen_ = 0;
};

// How often a file has been loaded that may have calls to redirect. It is cheap.
uint64_t CountOfLoads();

// To call before the load of a file that has none. Otherwise each such load costs a pass over all loaded files.
void DiscountNextLoad();

// Whether an address is in the program's own file, where it may be that of a linkage table and not of the function.
bool IsInProgramFile(uintptr_t address);

}  // namespace cltape
