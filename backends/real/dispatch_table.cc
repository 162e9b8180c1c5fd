#include "backends/real/dispatch_table.h"

#include <algorithm>
#include <cstring>
#include <string>

#include "api/call/icd.h"
#include "base/os/readable.h"
#include "cltape/handles.h"

namespace cltape::internal {
namespace {

constexpr uint64_t kIcd2Tag = 0x4F50'454E'434C'3331;  // CL_ICD2_TAG_KHR

void* PointerAt(const void* address) {
  void* pointer = nullptr;
  if (IsReadable(address, sizeof pointer)) std::memcpy(static_cast<void*>(&pointer), address, sizeof pointer);
  return pointer;
}

// 12 for "OpenCL 1.2 ...".
int VersionOf(cl_platform_id platform, void* get_info) {
  constexpr int kOldest = 10;
  const auto ask = reinterpret_cast<decltype(&clGetPlatformInfo)>(get_info);
  size_t size = 0;
  if (ask == nullptr || ask(platform, CL_PLATFORM_VERSION, 0, nullptr, &size) != CL_SUCCESS) return kOldest;
  std::string text(size, '\0');
  ask(platform, CL_PLATFORM_VERSION, size, text.data(), nullptr);
  constexpr std::string_view kForm = "OpenCL 1.0";
  if (!text.starts_with("OpenCL ") || text.size() < kForm.size()) return kOldest;
  return std::max(kOldest, (text[kForm.size() - 3] - '0') * 10 + (text[kForm.size() - 1] - '0'));
}

// A table of this version reaches at least that far.
size_t LastCertainOffset(int version) {
  size_t last = 0;
  for (const FunctionInfo& info : kFunctions) {
    if (!info.extension && info.version <= version) last = std::max(last, DispatchOffset(info.id));
  }
  return last;
}

void* PlatformProperty(const Call& call) {
  const auto* list = call.Has(Role::kProperties) ? call.Get<void* const*>(Role::kProperties) : nullptr;
  for (; list != nullptr && PointerAt(list) != nullptr; list += 2) {
    if (reinterpret_cast<uintptr_t>(PointerAt(list)) == CL_CONTEXT_PLATFORM) return PointerAt(list + 1);
  }
  return nullptr;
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
    void* entry = EntryAt(address_, info.id);
    // What lies further on may be other data. It is an entry if the driver gives the same address by name.
    const bool certain = DispatchOffset(info.id) <= last;
    if (certain || (entry != nullptr && by_name != nullptr && by_name(std::string(info.name).c_str()) == entry)) {
      entries_[static_cast<size_t>(info.id)] = entry;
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
  return {ObjectKind::kPlatform, PlatformProperty(call)};
}

cl_int InvalidKeyStatus(const Call& call) {
  if (call.function() == Function::kWaitForEvents || call.function() == Function::kCreateContext) {
    const auto list = static_cast<size_t>(call.info().Position(Role::kHandles));
    if (call.At(list) == 0 || call.At(call.info().parameters[list].length_from) == 0) return CL_INVALID_VALUE;
  }
  return InvalidHandleError(KeyOf(call).kind);
}

}  // namespace cltape::internal
