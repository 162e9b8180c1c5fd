// Runs a program, or a function, in a child process. No child outlives this process.
//
//   const ProcessEnd end = RunProgramToEnd({"clinfo", "-l"}, {.output = "devices.txt"});
#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "base/os/process.h"

namespace cltape {

class File;
class SignalWatch;

struct ProcessEnd {
  int status = 0;  // Its own, unless a signal killed it.
  int signal = 0;

  static ProcessEnd FromWaitStatus(int status);  // For base/os itself.

  // As a shell gives it: 128 + N for signal N.
  int ShellStatus() const;

  // Whether a signal killed it, or it is a script whose last command crashed.
  bool Crashed() const;

  // "ended with status 1", "was killed by signal 11 (Segmentation fault)".
  std::string Describe() const;
};

struct Variable {
  std::string name;
  std::string value;  // Empty to unset it.
};

// The file that discards what is written to it.
extern const char* const kNullDevice;

struct ChildOptions {
  std::vector<Variable> environment = {};  // Changes to this process's.
  std::string output = {};                 // A file to take standard output.
  std::string errors = {};                 // The same for standard error.
  bool core_dumps = true;
  const SignalWatch* signals = nullptr;  // One that is on, and that the child must not inherit.
};

// Both look for the program in PATH, and throw FileError if it can't be started.
ProcessId StartProgram(const std::vector<std::string>& program, const ChildOptions& options);
ProcessEnd RunProgramToEnd(const std::vector<std::string>& program, const ChildOptions& options);

// Runs the program at a path from within any process, with only the given variables and these three files. It runs none
// of the process's handlers for a fork. The process may reap children itself, so only the files tell how it went.
// Throws SystemError.
void RunFilter(const std::vector<std::string>& program, const std::vector<Variable>& environment, const File& input,
               const File& output, const File& errors);

using SendToParent = std::function<void(const std::string& message)>;  // It must not be empty.
using ChildWork = std::function<void(const SendToParent& send)>;

struct ForkedRun {
  std::vector<std::string> messages;  // Also those that came before a crash.
  bool timed_out = false;
  ProcessEnd end;
};

// Runs `work`, which must not throw, in a copy of this process. That is killed at the time limit, and runs no exit
// handlers when `work` returns. Throws Error.
ForkedRun RunForked(const ChildWork& work, const ChildOptions& options, std::chrono::milliseconds time_limit);

}  // namespace cltape
