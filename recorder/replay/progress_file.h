// Each replayed process keeps its progress in a mapped file, so that a launcher knows it however the
// process ends.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "base/os/file.h"
#include "cltape/data.h"

namespace cltape {

struct Progress {
  uint64_t process = 0;     // The recorded one that it follows.
  uint64_t owed = 0;        // The first recorded call that it has yet to make, or 0.
  uint64_t unawaited = 0;   // The first recorded read that it has made and not waited for, or 0.
  uint64_t unfinished = 0;  // The first command that only the recording has waited for, or 0.
  uint64_t failed = 0;
  uint64_t unchecked_bytes = 0;
  uint64_t unchecked_calls = 0;
  Digest work;
  std::array<char, 256> limit = {};  // The first thing that it could not reproduce, as a C string.
};

class ProgressFile {
 public:
  // With no folder, the progress is kept in memory. Throws FileError.
  explicit ProgressFile(std::string folder);
  ProgressFile(const ProgressFile&) = delete;
  ProgressFile& operator=(const ProgressFile&) = delete;

  Progress& operator*() const { return *progress_; }
  Progress* operator->() const { return progress_; }

  // Whether this process is the first to take that recorded one.
  bool Claim(uint32_t process) const;
  bool IsClaimed(uint32_t process) const;

 private:
  std::string folder_;
  FileMapping mapping_;
  Progress in_memory_;
  Progress* progress_ = &in_memory_;
};

std::vector<Progress> ReadProgressFiles(const std::string& folder);

// Throws FileError, with the cause, if the process has met a limit.
void RefuseLimit(const Progress& progress, const std::string& trace);

// "the replay left 7 bytes of 1 call unchecked"
std::string UncheckedRemark(uint64_t bytes, uint64_t calls);

}  // namespace cltape
