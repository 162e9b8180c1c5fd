#include "backends/stub/stub_programs.h"

#include <algorithm>
#include <span>

#include "backends/stub/stub_queries.h"
#include "base/bytes/raw.h"
#include "base/text/parse.h"
#include "base/text/text.h"
#include "language/includes.h"
#include "model/decode/decode.h"

namespace cltape::stub {
namespace {

constexpr std::string_view kBinarySignature = "cltape stub binary\n";

std::string BinaryOf(const ProgramState& program) {
  return program.binary_type == CL_PROGRAM_BINARY_TYPE_NONE
             ? ""
             : std::string(kBinarySignature) + program.headers + program.code;
}

std::vector<KernelSignature> BuiltInKernels(std::string_view names) {
  std::vector<KernelSignature> kernels;
  for (const std::string_view name : SplitAt(names, ';')) {
    if (!name.empty()) kernels.push_back({std::string(name), {}});
  }
  return kernels;
}

// Null if the source does not show it, as when a macro makes it.
const KernelSignature* SignatureOf(const KernelObject& kernel) {
  if (!kernel.parent) return nullptr;
  const std::vector<KernelSignature>& kernels = kernel.parent->Part<ProgramState>().kernels;
  const auto found = std::ranges::find(kernels, kernel.function_name, &KernelSignature::name);
  return found != kernels.end() ? &*found : nullptr;
}

uint64_t ArgumentCount(const KernelObject& kernel) {
  if (const KernelSignature* signature = SignatureOf(kernel)) return signature->parameters.size();
  return kernel.settings.arguments.empty() ? 0 : kernel.settings.arguments.rbegin()->first + uint64_t{1};
}

KernelParameter ParameterOf(const KernelObject& kernel, uint64_t index) {
  const KernelSignature* signature = SignatureOf(kernel);
  if (signature != nullptr && index < signature->parameters.size()) return signature->parameters[index];
  return {.name = Format("arg{}", index), .type = "void*", .address = CL_KERNEL_ARG_ADDRESS_GLOBAL};
}

uint64_t LocalMemory(const KernelObject& kernel) {
  uint64_t size = 0;
  for (const auto& [index, argument] : kernel.settings.arguments) {
    const bool is_local =
        SignatureOf(kernel) == nullptr || ParameterOf(kernel, index).address == CL_KERNEL_ARG_ADDRESS_LOCAL;
    if (is_local && argument.value.null()) size += argument.size;
  }
  return size;
}

// Of the sizes that a sub-group query is given.
uint64_t InputProduct(const CallRecord& call) {
  uint64_t product = 1;
  for (const uint64_t size : ElementsIn<uint64_t>(call[Param::kInputValue].bytes)) product *= size;
  return product;
}

Answer LocalSizeForSubGroups(const CallRecord& call) {
  const uint64_t count = InputProduct(call);
  const bool fits = count <= kMaxWorkGroupSize / kSubGroupSize;
  const size_t asked = call[Role::kAnswer].null() ? 3 : call[Role::kCapacity].number / sizeof(size_t);
  std::vector<size_t> sizes(std::clamp<size_t>(asked, 1, 3), fits ? 1 : 0);
  sizes[0] *= count * kSubGroupSize;
  return Answer::Array(sizes);
}

}  // namespace

void InitializeProgram(Object& program, const Request& request) {
  auto& state = program.Part<ProgramState>();
  const std::vector<std::string> pieces = DecodeCode(request.call);
  if (!pieces.empty()) state.code = pieces.front();
  for (const Use& use : request.step.uses) {
    if (const auto* input = use.object->FindPart<ProgramState>()) state.code += input->headers + input->code + '\n';
  }
  if (request.call.Has(Param::kBinaries)) {
    state.code.erase(0, state.code.starts_with(kBinarySignature) ? kBinarySignature.size() : state.code.size());
    state.binary_type = CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
  }
  state.kernels = request.call.Has(Param::kKernelNames) ? BuiltInKernels(request.record[Param::kKernelNames].bytes)
                                                        : FindKernels(state.code);
  if (request.call.function() == Function::kLinkProgram) MarkBuilt(program, request);
}

void MarkBuilt(Object& program, const Request& request) {
  const CallRecord& call = request.record;
  auto& state = program.Part<ProgramState>();
  state.options = call[Role::kOptions].bytes;
  state.status = CL_BUILD_SUCCESS;
  BuildFiles build(state.code, SplitOptions(state.options));
  if (program.Part<Creation>().call.function == Function::kCreateProgramWithSource) {
    const Value& headers = call[Param::kInputHeaders];
    for (size_t i = 0; i < headers.items.size(); ++i) {
      const ObjectPtr& header = request.step.Find(headers[i].object);
      build.Embed(call[Param::kHeaderIncludeNames][i].bytes, header ? header->Part<ProgramState>().code : "");
    }
    FindIncludes(build, SearchFolders());
    if (std::exchange(state.headers, build.HeaderText()) != state.headers)
      state.kernels = FindKernels(state.headers + state.code);
  }
  const bool is_library = HasOption(build.options, "-create-library");
  state.binary_type = call.function == Function::kCompileProgram ? CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT
                      : is_library                               ? CL_PROGRAM_BINARY_TYPE_LIBRARY
                                                                 : CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
}

Answer ProgramAnswer(const Request& request, cl_uint query) {
  Object& program = *request.subject;
  const auto& state = program.Part<ProgramState>();
  const Function created_by = program.Part<Creation>().call.function;
  switch (query) {
    case CL_PROGRAM_SOURCE:
      return Answer::Text(created_by == Function::kCreateProgramWithSource ? state.code : "");
    case CL_PROGRAM_IL:
      return Answer::Bytes(Info(created_by).like == Function::kCreateProgramWithIL ? state.code : "");
    case CL_PROGRAM_BINARY_SIZES:
      return Answer::Array(std::vector<size_t>(DevicesOf(program, request.platform).size(), BinaryOf(state).size()));
    case CL_PROGRAM_NUM_KERNELS:
      return Answer::Number(state.kernels.size());
    case CL_PROGRAM_KERNEL_NAMES: {
      std::vector<std::string> names(state.kernels.size());
      std::ranges::transform(state.kernels, names.begin(), &KernelSignature::name);
      return Answer::Text(Join(names, ";"));
    }
    case CL_PROGRAM_BUILD_STATUS:
      return Answer::Number(static_cast<uint64_t>(state.status));
    case CL_PROGRAM_BUILD_OPTIONS:
      return Answer::Text(state.options);
    case CL_PROGRAM_BINARY_TYPE:
      return Answer::Number(state.binary_type);
    default:
      return {};
  }
}

Answer KernelAnswer(const Request& request, cl_uint query) {
  const KernelObject& kernel = *As<KernelObject>(request.subject);
  const KernelParameter parameter = ParameterOf(kernel, request.record[Param::kArgIndex].number);
  switch (query) {
    case CL_KERNEL_FUNCTION_NAME:
      return Answer::Text(kernel.function_name);
    case CL_KERNEL_NUM_ARGS:
      return Answer::Number(ArgumentCount(kernel));
    case CL_KERNEL_ARG_NAME:
      return Answer::Text(parameter.name);
    case CL_KERNEL_ARG_TYPE_NAME:
      return Answer::Text(parameter.type);
    case CL_KERNEL_ARG_ADDRESS_QUALIFIER:
      return Answer::Number(parameter.address);
    case CL_KERNEL_ARG_ACCESS_QUALIFIER:
      return Answer::Number(parameter.access);
    case CL_KERNEL_ARG_TYPE_QUALIFIER:
      return Answer::Number(parameter.qualifiers);
    case CL_KERNEL_WORK_GROUP_SIZE:
      return Answer::Number(kMaxWorkGroupSize);
    case CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE:
    case CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE:
      return Answer::Number(kSubGroupSize);
    case CL_KERNEL_COMPILE_WORK_GROUP_SIZE:
    case CL_KERNEL_GLOBAL_WORK_SIZE:
      return Answer::Array(std::vector<size_t>(3, 0));
    case CL_KERNEL_LOCAL_MEM_SIZE:
      return Answer::Number(LocalMemory(kernel));
    case CL_KERNEL_MAX_NUM_SUB_GROUPS:
      return Answer::Number(kMaxWorkGroupSize / kSubGroupSize);
    case CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE:
      return Answer::Number((InputProduct(request.record) + kSubGroupSize - 1) / kSubGroupSize);
    case CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT:
      return LocalSizeForSubGroups(request.record);
    default:
      return {};
  }
}

void WriteBinaries(const Request& request) {
  Call& call = request.call;
  const size_t count = DevicesOf(*request.subject, request.platform).size();
  if (auto* targets = call.Get<char**>(Role::kAnswer)) {
    if (call.Get(Role::kCapacity) < count * sizeof(char*)) return call.Fail(CL_INVALID_VALUE);
    const std::string binary = BinaryOf(request.subject->Part<ProgramState>());
    for (char* target : std::span(targets, count)) {
      if (target != nullptr) binary.copy(target, binary.size());
    }
  }
  WriteNumber(call, Param::kParamValueSizeRet, count * sizeof(char*));
}

}  // namespace cltape::stub
