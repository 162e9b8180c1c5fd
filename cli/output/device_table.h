// What fails on which device, for `sim` with several.
#pragma once

#include <string>
#include <vector>

namespace cltape::cli {

struct DeviceRow {
  std::string device;
  int status = 0;
  std::vector<std::string> findings;
  std::string otherwise;  // What went wrong besides: "the program ended with status 1".
};

std::string DeviceTable(const std::vector<DeviceRow>& rows);

}  // namespace cltape::cli
