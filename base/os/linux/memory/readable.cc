#include "base/os/memory/readable.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "base/os/memory/pages.h"
#include "base/os/threads.h"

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

// With MS_ASYNC, Linux only looks whether the range is mapped. msync() itself would be a point of cancellation.
bool HasHole(uintptr_t begin, uintptr_t end) {
  const uintptr_t start = begin & -PageSize();
  const int saved = errno;
  const bool hole = syscall(SYS_msync, start, end - start, MS_ASYNC) != 0 && errno == ENOMEM;
  errno = saved;
  return hole;
}

// Whether the range is in the frames of this function's callers. A fiber or a signal handler may be on another stack.
bool IsInCallersFrames(uintptr_t begin, uintptr_t end) {
  // With no limit on its size, the main thread's stack claims addresses that other memory may get.
  constexpr uint64_t kSurelyStack = uint64_t{8} << 20;
  const Range stack = OwnStack();
  const auto frame = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  return frame >= stack.end() - std::min(stack.size, kSurelyStack) && begin >= frame && end <= stack.end();
}

}  // namespace

bool IsReadable(const void* data, size_t size) {
  const auto begin = reinterpret_cast<uintptr_t>(data);
  if (size == 0) return true;
  if (begin + size < begin) return false;
  if (IsInCallersFrames(begin, begin + size)) return true;
  for (uintptr_t page = begin / kPage; page <= (begin + size - 1) / kPage; ++page) {
    if (!Probe(page)) return false;
  }
  return true;
}

bool IsStillMapped(const void* data, size_t size) {
  if (size <= kPage) return IsReadable(data, size);
  const auto begin = reinterpret_cast<uintptr_t>(data);
  const uintptr_t end = begin + size;
  return end > begin && Probe(begin / kPage) && Probe((end - 1) / kPage) && !HasHole(begin, end);
}

bool MayBeTouched(const void* data, size_t size) {
  if (IsStillMapped(data, size)) return true;
  const auto begin = reinterpret_cast<uintptr_t>(data);
  struct sigaction action {};
  sigaction(SIGSEGV, nullptr, &action);
  return action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN && begin + size > begin &&
         !HasHole(begin, begin + size);
}

std::optional<std::string_view> ReadableText(const char* text, size_t limit) {
  for (size_t size = 0; size <= limit && IsReadable(text + size, 1);) {
    const size_t rest_of_page = kPage - reinterpret_cast<uintptr_t>(text + size) % kPage;
    const size_t found = strnlen(text + size, rest_of_page);
    size += found;
    if (found < rest_of_page && size <= limit) return std::string_view(text, size);
  }
  return std::nullopt;
}

}  // namespace cltape
