#include "simulator/objects/program.h"

#include <algorithm>
#include <cstring>

#include "base/os/memory/readable.h"
#include "model/decode/decode.h"
#include "simulator/calls/handlers.h"
#include "simulator/calls/state.h"
#include "simulator/hazards/reporter.h"
#include "simulator/kernels/opencl_c/executable.h"
#include "simulator/objects/kernel.h"

namespace cltape::sim {
namespace {

// A length must not count the terminator.
void CheckTerminators(const Request& request, std::string_view source) {
  const size_t end = source.find('\0');
  if (end == std::string_view::npos) return;
  const auto* strings = request.Get<const char* const*>(Param::kStrings);
  const auto* lengths = request.Get<const size_t*>(Param::kLengths);
  size_t index = 0;
  while (std::string_view(strings[index], lengths[index]).find('\0') == std::string_view::npos) ++index;
  request.state.reporter->Report(HazardKind::kCountedTerminator,
                                 "{} is given a length of {} for strings[{}], which ends after {}. Some drivers drop "
                                 "the source after a terminator, "
                                 "and others give it to their compilers. Pass its strlen, or a length of 0.",
                                 request.site, lengths[index], index, Plural(std::strlen(strings[index]), "character"));
}

void CreateProgramWithSource(Request& request) {
  const auto context = request.Object<Context>(Param::kContext);
  std::vector<std::string> source = DecodeCode(request.call);
  Require(!source.empty(), CL_INVALID_VALUE, "there are no strings, or one is null or can't be read");
  const auto program = NewProgram(context, Program::Origin::kSource, context->devices);
  program->source = std::move(source[0]);
  CheckTerminators(request, program->source);
  std::erase(program->source, '\0');  // As CL_PROGRAM_SOURCE must have it.
  request.Return(program);
}

void CreateProgramWithBinary(Request& request) {
  const auto context = request.Object<Context>(Param::kContext);
  const std::vector<DevicePtr> devices = ListedContextDevices(request, *context);
  Require(!devices.empty(), CL_INVALID_VALUE, "no device is listed");
  const auto* lengths = request.Get<const size_t*>(Param::kLengths);
  const auto* binaries = request.Get<const char* const*>(Param::kBinaries);
  Require(IsReadable(lengths, devices.size() * sizeof(size_t)) && IsReadable(binaries, devices.size() * sizeof(char*)),
          CL_INVALID_VALUE, "lengths or binaries is null, or can't be read");
  const auto program = NewProgram(context, Program::Origin::kBinary, devices);
  std::optional<Refusal> first;
  for (size_t i = 0; i < devices.size(); ++i) {
    std::optional<ProgramCode>& code = program->builds[i].code;
    Refusal outcome{CL_SUCCESS};
    if (lengths[i] == 0 || !IsReadable(binaries[i], lengths[i])) {
      outcome = {CL_INVALID_VALUE, Format("binary {} is null or empty, or can't be read", i)};
    } else if (code = ProgramCode::Decode({binaries[i], lengths[i]}); !code) {
      outcome = {CL_INVALID_BINARY, Format("binary {} is not the simulator's, or is damaged", i)};
    } else if (code->device != devices[i]->profile.name) {
      outcome = {CL_INVALID_BINARY,
                 Format("binary {} is for {}, not for {}", i, code->device, devices[i]->profile.name)};
    }
    if (auto* statuses = request.Get<cl_int*>(Param::kBinaryStatus)) statuses[i] = outcome.status;
    if (outcome.status != CL_SUCCESS && !first) first = outcome;
  }
  if (first) throw Refusal(*first);
  request.Return(program);
}

void CreateProgramWithBuiltInKernels(Request& request) {
  const auto context = request.Object<Context>(Param::kContext);
  const std::vector<DevicePtr> devices = ListedContextDevices(request, *context);
  Require(!devices.empty(), CL_INVALID_VALUE, "no device is listed");
  const std::string_view names =
      TextArgument(request.Get<const char*>(Param::kKernelNames), CL_INVALID_VALUE, "kernel_names");
  const std::string first = Format(";{};", names.substr(0, names.find(';')));
  for (const DevicePtr& device : devices) {
    const std::string own = Format(";{};", device->description.Text(CL_DEVICE_BUILT_IN_KERNELS));
    if (!names.empty() && own.find(first) != std::string::npos) NotSimulated("a built-in kernel", CL_INVALID_VALUE);
  }
  Refuse(CL_INVALID_VALUE, "no listed device has the built-in kernels {}", Quote(names));
}

void RequireIl(const Context& context) {
  Require(
      context.AnyDevice([](const DeviceProfile& profile) { return !profile.other.Text(CL_DEVICE_IL_VERSION).empty(); }),
      CL_INVALID_OPERATION, "no device of {} takes an intermediate language", context);
}

void CreateProgramWithIl(Request& request) {
  const auto context = request.Object<Context>(Param::kContext);
  RequireIl(*context);
  const auto* il = request.Get<const char*>(Param::kIl);
  const size_t length = request.Get(Param::kLength);
  Require(length != 0 && IsReadable(il, length), CL_INVALID_VALUE, "the IL is null or empty, or can't be read");
  const auto program = NewProgram(context, Program::Origin::kIl, context->devices);
  program->source.assign(il, length);
  try {
    program->specialized.emplace(program->source);
  } catch (const Error& error) {
    Refuse(CL_INVALID_VALUE, "the IL is not valid: {}", error.what());
  }
  request.Return(program);
}

void CopyBinaries(Request& request, const Program& program) {
  const size_t size = program.builds.size() * sizeof(char*);
  if (auto* const* targets = request.Get<char* const*>(Role::kAnswer)) {
    Require(request.Get(Role::kCapacity) >= size, CL_INVALID_VALUE, "param_value lacks a pointer for each device");
    for (const ProgramBuild& build : program.builds) {
      char* target = *targets++;
      if (target != nullptr && build.code) build.code->Encode().copy(target, std::string::npos);
    }
  }
  WriteNumber(request.call, Param::kParamValueSizeRet, size);
}

void GetProgramInfo(Request& request) {
  Program& program = *request.Object<Program>(Param::kProgram);
  std::vector<uint64_t> each;
  switch (request.query()) {
    case CL_PROGRAM_BINARIES:
      return CopyBinaries(request, program);
    case CL_PROGRAM_DEVICES:
      for (const ProgramBuild& build : program.builds)
        each.push_back(reinterpret_cast<uintptr_t>(build.device->Reveal()));
      return request.Reply(Answer::Array(each));
    case CL_PROGRAM_SOURCE:
      return request.Reply(Answer::Text(program.specialized ? "" : program.source));
    case CL_PROGRAM_BINARY_SIZES:
      for (const ProgramBuild& build : program.builds) each.push_back(build.code ? build.code->Encode().size() : 0);
      return request.Reply(Answer::Array(each));
    case CL_PROGRAM_NUM_KERNELS:
      return request.Reply(Answer::Number(KernelNames(program).size()));
    case CL_PROGRAM_KERNEL_NAMES:
      return request.Reply(Answer::Text(Join(KernelNames(program), ";")));
    case CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT:
    case CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT:
      program.Executables();
      return request.Reply(Answer::Number(CL_FALSE));
    default:
      return request.ReplyFrom({{CL_PROGRAM_REFERENCE_COUNT, program.ReferenceCount()},
                                {CL_PROGRAM_CONTEXT, program.context},
                                {CL_PROGRAM_NUM_DEVICES, program.builds.size()},
                                {CL_PROGRAM_IL, Answer::Bytes(program.specialized ? program.source : "")}});
  }
}

void GetProgramBuildInfo(Request& request) {
  const auto program = request.Object<Program>(Param::kProgram);
  const auto device = request.Object<Device>(Param::kDevice);
  const ProgramBuild* build = program->BuildFor(*device);
  if (build == nullptr) Refuse(CL_INVALID_DEVICE, "{} is not a device of {}", *device, *program);
  request.ReplyFrom({{CL_PROGRAM_BUILD_STATUS, static_cast<uint64_t>(build->status)},
                     {CL_PROGRAM_BUILD_OPTIONS, build->options},
                     {CL_PROGRAM_BUILD_LOG, build->log},
                     {CL_PROGRAM_BINARY_TYPE, build->code ? build->code->type : CL_PROGRAM_BINARY_TYPE_NONE},
                     {CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE,
                      build->executable ? build->executable->GlobalVariablesSize() : 0}});
}

void SetProgramReleaseCallback(Request& request) {
  const auto program = request.Object<Program>(Param::kProgram);
  Require(request.Get(Role::kCallback) != 0, CL_INVALID_VALUE, "pfn_notify is null");
  Require(program->context->AnyDevice([](const DeviceProfile& profile) { return profile.version == 22; }),
          CL_INVALID_OPERATION, "only a device of OpenCL 2.2 has destructors for program-scope variables");
  program->release_callbacks.Add(request);
}

void SetProgramSpecializationConstant(Request& request) {
  const auto program = request.Object<Program>(Param::kProgram);
  RequireIl(*program->context);
  if (!program->specialized) Refuse(CL_INVALID_PROGRAM, "{} was not made from an intermediate language", *program);
  const auto id = request.Get<cl_uint>(Param::kSpecId);
  const size_t size = program->specialized->SizeOfConstant(id);
  const auto* value = request.Get<const char*>(Param::kSpecValue);
  Require(size != 0, CL_INVALID_SPEC_ID, "{} has no specialization constant {}", *program, id);
  Require(request.Get(Param::kSpecSize) == size && IsReadable(value, size), CL_INVALID_VALUE,
          "spec_value must have the {} of constant {}", Plural(size, "byte"), id);
  program->specialized->Specialize(id, {value, size});
}

}  // namespace

std::shared_ptr<Program> NewProgram(ContextPtr context, Program::Origin origin, const std::vector<DevicePtr>& devices) {
  auto program = std::make_shared<Program>();
  program->context = std::move(context);
  program->origin = origin;
  for (const DevicePtr& device : devices) program->builds.push_back({device});
  return program;
}

std::vector<DevicePtr> ListedContextDevices(const Request& request, const Context& context) {
  std::vector<DevicePtr> devices = request.Objects<Device>(Param::kDeviceList);
  for (const DevicePtr& device : devices)
    Require(context.Has(*device), CL_INVALID_DEVICE, "{} is not in {}", *device, context);
  return devices;
}

void NotifyProgram(const Callback& callback, const Program& program) {
  if (callback) program.registry->Defer([callback, handle = program.handle] { callback({.handle = handle}); });
}

Program::~Program() { release_callbacks.Defer(*this); }

ProgramBuild* Program::BuildFor(const Device& device) {
  const auto found =
      std::ranges::find_if(builds, [&](const ProgramBuild& build) { return build.device.get() == &device; });
  ProgramBuild* own = found != builds.end() ? &*found : nullptr;
  if (!device.parent || (own != nullptr && (own->code || own->status != CL_BUILD_NONE))) return own;
  ProgramBuild* inherited = BuildFor(*device.parent);
  return inherited != nullptr ? inherited : own;
}

std::vector<std::shared_ptr<Executable>> Program::Executables() const {
  std::vector<std::shared_ptr<Executable>> executables;
  for (const ProgramBuild& build : builds) {
    if (build.executable) executables.push_back(build.executable);
  }
  Require(!executables.empty(), CL_INVALID_PROGRAM_EXECUTABLE, "{} is not built into an executable", *this);
  return executables;
}

std::vector<std::string> KernelNames(const Program& program) {
  const auto executables = program.Executables();
  std::vector<std::string> names;
  for (const KernelSignature& kernel : executables[0]->kernels()) {
    if (std::ranges::all_of(executables,
                            [&](const auto& other) { return SameParameters(&kernel, other->Find(kernel.name)); })) {
      names.push_back(kernel.name);
    }
  }
  return names;
}

std::string_view TextArgument(const char* text, cl_int error, std::string_view name) {
  Require(text != nullptr, error, "{} is null", name);
  const std::optional<std::string_view> found = ReadableText(text);
  Require(found.has_value(), error, "{} can't be read", name);
  return found.value_or("");
}

Handlers ProgramHandlers() {
  return {
      {Function::kCreateProgramWithSource, CreateProgramWithSource},
      {Function::kCreateProgramWithBinary, CreateProgramWithBinary},
      {Function::kCreateProgramWithBuiltInKernels, CreateProgramWithBuiltInKernels},
      {Function::kCreateProgramWithIL, CreateProgramWithIl},
      {Function::kGetProgramInfo, GetProgramInfo},
      {Function::kGetProgramBuildInfo, GetProgramBuildInfo},
      {Function::kSetProgramReleaseCallback, SetProgramReleaseCallback},
      {Function::kSetProgramSpecializationConstant, SetProgramSpecializationConstant},
  };
}

}  // namespace cltape::sim
