// What a subcommand of `cltape` is. Each has a file of its own, a line in subcommands.h and one in main.cc.
//
//   class Check final : public Subcommand {
//     Usage Describe() override {
//       return {.name = "check",
//               .summary = "Tell whether a trace is whole",
//               .options = {{.names = "FILE", .target = &path_, .help = "The trace", .required = true},
//                           {.names = "--json", .target = &json_, .help = "Print JSON"}}};
//     }
//     int Run() override { ... }
//   };
//
// Options that are rows of the table of settings come from a SettingOptions.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "dropin/launch/report_channel.h"

namespace cltape::cli {

// kExitFailure and kExitFinding are shared with the drop-in library, in report_channel.h.
inline constexpr int kExitOk = 0;

struct Option {
  // A bool is a flag, a vector takes one value each time that the option is given, and an int must be above 0.
  using Target = std::variant<bool*, std::string*, std::vector<std::string>*, int*>;

  std::string names;       // "-o,--output", or a word without dashes for a positional argument.
  std::string value = {};  // What --help calls the value.
  Target target;
  std::string help;
  bool required = false;
};

struct Usage {
  std::string name;
  std::string summary;       // One line, for the list of subcommands.
  std::string details = {};  // The end of the subcommand's own --help.
  std::vector<Option> options = {};
  std::vector<std::string>* program = nullptr;  // For a launcher: receives the words after "--".
};

class Subcommand {
 public:
  virtual ~Subcommand() = default;

  // The targets are filled in before Run().
  virtual Usage Describe() = 0;

  // Returns the exit status. What it throws is printed as one message, and StatusFor() gives the status.
  virtual int Run() = 0;
};

}  // namespace cltape::cli
