#include "cltape/fault.h"

#include <algorithm>
#include <array>
#include <optional>

#include "base/text/parse.h"
#include "base/text/text.h"
#include "cltape/enums.h"
#include "cltape/error.h"

namespace cltape {
namespace {

// In the order of FaultKind.
constexpr std::array<std::string_view, 4> kFaultSuffixes = {"", ":later", ":first-use", ":lost"};
constexpr std::string_view kLogSuffix = ":log=";

cl_int ParseError(std::string_view text) {
  if (const auto number = WholeNumber<cl_int>(text)) return *number;
  for (const Constant& constant : AllConstants()) {
    if (constant.group == EnumGroup::kStatus && (constant.name == text || constant.name.substr(3) == text)) {
      return static_cast<cl_int>(constant.value);
    }
  }
  throw Error(Format("{} is no OpenCL error; give a name such as CL_OUT_OF_RESOURCES, or a number", Quote(text)));
}

bool MakesMemoryObject(const FunctionInfo& info) {
  return IsMemory(info.result_kind) && info.result_kind != ObjectKind::kSvm;
}

// The errors that only some functions have.
std::optional<cl_int> ParticularError(const FunctionInfo& info) {
  switch (info.id) {
    case Function::kBuildProgram:
      return CL_BUILD_PROGRAM_FAILURE;
    case Function::kCompileProgram:
      return CL_COMPILE_PROGRAM_FAILURE;
    case Function::kLinkProgram:
      return CL_LINK_PROGRAM_FAILURE;
    case Function::kCreateSubDevices:
      return CL_DEVICE_PARTITION_FAILED;
    default:
      break;
  }
  if (info.result_kind == ObjectKind::kContext) return CL_DEVICE_NOT_AVAILABLE;
  if (info.returns == Returns::kMapping) return CL_MAP_FAILURE;
  return std::nullopt;
}

bool AllocatesMemory(const FunctionInfo& info) {
  if (info.extension && !info.fetched) return false;
  if (info.category != Category::kCommand) return MakesMemoryObject(info);
  return !info.Has(Role::kMapping) && std::ranges::any_of(info.parameters, [](const ParameterInfo& parameter) {
    return IsMemory(parameter.kind) || parameter.kind == ObjectKind::kKernel;
  });
}

}  // namespace

void CheckFault(const Fault& fault) {
  const FunctionInfo& info = Info(fault.function);
  if (fault.error >= 0) throw Error(Format("{} is no error: errors are negative", StatusName(fault.error)));
  if (info.returns == Returns::kNothing) throw Error(Format("{} returns nothing, so it can't fail", info.name));
  if (fault.kind == FaultKind::kLater && info.category != Category::kCommand) {
    throw Error(Format("{} enqueues no command, so it can't fail later", info.name));
  }
  if (fault.kind == FaultKind::kFirstUse && !MakesMemoryObject(info)) {
    throw Error(Format("{} makes no buffer, image or pipe, so it can't fail at first use", info.name));
  }
  const bool builds = info.category == Category::kBuild && fault.kind == FaultKind::kCall;
  if (!fault.log.empty() && !(builds && fault.error == ParticularError(info))) {
    throw Error("only a failed build has a log, as in clBuildProgram=CL_BUILD_PROGRAM_FAILURE:log=TEXT");
  }
}

Function ParseFunction(std::string_view name) {
  const FunctionInfo* info = FindFunction(name.starts_with("cl") ? std::string(name) : Format("cl{}", name));
  if (info == nullptr) throw Error(Format("{} is no OpenCL function; give a name such as clCreateBuffer", Quote(name)));
  return info->id;
}

Fault ParseFault(std::string_view text) {
  const size_t equals = text.find('=');
  if (equals == std::string_view::npos) {
    throw Error(Format("{} is not FUNCTION[@NTH]=ERROR, such as clCreateBuffer@2=CL_OUT_OF_RESOURCES", Quote(text)));
  }
  const size_t at = std::min(text.find('@'), equals);
  const size_t colon = std::min(text.find(':', equals), text.size());
  Fault fault = {.function = ParseFunction(text.substr(0, at)),
                 .error = ParseError(text.substr(equals + 1, colon - equals - 1))};
  if (at != equals) {
    const std::string_view nth = text.substr(at + 1, equals - at - 1);
    fault.nth = WholeNumber<uint64_t>(nth).value_or(0);
    if (fault.nth == 0) throw Error(Format("{} is not a call's number: they count from 1", Quote(nth)));
  }
  const std::string_view suffix = text.substr(colon);
  if (const auto* kind = std::ranges::find(kFaultSuffixes, suffix); kind != kFaultSuffixes.end()) {
    fault.kind = static_cast<FaultKind>(kind - kFaultSuffixes.begin());
  } else if (suffix.starts_with(kLogSuffix)) {
    fault.log = suffix.substr(kLogSuffix.size());
  } else {
    throw Error(Format("{} is none of :later, :first-use, :lost and :log=TEXT", Quote(suffix)));
  }
  CheckFault(fault);
  return fault;
}

std::string ToString(const Fault& fault) {
  return Format("{}{}={}{}{}{}", Info(fault.function).name, fault.nth != 0 ? Format("@{}", fault.nth) : "",
                StatusName(fault.error), kFaultSuffixes[static_cast<size_t>(fault.kind)],
                fault.log.empty() ? "" : kLogSuffix, fault.log);
}

std::string NeverStruck(const Fault& fault) {
  return Format("the fault {} never struck, so its error path is untested", ToString(fault));
}

std::vector<cl_int> RuntimeErrors(Function function) {
  const FunctionInfo& info = Info(function);
  switch (function) {
    case Function::kGetPlatformIDs:
    case Function::kGetPlatformInfo:
      return {CL_OUT_OF_HOST_MEMORY};
    case Function::kSVMAlloc:
    case Function::kSVMAllocARM:
      return {CL_OUT_OF_RESOURCES};
    case Function::kSVMFree:
    case Function::kSVMFreeARM:
    case Function::kUnknownFunction:
    case Function::kGetICDLoaderInfoOCLICD:
    case Function::kUnloadCompiler:
    case Function::kUnloadPlatformCompiler:
    case Function::kGetExtensionFunctionAddress:
    case Function::kGetExtensionFunctionAddressForPlatform:
    case Function::kCreateEventFromGLsyncKHR:
    case Function::kCreateEventFromEGLSyncKHR:
      return {};
    default:
      break;
  }
  std::vector<cl_int> errors;
  if (const std::optional<cl_int> error = ParticularError(info)) errors.push_back(*error);
  if (AllocatesMemory(info)) errors.push_back(CL_MEM_OBJECT_ALLOCATION_FAILURE);
  errors.push_back(CL_OUT_OF_RESOURCES);
  errors.push_back(CL_OUT_OF_HOST_MEMORY);
  return errors;
}

}  // namespace cltape
