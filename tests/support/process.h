// Runs a program for a test.
//
//   ScratchFolder folder;
//   Outcome outcome = RunCltape({"replay", folder / "t.cltape", "--", "clinfo"}, {.environment = {kNoDrivers}});
//   EXPECT_EQ(outcome.status, 0) << outcome;
#pragma once

#include <sys/types.h>

#include <chrono>
#include <iosfwd>
#include <string>
#include <vector>

#include "support/scratch_folder.h"

namespace cltape::test {

// Hides every driver from the ICD loader.
inline constexpr const char* kNoDrivers = "OCL_ICD_VENDORS=/nonexistent";

struct ProcessOptions {
  std::vector<std::string> environment = {};  // "NAME=value" sets a variable, and "NAME" removes it.
  std::string directory = {};                 // The test's own if empty.
  std::string input = {};                     // Standard input, as a file.
  std::chrono::seconds time_limit = std::chrono::seconds(240);
};

struct Outcome {
  int status = -1;  // -1 if a signal killed it.
  int signal = 0;
  std::string out;
  std::string err;
};

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome);

// A running program, in a process group of its own. What is left of the group is killed with this object.
class Process {
 public:
  // Looks for the program in PATH. Throws std::system_error if it can't be started.
  explicit Process(const std::vector<std::string>& command, const ProcessOptions& options = {});
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  pid_t pid() const { return pid_; }

  // These throw std::runtime_error at the time limit. The first returns once either output has the text.
  void WaitForText(const std::string& text) const;
  Outcome Wait();

 private:
  Outcome OutputSoFar() const;
  void Pause() const;

  ScratchFolder streams_;
  std::chrono::steady_clock::time_point deadline_;
  pid_t pid_ = 0;
};

Outcome RunProgram(const std::vector<std::string>& command, const ProcessOptions& options = {});

// The path of the `cltape` command of this build; $TESTED_CLTAPE, if the build has been moved.
std::string CltapePath();

Outcome RunCltape(std::vector<std::string> arguments, const ProcessOptions& options = {});

// Not every distribution has it. Where its command is installed, the simulator must find its library.
bool HasOclgrind();

}  // namespace cltape::test
