// The files of --coverage, --suppress and --write-suppressions, from before a run to after it.
#pragma once

#include "base/os/draft_file.h"
#include "dropin/launch/settings.h"
#include "dropin/launch/suppression_tally.h"

namespace cltape::cli {

// Both methods throw Error.
class SimulationFiles {
 public:
  // Empties the tracefile. A file of another kind is never overwritten.
  explicit SimulationFiles(const Settings& settings);

  void Finish(const std::vector<Notice>& notices);

  SuppressionTally suppressions;

 private:
  std::string coverage_;
  std::optional<DraftFile> needed_;
};

}  // namespace cltape::cli
