// Parses the command line. CLI11 is slow to compile, so only this file's source sees it.
//
//   int CheckCommand(CommandLine& command) {
//     std::string path;
//     bool json = false;
//     command.Parse({.options = {{"FILE", "", &path, "The trace", kRequired}, {"--json", "", &json, "Print JSON"}}});
//     ...
//   }
//
// Options that are rows of the table of settings come from a SettingOptions.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "cli/output/progress_line.h"
#include "dropin/launch/report_channel.h"

namespace cltape::cli {

// kExitFailure and kExitFinding are shared with the drop-in library, in report_channel.h.
inline constexpr int kExitOk = 0;

struct Option {
  // A bool is a flag, a vector takes one value each time that the option is given, and an int must be above 0.
  using Target = std::variant<bool*, std::string*, std::vector<std::string>*, int*>;

  std::string names;  // "-o,--output", or a word without dashes for a positional argument.
  std::string value;  // What --help calls the value.
  Target target;
  std::string help;
  bool required = false;
};
inline constexpr bool kRequired = true;

struct Usage {
  std::string details = {};  // The end of the subcommand's own --help.
  std::vector<Option> options = {};
  std::vector<std::string>* program = nullptr;  // For a launcher: receives the words after "--".
};

struct CommandLine;

struct Subcommand {
  const char* name;
  const char* summary;
  // Returns the exit status. What it throws is printed as one message, and StatusFor() gives the status.
  int (*run)(CommandLine& command);
};

struct CommandLine {
  // Fills in the targets. Throws Error for wrong usage, and ends the subcommand after printing its help.
  void Parse(const Usage& usage);

  const Subcommand& subcommand;
  const std::vector<std::string>& words;  // All, from the command's own name on.
  std::optional<ProgressLine> progress = {};
};

// Runs the subcommand that `words` name, or prints the help or the version. Throws Error for wrong usage.
int RunSubcommand(std::span<const Subcommand> subcommands, const std::vector<std::string>& words);

}  // namespace cltape::cli
