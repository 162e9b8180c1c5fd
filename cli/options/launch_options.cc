#include "cli/options/launch_options.h"

#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>

#include "base/text/text.h"
#include "cltape/error.h"
#include "cltape/fault.h"
#include "cltape/version_limit.h"

namespace cltape::cli {
namespace {

// A bare name that is no file here is left for the dynamic linker to find.
std::string LocateDriver(const std::string& driver) {
  if (access(driver.c_str(), R_OK) == 0) return std::filesystem::absolute(driver);
  const char* cause = std::strerror(errno);
  if (driver.find('/') == std::string::npos) return driver;
  throw FileError(Format("cannot read the driver {}: {}", driver, cause));
}

}  // namespace

Usage LaunchOptions::AddTo(Usage usage) {
  usage.options.push_back({.names = "--log", .target = &log_, .help = "Print each call on standard error"});
  usage.options.push_back({.names = "--leaks",
                           .target = &leaks_,
                           .help = "Report objects and maps that are left over, and double releases"});
  usage.options.push_back({.names = "--fail",
                           .value = "FUNCTION[@NTH]=ERROR",
                           .target = &fail_,
                           .help = "Fail the function's calls, or its NTH; add :later, :first-use, :lost or :log=TEXT "
                                   "for other kinds of fault; can be repeated"});
  usage.options.push_back({.names = "--max-version",
                           .value = "VERSION",
                           .target = &max_version_,
                           .help = "Report at most this version of OpenCL, such as 1.2, and fail newer calls"});
  usage.options.push_back({.names = "--driver",
                           .value = "PATH",
                           .target = &driver_,
                           .help = "A loader or a vendor's library to use in place of the system's"});
  usage.program = &program_;
  return usage;
}

Option LaunchOptions::StubOption() {
  return {.names = "--stub", .target = &stub_, .help = "Use no driver: every call succeeds, and no kernel runs"};
}

Settings LaunchOptions::ToSettings() const {
  if (stub_ && !driver_.empty()) throw Error("--stub uses no driver; leave out either it or --driver");
  Settings settings;
  settings.backend = stub_ ? Settings::BackendKind::kStub : Settings::BackendKind::kReal;
  settings.driver = LocateDriver(driver_);
  settings.log = log_;
  settings.leaks = leaks_;
  WithName("--fail", [&] {
    for (const std::string& fault : fail_) settings.fail.push_back(ToString(ParseFault(fault)));
  });
  if (!max_version_.empty()) WithName("--max-version", [&] { ParseOpenClVersion(max_version_); });
  settings.max_version = max_version_;
  return settings;
}

std::optional<std::chrono::milliseconds> ParseSecondsOption(std::string_view name, const std::string& text) {
  const auto time = ParseSeconds(text);
  if (!text.empty() && !time) throw Error(Format("{}: {} is not a time in seconds", name, Quote(text)));
  return time;
}

}  // namespace cltape::cli
