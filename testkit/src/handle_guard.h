// Fails the running test if it uses a handle that it was not given. The backends know only the stale handles that
// cltape invented; a driver's own stay valid, and a test that is recorded with one would replay only after its maker.
#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <unordered_set>

#include "cltape/call_record.h"
#include "cltape/internal/stale_handles.h"
#include "cltape/layer.h"

namespace cltape::testkit {

class HandleGuard final : public Layer {
 public:
  using Layer::Layer;
  void Handle(Call& call) override;

 private:
  std::optional<HandleArgument> FindStranger(const Call& call);
  void Learn(const Value& value);

  std::mutex mutex_;
  std::unordered_set<const void*> given_;
  std::atomic<int> links_ = 0;  // Calls of clLinkProgram that have not returned.
  std::atomic<bool> reported_ = false;
};

}  // namespace cltape::testkit
