// A program's code for one device. It is compiled only when something needs that.
#pragma once

#include <map>
#include <memory>
#include <optional>

#include "engine/run/program/coverage.h"
#include "simulator/calls/refusal.h"
#include "simulator/kernels/opencl_c/kernel_driver.h"
#include "simulator/objects/device.h"

namespace cltape::sim {

// The value of reqd_work_group_size, if it is given in plain numbers.
std::optional<Triple> RequiredGroupSize(const KernelSignature& signature);

// Whether two devices have one definition of a kernel. Null is for a device that has none.
bool SameParameters(const KernelSignature* one, const KernelSignature* other);

class Executable {
 public:
  Executable(ProgramCode code, DevicePtr device);

  // Whether it has anything to run that C++ kernels don't stand in for, as far as its look tells.
  bool NeedsCompiler(const State& state) const;

  // Builds it, once: with the engine's compiler, which judges it for the device, and on the kernel driver if that is
  // to run it. Returns why that failed; that one of them is missing is no failure.
  std::optional<Refusal> Compile(State& state);

  // As the compiler found them, or else by the look of the source.
  const std::vector<KernelSignature>& kernels() const { return kernels_; }
  const KernelSignature* Find(std::string_view name) const;

  // Null unless a compiler has built it, and found this kernel.
  const engine::KernelInfo* Compiled(std::string_view name) const;

  // Why its kernels can't run; empty if they can.
  const std::string& absence() const { return absence_; }

  // Null unless the engine is to run it.
  engine::Program* checked() const { return on_driver_ || !absence_.empty() ? nullptr : program_.get(); }
  engine::ProgramCoverage* coverage() const { return coverage_.get(); }

  bool AllowsNonUniformGroups() const;
  bool FlushesDenormals() const;
  uint64_t GlobalVariablesSize() const;
  uint32_t RequiredSubGroupSize(std::string_view kernel) const;  // 0 if it asks for none that the device obeys.
  uint32_t SubGroupSize(std::string_view kernel) const;          // 1 on a device that has no sub-groups.
  uint64_t GroupLimit(std::string_view kernel) const;            // CL_KERNEL_WORK_GROUP_SIZE

  // On the kernel driver, as KernelCode::run.
  std::vector<std::string> Run(const std::string& name, const Launch& launch);

  const ProgramCode& code() const { return code_; }
  const std::string& log() const { return log_; }

 private:
  void CompileForEngine(State& state);
  void CheckLimits(const engine::BuildReply& built);
  void CompileOnDriver(State& state);
  std::vector<std::string> RunInParts(const std::string& name, const Launch& launch);

  const ProgramCode code_;
  const DevicePtr device_;
  std::vector<KernelSignature> kernels_;
  bool tried_ = false;
  std::optional<Refusal> failure_;
  std::string log_;
  std::string absence_;
  std::map<std::string, engine::KernelInfo, std::less<>> compiled_;
  std::unique_ptr<engine::Program> program_;
  std::unique_ptr<engine::ProgramCoverage> coverage_;
  std::shared_ptr<DriverProgram> on_driver_;
  std::map<std::string, std::shared_ptr<DriverProgram>> shaped_;  // For non-uniform launches, by their macros.
};

}  // namespace cltape::sim
