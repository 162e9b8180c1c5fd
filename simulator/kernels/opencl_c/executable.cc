#include "simulator/kernels/opencl_c/executable.h"

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <set>

#include "engine/run/engine.h"
#include "language/spirv.h"
#include "simulator/calls/state.h"
#include "simulator/kernels/opencl_c/dialect.h"

namespace cltape::sim {
namespace {

// The work-item functions for one non-uniform range, which make each of its uniform parts look like the whole.
std::string ShapeMacros(const Launch& launch) {
  std::string text;
  const auto constant = [&](std::string_view name, Triple values, int otherwise) {
    text += Format(
        "static size_t __cltape_{0}(uint d) {{ return d == 0 ? {1}UL : d == 1 ? {2}UL : d == 2 ? {3}UL : {4}; }}\n"
        "#undef {0}\n#define {0} __cltape_{0}\n",
        name, values[0], values[1], values[2], otherwise);
  };
  const auto groups = [&](int d) { return (launch.global[d] + launch.local[d] - 1) / launch.local[d]; };
  constant("get_global_size", launch.global, 1);
  constant("get_global_offset", launch.offset, 0);
  constant("get_enqueued_local_size", launch.local, 1);
  constant("get_num_groups", {groups(0), groups(1), groups(2)}, 1);
  return text + R"(
static size_t __cltape_id(uint d) { return get_global_id(d) - get_global_offset(d); }
static size_t __cltape_group_id(uint d) { return __cltape_id(d) / get_enqueued_local_size(d); }
#undef get_group_id
#define get_group_id __cltape_group_id
#undef get_global_linear_id
#define get_global_linear_id() \
  ((__cltape_id(2) * get_global_size(1) + __cltape_id(1)) * get_global_size(0) + __cltape_id(0))
)";
}

}  // namespace

std::optional<Triple> RequiredGroupSize(const KernelSignature& signature) {
  const size_t at = signature.attributes.find("reqd_work_group_size(");
  Triple size{};
  char end = 0;
  if (at == std::string::npos) return {};
  std::sscanf(&signature.attributes[at], "reqd_work_group_size(%" SCNu64 ",%" SCNu64 ",%" SCNu64 "%c", size.data(),
              &size[1], &size[2], &end);
  return end == ')' && std::ranges::count(size, 0) == 0 ? std::optional(size) : std::nullopt;
}

bool SameParameters(const KernelSignature* one, const KernelSignature* other) {
  if (one == nullptr || other == nullptr) return one == other;
  return std::ranges::equal(one->parameters, other->parameters, [](const KernelParameter& a, const KernelParameter& b) {
    return a.type == b.type && a.address == b.address && a.access == b.access;
  });
}

Executable::Executable(ProgramCode code, DevicePtr device) : code_(std::move(code)), device_(std::move(device)) {
  kernels_ = FindKernels(code_.Text());
}

bool Executable::NeedsCompiler(const State& state) const {
  if (state.definitions.empty() || code_.HasSpirv()) {
    return std::ranges::any_of(code_.units, [](const TranslationUnit& unit) {
      return unit.source.find_first_not_of(" \t\r\n") != std::string::npos;
    });
  }
  return !std::ranges::all_of(kernels_,
                              [&](const KernelSignature& kernel) { return state.definitions.contains(kernel.name); });
}

std::optional<Refusal> Executable::Compile(State& state) {
  if (std::exchange(tried_, true)) return failure_;
  CompileForEngine(state);
  if (failure_) return failure_;
  if (code_.HasSpirv() && !absence_.empty()) {
    failure_ = {CL_BUILD_PROGRAM_FAILURE, "SPIR-V when " + absence_, Refusal::Kind::kNotSimulated};
  } else if (!code_.HasSpirv() && state.options.kernels != KernelRunner::kChecked) {
    CompileOnDriver(state);
  }
  return failure_;
}

void Executable::CompileForEngine(State& state) {
  const DeviceProfile& profile = device_->profile;
  const engine::Compiler& compiler = state.Engine().compiler();
  absence_ = compiler.absence();
  if (!absence_.empty()) return;
  engine::BuildRequest request{.executable = code_.type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE};
  request.address_bits = profile.address_bits;
  request.coverage = request.executable && !state.options.coverage.empty();
  std::map<std::string, std::string> paths;
  for (const TranslationUnit& unit : code_.units) {
    request.units.push_back(ForEngine(unit, profile));
    paths.insert(unit.paths.begin(), unit.paths.end());
  }
  try {
    program_ = std::make_unique<engine::Program>(compiler, request, std::move(paths));
    if (request.coverage && program_->built().built)
      coverage_ = std::make_unique<engine::ProgramCoverage>(state.options.coverage, *program_);
  } catch (const Error& error) {
    absence_ = error.what();
    return;
  }
  const engine::BuildReply& built = program_->built();
  log_ = CleanLog(built.log);
  if (built.built) {
    CheckLimits(built);
  } else {
    failure_ = ExplainFailedBuild(log_, code_, *device_, Builder::kEngine);
  }
  if (failure_) return;
  kernels_.clear();
  for (const engine::KernelInfo& kernel : built.kernels) {
    kernels_.push_back(kernel.signature);
    compiled_.emplace(kernel.signature.name, kernel);
  }
}

void Executable::CheckLimits(const engine::BuildReply& built) {
  const DeviceProfile& profile = device_->profile;
  const auto fail = [&](const std::string& rule) {
    failure_ = {CL_BUILD_PROGRAM_FAILURE, rule, Refusal::Kind::kDeviceLimit};
    log_ += Format("error: {}\n", rule);
  };
  if (built.largest_constant_size > profile.max_constant_buffer_size) {
    fail(
        Format("the constant array {} is larger than the {} of {} (CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE); pass it "
               "in a global buffer",
               built.largest_constant, ByteSize(profile.max_constant_buffer_size), profile.name));
  }
  const uint64_t largest = profile.other.Number(CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE);
  for (const engine::ProgramVariable& variable : built.variables) {
    if (variable.declaration.space != engine::Space::kGlobal || variable.declaration.size <= largest) continue;
    fail(Format("the variable {} is larger than the {} of {} (CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE); pass it in a buffer",
                variable.declaration.name, ByteSize(largest), profile.name));
  }
  const auto sizes = profile.other.Array<size_t>(CL_DEVICE_SUB_GROUP_SIZES_INTEL);
  for (const engine::KernelInfo& kernel : built.kernels) {
    const uint32_t size = kernel.required_sub_group_size;
    if (size == 0 || sizes.empty() || std::ranges::count(sizes, size) != 0) continue;
    fail(Format("kernel {} requires sub-groups of {}, which {} lacks (CL_DEVICE_SUB_GROUP_SIZES_INTEL)",
                Quote(kernel.signature.name), size, profile.name));
  }
}

void Executable::CompileOnDriver(State& state) {
  KernelDriver& driver = KernelDriver::Of(state);
  absence_ = driver.Absence();
  if (!absence_.empty()) return;
  on_driver_ = driver.Build(code_, device_->profile);
  log_ = on_driver_->log;
  if (!on_driver_->built) failure_ = ExplainFailedBuild(log_, code_, *device_, Builder::kDriver);
  if (failure_ || program_) return;
  // With no compiler of the engine's, the sizes of structs stay unknown.
  kernels_.clear();
  for (const DriverKernel& kernel : on_driver_->kernels) {
    engine::KernelInfo& info = compiled_[kernel.signature.name] = {kernel.signature, {}, {}, kernel.local_size};
    kernels_.push_back(kernel.signature);
    for (const KernelParameter& parameter : kernel.signature.parameters) {
      info.plain_types.push_back(parameter.type);
      info.value_sizes.push_back(BuiltInTypeSize(parameter.type));
    }
  }
}

const KernelSignature* Executable::Find(std::string_view name) const {
  const auto found = std::ranges::find(kernels_, name, &KernelSignature::name);
  return found != kernels_.end() ? &*found : nullptr;
}

const engine::KernelInfo* Executable::Compiled(std::string_view name) const {
  const auto found = compiled_.find(name);
  return found != compiled_.end() && !failure_ ? &found->second : nullptr;
}

bool Executable::AllowsNonUniformGroups() const {
  const DeviceProfile& profile = device_->profile;
  return profile.non_uniform_work_group_support && std::ranges::all_of(code_.units, [&](const TranslationUnit& unit) {
           return (IsSpirv(unit.source) || unit.options.Language(profile) >= 20) &&
                  !unit.options.Has("-cl-uniform-work-group-size");
         });
}

uint64_t Executable::GlobalVariablesSize() const {
  if (!program_) return 0;
  uint64_t size = 0;
  for (const engine::ProgramVariable& variable : program_->built().variables) size += variable.declaration.size;
  return size;
}

bool Executable::FlushesDenormals() const {
  return (device_->profile.other.Number(CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_DENORM) == 0 ||
         code_.AnyUnitHas("-cl-denorms-are-zero");
}

// Other compilers than Intel's and Qualcomm's pass over the attribute that asks for a size.
uint32_t Executable::RequiredSubGroupSize(std::string_view kernel) const {
  const DeviceProfile& profile = device_->profile;
  const engine::KernelInfo* compiled = Compiled(kernel);
  const bool obeys =
      profile.HasExtension("cl_intel_required_subgroup_size") || profile.HasExtension("cl_qcom_reqd_sub_group_size");
  return obeys && compiled != nullptr ? compiled->required_sub_group_size : 0;
}

// Unless one is required, it is the preferred multiple, as with warps and wavefronts.
uint32_t Executable::SubGroupSize(std::string_view kernel) const {
  const DeviceProfile& profile = device_->profile;
  if (!device_->HasSubGroups()) return 1;
  if (const uint32_t required = RequiredSubGroupSize(kernel); required != 0) return required;
  const auto listed = profile.other.Array<size_t>(CL_DEVICE_SUB_GROUP_SIZES_INTEL);
  return std::max<uint64_t>(
      1, std::min(profile.preferred_work_group_size_multiple, listed.empty() ? SIZE_MAX : std::ranges::max(listed)));
}

// A Mali runs half as many threads of a kernel that needs over 32 registers, unless a required size holds its compiler
// back. Only the arrays and structs count here, which no compiler could fit into fewer.
uint64_t Executable::GroupLimit(std::string_view kernel) const {
  constexpr uint64_t kMalisRegisters = 32 * sizeof(cl_uint);
  const DeviceProfile& profile = device_->profile;
  const engine::KernelInfo* compiled = Compiled(kernel);
  const bool halved = profile.name.starts_with("Mali") && compiled != nullptr &&
                      compiled->private_size > kMalisRegisters && !RequiredGroupSize(compiled->signature);
  return std::min(halved ? (profile.max_work_group_size + 1) / 2 : profile.max_work_group_size,
                  profile.kernel_work_group_size.value_or(UINT64_MAX));
}

std::vector<std::string> Executable::Run(const std::string& name, const Launch& launch) {
  KernelDriver& driver = *on_driver_->driver;
  if (!driver.Absence().empty()) NotSimulated(Format("a kernel in OpenCL C when {}", driver.Absence()));
  for (int d = 0; d < 3; ++d) {
    if (launch.global[d] % launch.local[d] != 0) return RunInParts(name, launch);
  }
  const DriverKernel* kernel = on_driver_->Find(name);
  if (kernel == nullptr) NotSimulated(Format("kernel {}, which the kernel driver does not find", Quote(name)));
  return driver.Run(*kernel, launch);
}

// PoCL has only uniform work-groups. In each dimension, the full groups and the last one are launched apart.
std::vector<std::string> Executable::RunInParts(const std::string& name, const Launch& launch) {
  KernelDriver& driver = *on_driver_->driver;
  const std::string macros = ShapeMacros(launch);
  constexpr size_t kMaxShapes = 64;
  if (shaped_.size() == kMaxShapes && !shaped_.contains(macros)) shaped_.clear();
  std::shared_ptr<DriverProgram>& program = shaped_[macros];
  if (!program) program = driver.Build(code_, device_->profile, macros);
  const DriverKernel* kernel = program->Find(name);
  if (kernel == nullptr) NotSimulated(Format("non-uniform work-groups in kernel {}", Quote(name)));
  std::set<std::string> faults;
  Launch part = launch;
  for (int corner = 0; corner < 8; ++corner) {
    for (int d = 0; d < 3; ++d) {
      const bool last = (corner >> d & 1) != 0;
      const uint64_t rest = launch.global[d] % launch.local[d];
      part.offset[d] = launch.offset[d] + (last ? launch.global[d] - rest : 0);
      part.global[d] = last ? rest : launch.global[d] - rest;
      part.local[d] = last ? rest : launch.local[d];
    }
    if (std::ranges::count(part.global, 0) != 0) continue;
    for (std::string& fault : driver.Run(*kernel, part)) faults.insert(std::move(fault));
  }
  return {faults.begin(), faults.end()};
}

}  // namespace cltape::sim
