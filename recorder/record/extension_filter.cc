#include "recorder/record/extension_filter.h"

#include <algorithm>
#include <cstring>

#include "cltape/own_calls.h"
#include "model/device/answer.h"

namespace cltape {
namespace {

// Prefixes of the names of the extensions, from the OpenCL registry, that have functions which cltape can't record.
// cl_khr_icd is not hidden: only loaders call its function.
constexpr std::string_view kWithOtherFunctions[] = {"cl_APPLE_ContextLoggingFunctions",
                                                    "cl_APPLE_SetMemObjectDestructor",
                                                    "cl_arm_import_memory",
                                                    "cl_arm_shared_virtual_memory",
                                                    "cl_ext_buffer_device_address",
                                                    "cl_ext_image_requirements_info",
                                                    "cl_ext_migrate_memobject",
                                                    "cl_img_cancel_command",
                                                    "cl_img_generate_mipmap",
                                                    "cl_img_use_gralloc_ptr",
                                                    "cl_intel_accelerator",
                                                    "cl_intel_create_buffer_with_properties",
                                                    "cl_intel_program_scope_host_pipe",
                                                    "cl_intel_sharing_format_query",
                                                    "cl_intel_unified_shared_memory",
                                                    "cl_intel_va_api_media_sharing",
                                                    "cl_khr_command_buffer",
                                                    "cl_khr_create_command_queue",
                                                    "cl_khr_external_memory",
                                                    "cl_khr_external_semaphore",
                                                    "cl_khr_il_program",
                                                    "cl_khr_semaphore",
                                                    "cl_khr_suggested_local_work_size",
                                                    "cl_khr_terminate_context",
                                                    "cl_khr_unified_svm",
                                                    "cl_pocl_content_size",
                                                    "cl_qcom_ext_host_ptr",
                                                    "cl_qcom_perf_hint"};

bool IsHidden(std::string_view extension) {
  return std::ranges::any_of(kWithOtherFunctions, [&](std::string_view start) { return extension.starts_with(start); });
}

}  // namespace

void ExtensionFilter::Handle(Call& call) {
  if (call.function() == Function::kGetPlatformInfo || call.function() == Function::kGetDeviceInfo) {
    const auto query = call.Get(Role::kQuery);
    if (query == CL_PLATFORM_EXTENSIONS || query == CL_DEVICE_EXTENSIONS) return FilterList(call, false);
    if (query == CL_PLATFORM_EXTENSIONS_WITH_VERSION || query == CL_DEVICE_EXTENSIONS_WITH_VERSION) {
      return FilterList(call, true);
    }
  }
  Invoke(next(), call);
  // With this, a kernel may follow any pointer into the host's memory, and no call says that it does.
  if (call.function() == Function::kGetDeviceInfo && call.Get(Role::kQuery) == CL_DEVICE_SVM_CAPABILITIES) {
    auto* capabilities = call.status() == CL_SUCCESS ? call.Get<cl_bitfield*>(Role::kAnswer) : nullptr;
    if (capabilities != nullptr && (*capabilities & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM) != 0) {
      *capabilities &= ~cl_bitfield{CL_DEVICE_SVM_FINE_GRAIN_SYSTEM};
      on_hidden_("CL_DEVICE_SVM_FINE_GRAIN_SYSTEM");
    }
  }
  if (call.info().returns != Returns::kFunction || call.result() == nullptr) return;
  const char* name = call.Get<const char*>(Param::kFuncName);
  if (name == nullptr || FindFunction(name) != nullptr) return;
  on_hidden_(name);
  call.Return(nullptr);
}

void ExtensionFilter::FilterList(Call& call, bool with_versions) {
  Call whole = call;
  size_t size = 0;
  whole.Set(Role::kCapacity, 0);
  whole.Set(Role::kAnswer, nullptr);
  whole.Set(Role::kAnswerSize, &size);
  Invoke(next(), whole);  // Not under OwnCalls: the layers beneath count it as the program's call.
  if (whole.status() != CL_SUCCESS) return call.Fail(whole.status());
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
    if (IsHidden(name)) {
      on_hidden_(name);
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
