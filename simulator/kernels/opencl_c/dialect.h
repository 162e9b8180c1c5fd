// OpenCL C as one device speaks it. The kernel driver's compiler does the work, told by a prelude.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "simulator/calls/refusal.h"
#include "simulator/kernels/opencl_c/program_code.h"
#include "simulator/objects/device.h"

namespace cltape::sim {

// Why the device's compiler would turn these options down; empty if it would not.
std::string OptionConflict(const BuildOptions& options, const DeviceProfile& profile);

bool HasDouble(const DeviceProfile& profile);

// What goes before the source. `driver_macros` are the driver's own extensions and features.
std::string Prelude(const BuildOptions& options, const DeviceProfile& profile,
                    const std::vector<std::string>& driver_macros);

// A source or a header, with the same lines, that does not compile if a constant array is too large for the device.
std::string WithConstantChecks(std::string_view source, const DeviceProfile& profile,
                               std::span<const std::string_view> unchecked);
std::string ConstantLimitRule(std::string_view array, const DeviceProfile& profile);

// A log of the driver, without what is about the prelude or this machine.
std::string CleanLog(std::string_view log);

// A failed build is the program's fault, unless the code uses something that the device has and kernel drivers lack.
Refusal ExplainFailedBuild(std::string_view log, const ProgramCode& code, const Device& device);

}  // namespace cltape::sim
