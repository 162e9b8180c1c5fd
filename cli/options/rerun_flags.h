// The options of `cltape rerun` that say what to change and how to compare.
#pragma once

#include <string>
#include <vector>

#include "analysis/rerun/rerun.h"
#include "cli/options/command_line.h"

namespace cltape::cli {

// Of the values of --ulp and --tolerance. Throws Error.
Tolerance ParseTolerance(const std::string& ulp, const std::string& relative);

class RerunFlags {
 public:
  Usage AddTo(Usage usage);

  // Reads the files of --source. Throws Error.
  RerunOptions ToOptions() const;

  // Whether a kernel or its options are edited, and the edit is to be compared with a rerun without it.
  bool WantsBaseline() const;

  // Whether `path` is one of those files, under whatever name.
  bool Reads(const std::string& path) const;

 private:
  RerunOptions options_;
  std::string ulp_ = "0";
  std::string tolerance_ = "0";
  bool no_snapshots_ = false;
  bool no_baseline_ = false;
  std::vector<std::string> sources_;
  std::vector<std::string> types_;
};

}  // namespace cltape::cli
