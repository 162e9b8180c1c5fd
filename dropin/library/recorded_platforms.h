// Shows the platforms and devices of a trace, and leaves all else to the backend beneath. With that, a test runner can
// list tests that are named after devices.
#pragma once

#include <string>

#include "cltape/layer.h"
#include "cltape/own_calls.h"
#include "cltape/replayer.h"

namespace cltape::dropin {

class RecordedPlatforms final : public Layer {
 public:
  RecordedPlatforms(Backend& next, const std::string& trace, const ReplayOptions& options)
      : Layer(next), replayer_(trace, options) {}

  void Handle(Call& call) override {
    using enum Function;
    const Function function = call.function();
    const bool asks = function == kGetPlatformIDs || function == kGetPlatformInfo || function == kGetDeviceIDs ||
                      function == kGetDeviceInfo;
    if (!asks) return Invoke(next(), call);
    // What the trace can't answer is then no mismatch. It fails as a query does that the driver doesn't know.
    const OwnCalls own;
    replayer_.Handle(call);
    if (call.status() == CL_INVALID_OPERATION) call.Fail(CL_INVALID_VALUE);
  }

 private:
  Replayer replayer_;
};

}  // namespace cltape::dropin
