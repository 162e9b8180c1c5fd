#include "simulator/objects/kernel.h"

#include <algorithm>
#include <numeric>

#include "base/os/memory/readable.h"
#include "simulator/calls/handlers.h"
#include "simulator/calls/state.h"
#include "simulator/kernels/opencl_c/executable.h"
#include "simulator/objects/program.h"

namespace cltape::sim {
namespace {

std::shared_ptr<Kernel> NewKernel(const std::shared_ptr<Program>& program, std::string name) {
  auto kernel = std::make_shared<Kernel>();
  kernel->context = program->context;
  kernel->program = program;
  kernel->signature.name = std::move(name);
  program->kernels.insert(kernel.get());
  return kernel;
}

std::shared_ptr<Kernel> KernelOfProgram(State& state, const std::shared_ptr<Program>& program,
                                        const std::string& name) {
  const auto executables = program->Executables();
  const bool defined = state.definitions.contains(name);
  for (const auto& executable : executables) {
    // The build was put off, as all its kernels seemed to be defined.
    std::optional<Refusal> failure = defined ? std::nullopt : executable->Compile(state);
    if (!failure) continue;
    if (failure->kind == Refusal::Kind::kInvalid)
      Warn(Format("kernel {} has no C++ definition, and {}", Quote(name), failure->rule));
    throw Refusal{CL_INVALID_PROGRAM_EXECUTABLE, failure->rule, failure->kind};
  }
  const KernelSignature* declared = executables[0]->Find(name);
  for (const auto& executable : executables) {
    Require(SameParameters(declared, executable->Find(name)), CL_INVALID_KERNEL_DEFINITION,
            "kernel {} is not the same for all devices of {}", Quote(name), *program);
  }
  if (declared == nullptr && !defined) {
    const std::string_view absence = executables[0]->absence();
    Refuse(CL_INVALID_KERNEL_NAME, "{} has no kernel {}{}{}", *program, Quote(name),
           absence.empty() ? "" : "; one that a macro makes needs DefineKernel or a compiler, and ", absence);
  }
  auto kernel = NewKernel(program, name);
  if (declared != nullptr) kernel->declared = *declared;
  BindKernel(state, *kernel);
  return kernel;
}

void CreateKernel(Request& request) {
  const auto program = request.Object<Program>(Param::kProgram);
  const std::string name(TextArgument(request.Get<const char*>(Param::kKernelName), CL_INVALID_VALUE, "kernel_name"));
  BuildForgottenBinary(request, *program);
  request.Return(KernelOfProgram(request.state, program, name));
}

void CreateKernelsInProgram(Request& request) {
  const auto program = request.Object<Program>(Param::kProgram);
  BuildForgottenBinary(request, *program);
  const std::vector<std::string> names = KernelNames(*program);
  if (auto* handles = request.Get<void**>(Param::kKernels)) {
    const auto room = request.Get<cl_uint>(Param::kNumKernels);
    Require(room >= names.size(), CL_INVALID_VALUE, "{} has {} kernels, and num_kernels is {}", *program, names.size(),
            room);
    std::vector<std::shared_ptr<Kernel>> kernels(names.size());
    for (size_t i = 0; i < names.size(); ++i) kernels[i] = KernelOfProgram(request.state, program, names[i]);
    for (const auto& kernel : kernels) *handles++ = request.Publish(kernel, Kernel::kKind);
  }
  WriteNumber(request.call, Param::kNumKernelsRet, names.size());
}

void CloneKernel(Request& request) {
  request.Return(CopyOfKernel(request.state, *request.Object<Kernel>(Param::kKernel)));
}

void GetKernelInfo(Request& request) {
  const auto kernel = request.Object<Kernel>(Param::kKernel);
  FollowDefinition(request.state, *kernel);
  const KernelSignature& signature = kernel->signature;
  request.ReplyFrom(
      {{CL_KERNEL_FUNCTION_NAME, signature.name},
       {CL_KERNEL_NUM_ARGS, signature.parameters.size()},
       {CL_KERNEL_REFERENCE_COUNT, kernel->ReferenceCount()},
       {CL_KERNEL_CONTEXT, kernel->context},
       {CL_KERNEL_PROGRAM, kernel->program},
       {CL_KERNEL_ATTRIBUTES, kernel->program->origin == Program::Origin::kBinary || kernel->program->specialized
                                  ? ""
                                  : signature.attributes}});
}

void GetKernelArgInfo(Request& request) {
  const auto kernel = request.Object<Kernel>(Param::kKernel);
  FollowDefinition(request.state, *kernel);
  const auto index = request.Get<cl_uint>(Param::kArgIndex);
  const std::vector<KernelParameter>& parameters = kernel->signature.parameters;
  Require(index < parameters.size(), CL_INVALID_ARG_INDEX, "the index is {}, and {} takes {} arguments", index, *kernel,
          parameters.size());
  const bool known = request.query() >= CL_KERNEL_ARG_ADDRESS_QUALIFIER && request.query() <= CL_KERNEL_ARG_NAME;
  const Program& program = *kernel->program;
  Require(!known || (program.origin != Program::Origin::kBinary && !program.specialized &&
                     program.Executables()[0]->code().AnyUnitHas("-cl-kernel-arg-info")),
          CL_KERNEL_ARG_INFO_NOT_AVAILABLE, "{} was not built from source with -cl-kernel-arg-info", program);
  const KernelParameter& parameter = parameters[index];
  request.ReplyFrom({{CL_KERNEL_ARG_ADDRESS_QUALIFIER, parameter.address},
                     {CL_KERNEL_ARG_ACCESS_QUALIFIER, parameter.access},
                     {CL_KERNEL_ARG_TYPE_NAME, parameter.type},
                     {CL_KERNEL_ARG_TYPE_QUALIFIER, parameter.qualifiers},
                     {CL_KERNEL_ARG_NAME, parameter.name}});
}

DevicePtr DeviceOfKernelQuery(const Request& request, const Kernel& kernel) {
  if (request.Get(Param::kDevice) == 0) {
    Require(kernel.program->builds.size() == 1, CL_INVALID_DEVICE, "the device is null, and {} has several", kernel);
    return kernel.program->builds[0].device;
  }
  DevicePtr device = request.Object<Device>(Param::kDevice);
  Require(kernel.context->Has(*device), CL_INVALID_DEVICE, "{} is not a device of {}", *device, kernel);
  return device;
}

// Another device's, if the program is not built for this one.
const Executable& ExecutableFor(const Kernel& kernel, const Device& device) {
  const ProgramBuild* build = kernel.program->BuildFor(device);
  return build != nullptr && build->executable ? *build->executable : *kernel.program->Executables()[0];
}

void GetKernelWorkGroupInfo(Request& request) {
  const auto kernel = request.Object<Kernel>(Param::kKernel);
  const DevicePtr device = DeviceOfKernelQuery(request, *kernel);
  const std::string& name = kernel->signature.name;
  const Executable& executable = ExecutableFor(*kernel, *device);
  const KernelSignature* own = executable.Find(name);
  const Triple group = RequiredGroupSize(own != nullptr ? *own : kernel->signature).value_or(Triple{});
  const engine::KernelInfo* compiled = executable.Compiled(name);
  uint64_t local_size = compiled != nullptr ? compiled->local_size : 0;
  for (const auto& argument : kernel->arguments) {
    if (argument && argument->value.kind == ArgumentKind::kLocal) local_size += argument->value.size;
  }
  request.ReplyFrom(
      {{CL_KERNEL_WORK_GROUP_SIZE, executable.GroupLimit(name)},
       {CL_KERNEL_COMPILE_WORK_GROUP_SIZE, Answer::Array(std::vector<size_t>(group.begin(), group.end()))},
       {CL_KERNEL_LOCAL_MEM_SIZE, local_size},
       {CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, device->profile.preferred_work_group_size_multiple},
       {CL_KERNEL_PRIVATE_MEM_SIZE, compiled != nullptr ? compiled->private_size : 0}});
}

void GetKernelSubGroupInfo(Request& request) {
  const auto kernel = request.Object<Kernel>(Param::kKernel);
  const DevicePtr device = DeviceOfKernelQuery(request, *kernel);
  Require(device->HasSubGroups(), CL_INVALID_OPERATION, "{} has no sub-groups", *device);
  const std::string& name = kernel->signature.name;
  const Executable& executable = ExecutableFor(*kernel, *device);
  const uint64_t width = executable.SubGroupSize(name);
  const uint64_t most = std::max<uint64_t>(1, executable.GroupLimit(name) / width);
  const auto input = [&](size_t longest) {
    const auto* sizes = request.Get<const size_t*>(Param::kInputValue);
    const size_t size = request.Get(Param::kInputValueSize);
    Require(size != 0 && size % sizeof(size_t) == 0 && size <= longest * sizeof(size_t) && IsReadable(sizes, size),
            CL_INVALID_VALUE, "input_value is null, or its size does not suit the query");
    return std::accumulate(sizes, sizes + size / sizeof(size_t), uint64_t{1}, std::multiplies());
  };
  switch (request.query()) {
    case CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE:
      return request.Reply(
          Answer::Number(std::clamp<uint64_t>(input(3), executable.RequiredSubGroupSize(name), width)));
    case CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE:
      return request.Reply(Answer::Number((input(3) + width - 1) / width));
    case CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT: {
      const uint64_t count = input(1);
      const size_t room = request.Get(Role::kAnswer) != 0 ? request.Get(Role::kCapacity) / sizeof(size_t) : 3;
      std::vector<size_t> sizes(std::clamp<size_t>(room, 1, 3), count != 0 && count <= most ? 1 : 0);
      sizes[0] *= count * width;
      return request.Reply(Answer::Array(sizes));
    }
    case CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL: {
      Require(device->profile.HasExtension("cl_intel_required_subgroup_size"), CL_INVALID_VALUE,
              "the query needs cl_intel_required_subgroup_size");
      const engine::KernelInfo* compiled = executable.Compiled(name);
      return request.Reply(
          Answer::Array(std::vector<size_t>{compiled != nullptr ? compiled->required_sub_group_size : 0}));
    }
    default:
      return request.ReplyFrom({{CL_KERNEL_MAX_NUM_SUB_GROUPS, most}, {CL_KERNEL_COMPILE_NUM_SUB_GROUPS, Answer()}});
  }
}

}  // namespace

std::shared_ptr<Kernel> CopyOfKernel(const State& state, const Kernel& original) {
  std::shared_ptr<Kernel> kernel = NewKernel(original.program, original.signature.name);
  kernel->declared = original.declared;
  kernel->arguments = original.arguments;
  kernel->pointers = original.pointers;
  kernel->reach = original.reach;
  BindKernel(state, *kernel);
  return kernel;
}

Kernel::~Kernel() { program->kernels.erase(this); }

std::string Kernel::Label() const { return Format("{} {}", ToString(name), Quote(signature.name)); }

Handlers KernelHandlers() {
  return {
      {Function::kCreateKernel, CreateKernel},
      {Function::kCreateKernelsInProgram, CreateKernelsInProgram},
      {Function::kCloneKernel, CloneKernel},
      {Function::kGetKernelInfo, GetKernelInfo},
      {Function::kGetKernelArgInfo, GetKernelArgInfo},
      {Function::kGetKernelWorkGroupInfo, GetKernelWorkGroupInfo},
      {Function::kGetKernelSubGroupInfo, GetKernelSubGroupInfo},
      {Function::kGetKernelSubGroupInfoKHR, GetKernelSubGroupInfo},
  };
}

}  // namespace cltape::sim
