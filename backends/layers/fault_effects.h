// What an injected fault does to its call, and to the calls after it.
#pragma once

#include <functional>
#include <mutex>

#include "cltape/call.h"
#include "cltape/fault.h"
#include "model/state/model.h"

namespace cltape::faults {

// One call on its way through a FaultInjector. The lock is held, except while the backend or a callback runs.
struct Request {
  Backend& next;
  Call& call;
  const CallRecord& record;
  const Step& step;
  ObjectTable& objects;
  std::unique_lock<std::mutex>& lock;
  cl_int lost = CL_SUCCESS;               // The error of a lost device.
  std::function<void()> afterwards = {};  // Runs once the model has the call's command and new objects.

  template <typename Work>
  void Unlocked(Work work) const {
    lock.unlock();
    work();
    lock.lock();
  }
  void Pass() const {
    Unlocked([&] { Invoke(next, call); });
  }
};

// Makes the call fail as `fault` says.
void Strike(Request& request, const Fault& fault);

// Handles a call that has no fault of its own. It can still fail because of an earlier one.
void Continue(Request& request);

}  // namespace cltape::faults
