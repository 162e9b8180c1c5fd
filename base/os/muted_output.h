// Discards what the process writes to standard output, for as long as it lives.
#pragma once

namespace cltape {

class MutedOutput {
 public:
  // What is in the buffers of C and C++ comes out first. If the system refuses, nothing is discarded.
  MutedOutput();
  MutedOutput(const MutedOutput&) = delete;
  MutedOutput& operator=(const MutedOutput&) = delete;
  ~MutedOutput();

 private:
  int saved_ = -1;
};

}  // namespace cltape
