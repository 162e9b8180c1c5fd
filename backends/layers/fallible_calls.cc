#include "backends/layers/fallible_calls.h"

#include "cltape/own_calls.h"
#include "cltape/sweep.h"
#include "model/decode/decode.h"

namespace cltape::internal {

void FallibleCalls::Handle(Call& call) {
  if (OwnCalls::active()) return Invoke(next(), call);
  const cl_int* polled = PlaceOfPolledStatus(call);
  cl_event event = polled != nullptr ? call.Get<cl_event>(Param::kEvent) : nullptr;
  std::unique_lock<std::mutex> lock(mutex_);
  // How often a loop polls an event varies with timing, so only its first poll counts: every run makes that one.
  const uint64_t nth = unfinished_.erase(event) > 0 ? 0 : ++counts_[static_cast<size_t>(call.function())];
  lock.unlock();
  Invoke(next(), call);
  if (call.status() != CL_SUCCESS) return;
  if (event != nullptr && *polled > CL_COMPLETE) {
    const std::lock_guard again(mutex_);
    unfinished_.insert(event);
  }
  // One call beyond the limit is enough to refuse the sweep.
  if (nth == 0 || nth > kMaxSweepRuns + 1) return;
  const std::vector<cl_int> errors = RuntimeErrors(call.function());
  if (!errors.empty()) on_call_(ToString(Fault{call.function(), nth, errors.front()}));
}

}  // namespace cltape::internal
