#include "backends/real/dispatch_table.h"

#include <algorithm>
#include <string>

#include "api/call/ask.h"
#include "api/call/icd.h"
#include "base/os/memory/readable.h"
#include "cltape/device_description.h"
#include "cltape/handles.h"
#include "model/decode/value_reader.h"
#include "model/state/stale_handles.h"

namespace cltape::internal {
namespace {

constexpr uint64_t kIcd2Tag = 0x4F50'454E'434C'3331;  // CL_ICD2_TAG_KHR

void* PointerAt(const void* address) {
  return IsReadable(address, sizeof(void*)) ? reinterpret_cast<void*>(WordAt(address, 0)) : nullptr;
}

// 12 for "OpenCL 1.2 ...".
int VersionOf(cl_platform_id platform, void* get_info) {
  const auto ask = reinterpret_cast<decltype(&clGetPlatformInfo)>(get_info);
  return std::max(10, ask != nullptr ? VersionIn(AskBytes(ask, platform, CL_PLATFORM_VERSION).value_or("")) : 0);
}

// A table of this version reaches at least that far.
size_t LastCertainOffset(int version) {
  size_t last = 0;
  for (const FunctionInfo& info : kFunctions) {
    if (!info.extension && info.version <= version) last = std::max(last, DispatchOffset(info.id));
  }
  return last;
}

}  // namespace

const void* DispatchOf(const void* object) { return PointerAt(object); }

void* EntryAt(const void* dispatch, Function function) {
  return dispatch != nullptr ? PointerAt(static_cast<const char*>(dispatch) + DispatchOffset(function)) : nullptr;
}

DispatchTable::DispatchTable(cl_platform_id platform)
    : platform_(platform),
      address_(DispatchOf(platform)),
      managed_by_loader_(reinterpret_cast<uintptr_t>(EntryAt(address_, Function::kGetPlatformIDs)) == kIcd2Tag) {
  const size_t last = LastCertainOffset(VersionOf(platform, EntryAt(address_, Function::kGetPlatformInfo)));
  const auto by_name =
      reinterpret_cast<void* (*)(const char*)>(EntryAt(address_, Function::kGetExtensionFunctionAddress));
  for (const FunctionInfo& info : kFunctions) {
    if (info.fetched) continue;
    // What lies further on may be other data. It is an entry if the driver gives the same address by name.
    const bool certain = DispatchOffset(info.id) <= last;
    void* named = certain || by_name == nullptr ? nullptr : by_name(std::string(info.name).c_str());
    if (certain || (named != nullptr && named == EntryAt(address_, info.id))) {
      entries_[static_cast<size_t>(info.id)] = EntryAt(address_, info.id);
    }
  }
}

DispatchKey KeyOf(const Call& call) {
  const auto& parameters = call.info().parameters;
  for (size_t i = 0; i < parameters.size(); ++i) {
    const ParameterInfo& parameter = parameters[i];
    if (parameter.role == Role::kHandle) return {parameter.kind, call.At<void*>(i)};
    if (parameter.role == Role::kHandles) {
      return {parameter.kind, call.At(parameter.length_from) != 0 ? PointerAt(call.At<void*>(i)) : nullptr};
    }
  }
  const std::vector<HandleArgument> in_properties = HandleArguments(call);
  return {ObjectKind::kPlatform, in_properties.empty() ? nullptr : const_cast<void*>(in_properties[0].handle)};
}

cl_int InvalidKeyStatus(const Call& call) {
  if (call.function() == Function::kWaitForEvents || call.function() == Function::kCreateContext) {
    const auto list = static_cast<size_t>(call.info().Position(Role::kHandles));
    if (call.At(list) == 0 || call.At(call.info().parameters[list].length_from) == 0) return CL_INVALID_VALUE;
  }
  return InvalidHandleError(KeyOf(call).kind);
}

}  // namespace cltape::internal
