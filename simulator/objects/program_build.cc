// Builds, compiles and links programs.
#include <algorithm>

#include "base/os/memory/readable.h"
#include "simulator/calls/handlers.h"
#include "simulator/calls/state.h"
#include "simulator/hazards/reporter.h"
#include "simulator/kernels/opencl_c/dialect.h"
#include "simulator/kernels/opencl_c/executable.h"
#include "simulator/objects/kernel.h"
#include "simulator/objects/program.h"

namespace cltape::sim {
namespace {

// The part of a program for each device that a build or a compilation is for.
std::vector<ProgramBuild*> BuildTargets(const Request& request, Program& program) {
  std::vector<ProgramBuild*> targets;
  for (const DevicePtr& device : request.Objects<Device>(Param::kDeviceList)) {
    const auto own = std::ranges::find(program.builds, device, &ProgramBuild::device);
    targets.push_back(own != program.builds.end() ? &*own : program.BuildFor(*device));
    Require(targets.back() != nullptr, CL_INVALID_DEVICE, "{} is not a device of {}", *device, program);
  }
  if (targets.empty()) {
    for (ProgramBuild& build : program.builds) targets.push_back(&build);
  }
  request.CheckCallback();
  for (const Kernel* kernel : program.kernels) {
    Require(kernel->references == 0, CL_INVALID_OPERATION, "{} is still attached to {}", *kernel, program);
  }
  return targets;
}

std::string OptionsText(const Request& request) {
  const auto* text = request.Get<const char*>(Param::kOptions);
  return std::string(text != nullptr ? TextArgument(text, CL_INVALID_VALUE, "options") : "");
}

// Returns why it failed.
std::optional<Refusal> BuildForDevice(State& state, ProgramBuild& build, ProgramCode code, const std::string& options) {
  code.device = build.device->profile.name;
  build = {.device = build.device, .status = CL_BUILD_ERROR, .options = options};
  for (const TranslationUnit& unit : code.units) {
    const std::string conflict = IsSpirv(unit.source) ? CapabilityConflict(unit.source, build.device->profile)
                                                      : OptionConflict(unit.options, build.device->profile);
    if (conflict.empty()) continue;
    build.log = Format("error: {}\n", conflict);
    return Refusal{CL_BUILD_PROGRAM_FAILURE, conflict};
  }
  const auto executable = std::make_shared<Executable>(code, build.device);
  std::optional<Refusal> failure = executable->NeedsCompiler(state) ? executable->Compile(state) : std::nullopt;
  build.log = executable->log();
  if (failure && failure->kind == Refusal::Kind::kNotSimulated) {
    build.log += Format("not simulated: {}\n", failure->rule);
    // Programs build OpenCL C also to learn what a compiler takes, and go on without it.
    if (code.HasSpirv()) state.reporter->NoteSkippedLaunch(failure->rule);
  }
  if (failure) return failure;
  build.status = CL_BUILD_SUCCESS;
  if (code.type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE) build.executable = executable;
  build.code = std::move(code);
  return std::nullopt;
}

// Serves clBuildProgram and clCompileProgram, once they have checked their arguments.
void BuildEach(Request& request, Program& program, const std::vector<ProgramBuild*>& targets,
               const std::vector<SourceFile>& headers) {
  const bool only_compile = request.function() == Function::kCompileProgram;
  const std::string options = OptionsText(request);
  BuildOptions parsed = BuildOptions::Parse(options, request.function());
  for (const ProgramBuild* build : targets) {
    Require(build->device->profile.compiler_available || program.origin == Program::Origin::kBinary,
            CL_COMPILER_NOT_AVAILABLE, "{} has no compiler", *build->device);
  }
  ProgramCode from_source;
  from_source.type = only_compile ? CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT : CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
  from_source.units.push_back(program.specialized ? TranslationUnit{program.specialized->bytes(), std::move(parsed), {}}
                                                  : TranslationUnit::Read(program.source, std::move(parsed), headers));
  std::optional<Refusal> first;
  for (ProgramBuild* build : targets) {
    std::optional<ProgramCode> loaded = program.origin == Program::Origin::kBinary ? build->code : std::nullopt;
    std::optional<Refusal> failure = BuildForDevice(request.state, *build, loaded.value_or(from_source), options);
    if (loaded) build->code = std::move(loaded);
    if (!first) first = std::move(failure);
  }
  NotifyProgram(Callback(request.call), program);
  if (first)
    throw Refusal{only_compile ? CL_COMPILE_PROGRAM_FAILURE : CL_BUILD_PROGRAM_FAILURE, first->rule, first->kind};
}

void BuildProgram(Request& request) {
  const auto program = request.Object<Program>(Param::kProgram);
  const std::vector<ProgramBuild*> targets = BuildTargets(request, *program);
  Require(program->origin != Program::Origin::kLink, CL_INVALID_OPERATION, "{} was made by clLinkProgram", *program);
  for (const ProgramBuild* build : targets) {
    Require(program->origin != Program::Origin::kBinary || build->code->type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
            CL_INVALID_BINARY, "the binary for {} is no executable; link it with clLinkProgram", *build->device);
  }
  BuildEach(request, *program, targets, {});
}

void CompileProgram(Request& request) {
  const auto program = request.Object<Program>(Param::kProgram);
  const std::vector<ProgramBuild*> targets = BuildTargets(request, *program);
  const auto* names = request.Get<const char* const*>(Param::kHeaderIncludeNames);
  const auto count = request.Get<cl_uint>(Param::kNumInputHeaders);
  Require((names == nullptr) == (count == 0) && IsReadable(names, count * sizeof(char*)), CL_INVALID_VALUE,
          "header_include_names does not have the {} names of num_input_headers", count);
  std::vector<SourceFile> headers;
  for (const auto& header : request.Objects<Program>(Param::kInputHeaders)) {
    Require(header->context == program->context, CL_INVALID_CONTEXT, "{} is of another context", *header);
    Require(header->origin == Program::Origin::kSource, CL_INVALID_OPERATION, "the header {} has no source", *header);
    headers.push_back({std::string(TextArgument(*names++, CL_INVALID_VALUE, "the name of a header")), header->source});
  }
  Require(program->origin == Program::Origin::kSource || program->specialized, CL_INVALID_OPERATION,
          "{} has no source and no IL", *program);
  BuildEach(request, *program, targets, headers);
}

// Empty if no input has anything for the device.
std::vector<TranslationUnit> UnitsToLink(const std::vector<std::shared_ptr<Program>>& inputs, const Device& device) {
  std::vector<TranslationUnit> units;
  const Program* lacking = nullptr;
  for (const auto& input : inputs) {
    const ProgramBuild* build = input->BuildFor(device);
    if (build == nullptr || !build->code) {
      lacking = input.get();
      continue;
    }
    Require(build->code->type != CL_PROGRAM_BINARY_TYPE_EXECUTABLE, CL_INVALID_OPERATION,
            "{} is an executable, not a compiled object or a library", *input);
    units.insert(units.end(), build->code->units.begin(), build->code->units.end());
  }
  if (lacking != nullptr) Require(units.empty(), CL_INVALID_OPERATION, "{} is not compiled for {}", *lacking, device);
  return units;
}

void LinkProgram(Request& request) {
  const auto context = request.Object<Context>(Param::kContext);
  const std::vector<DevicePtr> listed = ListedContextDevices(request, *context);
  const auto inputs = request.Objects<Program>(Param::kInputPrograms);
  Require(!inputs.empty(), CL_INVALID_VALUE, "there is no program to link");
  for (const auto& input : inputs)
    Require(input->context == context, CL_INVALID_CONTEXT, "{} is of another context", *input);
  request.CheckCallback();
  const std::string options = OptionsText(request);
  const cl_program_binary_type type = BuildOptions::Parse(options, request.function()).Has("-create-library")
                                          ? CL_PROGRAM_BINARY_TYPE_LIBRARY
                                          : CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
  const auto program = NewProgram(context, Program::Origin::kLink, listed.empty() ? context->devices : listed);
  std::optional<Refusal> first;
  for (ProgramBuild& build : program->builds) {
    Require(build.device->profile.linker_available, CL_LINKER_NOT_AVAILABLE, "{} has no linker", *build.device);
    const ProgramCode code{.type = type, .units = UnitsToLink(inputs, *build.device)};
    if (code.units.empty()) continue;
    std::optional<Refusal> failure = BuildForDevice(request.state, build, code, options);
    if (!first) first = std::move(failure);
  }
  if (first && first->kind != Refusal::Kind::kInvalid) throw Refusal{CL_LINK_PROGRAM_FAILURE, first->rule, first->kind};
  // A link that could begin has a program, for its log.
  if (first) request.Fail(CL_LINK_PROGRAM_FAILURE, first->rule);
  request.call.Return(request.Publish(program, Program::kKind), request.call.status());
  NotifyProgram(Callback(request.call), *program);
}

}  // namespace

void BuildForgottenBinary(const Request& request, Program& program) {
  const bool forgotten = std::ranges::all_of(program.builds, [](const ProgramBuild& build) {
    return build.status == CL_BUILD_NONE && build.code && build.code->type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
  });
  if (!forgotten) return;
  request.state.reporter->Report(HazardKind::kMissingBuild,
                                 "{} uses {}, which was not built since {}, and some drivers fail it with "
                                 "CL_INVALID_PROGRAM_EXECUTABLE. Call clBuildProgram for a binary too.",
                                 request.site, program, program.created);
  for (ProgramBuild& build : program.builds) {
    const ProgramCode code = build.code.value();
    if (BuildForDevice(request.state, build, code, "")) build.code = code;
  }
}

Handlers ProgramBuildHandlers() {
  return {{Function::kBuildProgram, BuildProgram},
          {Function::kCompileProgram, CompileProgram},
          {Function::kLinkProgram, LinkProgram}};
}

}  // namespace cltape::sim
