#include "backends/real/driver.h"

#include <algorithm>

#include "api/call/ask.h"
#include "api/call/icd.h"
#include "backends/real/library_search.h"
#include "base/os/driver_output.h"
#include "base/os/memory/pages.h"
#include "base/text/text.h"
#include "cltape/callback.h"
#include "cltape/error.h"
#include "model/state/stale_handles.h"

namespace cltape::internal {
namespace {

constexpr size_t Index(Function function) { return static_cast<size_t>(function); }

void* FindIcdEntry(const SharedLibrary& library) {
  constexpr const char* kName = "clIcdGetPlatformIDsKHR";
  if (void* entry = library.FindOwn(kName)) return entry;
  const auto by_name = reinterpret_cast<void* (*)(const char*)>(library.FindOwn("clGetExtensionFunctionAddress"));
  return by_name != nullptr ? by_name(kName) : nullptr;
}

// Drivers leave this check to the loader.
bool AsksForNoPlatforms(const Call& call) {
  if (call.function() != Function::kGetPlatformIDs) return false;
  return call.Get(call.Get(Role::kAnswer) != 0 ? Role::kCapacity : Role::kAnswerSize) == 0;
}

}  // namespace

void Driver::Open() {
  const DriverScope scope(hook_, this);
  Bind();
  const Module own = library_ ? library_->module() : Module{};
  ClaimCode(own);
  const std::vector<cl_platform_id> platforms = AskList<cl_platform_id>(&Driver::GetPlatformIDs, this);
  for (cl_platform_id platform : platforms) {
    if (!needs_loader_ && (!HasDispatchTable(platform) || own.Contains(DispatchOf(platform)))) continue;
    DispatchTable table(platform);
    ClaimCode(ModuleAt(table.Entry(Function::kGetDeviceIDs)));
    if (needs_loader_ || !table.managed_by_loader()) tables_.push_back(table);
  }
  tables_known_ = true;
  has_platform_ = !platforms.empty();
  must_report_no_platform_ = !has_platform_;
  if (needs_loader_ || !has_platform_) return;
  for (const FunctionInfo& info : kFunctions) {
    if (EveryPlatformHas(info.id)) native_[Index(info.id)] = exported_[Index(info.id)];
  }
}

void Driver::Bind() {
  if (!beneath_.empty()) {
    for (const FunctionInfo& info : kFunctions) {
      const size_t place = DispatchOffset(info.id) / sizeof(void*);
      if (!info.fetched && place < beneath_.size()) exported_[Index(info.id)] = beneath_[place];
    }
    return;
  }
  const SharedLibrary library = OpenRealLibrary(name_);
  library_ = library;
  const bool exports_api =
      library.FindOwn("clGetPlatformIDs") != nullptr && library.FindOwn("clGetDeviceIDs") != nullptr;
  if (void* get_platforms = exports_api ? nullptr : FindIcdEntry(library)) {
    needs_loader_ = true;
    exported_[Index(Function::kGetPlatformIDs)] = get_platforms;
    exported_[Index(Function::kGetExtensionFunctionAddress)] = library.FindOwn("clGetExtensionFunctionAddress");
    return;
  }
  // A library that depends on libOpenCL.so.1 gets the drop-in, whose functions would lead back here.
  const void* hook = library.Find(kDropInHookSymbol);
  const Module dropin = hook != nullptr ? ModuleAt(hook) : Module{};
  for (const FunctionInfo& info : kFunctions) {
    void* entry = info.fetched ? nullptr : library.Find(std::string(info.name).c_str());
    exported_[Index(info.id)] = dropin.Contains(entry) ? nullptr : entry;
  }
  if (exported_[Index(Function::kGetPlatformIDs)] == nullptr) {
    throw Error(Format("{} is not an OpenCL library: it has neither clGetPlatformIDs nor clIcdGetPlatformIDsKHR",
                       library.module().path));
  }
}

// The entries that tell a loader the version of cl_khr_icd stay. tables_ keeps the driver's own functions.
void Driver::LeadDispatchTo(void* (*entry_of)(Function)) const {
  if (!needs_loader_) return;
  for (const DispatchTable& table : tables_) {
    for (const FunctionInfo& info : kFunctions) {
      if (table.Entry(info.id) == nullptr || info.id == Function::kGetPlatformIDs ||
          info.id == Function::kUnloadCompiler)
        continue;
      void* place = const_cast<char*>(static_cast<const char*>(table.address())) + DispatchOffset(info.id);
      if (!MakeWritable(place)) throw Error(Format("the dispatch table of {} can't be changed", name_));
      *static_cast<void**>(place) = entry_of(info.id);
    }
  }
}

void Driver::ClaimCode(const Module& module) {
  NoteDriverFile(module.path);
  if (hook_ != nullptr && module.end != 0) held_by_dropin_ |= hook_->add_driver_code(this, module.begin, module.end);
}

bool Driver::HasDispatchTable(cl_platform_id platform) {
  const std::string extensions =
      AskBytes(&Driver::GetPlatformInfo, this, platform, CL_PLATFORM_EXTENSIONS).value_or("");
  return extensions.find("cl_khr_icd") != std::string::npos;
}

bool Driver::EveryPlatformHas(Function function) const {
  // A loader answers these itself.
  if (function == Function::kGetPlatformIDs || function == Function::kUnloadCompiler ||
      function == Function::kGetExtensionFunctionAddress) {
    return true;
  }
  return std::ranges::all_of(tables_, [&](const DispatchTable& table) { return table.Entry(function) != nullptr; });
}

void Driver::Handle(Call& call) {
  if (RefuseStaleHandles(call)) return;
  const DriverScope scope(hook_, this);
  // The library's constructors can call OpenCL's names before dlopen has returned.
  if (!library_ && beneath_.empty()) Bind();
  if (must_report_no_platform_ && must_report_no_platform_.exchange(false)) {
    Warn(name_.empty() ? "the OpenCL loader found no platform; install your GPU's OpenCL driver, or PoCL for the CPU "
                         "(on Debian or Ubuntu: apt install pocl-opencl-icd)"
                       : Format("{} has no OpenCL platform; check that its device and kernel driver are installed, "
                                "or install PoCL (on Debian or Ubuntu: apt install pocl-opencl-icd)",
                                name_));
  }
  const Callback callback(call);
  if (hook_ == nullptr || scope.nested() || !callback) return Forward(call);
  // This comes back here as a nested call, with a callback that takes the thread out of the driver again.
  InvokeIntercepted(*this, call, [hook = hook_, callback](const Notification& note) {
    const DriverScope in_program(hook, nullptr);
    callback(note);
  });
}

void Driver::Forward(Call& call) {
  if (call.info().fetched) return fetched_.Forward(call) ? void() : FailAsMissing(call);
  void* entry = exported_[Index(call.function())];
  if (needs_loader_ && entry == nullptr) return DispatchCall(call);
  if (entry == nullptr) return FailAsMissing(call);
  if (needs_loader_ && AsksForNoPlatforms(call)) return call.Fail(CL_INVALID_VALUE);
  if (!needs_loader_ && tables_known_ && !EveryPlatformHas(call.function())) {
    DispatchKey key = KeyOf(call);
    if (key.kind == ObjectKind::kPlatform && key.object == nullptr) key.object = tables_.front().platform();
    // The loader has the right error for a null object.
    if (key.object != nullptr && DriverEntry(DispatchOf(key.object), call.function()) == nullptr)
      return FailAsMissing(call);
  }
  InvokeEntry(entry, call);
}

void Driver::DispatchCall(Call& call) {
  if (call.function() == Function::kUnloadCompiler) return call.Return(nullptr);
  DispatchKey key = KeyOf(call);
  if (key.kind == ObjectKind::kPlatform && key.object == nullptr && tables_known_ && !tables_.empty()) {
    key.object = tables_.front().platform();
    if (call.Has(Param::kPlatform)) call.Set(Param::kPlatform, key.object);
  }
  const void* dispatch = DispatchOf(key.object);
  if (dispatch == nullptr) return call.Fail(InvalidKeyStatus(call));
  void* entry = DriverEntry(dispatch, call.function());
  if (entry == nullptr) return FailAsMissing(call);
  InvokeEntry(entry, call);
}

void* Driver::DriverEntry(const void* dispatch, Function function) const {
  if (tables_known_) {
    const auto table = std::ranges::find(tables_, dispatch, &DispatchTable::address);
    if (table != tables_.end()) return table->Entry(function);
  }
  return EntryAt(dispatch, function);
}

void Driver::FailAsMissing(Call& call) {
  if (!reported_missing_[Index(call.function())].exchange(true)) {
    Warn(Format("the OpenCL driver has no {}; the call returns CL_INVALID_OPERATION", call.info().name));
  }
  call.Fail(CL_INVALID_OPERATION);
}

}  // namespace cltape::internal
