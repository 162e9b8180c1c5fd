// The lives of the stub's objects: how calls make them, change them, and make their callbacks due.
#pragma once

#include <memory>
#include <vector>

#include "backends/stub/stub_memory.h"
#include "backends/stub/stub_state.h"

namespace cltape::stub {

// Gives a call that creates objects its new handles. For clSVMAlloc, `svm` receives the memory.
void Create(const Request& request, std::unique_ptr<Pages>& svm);

// A callback to run once the stub is unlocked.
struct DueCallback {
  Callback callback;
  Notification note;
};

// Updates the stub's state after a successful call, once the model has it. Returns the callbacks to run.
std::vector<DueCallback> Apply(const Request& request);

}  // namespace cltape::stub
