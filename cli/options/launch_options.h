// The options that all launchers share.
#pragma once

#include <string>
#include <vector>

#include "cli/commands/subcommand.h"
#include "dropin/launch/settings.h"

namespace cltape::cli {

class LaunchOptions {
 public:
  // Adds the shared options and the program to a launcher's own.
  Usage AddTo(Usage usage);

  // For the launchers that have a choice of backend.
  Option StubOption();

  // Throws Error for options that contradict each other, and FileError for a driver that is not there.
  Settings ToSettings() const;

  const std::vector<std::string>& program() const { return program_; }

 private:
  std::vector<std::string> program_;
  std::string driver_;
  bool log_ = false;
  bool leaks_ = false;
  std::vector<std::string> fail_;
  std::string max_version_;
  bool stub_ = false;
};

// The value of an option such as --stall; none if it was not given. Throws Error.
std::optional<std::chrono::milliseconds> ParseSecondsOption(std::string_view name, const std::string& text);

}  // namespace cltape::cli
