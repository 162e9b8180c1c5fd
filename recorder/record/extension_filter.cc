#include "recorder/record/extension_filter.h"

#include <algorithm>
#include <cstring>

#include "api/call/addresses.h"
#include "cltape/own_calls.h"
#include "model/device/answer.h"

namespace cltape {

void ExtensionFilter::Handle(Call& call) {
  if (call.function() == Function::kGetPlatformInfo || call.function() == Function::kGetDeviceInfo) {
    const auto query = call.Get(Role::kQuery);
    if (query == CL_PLATFORM_EXTENSIONS || query == CL_DEVICE_EXTENSIONS) return FilterList(call, false);
    if (query == CL_PLATFORM_EXTENSIONS_WITH_VERSION || query == CL_DEVICE_EXTENSIONS_WITH_VERSION) {
      return FilterList(call, true);
    }
  }
  Invoke(next(), call);
  if (call.function() == Function::kGetDeviceInfo && call.status() == CL_SUCCESS) HideSystemMemory(call);
  if (call.info().returns != Returns::kFunction || call.result() == nullptr) return;
  const char* name = call.Get<const char*>(Param::kFuncName);
  if (name == nullptr || FunctionAtAddress(name) != nullptr) return;
  on_hidden_(name);
  call.Return(nullptr);
}

// With these, a kernel may follow any pointer into the host's memory, and no call says that it does.
void ExtensionFilter::HideSystemMemory(const Call& call) {
  const auto query = call.Get(Role::kQuery);
  const bool unified = query == CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL;
  if (!unified && query != CL_DEVICE_SVM_CAPABILITIES && query != CL_DEVICE_SVM_CAPABILITIES_ARM) return;
  const cl_bitfield hidden = unified ? ~cl_bitfield{0} : CL_DEVICE_SVM_FINE_GRAIN_SYSTEM;
  auto* capabilities = call.Get<cl_bitfield*>(Role::kAnswer);
  if (capabilities == nullptr || (*capabilities & hidden) == 0) return;
  *capabilities &= ~hidden;
  on_hidden_(unified ? "CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL" : "CL_DEVICE_SVM_FINE_GRAIN_SYSTEM");
}

void ExtensionFilter::FilterList(Call& call, bool with_versions) {
  Call whole = call;
  size_t size = 0;
  whole.Set(Role::kCapacity, 0);
  whole.Set(Role::kAnswer, nullptr);
  whole.Set(Role::kAnswerSize, &size);
  Invoke(next(), whole);  // Not under OwnCalls: the layers beneath count it as the program's call.
  if (whole.status() != CL_SUCCESS) return call.Fail(whole.status());
  const bool program_asks = !OwnCalls::active();
  const OwnCalls own;
  std::string list(size, '\0');
  whole.Set(Role::kCapacity, size);
  whole.Set(Role::kAnswer, list.data());
  if (size != 0) Invoke(next(), whole);

  std::string kept;
  for (size_t at = 0; at < list.size();) {
    const size_t start = with_versions ? at + offsetof(cl_name_version, name) : at;
    if (start > list.size()) break;
    const std::string name(list, start, std::strcspn(list.c_str() + start, " "));
    const size_t next = with_versions ? at + sizeof(cl_name_version) : start + name.size() + 1;
    if (!name.empty() && !IsKnownExtension(name)) {
      if (program_asks) on_hidden_(name);
    } else {
      kept.append(list, at, next - at);
    }
    at = next;
  }
  if (whole.status() != CL_SUCCESS || kept.size() == list.size()) return Invoke(next(), call);
  if (!with_versions && !kept.ends_with('\0')) kept = kept.substr(0, kept.find_last_not_of(' ') + 1) + '\0';

  Answer::Bytes(kept).WriteTo(call, {});
}

}  // namespace cltape
