// Runs a program over the drop-in library, and stays with it to the end.
//
//   Launcher launcher({"clinfo"});
//   return launcher.Run(settings).ExitStatus();
#pragma once

#include <chrono>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/os/signals.h"
#include "base/os/temporary_folder.h"
#include "base/os/terminal.h"
#include "cli/launcher/program_environment.h"
#include "dropin/launch/report_channel.h"
#include "dropin/launch/settings.h"

namespace cltape::cli {

// How the program ended, and what its processes reported.
struct RunResult : ProcessEnd {
  bool called = false;                // Whether any of its processes called OpenCL.
  int reported = 0;                   // What their reports call for: 0, kExitFailure or kExitFinding.
  std::set<std::string> failures;     // The messages of the reports with kExitFailure.
  std::vector<std::string> findings;  // Of those with kExitFinding.
  std::vector<Notice> notices;
  bool timed_out = false;
  int stop_status = 0;        // For a signal that asked the launcher to stop, whether or not the program obeyed.
  std::string report_folder;  // It lasts as long as the launcher.

  // The launcher's own. `verdict` is what it has found itself.
  int ExitStatus(int verdict = 0) const;

  // Those, the failures, and the findings that a test framework has shown itself.
  std::vector<std::string> AllFindings() const;
};

// For a finding that no process has reported: prints it, or leaves that to an outer launcher.
void TellFinding(const std::string& message);

// Says that the program made no OpenCL call, what follows from that, and the usual causes.
void WarnOfNoCall(const std::string& consequence);

// For a subcommand that ends with `status`. If it has found something itself, and runs under another launcher, that one
// hears of it, so that a script between the two can't hide it. A launcher passes on its program's reports by itself.
void TellOuterLauncher(const std::string& subcommand, int status);

// The absolute path of a driver; but a bare name that is no file here is left for the dynamic linker to find. Throws
// FileError.
std::string LocateDriver(const std::string& driver);

// Signals that would end this process are held back until the launcher is gone, with its temporary files.
class Launcher {
 public:
  enum class Output : uint8_t {
    kShown,
    kDiscarded,   // Standard output.
    kUnreported,  // The program's is shown, and its findings are left to the caller.
    kSilent,      // The same, and the program's is discarded, with its standard error and its core dumps.
  };

  static bool TellsFindings(Output output) { return output == Output::kShown || output == Output::kDiscarded; }

  // Throws FileError.
  explicit Launcher(std::vector<std::string> program) : program_(std::move(program)) {}

  // Passes signals on and prints reports until the program has ended, and with it every process that it started
  // and that uses the trace. Throws FileError if it can't be started. At the time limit, all are killed. Each run
  // starts at the same place of standard input, if that is a file.
  RunResult Run(Settings settings, Output output = Output::kShown,
                std::optional<std::chrono::milliseconds> time_limit = {});

  // The exit status for a signal that has asked the launcher to stop since the last run, or 0.
  int TakeStopRequest();

  const std::vector<std::string>& program() const { return program_; }

  // For files that go with the launcher.
  const std::filesystem::path& folder() const { return folder_.path(); }

 private:
  class Supervisor;

  std::vector<std::string> program_;
  SignalWatch signals_;
  TemporaryFolder folder_;
  ProgramEnvironment environment_;
  const std::optional<int64_t> input_start_ = InputPosition();
  int runs_ = 0;
};

}  // namespace cltape::cli
