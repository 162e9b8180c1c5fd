// A program object.
#pragma once

#include <optional>
#include <unordered_set>
#include <vector>

#include "language/spirv.h"
#include "simulator/kernels/opencl_c/program_code.h"
#include "simulator/objects/context.h"

namespace cltape::sim {

class Executable;
struct Kernel;

// What a program has for one device.
struct ProgramBuild {
  DevicePtr device;
  cl_build_status status = CL_BUILD_NONE;
  std::string options = {};
  std::string log = {};
  std::optional<ProgramCode> code = {};
  std::shared_ptr<Executable> executable = {};  // Once it is built, and is neither a compiled object nor a library.
};

struct Program : Object {
  static constexpr ObjectKind kKind = ObjectKind::kProgram;
  enum class Origin : uint8_t { kSource, kIl, kBinary, kLink };
  ~Program() override;

  // That of the device; for a sub-device that has none of its own, that of its parent. Null if there is none.
  ProgramBuild* BuildFor(const Device& device);

  // Refuses a program that is built for no device.
  std::vector<std::shared_ptr<Executable>> Executables() const;

  ContextPtr context;
  Origin origin = Origin::kSource;
  std::string source;  // Or its IL.
  std::optional<SpirvModule> specialized;
  std::vector<ProgramBuild> builds;  // One for each of its devices.
  std::unordered_set<const Kernel*> kernels;
  DestructorCallbacks release_callbacks;
};

std::shared_ptr<Program> NewProgram(ContextPtr context, Program::Origin origin, const std::vector<DevicePtr>& devices);

// The call's device_list. Refuses a device that is not in the context.
std::vector<DevicePtr> ListedContextDevices(const Request& request, const Context& context);

// Calls back once the call ends, if there is a callback.
void NotifyProgram(const Callback& callback, const Program& program);

// Some drivers make kernels from an executable binary with no clBuildProgram, and others refuse. This reports the
// hazard, and lets the program go on.
void BuildForgottenBinary(const Request& request, Program& program);

// The kernels that it has on all the devices that it is built for.
std::vector<std::string> KernelNames(const Program& program);

// A string that the program passed. Refuses one that is null or can't be read.
std::string_view TextArgument(const char* text, cl_int error, std::string_view name);

}  // namespace cltape::sim
