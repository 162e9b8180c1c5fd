// Adds up the lines and branches that kernels have run, in an lcov tracefile. Any number of processes can share one.
// It is valid and whole after each launch, however a process ends.
#pragma once

#include "engine/run/program/program.h"

namespace cltape::engine {

// The functions and methods throw FileError, also for a file that is no tracefile. Such a one is left as it is.

// Empties the file, or makes it.
void StartCoverage(const std::string& path);

// Leaves one record for each source file. Till then there may be several, which readers add up.
void SumUpCoverage(const std::string& path);

class ProgramCoverage {
 public:
  // Enters all of its lines, as not run. Sources that are not on disk are written to PATH.sources/.
  ProgramCoverage(std::string path, const Program& program);

  void Add(const std::vector<uint64_t>& counters);

 private:
  void Append(const std::vector<uint64_t>& counters, bool with_zeros);

  const std::string path_;
  const Program& program_;
  std::map<std::string, std::string> files_;
  uint64_t sum_up_at_ = 0;
};

}  // namespace cltape::engine
