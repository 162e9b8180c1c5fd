// For a sweep's first run: reports each call that succeeded but could have failed, as the text of a Fault.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "cltape/layer.h"

namespace cltape::internal {

class FallibleCalls final : public Layer {
 public:
  FallibleCalls(ICL10& next, std::function<void(const std::string&)> on_call);
  ~FallibleCalls() override;

  void Handle(Call& call) override;

 private:
  class Counts;
  std::function<void(const std::string&)> on_call_;
  std::unique_ptr<Counts> counts_;
};

}  // namespace cltape::internal
