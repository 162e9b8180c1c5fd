#include "recorder/record/host/absence.h"

#include <optional>
#include <utility>

#include "base/os/threads.h"
#include "model/state/model.h"

namespace cltape {
namespace {

// No sleep is shorter than the timer's slack. Work counts once it is well beyond the few statements before a wait.
constexpr std::chrono::microseconds kShortestSleep(50);
constexpr std::chrono::milliseconds kShortestWork(1);

thread_local constinit std::optional<std::chrono::steady_clock::time_point> returned_at;
thread_local constinit ThreadUsage usage_at_return;  // Or somewhat earlier, since asking costs a system call.

}  // namespace

void NoteReturn(const TracedCall& call) {
  using Clock = std::chrono::steady_clock;
  if (call.entry_time && (call.info().category == Category::kBuild || IsBlocking(call))) {
    returned_at = Clock::time_point(std::chrono::nanoseconds(*call.entry_time));
    return;
  }
  if (call.entry_time) usage_at_return = UsageOfThisThread();
  NoteReturn();
}

void NoteReturn() { returned_at = std::chrono::steady_clock::now(); }

std::optional<std::chrono::nanoseconds> TakeAbsence() {
  const auto since = std::exchange(returned_at, std::nullopt);
  if (!since) return std::nullopt;
  const std::chrono::nanoseconds away = std::chrono::steady_clock::now() - *since;
  if (away < kShortestSleep) return std::chrono::nanoseconds();
  const ThreadUsage earlier = std::exchange(usage_at_return, UsageOfThisThread());
  const bool worked = away >= kShortestWork && usage_at_return.cpu_time - earlier.cpu_time >= kShortestWork;
  return worked || usage_at_return.sleeps != earlier.sleeps ? away : std::chrono::nanoseconds();
}

}  // namespace cltape
