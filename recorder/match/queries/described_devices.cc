#include "recorder/match/queries/described_devices.h"

#include <algorithm>

#include "base/text/parse.h"

namespace cltape {

void DescribedDevices::Note(const TracedCall& call) {
  if (!call.succeeded()) return;
  const Value& answer = call.Output(Role::kAnswer);
  const uint64_t query = call[Role::kQuery].number;
  if (call.function == Function::kGetPlatformIDs || call.function == Function::kGetDeviceIDs ||
      (call.function == Function::kGetContextInfo && query == CL_CONTEXT_DEVICES)) {
    for (const Value& item : answer.items) {
      found_.insert(item.object);
      if (call.function == Function::kGetContextInfo) in_contexts_.insert(item.object);
    }
  } else if (((call.function == Function::kGetDeviceInfo && query == CL_DEVICE_NAME) ||
              (call.function == Function::kGetPlatformInfo && query == CL_PLATFORM_NAME)) &&
             !answer.bytes.empty()) {
    names_[call.arguments[0].object] = UpToNul(answer.bytes);
  } else if (call.function == Function::kCreateContext) {
    for (const Value& device : call[Param::kDeviceList].items) in_contexts_.insert(device.object);
  }
}

ObjectName DescribedDevices::OnlyPlatform() const {
  const bool one = std::ranges::count(found_, ObjectKind::kPlatform, &ObjectName::kind) == 1;
  return one ? *std::ranges::find(found_, ObjectKind::kPlatform, &ObjectName::kind) : ObjectName{};
}

const DeviceInfo* DescribedDevices::Find(ObjectName object, const std::vector<DeviceInfo>& all) const {
  const bool is_platform = object.kind == ObjectKind::kPlatform;
  const auto name_of = is_platform ? &DeviceInfo::platform : &DeviceInfo::name;
  if (all.empty() || !found_.contains(object)) return nullptr;
  if (const auto name = names_.find(object); name != names_.end()) {
    const auto named = std::ranges::find(all, name->second, name_of);
    return named != all.end() ? &*named : nullptr;
  }
  // Only the devices of contexts are described.
  const bool used = is_platform ? !in_contexts_.empty() && OnlyPlatform() == object : in_contexts_.contains(object);
  return used && std::ranges::count(all, all[0].*name_of, name_of) == std::ssize(all) ? all.data() : nullptr;
}

}  // namespace cltape
