// OpenCL C as one device speaks it. The engine's compiler is told by flags and a prelude, and a kernel driver's by
// the prelude.
#pragma once

#include <string>
#include <vector>

#include "engine/protocol/messages.h"
#include "simulator/calls/refusal.h"
#include "simulator/kernels/opencl_c/program_code.h"
#include "simulator/objects/device.h"

namespace cltape::sim {

// Why the device's compiler would turn these options down; empty if it would not.
std::string OptionConflict(const BuildOptions& options, const DeviceProfile& profile);

// The same for a module of SPIR-V.
std::string CapabilityConflict(const std::string& spirv, const DeviceProfile& profile);

bool HasDouble(const DeviceProfile& profile);

// What goes before the source on a kernel driver. `driver_macros` are the driver's own extensions and features.
std::string Prelude(const BuildOptions& options, const DeviceProfile& profile,
                    const std::vector<std::string>& driver_macros);

// The unit as the engine's compiler takes it.
engine::Unit ForEngine(const TranslationUnit& unit, const DeviceProfile& profile);

// A log, without what is about the prelude or this machine.
std::string CleanLog(std::string_view log);

// A failed build is the program's fault, unless the code uses something that the device has and the simulator lacks.
enum class Builder : uint8_t { kEngine, kDriver };
Refusal ExplainFailedBuild(std::string_view log, const ProgramCode& code, const Device& device, Builder builder);

}  // namespace cltape::sim
