// All that a user can set with an option or a CLTAPE_ variable. A launcher takes the settings from its options and
// writes them into the program's environment, where the drop-in reads them at the first OpenCL call.
//
//   Settings settings;
//   settings.recording.timing = true;
//   settings.Variables();                             // CLTAPE_TIMING=1, and every other variable unset
//   settings.Command(setting::kRecord, {"./saxpy"});  // "cltape record --timing -- ./saxpy"
//
// A new setting is a member, here or in one of the option structs, and a row in setting_table.cc.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/os/children.h"
#include "cltape/basic_simulator.h"
#include "cltape/fault.h"
#include "cltape/recorder.h"
#include "cltape/replayer.h"
#include "cltape/trace_reader.h"
#include "dropin/launch/setting_table.h"

namespace cltape {

enum class BackendKind : uint8_t { kReal, kStub, kSim };
enum class TapeMode : uint8_t { kRecord, kReplay };

// The table says what each member means.
struct Settings {
  BackendKind backend = BackendKind::kReal;
  std::string driver = {};
  std::string record = {};  // The trace to write.
  std::string replay = {};  // The trace that answers, in place of a backend.
  std::string device = "portable";
  std::string pick = {};

  RecordOptions recording = {};
  ReplayOptions replaying = {};      // Take these through ReplayOptionsOf(),
  SimulatorOptions simulating = {};  // and these through SimulatorOptionsOf().

  // A replay and the simulator each read these in their own way.
  std::vector<std::string> ignore = {};
  std::vector<std::string> breaks = {};

  ChangedKernels changed_kernels = ChangedKernels::kFail;
  uint64_t ulp = 0;
  double tolerance = 0;

  std::string platforms_of = {};  // For the stub.

  // Layers.
  bool log = false;
  bool leaks = false;
  std::vector<Fault> fail = {};
  std::string max_version = {};

  // For a launcher itself.
  uint64_t runs = 1;
  bool expect_calls = false;
  std::string write_suppressions = {};
  std::string sarif = {};

  // For tests that have a trace of their own.
  TapeMode mode = TapeMode::kReplay;
  std::string trace_dir = {};

  bool layer = false;  // Leave the program its own loader, and preload no drop-in.

  // From a launcher to its processes.
  std::string report = {};  // The folder of report_channel.h.
  bool poison = false;      // Fill the unused stack after each call.
  bool sweep = false;       // Name every leak, and with no fault each call that could fail.

  // As the drop-in sees them. Throws Error for a bad value, or for two that contradict each other.
  static Settings FromEnvironment();

  // Only those with one of these tags. Throws Error for a bad value.
  static Settings FromEnvironment(setting::Tags tags);

  // The same in place of what these settings have.
  void ReadEnvironment(setting::Tags tags);

  // Every variable that the drop-in reads. One at its default is empty, so that the program doesn't inherit it.
  std::vector<Variable> Variables() const;

  // For a shell: "NAME=VALUE " for each setting with one of these tags that is not at its default.
  std::string Assignments(setting::Tags tags) const;

  // For a shell: the command with those of these settings that the subcommand takes. Past `limit` bytes, the program's
  // arguments give way to "...".
  std::string Command(setting::Tags subcommand, const std::vector<std::string>& program, size_t limit = SIZE_MAX) const;
};

// For RecordOptions::launcher_options.
std::string LauncherOptionsOf(Settings settings);

// For a shell: the command that records the trace as it was recorded, and with those options of the replay that apply.
std::string CommandToRecordAgain(const TraceReader& trace, const Settings& replaying,
                                 const std::vector<std::string>& program);

// For a place that has no options: the message, with the variable in place of each option that it suggests, if that has
// one of these tags.
std::string SuggestingVariables(std::string message, setting::Tags tags);

struct Breaks {
  uint64_t call = 0;
  bool finding = false;
};

// Both throw Error if `settings.breaks` don't fit the backend.
Breaks BreaksOf(const Settings& settings);
ReplayOptions ReplayOptionsOf(const Settings& settings);

}  // namespace cltape
