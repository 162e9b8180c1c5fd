#include "dropin/launch/setting_table.h"

#include <array>
#include <bit>
#include <type_traits>

#include "base/os/signals.h"
#include "base/text/text.h"
#include "dropin/launch/setting_values.h"
#include "dropin/launch/settings.h"

namespace cltape::setting {
namespace {

// A member of Settings, or of one of the option structs in it.
template <typename Part, typename Value>
auto& MemberOf(auto& settings, Value Part::*member) {
  if constexpr (std::is_same_v<Part, RecordOptions>) return settings.recording.*member;
  if constexpr (std::is_same_v<Part, ReplayOptions>) return settings.replaying.*member;
  if constexpr (std::is_same_v<Part, SimulatorOptions>) return settings.simulating.*member;
  if constexpr (std::is_same_v<Part, Settings>) return settings.*member;
}

// The Field of a member. Its type chooses among the functions of setting_values.h, unless `kRead` names one.
template <auto kMember, auto kRead = nullptr>
constexpr Field FieldOf() {
  using Value = std::remove_cvref_t<decltype(MemberOf(std::declval<Settings&>(), kMember))>;
  constexpr bool kIsList = std::is_same_v<Value, Texts> || std::is_same_v<Value, std::vector<Fault>>;
  return {kIsList                       ? Shape::kList
          : std::is_same_v<Value, bool> ? Shape::kFlag
                                        : Shape::kValue,
          [](Settings& settings, const Texts& texts) {
            Value value{};
            for (const std::string& text : texts) {
              if constexpr (std::is_null_pointer_v<decltype(kRead)>) {
                ReadValue(text, value);
              } else {
                kRead(text, value);
              }
            }
            MemberOf(settings, kMember) = std::move(value);
          },
          [](const Settings& settings) { return WriteValue(MemberOf(settings, kMember)); }};
}

constexpr Field kStubFlag = {
    Shape::kFlag, [](Settings& settings, const Texts& /*texts*/) { settings.backend = BackendKind::kStub; },
    [](const Settings& settings) { return WriteValue(settings.backend == BackendKind::kStub); }};

constexpr Field kStartAt = {
    Shape::kValue, [](Settings& settings, const Texts& texts) { ReadStartAt(texts.front(), settings.recording); },
    [](const Settings& settings) {
      const int signal = settings.recording.start_at_signal;
      return signal != 0 ? Texts{signal == kUserSignals[0] ? "SIGUSR1" : "SIGUSR2"}
                         : WriteValue(settings.recording.start_at_launch);
    }};

// Each row: option, value, variable, field, tags, help. The default is that of the member.
// clang-format off
constexpr Row kRows[] = {
    // What answers the program, and where the trace is.
    {"", "", "CLTAPE_BACKEND", FieldOf<&Settings::backend>()},
    {"FILE", "", "CLTAPE_REPLAY", FieldOf<&Settings::replay>(), kReplay | kRequired,
     "The trace"},
    {"-o,--output", "FILE", "CLTAPE_RECORD", FieldOf<&Settings::record>(), kRecord | kRequired | kAtLoad,
     "The trace to write"},
    {"-o,--output", "FILE", "CLTAPE_RECORD", FieldOf<&Settings::record>(), kSim,
     "Write a trace, as record does"},
    {"--stub", "", "", kStubFlag, kRecord | kRun | kSweep | kTape,
     "Use no driver: every call succeeds, and no kernel runs"},
    {"--platforms-of", "FILE", "CLTAPE_PLATFORMS_OF", FieldOf<&Settings::platforms_of>(), kRun,
     "With --stub: show the platforms and devices that this trace asked about"},

    // Recording.
    {"--runs", "N", "", FieldOf<&Settings::runs, ReadCount>(), kRecord | kTape,
     "Run N times, and mark the bytes that vary as unchecked"},
    {"--timing", "", "CLTAPE_TIMING", FieldOf<&RecordOptions::timing>(), kRecord | kTape,
     "Store the device's times for each command"},
    {"--stacks", "", "CLTAPE_STACKS", FieldOf<&RecordOptions::stacks>(), kRecord | kSim | kTape | kNeedsTrace | kForFixtures,
     "Store where in the program's source each call was made"},
    {"--from-source", "", "CLTAPE_FROM_SOURCE", FieldOf<&RecordOptions::from_source>(), kRecord | kTape,
     "Refuse cached program binaries, so that the program builds from source"},
    {"--passthrough", "", "CLTAPE_PASSTHROUGH", FieldOf<&RecordOptions::passthrough>(), kRecord | kRulesOutReplay,
     "Keep extensions that cannot be recorded; the trace will not replay"},
    {"--layer", "", "CLTAPE_LAYER", FieldOf<&Settings::layer>(), kRecord,
     "Record as a layer of the program's own ICD loader, and don't stand in for that"},

    // Replaying.
    {"--ignore", "RULE", "CLTAPE_IGNORE", FieldOf<&Settings::ignore>(), kReplay | kTape | kDiff | kForFixtures,
     "Leave this unchecked; can be repeated"},
    {"--break", "N|mismatch", "CLTAPE_BREAK", FieldOf<&Settings::breaks>(), kReplay | kTape | kForFixtures,
     "Raise SIGTRAP at call N, or at the first mismatch, as in: --break mismatch -- gdb --args PROGRAM"},
    {"--stall", "SECONDS", "CLTAPE_STALL", FieldOf<&ReplayOptions::stall_time>(), kReplay | kTape | kForFixtures,
     "How long to wait for a recorded call of another thread (default {})"},
    {"--changed-kernels", "fail|rerun", "CLTAPE_CHANGED_KERNELS", FieldOf<&Settings::changed_kernels>(),
     kReplay | kTape | kForFixtures,
     "With rerun, accept edited kernels if they give the recorded results on the simulator (default {})"},
    {"--ulp", "N", "CLTAPE_ULP", FieldOf<&Settings::ulp>(), kReplay | kTape | kForFixtures,
     "Their floats may differ by this many units in the last place"},
    {"--tolerance", "X", "CLTAPE_TOLERANCE", FieldOf<&Settings::tolerance>(), kReplay | kTape | kForFixtures,
     "Their floats may differ by X times the recorded value, or by X if that is below 1"},

    // Simulating.
    {"--device", "NAME_OR_FILE", "CLTAPE_DEVICE", FieldOf<&Settings::device>(), kSim | kSweep,
     "A built-in device, a file with the output of clinfo, or a trace (default {}); for sim, also a list with commas, or all"},
    {"--pick", "NUMBER_OR_NAME", "CLTAPE_PICK", FieldOf<&Settings::pick>(), kSim,
     "One of several devices in the file; the same as --device FILE:PICK"},
    {"--seed", "N", "CLTAPE_SEED", FieldOf<&SimulatorOptions::seed>(), kSim | kRerun | kNeedsSim,
     "Run the commands, groups and work-items in another legal order, and let built-ins err (default {}: as late as allowed)"},
    {"--kernels", "checked|pocl|oclgrind", "CLTAPE_KERNELS", FieldOf<&SimulatorOptions::kernels>(),
     kSim | kRerun | kNeedsSim | kForFixtures,
     "What runs the OpenCL C (default {}: cltape's own engine); PoCL checks nothing inside kernels"},
    {"--kernel-timeout", "SECONDS", "CLTAPE_KERNEL_TIMEOUT", FieldOf<&SimulatorOptions::kernel_timeout>(),
     kSim | kSweep | kRerun | kNeedsSim | kForFixtures,
     "The processor time after which a work-group counts as endless (default {})"},
    {"--coverage", "FILE", "CLTAPE_COVERAGE", FieldOf<&SimulatorOptions::coverage>(),
     kSim | kRerun | kNeedsSim | kForSimulators,
     "Write the lines and branches that the kernels run as an lcov tracefile"},
    {"--suppress", "FILE", "CLTAPE_SUPPRESS", FieldOf<&SimulatorOptions::suppress>(),
     kSim | kSweep | kRerun | kNeedsSim | kForSimulators,
     "Don't report the findings that this file names"},
    {"--write-suppressions", "FILE", "", FieldOf<&Settings::write_suppressions>(), kSim | kRerun | kNeedsSim,
     "Write the run's findings as a file for --suppress"},
    {"--ignore", "HAZARD_KIND", "CLTAPE_IGNORE", FieldOf<&Settings::ignore>(), kSim | kSweep | kRerun | kNeedsSim,
     "Don't report this kind of hazard, such as race; can be repeated"},
    {"--break", "N|hazard", "CLTAPE_BREAK", FieldOf<&Settings::breaks>(), kSim,
     "Raise SIGTRAP at call N, or at the first hazard, as in: --break hazard -- gdb --args PROGRAM"},
    {"--all-extensions", "", "CLTAPE_ALL_EXTENSIONS", FieldOf<&SimulatorOptions::all_extensions>(), kSim,
     "Also show the device's extensions that cannot be simulated"},
    {"--expect-calls", "", "", FieldOf<&Settings::expect_calls>(), kSim,
     "Fail if the program succeeds with no OpenCL call"},
    {"--stall", "SECONDS", "CLTAPE_STALL", FieldOf<&SimulatorOptions::stall_time>(), kSim | kForFixtures,
     "How long a wait for a user event may stand still before it is a hazard (default {})"},

    // How much of a run the trace holds.
    {"--snapshots", "", "CLTAPE_SNAPSHOTS", FieldOf<&RecordOptions::snapshots>(), kRecord | kSim | kTape | kNeedsTrace,
     "Store the memory of each launch, before and after it"},
    {"--snapshot-kernel", "NAME", "CLTAPE_SNAPSHOT_KERNELS", FieldOf<&RecordOptions::snapshot_kernels, ReadNames>(),
     kRecord | kSim | kTape | kNeedsTrace,
     "Take snapshots of this kernel's launches only; can be repeated"},
    {"--no-data", "", "CLTAPE_NO_DATA", FieldOf<&RecordOptions::no_data>(),
     kRecord | kSim | kNeedsTrace | kRulesOutReplay | kNeverDropped,
     "Store keyed hashes in place of contents, source, options and arguments; the trace will not replay or rerun"},
    {"--max-size", "SIZE", "CLTAPE_MAX_SIZE", FieldOf<&RecordOptions::max_size, ReadTraceSize>(),
     kRecord | kSim | kNeedsTrace | kRulesOutReplay,
     "Stop recording at this size, such as 500M; the program goes on, and the status is 3"},
    {"--start-at", "LAUNCH|SIGNAL", "CLTAPE_START_AT", kStartAt,
     kRecord | kSim | kNeedsTrace | kRulesOutReplay | kAtLoad,
     "Begin with a checkpoint at this launch, from 1, or after SIGUSR1 or SIGUSR2; the trace will not replay"},

    // Layers, and the driver beneath them.
    {"--log", "", "CLTAPE_LOG", FieldOf<&Settings::log>(), kLaunchers | kForFixtures,
     "Print each call on standard error"},
    {"--leaks", "", "CLTAPE_LEAKS", FieldOf<&Settings::leaks>(), kLaunchers,
     "Report objects and maps that are left over, and double releases"},
    {"--fail", "FUNCTION[@NTH]=ERROR", "CLTAPE_FAIL", FieldOf<&Settings::fail>(), kLaunchers & ~kSweep,
     "Fail the function's calls, or its NTH; add :later, :first-use, :lost or :log=TEXT for other kinds of fault; "
     "can be repeated"},
    {"--sarif", "FILE", "", FieldOf<&Settings::sarif>(), kSim | kReplay | kRun | kTape,
     "Write the findings as SARIF, for a pull request"},
    {"--max-version", "VERSION", "CLTAPE_MAX_VERSION", FieldOf<&Settings::max_version, ReadVersion>(), kLaunchers,
     "Report at most this version of OpenCL, such as 1.2, and fail newer calls"},
    {"--driver", "PATH", "CLTAPE_DRIVER", FieldOf<&Settings::driver>(), kLaunchers | kRerun | kDevices | kForFixtures,
     "A loader or a vendor's library to use in place of the system's"},

    // Tests that have a trace of their own.
    {"", "", "CLTAPE_MODE", FieldOf<&Settings::mode>(), kForFixtures | kNotForDropIn},
    {"", "", "CLTAPE_TRACE_DIR", FieldOf<&Settings::trace_dir>(), kForFixtures | kNotForDropIn},

    // From a launcher to its processes.
    {"", "", "CLTAPE_RUN", FieldOf<&RecordOptions::run>()},
    {"", "", "CLTAPE_REPORT", FieldOf<&Settings::report>(), kForReports},
    {"", "", "CLTAPE_RECORD_COMMAND", FieldOf<&ReplayOptions::record_command>()},
    {"", "", "CLTAPE_LAUNCHER_OPTIONS", FieldOf<&RecordOptions::launcher_options>()},
    {"", "", "CLTAPE_POISON", FieldOf<&Settings::poison>()},
    {"", "", "CLTAPE_SWEEP", FieldOf<&Settings::sweep>()},
};
// clang-format on

}  // namespace

Texts Row::Changed(const Settings& settings) const {
  Texts texts = field.write(settings);
  return texts != field.write(Settings()) ? texts : Texts();
}

std::string Row::Help() const { return Format(fmt::runtime(help), Join(field.write(Settings()), ",")); }

std::span<const Row> Table() { return kRows; }

std::string_view SubcommandName(Tags subcommand) {
  constexpr std::array kNames = {"record", "replay", "sim", "run", "sweep", "tape", "rerun", "diff", "devices"};
  const size_t bit = std::countr_zero(subcommand);
  return bit < kNames.size() ? kNames[bit] : "";
}

}  // namespace cltape::setting
