// --device and --pick, as `sim` takes them.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "cltape/device_description.h"
#include "dropin/launch/settings.h"

namespace cltape::cli {

// The devices of a --device that is "all" or a list with commas; otherwise that one. Throws Error.
std::vector<std::string> DevicesNamed(const std::string& devices);

// A file is read here, once, and the program gets a copy: it may be a pipe, and each process needs it.
class DeviceChoice {
 public:
  // `device` is a name, a file, or FILE:PICK. Throws Error.
  DeviceChoice(std::string device, std::string pick);

  // Names the device in `settings`, and keeps the copy in `folder`. Throws Error if that gives no profile.
  void AddTo(Settings& settings, const std::filesystem::path& folder) const;

 private:
  std::string device_;
  std::string pick_;
  std::optional<std::string> contents_;
  std::vector<DeviceDescription> recorded_;  // Of a trace, only these are copied.
};

}  // namespace cltape::cli
