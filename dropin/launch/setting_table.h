// The table of settings. The command's options and their help, the environment that a launcher writes and clears, what
// the drop-in and the fixtures read of it, and the commands that messages suggest all follow from it.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace cltape {
struct Settings;
}

namespace cltape::setting {

// A set of the constants below.
using Tags = uint32_t;

// The subcommands that take a setting as an option.
inline constexpr Tags kRecord = 1 << 0;
inline constexpr Tags kReplay = 1 << 1;
inline constexpr Tags kSim = 1 << 2;
inline constexpr Tags kRun = 1 << 3;
inline constexpr Tags kSweep = 1 << 4;
inline constexpr Tags kTape = 1 << 5;
inline constexpr Tags kRerun = 1 << 6;
inline constexpr Tags kDiff = 1 << 7;
inline constexpr Tags kDevices = 1 << 8;
inline constexpr Tags kLaunchers = kRecord | kReplay | kSim | kRun | kSweep | kTape;

// What they must know of it.
inline constexpr Tags kRequired = 1 << 16;
inline constexpr Tags kNeedsTrace = 1 << 17;      // It means nothing without -o.
inline constexpr Tags kNeedsSim = 1 << 18;        // The same without --sim.
inline constexpr Tags kRulesOutReplay = 1 << 19;  // With it, the trace may not replay.
inline constexpr Tags kNeverDropped = 1 << 20;    // A launcher refuses to start rather than clear its variable.

// Who reads its variable. By default that is the drop-in alone, at the first OpenCL call.
inline constexpr Tags kForFixtures = 1 << 24;
inline constexpr Tags kNotForDropIn = 1 << 25;   // So a launcher leaves it alone.
inline constexpr Tags kAtLoad = 1 << 26;         // The drop-in also reads it as it is loaded.
inline constexpr Tags kForReports = 1 << 27;     // It reads this one first, to report the others' mistakes through it.
inline constexpr Tags kForSimulators = 1 << 28;  // A Simulator in C++ obeys it too.

enum class Shape : uint8_t { kFlag, kValue, kList };

// A part of Settings, as text: one for each item of a list, and otherwise one in all. A flag is "0" or "1".
struct Field {
  Shape shape;
  void (*read)(Settings& settings, const std::vector<std::string>& texts);  // Throws Error.
  std::vector<std::string> (*write)(const Settings& settings);
};

// Rows may share a variable, if subcommands mean different things by it.
struct Row {
  std::string_view option;  // "-o,--output", or a word without dashes for a positional argument. May be empty.
  std::string_view value;   // What --help calls the value.
  std::string_view variable;
  Field field;
  Tags tags = 0;
  std::string_view help = {};  // "{}" stands for the default.

  bool Has(Tags any) const { return (tags & any) != 0; }

  // Its texts, or none if it is at its default.
  std::vector<std::string> Changed(const Settings& settings) const;

  std::string Help() const;
};

// In the order of --help.
std::span<const Row> Table();

// "record" for kRecord; empty for a tag that is no subcommand's.
std::string_view SubcommandName(Tags subcommand);

}  // namespace cltape::setting
