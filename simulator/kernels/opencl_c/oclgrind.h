// What is special about Oclgrind as the kernel driver: it is set up through the environment, and reports to a file.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/os/file.h"

namespace cltape::sim {

// The log of a build, with the program's own line numbers: in this log, Oclgrind ignores #line.
std::string OclgrindBuildLog(const std::string& log, size_t prelude_lines);

// A file in memory for Oclgrind to write to.
class OclgrindLog {
 public:
  std::string Path() const { return file_.OwnPath(); }

  // The reports since the last time, each on one line: what happened, and where. One that repeats stands once.
  // Refuses, as not simulated, a kernel that Oclgrind gave up on.
  std::vector<std::string> Take();

 private:
  File file_ = File::InMemory("oclgrind-log");
  uint64_t taken_ = 0;
};

// While it lives, Oclgrind's first call and its new contexts find their settings.
class OclgrindSettings {
 public:
  explicit OclgrindSettings(const OclgrindLog& log);
  OclgrindSettings(const OclgrindSettings&) = delete;
  OclgrindSettings& operator=(const OclgrindSettings&) = delete;
  ~OclgrindSettings();

 private:
  std::vector<std::pair<const char*, std::string>> saved_;
};

}  // namespace cltape::sim
