// How much of a run a trace holds, for `record` and `sim -o`.
#pragma once

#include <string>
#include <vector>

#include "cli/commands/subcommand.h"
#include "dropin/launch/settings.h"

namespace cltape::cli {

class CaptureOptions {
 public:
  Usage AddTo(Usage usage);

  // Throws Error for a bad value.
  void ApplyTo(Settings& settings) const;

  // The first option that was given, of all or of those that keep a trace from replaying; empty if there is none.
  std::string FirstGiven() const;
  std::string FirstAgainstReplay() const;

  static bool RulesOutReplay(const Option& option);

 private:
  bool snapshots_ = false;
  std::vector<std::string> kernels_;
  bool no_data_ = false;
  std::string max_size_;
  std::string start_at_;
};

}  // namespace cltape::cli
