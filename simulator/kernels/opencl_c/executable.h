// A program's code for one device. The kernel driver gets it only when something needs the driver.
#pragma once

#include <map>
#include <memory>
#include <optional>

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
  bool NeedsDriver(const State& state) const;

  // Builds it on the kernel driver, once. Returns why that failed; that there is no driver is no failure.
  std::optional<Refusal> Compile(State& state);

  // As the compiler found them, or else by the look of the source.
  const std::vector<KernelSignature>& kernels() const { return kernels_; }
  const KernelSignature* Find(std::string_view name) const;

  // Null unless it is compiled, and has this kernel.
  const DriverKernel* Compiled(std::string_view name) const;

  // The size of a type that a kernel takes by value; 0 if it is not known.
  uint64_t ValueSize(const std::string& kernel, const std::string& type);

  bool AllowsNonUniformGroups() const;

  // As KernelCode::Run.
  std::vector<std::string> Run(const DriverKernel& kernel, const Launch& launch);

  const ProgramCode& code() const { return code_; }
  std::string log() const { return compiled_ ? compiled_->log : ""; }

 private:
  using KernelAndType = std::pair<std::string, std::string>;

  std::optional<Refusal> OversizedConstant() const;
  void MeasureTypes();
  std::vector<std::string> RunInParts(const std::string& name, const Launch& launch);

  const ProgramCode code_;
  const DevicePtr device_;
  std::vector<KernelSignature> kernels_;
  std::shared_ptr<DriverProgram> compiled_;
  std::optional<Refusal> failure_;
  std::optional<std::map<KernelAndType, uint64_t>> type_sizes_;
  std::map<std::string, std::shared_ptr<DriverProgram>> shaped_;  // For non-uniform launches, by their macros.
};

}  // namespace cltape::sim
