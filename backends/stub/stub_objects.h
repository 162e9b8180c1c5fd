// The lives of the stub's objects: how calls make them, change them, and make their callbacks due.
#pragma once

#include <memory>
#include <vector>

#include "backends/stub/stub_memory.h"
#include "backends/stub/stub_state.h"

namespace cltape::stub {

// Sets the outcome of a call that makes objects. The memory of new SVM goes to `svm`.
void Create(const Request& request, std::unique_ptr<Pages>& svm);

// A callback to run once the stub is unlocked.
struct DueCallback {
  Callback callback;
  Notification note;
};

// For a successful call, after the model has applied it.
std::vector<DueCallback> Apply(const Request& request);

}  // namespace cltape::stub
