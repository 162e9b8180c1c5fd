// A subcommand's options from the table of settings.
//
//   SettingOptions options(setting::kRun);
//   command.Parse(options.AddTo({.details = "..."}));
//   return Launcher(options.program()).Run(options.Read()).ExitStatus();
#pragma once

#include <string>
#include <vector>

#include "cli/options/command_line.h"
#include "dropin/launch/settings.h"

namespace cltape::cli {

inline constexpr const char* kRulesHelp =
    "Rules:\n"
    "  arg:KERNEL:INDEX[:FIRST-LAST]  a kernel argument, or these of its bytes\n"
    "  data:OBJECT[:FIRST-LAST]       what is uploaded to an object such as buffer#3, or these of its bytes\n"
    "  data                           all uploads\n"
    "  source                         kernel source\n"
    "  options                        build options\n"
    "  unreplayable                   what a trace lacks, and a replay therefore can't reproduce";

class SettingOptions {
 public:
  explicit SettingOptions(setting::Tags subcommand);

  // Adds the options to the subcommand's own; for a launcher, also the program.
  Usage AddTo(Usage usage);

  // Throws Error for a bad value. The second reads only what another subcommand takes too.
  Settings Read() const { return ReadAs(subcommand_); }
  Settings ReadAs(setting::Tags subcommand) const;

  // The first option with one of these tags that was given; empty if there is none.
  std::string_view FirstGiven(setting::Tags tags) const;
  bool Given(std::string_view option) const;

  const std::vector<std::string>& program() const { return program_; }

 private:
  // What the command line has for a row. Its shape says which member is used.
  struct Words {
    const setting::Row* row;
    bool flag = false;
    std::string value = {};
    std::vector<std::string> list = {};

    std::vector<std::string> texts() const;  // None if it was not given.
    std::string_view name() const { return row->option.substr(row->option.find(',') + 1); }
  };

  setting::Tags subcommand_;
  std::vector<Words> words_;
  std::vector<std::string> program_;
};

}  // namespace cltape::cli
