#include "base/os/readable.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdint>

namespace cltape {
namespace {

constexpr uintptr_t kPage = 4096;  // No page is smaller.

// The kernel copies the signal set in before it looks at `how`, so with a `how` that is none, the
// error tells whether the address can be read, and nothing changes.
bool Probe(uintptr_t page) {
  constexpr size_t kKernelSignalSetSize = 8;
  const int saved = errno;
  const bool readable =
      page != 0 && syscall(SYS_rt_sigprocmask, -1, page * kPage, nullptr, kKernelSignalSetSize) < 0 && errno != EFAULT;
  errno = saved;
  return readable;
}

}  // namespace

bool IsReadable(const void* data, size_t size) {
  thread_local std::array<uintptr_t, 16> seen{};
  const auto begin = reinterpret_cast<uintptr_t>(data);
  if (size == 0) return true;
  if (begin < kPage || begin + size < begin) return false;
  for (uintptr_t page = begin / kPage; page <= (begin + size - 1) / kPage; ++page) {
    uintptr_t& slot = seen[page % seen.size()];
    if (slot != page && !Probe(page)) return false;
    slot = page;
  }
  return true;
}

bool IsStillMapped(const void* data, size_t size) {
  const auto begin = reinterpret_cast<uintptr_t>(data);
  if (size == 0) return true;
  const uintptr_t last = (begin + size - 1) / kPage;
  return begin + size > begin && Probe(begin / kPage) && (last == begin / kPage || Probe(last));
}

}  // namespace cltape
