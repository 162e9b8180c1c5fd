#include "simulator/kernels/opencl_c/executable.h"

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <set>

#include "simulator/calls/state.h"
#include "simulator/hazards/reporter.h"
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

bool Executable::NeedsDriver(const State& state) const {
  if (state.definitions.empty()) {
    return std::ranges::any_of(code_.units, [](const TranslationUnit& unit) {
      return unit.source.find_first_not_of(" \t\r\n") != std::string::npos;
    });
  }
  return !std::ranges::all_of(kernels_,
                              [&](const KernelSignature& kernel) { return state.definitions.contains(kernel.name); });
}

std::optional<Refusal> Executable::Compile(State& state) {
  if (!compiled_) {
    KernelDriver& driver = KernelDriver::Of(state);
    if (!driver.Absence().empty()) return {};
    compiled_ = driver.Build(code_, device_->profile);
    if (compiled_->built) {
      kernels_.clear();
      for (const DriverKernel& kernel : compiled_->kernels) kernels_.push_back(kernel.signature);
      if (std::ranges::none_of(compiled_->kernels, &DriverKernel::local_size) &&
          std::ranges::any_of(code_.units, MayDeclareLocalArray, &TranslationUnit::source) &&
          !driver.TellsLocalSizes()) {
        state.reporter->NotSimulated(
            "the size of a kernel's own local arrays, which this PoCL does not tell. They don't count towards "
            "CL_DEVICE_LOCAL_MEM_SIZE");
      }
    }
  }
  if (compiled_->built) return {};
  if (!failure_) failure_ = OversizedConstant().value_or(ExplainFailedBuild(compiled_->log, code_, *device_));
  return failure_;
}

// If the code builds with the checks of some arrays left out, the device's limit is its only fault.
std::optional<Refusal> Executable::OversizedConstant() const {
  const std::string text = code_.Text();
  std::vector<std::string_view> names;
  for (const ConstantArray& array : FindConstantArrays(text)) names.push_back(array.name);
  const auto builds_without = [&](const std::string_view& first) {
    const std::span<const std::string_view> unchecked(&first, names.data() + names.size() - &first);
    return compiled_->driver->Build(code_, device_->profile, {}, unchecked)->built;
  };
  if (names.empty() || !builds_without(names[0])) return {};
  const auto after = std::partition_point(names.begin() + 1, names.end(), builds_without);
  return Refusal{CL_BUILD_PROGRAM_FAILURE, ConstantLimitRule(after[-1], device_->profile), Refusal::Kind::kDeviceLimit};
}

const KernelSignature* Executable::Find(std::string_view name) const {
  const auto found = std::ranges::find(kernels_, name, &KernelSignature::name);
  return found != kernels_.end() ? &*found : nullptr;
}

const DriverKernel* Executable::Compiled(std::string_view name) const {
  return compiled_ && compiled_->built ? compiled_->Find(name) : nullptr;
}

uint64_t Executable::ValueSize(const std::string& kernel, const std::string& type) {
  if (const uint64_t size = BuiltInTypeSize(type)) return size;
  if (Compiled(kernel) == nullptr || !compiled_->driver->Absence().empty()) return 0;
  if (!type_sizes_) MeasureTypes();
  return (*type_sizes_)[{kernel, type}];
}

// No query gives the size of a struct or a typedef, and PoCL takes any. A second build can tell, in an attribute.
void Executable::MeasureTypes() {
  type_sizes_.emplace();
  ProgramCode probed = code_;
  std::vector<KernelAndType> asked;
  for (TranslationUnit& unit : probed.units) {
    for (const KernelSignature& seen : probed.units.size() == 1 ? kernels_ : FindKernels(unit.source)) {
      const KernelSignature* kernel = Find(seen.name);
      if (kernel == nullptr) continue;
      for (const KernelParameter& parameter : kernel->parameters) {
        if (parameter.address != CL_KERNEL_ARG_ADDRESS_PRIVATE || parameter.type == "sampler_t" ||
            BuiltInTypeSize(parameter.type) != 0)
          continue;
        unit.source += Format(
            "\n\n__kernel __attribute__((reqd_work_group_size(sizeof({}), 1, 1))) void __cltape_size_{}(void) {{}}",
            parameter.type, asked.size());
        asked.emplace_back(kernel->name, parameter.type);
      }
    }
  }
  const auto program = compiled_->driver->Build(probed, device_->profile);
  for (size_t i = 0; i < asked.size(); ++i) {
    const DriverKernel* probe = program->Find(Format("__cltape_size_{}", i));
    if (probe != nullptr) (*type_sizes_)[asked[i]] = RequiredGroupSize(probe->signature).value_or(Triple{})[0];
  }
}

bool Executable::AllowsNonUniformGroups() const {
  const DeviceProfile& profile = device_->profile;
  return profile.non_uniform_work_group_support && std::ranges::all_of(code_.units, [&](const TranslationUnit& unit) {
           return unit.options.Language(profile) >= 20 && !unit.options.Has("-cl-uniform-work-group-size");
         });
}

std::vector<std::string> Executable::Run(const DriverKernel& kernel, const Launch& launch) {
  KernelDriver& driver = *compiled_->driver;
  if (!driver.Absence().empty()) NotSimulated(Format("a kernel in OpenCL C when {}", driver.Absence()));
  for (int d = 0; d < 3; ++d) {
    if (launch.global[d] % launch.local[d] != 0) return RunInParts(kernel.signature.name, launch);
  }
  return driver.Run(kernel, launch);
}

// PoCL has only uniform work-groups. In each dimension, the full groups and the last one are launched apart.
std::vector<std::string> Executable::RunInParts(const std::string& name, const Launch& launch) {
  KernelDriver& driver = *compiled_->driver;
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
