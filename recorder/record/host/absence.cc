#include "recorder/record/host/absence.h"

#include <optional>
#include <utility>

#include "base/os/threads.h"

namespace cltape {
namespace {

constexpr std::chrono::microseconds kShortestSleep(500);
constexpr std::chrono::milliseconds kShortestWork(3);

thread_local constinit std::optional<std::chrono::steady_clock::time_point> returned_at;
thread_local constinit ThreadUsage usage_at_return;  // Or somewhat earlier, since asking costs a system call.

}  // namespace

void NoteReturn(bool slept) {
  if (slept) usage_at_return = UsageOfThisThread();
  returned_at = std::chrono::steady_clock::now();
}

std::chrono::nanoseconds TakeAbsence() {
  const auto since = std::exchange(returned_at, std::nullopt);
  const auto away = since ? std::chrono::steady_clock::now() - *since : std::chrono::nanoseconds();
  if (away < kShortestSleep) return {};
  const ThreadUsage earlier = std::exchange(usage_at_return, UsageOfThisThread());
  const bool worked = away >= kShortestWork && usage_at_return.cpu_time - earlier.cpu_time >= kShortestWork;
  return worked || usage_at_return.sleeps != earlier.sleeps ? away : std::chrono::nanoseconds();
}

}  // namespace cltape
