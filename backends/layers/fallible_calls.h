// For a sweep's first run: reports each call that succeeded but could have failed, as the text of a Fault.
#pragma once

#include <functional>
#include <set>
#include <string>

#include "base/os/forks.h"
#include "cltape/layer.h"

namespace cltape::internal {

class FallibleCalls final : public Layer {
 public:
  FallibleCalls(ICL10& next, std::function<void(const std::string&)> on_call)
      : Layer(next), on_call_(std::move(on_call)) {}

  void Handle(Call& call) override;

 private:
  std::function<void(const std::string&)> on_call_;
  ForkSafeMutex mutex_;
  std::array<uint64_t, kFunctionCount + 1> counts_{};  // By function.
  std::set<cl_event> unfinished_;                      // Events that were not complete at their last poll.
};

}  // namespace cltape::internal
