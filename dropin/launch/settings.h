// The environment variables that tell the drop-in library what to do. A launcher writes them, and
// the drop-in reads them at the first OpenCL call.
//
//   Settings settings;
//   settings.record = "/tmp/saxpy.cltape";
//   for (const auto& [name, value] : settings.Variables()) ...  // CLTAPE_RECORD=/tmp/saxpy.cltape
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cltape {

struct Settings {
  enum class BackendKind : uint8_t { kReal, kStub, kSim };
  enum class Kernels : uint8_t { kPocl, kOclgrind };

  BackendKind backend = BackendKind::kReal;        // CLTAPE_BACKEND: real, stub or sim.
  std::string driver;                              // CLTAPE_DRIVER: a loader or a vendor's library.
  std::string record;                              // CLTAPE_RECORD: the trace to write.
  std::string replay;                              // CLTAPE_REPLAY: the trace that answers, in place of a backend.
  bool log = false;                                // CLTAPE_LOG: a line for each call on standard error.
  std::vector<std::string> ignore;                 // CLTAPE_IGNORE: rules or kinds of hazard, separated by commas.
  std::optional<std::chrono::milliseconds> stall;  // CLTAPE_STALL: in seconds.
  bool timing = false;                             // CLTAPE_TIMING
  bool from_source = false;                        // CLTAPE_FROM_SOURCE
  bool passthrough = false;                        // CLTAPE_PASSTHROUGH

  // For the recorder.
  bool snapshots = false;                     // CLTAPE_SNAPSHOTS
  std::vector<std::string> snapshot_kernels;  // CLTAPE_SNAPSHOT_KERNELS: separated by commas.
  bool no_data = false;                       // CLTAPE_NO_DATA
  std::string max_size;                       // CLTAPE_MAX_SIZE: see ParseMaxSize().
  std::string start_at;                       // CLTAPE_START_AT: see ParseStartAt().

  // Layers.
  bool leaks = false;             // CLTAPE_LEAKS
  std::vector<std::string> fail;  // CLTAPE_FAIL: faults, separated by commas.
  std::string max_version;        // CLTAPE_MAX_VERSION

  // CLTAPE_BREAK: the number of a call; "mismatch" for a replay, or "hazard" for the simulator; or both, with a comma.
  std::vector<std::string> breaks;

  // For the simulator.
  std::string device;                // CLTAPE_DEVICE: a profile's name, the output of clinfo, or a trace.
  std::string pick;                  // CLTAPE_PICK: one of the file's devices.
  std::optional<uint64_t> seed;      // CLTAPE_SEED
  Kernels kernels = Kernels::kPocl;  // CLTAPE_KERNELS: pocl or oclgrind.
  bool all_extensions = false;       // CLTAPE_ALL_EXTENSIONS

  // Only a launcher sets these.
  std::optional<uint64_t> run;  // CLTAPE_RUN: the recording to join.
  std::string report;           // CLTAPE_REPORT: the folder of <cltape/report_channel.h>.
  std::string record_command;   // CLTAPE_RECORD_COMMAND: for mismatch messages.
  bool poison = false;          // CLTAPE_POISON: fill the unused stack after each call.
  bool sweep = false;           // CLTAPE_SWEEP: name every leak, and with no fault each call that could fail.

  // An empty variable counts as unset. Throws Error for a bad value, or for two that contradict each other.
  static Settings FromEnvironment();

  // `report` alone, so that a bad value of another variable can be reported there.
  static std::string ReportFolderFromEnvironment();

  struct Variable {
    std::string name;
    std::string value;
  };

  // Every variable. One with an empty value is to be unset, so that the program does not inherit it.
  std::vector<Variable> Variables() const;
};

struct Breaks {
  uint64_t call = 0;
  bool finding = false;
};

// Throws Error if `settings.breaks` don't fit the backend.
Breaks BreaksOf(const Settings& settings);

// Puts the name of a variable or an option before any Error that `parse` throws.
void WithName(std::string_view name, const std::function<void()>& parse);

// A decimal number from 0 to 2^64 - 1. None for any other text.
std::optional<uint64_t> ParseWholeNumber(std::string_view text);

// A positive time such as "10" or "0.5", of at most a year. None for any other text.
std::optional<std::chrono::milliseconds> ParseSeconds(std::string_view text);

// Bytes, or a number and K, M, G or T, each 1024 times the last: "500M", "2GiB". Throws Error.
uint64_t ParseMaxSize(std::string_view text);

// The number of a launch, from 1, or SIGUSR1 or SIGUSR2. Throws Error.
struct StartAt {
  uint64_t launch = 0;
  int signal = 0;
};
StartAt ParseStartAt(std::string_view text);

}  // namespace cltape
