#include "model/effects/imports.h"

#include <algorithm>

#include "base/os/memory/descriptor_memory.h"
#include "base/os/memory/readable.h"
#include "cltape/internal/newer_constants.h"
#include "model/effects/made_up_calls.h"

namespace cltape {
namespace {

bool IsExternalMemory(uint64_t property) {
  return property == CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR || property == CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR ||
         property == CL_EXTERNAL_MEMORY_HANDLE_ANDROID_HARDWARE_BUFFER_KHR;
}

// The place of the first property that is `wanted`; null if there is none.
const uint64_t* FindProperty(const Call& call, bool (*wanted)(uint64_t)) {
  const auto* word = call.Has(Role::kProperties) ? call.Get<const uint64_t*>(Role::kProperties) : nullptr;
  while (IsReadable(word, 2 * sizeof *word) && *word != 0) {
    if (wanted(*word)) return word;
    const bool lists = *word == CL_MEM_DEVICE_HANDLE_LIST_KHR;
    for (++word; lists && IsReadable(word, sizeof *word) && *word != 0;) ++word;
    ++word;
  }
  return nullptr;
}

Import ImportOfArm(const Call& call) {
  const uint64_t* type = FindProperty(call, [](uint64_t name) { return name == CL_IMPORT_TYPE_ARM; });
  void* memory = call.Get<void*>(Param::kHostPtr);
  Import import{.size = call.Get(Param::kSize)};
  if (type == nullptr || type[1] == CL_IMPORT_TYPE_HOST_ARM) {
    import.host = memory;
  } else if (type[1] == CL_IMPORT_TYPE_DMA_BUF_ARM && IsReadable(memory, sizeof(int))) {
    import.descriptor = *static_cast<const int*>(memory);
    if (import.size == SIZE_MAX) import.size = SizeBehind(import.descriptor);  // CL_IMPORT_MEMORY_WHOLE_ALLOCATION_ARM
  }
  return import;
}

// A cl_mem_ion_host_ptr and a cl_mem_dmabuf_host_ptr are alike.
Import ImportOfQualcomm(const Call& call, uint64_t size) {
  const auto* given = call.Get<const cl_mem_ion_host_ptr*>(Param::kHostPtr);
  const cl_uint type = IsReadable(given, sizeof *given) ? given->ext_host_ptr.allocation_type : 0;
  if (type != CL_MEM_ION_HOST_PTR_QCOM && type != CL_MEM_DMABUF_HOST_PTR_QCOM) return {.size = size};
  return {given->ion_hostptr, given->ion_filedesc, size};
}

}  // namespace

std::optional<Import> ImportOf(const Call& call) {
  if (!call.Has(Param::kHostPtr)) return std::nullopt;
  if (call.function() == Function::kImportMemoryARM) return ImportOfArm(call);
  const uint64_t size = call.Has(Param::kSize) ? call.Get(Param::kSize) : 0;
  if ((call.Get(Param::kFlags) & CL_MEM_EXT_HOST_PTR_QCOM) != 0) return ImportOfQualcomm(call, size);
  const uint64_t* handle = FindProperty(call, IsExternalMemory);
  if (handle == nullptr) return std::nullopt;
  const bool is_descriptor = *handle != CL_EXTERNAL_MEMORY_HANDLE_ANDROID_HARDWARE_BUFFER_KHR;
  return Import{nullptr, is_descriptor ? static_cast<int>(handle[1]) : -1, size};
}

bool Imports(const CallRecord& call) {
  return call.info().Has(Param::kHostPtr) &&
         (call.function == Function::kImportMemoryARM || (call[Param::kFlags].number & CL_MEM_EXT_HOST_PTR_QCOM) != 0 ||
          std::ranges::any_of(call[Role::kProperties].items, IsExternalMemory, &Value::number));
}

bool UsesHostPointer(const CallRecord& call) {
  return !call[Param::kHostPtr].null() && ((call[Param::kFlags].number & CL_MEM_USE_HOST_PTR) != 0 || Imports(call));
}

void Unimport(CallRecord& call) {
  if (!Imports(call) || call[Param::kHostPtr].null()) return;
  const cl_mem_flags flags =
      (call[Param::kFlags].number & ~cl_mem_flags{CL_MEM_EXT_HOST_PTR_QCOM}) | CL_MEM_USE_HOST_PTR;
  if (call.info().result_kind == ObjectKind::kBuffer) {
    call.arguments = MadeUpCall(Function::kCreateBuffer, {{Param::kContext, call[Param::kContext]},
                                                          {Param::kSize, call[Param::kSize]},
                                                          {Param::kHostPtr, call[Param::kHostPtr]}})
                         .arguments;
    call.function = Function::kCreateBuffer;
  }
  SetArgument(call, Param::kFlags, Value::Number(flags));
}

bool IsExternalHandle(uint64_t property) {
  return IsExternalMemory(property) || property == CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR ||
         property == CL_SEMAPHORE_HANDLE_SYNC_FD_KHR;
}

}  // namespace cltape
