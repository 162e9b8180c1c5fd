// Chooses what a launch runs, the C++ definition or the OpenCL C, and holds the two against each other.
#include <algorithm>
#include <array>

#include "base/os/process.h"
#include "simulator/calls/state.h"
#include "simulator/hazards/reporter.h"
#include "simulator/kernels/opencl_c/executable.h"
#include "simulator/objects/kernel.h"
#include "simulator/objects/program.h"

namespace cltape::sim {
namespace {

ArgumentSlot DeclaredSlot(const KernelSignature& kernel, size_t index, const Executable& executable) {
  static constexpr auto kImageTypes = std::to_array<std::pair<std::string_view, cl_mem_object_type>>(
      {{"image1d_t", CL_MEM_OBJECT_IMAGE1D},
       {"image1d_buffer_t", CL_MEM_OBJECT_IMAGE1D_BUFFER},
       {"image1d_array_t", CL_MEM_OBJECT_IMAGE1D_ARRAY},
       {"image2d_array_", CL_MEM_OBJECT_IMAGE2D_ARRAY},
       {"image2d_", CL_MEM_OBJECT_IMAGE2D},
       {"image3d_t", CL_MEM_OBJECT_IMAGE3D}});
  const KernelParameter& parameter = kernel.parameters[index];
  const engine::KernelInfo* compiled = executable.Compiled(kernel.name);
  if (compiled != nullptr && compiled->signature.parameters.size() != kernel.parameters.size()) compiled = nullptr;
  const std::string& type = compiled != nullptr ? compiled->plain_types[index] : parameter.type;
  if (parameter.access != CL_KERNEL_ARG_ACCESS_NONE) {
    const auto* image =
        std::ranges::find_if(kImageTypes, [&](const auto& entry) { return type.starts_with(entry.first); });
    return {ArgumentKind::kImage, 0, image != kImageTypes.end() ? image->second : 0, type.ends_with("_depth_t")};
  }
  if (parameter.address != CL_KERNEL_ARG_ADDRESS_PRIVATE) {
    return {parameter.address == CL_KERNEL_ARG_ADDRESS_LOCAL ? ArgumentKind::kLocal : ArgumentKind::kBuffer,
            BuiltInTypeSize(parameter.type.substr(0, parameter.type.rfind('*')))};
  }
  if (type == "sampler_t") return {ArgumentKind::kSampler};
  const uint64_t size = compiled != nullptr ? compiled->value_sizes[index] : BuiltInTypeSize(type);
  // Only the compiler knows whether another name hides a pointer or an image.
  if (size == 0 && compiled == nullptr) return {};
  return {ArgumentKind::kValue, size};
}

KernelParameter DefinedSignature(const DefinedParameter& defined, size_t index) {
  KernelParameter parameter{.name = Format("arg{}", index)};
  const uint64_t size = defined.size;
  parameter.type = size == 1   ? "uchar"
                   : size == 2 ? "ushort"
                   : size == 4 ? "uint"
                   : size == 8 ? "ulong"
                               : Format("struct bytes{}", size);
  if (defined.kind == ArgumentKind::kSampler) parameter.type = "sampler_t";
  if (defined.kind == ArgumentKind::kImage) {
    parameter.type = "image2d_t";
    parameter.address = CL_KERNEL_ARG_ADDRESS_GLOBAL;
    parameter.access = defined.read_only ? CL_KERNEL_ARG_ACCESS_READ_ONLY : CL_KERNEL_ARG_ACCESS_READ_WRITE;
  } else if (defined.kind == ArgumentKind::kBuffer || defined.kind == ArgumentKind::kLocal) {
    parameter.type += '*';
    parameter.address =
        defined.kind == ArgumentKind::kLocal ? CL_KERNEL_ARG_ADDRESS_LOCAL : CL_KERNEL_ARG_ADDRESS_GLOBAL;
    if (defined.read_only) parameter.qualifiers = CL_KERNEL_ARG_TYPE_CONST;
  }
  return parameter;
}

std::string DescribeSlot(ArgumentKind kind, uint64_t size) {
  constexpr std::array kKinds = {"a value", "local memory", "a buffer", "SVM", "an image", "a sampler"};
  const std::string text = kKinds.at(static_cast<size_t>(kind));
  return kind == ArgumentKind::kValue && size != 0 ? Format("{} of {}", text, ByteSize(size)) : text;
}

bool Suits(const DefinedParameter& defined, ArgumentKind kind, uint64_t size) {
  return defined.kind == kind && (kind != ArgumentKind::kValue || size == 0 || size == defined.size);
}

// Fills the gaps in what the source tells. Returns where the two disagree.
std::string MergeDefinition(Kernel& kernel) {
  const std::vector<DefinedParameter>& defined = kernel.definition->parameters;
  if (kernel.open) {
    kernel.open = false;
    kernel.slots.assign(defined.size(), {});
    kernel.signature.parameters.assign(defined.size(), {});
  }
  if (defined.size() != kernel.slots.size()) {
    return Format("it takes {}, and the source has {}", Plural(defined.size(), "argument"), kernel.slots.size());
  }
  for (size_t i = 0; i < defined.size(); ++i) {
    ArgumentSlot& slot = kernel.slots[i];
    KernelParameter& parameter = kernel.signature.parameters[i];
    if (!slot.kind && (parameter.name.empty() || defined[i].kind != ArgumentKind::kValue))
      parameter = DefinedSignature(defined[i], i);
    if (slot.kind && !Suits(defined[i], *slot.kind, slot.size)) {
      return Format("for argument {} it takes {}, and the source's \"{} {}\" is {}", i,
                    DescribeSlot(defined[i].kind, defined[i].size), parameter.type, parameter.name,
                    DescribeSlot(*slot.kind, slot.size));
    }
    slot.kind = defined[i].kind;
    if (slot.kind == ArgumentKind::kValue) slot.size = defined[i].size;
  }
  return {};
}

// The arguments may have been set before the definition was made.
void CheckAgainstDefinition(const Request& request, Kernel& kernel) {
  if (!kernel.contradiction.empty()) {
    request.state.reporter->NoteSkippedLaunch(kernel.contradiction);
    Refuse(CL_INVALID_KERNEL_ARGS, "{}", kernel.contradiction);
  }
  const std::vector<DefinedParameter>& defined = kernel.definition->parameters;
  Require(kernel.arguments.size() == defined.size(), CL_INVALID_KERNEL_ARGS,
          "{} arguments of {} are set, and its definition takes {}", kernel.arguments.size(), kernel, defined.size());
  for (size_t i = 0; i < defined.size(); ++i) {
    const std::optional<KernelArgument>& argument = kernel.arguments[i];
    Require(argument.has_value(), CL_INVALID_KERNEL_ARGS, "argument {} of {} is not set", i, kernel);
    if (argument->untyped) {
      const KernelArgument given = *argument;
      const bool is_null = given.value.kind == ArgumentKind::kLocal;
      try {
        SetArgument(request, kernel, i, is_null ? given.value.size : given.value.bytes.size(),
                    is_null ? nullptr : given.value.bytes.data());
      } catch (const Refusal& refusal) {
        Refuse(CL_INVALID_KERNEL_ARGS, "{}", refusal.rule);
      }
    }
    const ArgumentKind kind = argument->value.kind == ArgumentKind::kSvm ? ArgumentKind::kBuffer : argument->value.kind;
    if (Suits(defined[i], kind, argument->value.bytes.size())) continue;
    Refuse(CL_INVALID_KERNEL_ARGS, "argument {} of {} is {}, and its definition takes {}", i, kernel,
           DescribeSlot(kind, argument->value.bytes.size()), DescribeSlot(defined[i].kind, defined[i].size));
  }
}

std::shared_ptr<KernelCode> MakeKernelCode(State& state, const Kernel& kernel,
                                           const std::shared_ptr<Executable>& executable) {
  const std::string& name = kernel.signature.name;
  const auto skip = [&](const std::string& what) {
    state.reporter->NoteSkippedLaunch(what);
    NotSimulated(what);
  };
  if (!kernel.definition) executable->Compile(state);
  const engine::KernelInfo* compiled = executable->Compiled(name);
  auto code = std::make_shared<KernelCode>();
  if (kernel.definition) {
    code->run = [definition = kernel.definition](const Launch& launch) {
      definition->run(launch);
      return std::vector<std::string>();
    };
  } else if (compiled != nullptr && executable->checked() != nullptr) {
    code->executable = executable;
    try {
      code->checked = &executable->checked()->Load(
          {.kernel = name,
           .for_debugger = state.options.break_in_kernel || IsTraced(),
           .sub_group_size = executable->SubGroupSize(name),
           .size_is_required = executable->RequiredSubGroupSize(name) != 0,
           .inexact = state.options.seed != 0,
           .exact_sqrt = executable->code().AnyUnitHas("-cl-fp32-correctly-rounded-divide-sqrt")});
    } catch (const Error& error) {
      skip(Format("kernel {}: {}", Quote(name), error.what()));
    }
  } else if (compiled != nullptr && executable->absence().empty()) {
    code->run = [executable, name](const Launch& launch) { return executable->Run(name, launch); };
  } else {
    std::vector<std::string> defined;
    defined.reserve(state.definitions.size());
    for (const auto& [other, definition] : state.definitions) defined.push_back(Quote(other));
    skip(Format("kernel {}, which has no C++ definition from DefineKernel{}, and nothing can run its OpenCL C: {}",
                Quote(name), defined.empty() ? "" : Format(" (these have one: {})", Join(defined, ", ")),
                executable->absence().empty() ? "it does not build" : executable->absence()));
  }
  code->crash_report = Format(
      "cltape: hazard: kernel-fault: the program crashed while kernel {} ran. Look for a null argument or a wild "
      "index{}.\n",
      Quote(name), kernel.definition ? "" : "; --kernels checked names the line");
  code->parameters = kernel.signature.parameters;
  for (size_t i = 0; kernel.definition && i < code->parameters.size(); ++i) {
    const DefinedParameter& defined = kernel.definition->parameters[i];
    if (defined.kind == ArgumentKind::kBuffer && defined.read_only)
      code->parameters[i].qualifiers |= CL_KERNEL_ARG_TYPE_CONST;
  }
  if (const KernelSignature* own = executable->Find(name)) code->required_group_size = RequiredGroupSize(*own);
  if (compiled != nullptr) code->local_size = compiled->local_size;
  code->group_limit = executable->GroupLimit(name);
  code->non_uniform = executable->AllowsNonUniformGroups();
  return code;
}

}  // namespace

void BindKernel(const State& state, Kernel& kernel) {
  const auto found = state.definitions.find(kernel.signature.name);
  if (found != state.definitions.end()) kernel.definition = found->second;
  kernel.codes.clear();
  kernel.slots.clear();
  if (kernel.declared) kernel.signature = *kernel.declared;
  kernel.open = !kernel.signature.certain;
  if (!kernel.open) {
    const auto executable = kernel.program->Executables()[0];
    for (size_t i = 0; i < kernel.signature.parameters.size(); ++i)
      kernel.slots.push_back(DeclaredSlot(kernel.signature, i, *executable));
  }
  kernel.contradiction = kernel.definition ? MergeDefinition(kernel) : "";
  if (kernel.arguments.size() < kernel.slots.size()) kernel.arguments.resize(kernel.slots.size());
  if (kernel.contradiction.empty()) return;
  kernel.contradiction = Format("the C++ definition of kernel {} contradicts its source: {}",
                                Quote(kernel.signature.name), kernel.contradiction);
  Warn(kernel.contradiction);
}

void FollowDefinition(const State& state, Kernel& kernel) {
  const auto found = state.definitions.find(kernel.signature.name);
  if (found != state.definitions.end() && found->second != kernel.definition) BindKernel(state, kernel);
}

std::shared_ptr<KernelCode> CodeForLaunch(Request& request, Kernel& kernel, Device& device) {
  const ProgramBuild* build = kernel.program->BuildFor(device);
  if (build == nullptr || !build->executable)
    Refuse(CL_INVALID_PROGRAM_EXECUTABLE, "{} is not built for {}", *kernel.program, device);
  FollowDefinition(request.state, kernel);
  if (kernel.definition) CheckAgainstDefinition(request, kernel);
  for (const auto& [executable, code] : kernel.codes) {
    if (executable == build->executable.get()) return code;
  }
  return kernel.codes.emplace_back(build->executable.get(), MakeKernelCode(request.state, kernel, build->executable))
      .second;
}

}  // namespace cltape::sim
