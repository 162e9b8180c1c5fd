// The device of a rerun: how a call is fitted to it, and why it refused one.
#pragma once

#include <optional>
#include <string>

#include "analysis/plan/plan.h"
#include "cltape/call.h"
#include "cltape/device_description.h"

namespace cltape::rerun {

class Device {
 public:
  Device(Backend& api, cl_device_id device) : api_(api), device_(device) {}

  cl_platform_id platform() const;
  uint64_t Number(cl_uint query) const { return answers_.Number(query); }

  // Changes a call for a queue that the device can't have to one for the nearest that it can. Says what was lost.
  std::optional<std::string> Fit(plan::Call& planned) const;

  // Throws CannotRerun if the call is one of an extension that the device lacks.
  void RequireExtensionOf(const CallRecord& call) const;

  // For a build that has failed: its options with OpenCL C 3.0 in place of 2.0, if the device has only the former.
  std::optional<std::string> NewerLanguage(const Call& failed) const;

  // The limit or the build log behind a failure; may be empty.
  std::string Explain(const plan::Call& planned, const Call& failed) const;

  // The bytes behind the pointer of a map, as this device lays them out.
  Region MappedImage(const Call& map, uint64_t row_pitch, uint64_t slice_pitch) const;

 private:
  std::string BuildAdvice(const Call& failed) const;
  std::string LaunchLimits(const Call& failed) const;

  Backend& api_;
  cl_device_id device_;
  const DeviceDescription answers_ = DescribeDevice(api_, device_);
};

}  // namespace cltape::rerun
