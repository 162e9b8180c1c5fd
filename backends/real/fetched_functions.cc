#include "backends/real/fetched_functions.h"

#include <algorithm>
#include <mutex>
#include <span>

#include "api/call/addresses.h"
#include "api/call/ask.h"
#include "api/call/revisions.h"
#include "backends/real/driver.h"
#include "cltape/device_description.h"
#include "model/state/stale_handles.h"

namespace cltape::internal {
namespace {

bool IsOfExtension(ObjectKind kind) { return kind > ObjectKind::kSvm; }

}  // namespace

const FetchedFunctions::Entries& FetchedFunctions::EntriesOf(Function function) {
  if (const std::lock_guard lock(mutex_); entries_.contains(function)) return entries_[function];
  const AddressRequest for_the_drivers_own;
  const std::string name(Info(function).name);
  const bool of_loader = Info(function).extension_name == "cl_loader_info";
  Entries entries;
  for (cl_platform_id platform : AskList<cl_platform_id>(&ICL10::GetPlatformIDs, driver_)) {
    const int version =
        VersionIn(AskBytes(&ICL10::GetPlatformInfo, driver_, platform, CL_PLATFORM_VERSION).value_or(""));
    void* address =
        version >= 12 && !of_loader ? driver_.GetExtensionFunctionAddressForPlatform(platform, name.c_str()) : nullptr;
    if (version < 12 || of_loader) address = driver_.GetExtensionFunctionAddress(name.c_str());
    entries.push_back({platform, address, address != nullptr && HasEarlySignature(driver_, platform, function)});
  }
  if (entries.empty()) entries.push_back({nullptr, driver_.GetExtensionFunctionAddress(name.c_str())});
  const std::lock_guard lock(mutex_);
  return entries_.try_emplace(function, std::move(entries)).first->second;
}

// Any driver that has the function can refuse a call that has no valid object.
const FetchedFunctions::Entry& FetchedFunctions::Choose(const Entries& entries, const Call& call) {
  if (entries.size() == 1) return entries[0];
  const std::lock_guard lock(mutex_);
  for (const auto& [handle, kind] : HandleArguments(call)) {
    const auto known = IsOfExtension(kind) ? platforms_.find(handle) : platforms_.end();
    const void* dispatch = DispatchOf(known != platforms_.end() ? known->second : handle);
    for (const Entry& entry : entries) {
      if (DispatchOf(entry.platform) == dispatch) return entry;
    }
  }
  return *std::ranges::min_element(entries, {}, [](const Entry& entry) { return entry.address == nullptr; });
}

void FetchedFunctions::NoteNewObjects(const Call& call, cl_platform_id platform) {
  const std::lock_guard lock(mutex_);
  if (IsOfExtension(call.info().result_kind)) platforms_[call.result()] = platform;
  auto* const* made = call.Has(Role::kNewHandles) ? call.Get<void* const*>(Role::kNewHandles) : nullptr;
  if (made == nullptr) return;
  for (const void* handle : std::span(made, call.Length(call.info().Parameter(Role::kNewHandles)))) {
    platforms_[handle] = platform;
  }
}

bool FetchedFunctions::Forward(Call& call) {
  const Entries& entries = EntriesOf(call.function());
  const Entry& entry = Choose(entries, call);
  if (entry.address == nullptr) return false;
  InvokeEntry(entry.early ? ToEarlySignature(call.function(), entry.address) : entry.address, call);
  if (entries.size() > 1 && call.status() == CL_SUCCESS) NoteNewObjects(call, entry.platform);
  return true;
}

}  // namespace cltape::internal
