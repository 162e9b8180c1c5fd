// A LeakChecker for a whole process, which reports through the launcher.
#pragma once

#include <atomic>
#include <functional>

#include "cltape/leak_checker.h"
#include "dropin/launch/report_channel.h"

namespace cltape::dropin {

class LeakWatch final : public Layer {
 public:
  using Reporter = std::function<void(const std::string& message)>;

  LeakWatch(Backend& next, const ReportWriter& launcher, Reporter report);

  void Handle(Call& call) override;

  // In a child of fork(): what the parent holds is the parent's to release.
  void ForgetParent();

  // At the end of the process. Of the leaks, at most `limit` are named.
  void ReportLeaks(size_t limit);

 private:
  void NoteHolding(bool holding);

  const ReportWriter& launcher_;
  Reporter report_;
  LeakChecker checker_;
  std::atomic<bool> holding_ = false;
};

}  // namespace cltape::dropin
