#include "backends/layers/fallible_calls.h"

#include <array>
#include <set>

#include "base/os/forks.h"
#include "cltape/own_calls.h"
#include "cltape/sweep.h"

namespace cltape::internal {
namespace {

// Null unless the call asks for an event's status.
cl_event PolledEvent(const Call& call) {
  const bool polls = call.function() == Function::kGetEventInfo &&
                     call.Get(Role::kQuery) == CL_EVENT_COMMAND_EXECUTION_STATUS && call.Get(Role::kAnswer) != 0;
  return polls ? call.Get<cl_event>(Param::kEvent) : nullptr;
}

}  // namespace

// How often a loop polls an event varies with timing, so only its first poll counts: every run makes that one.
class FallibleCalls::Counts {
 public:
  // Which of its function's calls this is; 0 if it doesn't count.
  uint64_t Enter(const Call& call) {
    const std::lock_guard lock(mutex_);
    return unfinished_.erase(PolledEvent(call)) > 0 ? 0 : ++by_function_[static_cast<size_t>(call.function())];
  }

  void Succeed(const Call& call) {
    cl_event event = PolledEvent(call);
    if (event == nullptr || *call.Get<const cl_int*>(Role::kAnswer) <= CL_COMPLETE) return;
    const std::lock_guard lock(mutex_);
    unfinished_.insert(event);
  }

 private:
  ForkSafeMutex mutex_;
  std::array<uint64_t, kFunctionCount + 1> by_function_{};
  std::set<cl_event> unfinished_;  // Events that were not complete at their last poll.
};

FallibleCalls::FallibleCalls(ICL10& next, std::function<void(const std::string&)> on_call)
    : Layer(next), on_call_(std::move(on_call)), counts_(std::make_unique<Counts>()) {}
FallibleCalls::~FallibleCalls() = default;

void FallibleCalls::Handle(Call& call) {
  if (OwnCalls::active()) return Invoke(next(), call);
  const uint64_t nth = counts_->Enter(call);
  Invoke(next(), call);
  if (call.status() != CL_SUCCESS) return;
  counts_->Succeed(call);
  // One call beyond the limit is enough to refuse the sweep.
  if (nth == 0 || nth > kMaxSweepRuns + 1) return;
  const std::vector<cl_int> errors = RuntimeErrors(call.function());
  if (!errors.empty()) on_call_(ToString(Fault{call.function(), nth, errors.front()}));
}

}  // namespace cltape::internal
