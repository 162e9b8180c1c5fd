// clSetKernelArg and its kin.
#include <cstring>

#include "base/os/memory/page_watch.h"
#include "base/os/memory/readable.h"
#include "model/decode/decode.h"
#include "simulator/calls/handlers.h"
#include "simulator/calls/state.h"
#include "simulator/objects/kernel.h"
#include "simulator/objects/sampler.h"
#include "simulator/profiles/driver_rules.h"

namespace cltape::sim {
namespace {

// An argument, as a rule names it: argument 2 (float* y) of kernel#1 "saxpy".
struct ArgumentPlace {
  std::string Label() const {
    if (kernel.open) return Format("argument {} of {}", index, kernel);
    const KernelParameter& parameter = kernel.signature.parameters[index];
    return Format("argument {} ({} {}) of {}", index, parameter.type, parameter.name, kernel);
  }

  const Kernel& kernel;
  size_t index;
};

// The value's own buffer is kept, so that setting it again allocates nothing.
LaunchArgument& ResetArgument(Kernel& kernel, size_t index, ArgumentKind kind, void* handle = nullptr) {
  if (index >= kernel.arguments.size()) kernel.arguments.resize(index + 1);
  KernelArgument& argument = kernel.arguments[index] ? *kernel.arguments[index] : kernel.arguments[index].emplace();
  argument.handle = handle;
  argument.untyped = false;
  argument.value.kind = kind;
  argument.value.bytes.clear();
  argument.value.data = nullptr;
  argument.value.size = 0;
  return argument.value;
}

void* HandleInArgument(const ArgumentPlace& place, size_t size, const void* value) {
  Require(size == sizeof(void*), CL_INVALID_ARG_SIZE, "{} takes a handle of {} bytes, and arg_size is {}", place,
          sizeof(void*), size);
  void* handle = nullptr;
  if (value != nullptr) std::memcpy(static_cast<void*>(&handle), value, sizeof handle);
  return handle;
}

template <typename T>
std::shared_ptr<T> ObjectInArgument(const Request& request, const ArgumentPlace& place, const void* handle) {
  std::shared_ptr<T> object = request.Lookup<T>(handle);
  Require(object->context == place.kernel.context, CL_INVALID_CONTEXT, "{} is not of the context of {}", *object,
          place.kernel);
  return object;
}

void CheckImageArgument(const ArgumentPlace& place, const ArgumentSlot& slot, const Memory& memory) {
  Require(memory.image.has_value(), CL_INVALID_MEM_OBJECT, "{} takes an image, and {} is none", place, memory);
  const bool depth = memory.image->format.image_channel_order == CL_DEPTH;
  Require(slot.image_type == 0 || (slot.image_type == memory.image->type && slot.depth == depth), CL_INVALID_MEM_OBJECT,
          "{} takes another type of image than {}", place, memory);
  const cl_kernel_arg_access_qualifier access = place.kernel.signature.parameters[place.index].access;
  Require(access != CL_KERNEL_ARG_ACCESS_READ_ONLY || (memory.flags & CL_MEM_WRITE_ONLY) == 0, CL_INVALID_ARG_VALUE,
          "{} is read_only, and {} has CL_MEM_WRITE_ONLY", place, memory);
  Require(access != CL_KERNEL_ARG_ACCESS_WRITE_ONLY || (memory.flags & CL_MEM_READ_ONLY) == 0, CL_INVALID_ARG_VALUE,
          "{} is write_only, and {} has CL_MEM_READ_ONLY", place, memory);
}

// A typedef can hide sampler_t.
bool HoldsSampler(const Request& request, const ArgumentPlace& place, size_t size, const void* value) {
  if (size != sizeof(void*)) return false;
  const Registry::Entry* entry = request.state.objects.Find(HandleInArgument(place, size, value));
  return entry != nullptr && entry->name.kind == ObjectKind::kSampler &&
         BuiltInTypeSize(place.kernel.signature.parameters[place.index].type) == 0;
}

bool ContextHasSvm(const Kernel& kernel, cl_device_svm_capabilities wanted = ~cl_device_svm_capabilities{0}) {
  return kernel.context->AnyDevice(
      [&](const DeviceProfile& profile) { return (profile.svm_capabilities & wanted) != 0; });
}

void SetKernelArg(Request& request) {
  const auto kernel = request.Object<Kernel>(Param::kKernel);
  const auto index = request.Get<cl_uint>(Param::kArgIndex);
  CheckArgumentIndex(request.state, *kernel, index);
  SetArgument(request, *kernel, index, request.Get(Param::kArgSize), request.Get<const void*>(Param::kArgValue));
}

void SetKernelArgPointer(Request& request) {
  const auto kernel = request.Object<Kernel>(Param::kKernel);
  Require(request.call.info().fetched || ContextHasSvm(*kernel), CL_INVALID_OPERATION, "no device of {} has SVM",
          *kernel->context);
  SetPointerArgument(request, *kernel, request.Get<cl_uint>(Param::kArgIndex),
                     request.Get<const void*>(Param::kArgValue));
}

void SetKernelExecInfo(Request& request) {
  SetExecInfo(request, *request.Object<Kernel>(Param::kKernel), request.Get<cl_uint>(Param::kParamName),
              request.Get(Param::kParamValueSize), request.Get<const void*>(Param::kParamValue));
}

bool HasSetting(const Kernel& kernel, cl_uint name) {
  if (name == CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT) return kernel.context->HasExtension("cl_ext_buffer_device_address");
  if (name >= CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL && name <= CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL) {
    return kernel.context->HasExtension("cl_intel_unified_shared_memory");
  }
  return name == CL_KERNEL_EXEC_INFO_SVM_PTRS || name == CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM;
}

}  // namespace

void CheckArgumentIndex(const State& state, Kernel& kernel, size_t index) {
  // No device has room for more in CL_DEVICE_MAX_PARAMETER_SIZE.
  constexpr size_t kMostArguments = 1 << 15;
  FollowDefinition(state, kernel);
  const size_t count = kernel.open ? kMostArguments : kernel.slots.size();
  Require(index < count, CL_INVALID_ARG_INDEX, "the index is {}, and {} takes {} arguments", index, kernel, count);
}

void SetPointerArgument(const Request& request, Kernel& kernel, size_t index, const void* pointer) {
  CheckArgumentIndex(request.state, kernel, index);
  const ArgumentPlace place{kernel, index};
  const ArgumentSlot slot = kernel.open ? ArgumentSlot{} : kernel.slots[index];
  Require(!slot.kind || slot.kind == ArgumentKind::kBuffer, CL_INVALID_ARG_VALUE,
          "{} is no pointer to global or constant memory", place);
  Require(slot.size == 0 || reinterpret_cast<uintptr_t>(pointer) % slot.size == 0, CL_INVALID_ARG_VALUE,
          "the pointer for {} is not aligned to {} bytes", place, slot.size);
  ResetArgument(kernel, index, pointer != nullptr ? ArgumentKind::kSvm : ArgumentKind::kBuffer).data =
      static_cast<char*>(const_cast<void*>(pointer));
}

void SetExecInfo(const Request& request, Kernel& kernel, cl_uint name, size_t size, const void* value) {
  Require(HasSetting(kernel, name), CL_INVALID_VALUE, "there is no setting {:#x}", name);
  if (ListsPointers(name)) {
    const bool of_svm = name == CL_KERNEL_EXEC_INFO_SVM_PTRS;
    Require(!of_svm || ContextHasSvm(kernel), CL_INVALID_OPERATION, "no device of {} has SVM", *kernel.context);
    const PageWatch::Lift lift(value, size);  // The list may itself be in SVM.
    Require(size % sizeof(void*) == 0 && IsReadable(value, size), CL_INVALID_VALUE,
            "param_value is no list of pointers");
    const auto* pointers = static_cast<void* const*>(value);
    if (of_svm) CheckDriverRulesForSvmPointers(request, {pointers, size / sizeof(void*)});
    kernel.pointers[name].assign(pointers, pointers + size / sizeof(void*));
    return;
  }
  Require(size == sizeof(cl_bool) && IsReadable(value, size), CL_INVALID_VALUE, "param_value is no cl_bool");
  const bool on = *static_cast<const cl_bool*>(value) != CL_FALSE;
  Require(!on || !AllowsSystemSvm(name) || ContextHasSvm(kernel, CL_DEVICE_SVM_FINE_GRAIN_SYSTEM), CL_INVALID_OPERATION,
          "no device of {} has fine-grained system SVM", *kernel.context);
  kernel.reach.Set(name, on);
}

void SetArgument(const Request& request, Kernel& kernel, size_t index, size_t size, const void* value) {
  using enum ArgumentKind;
  const ArgumentPlace place{kernel, index};
  const ArgumentSlot slot = kernel.open ? ArgumentSlot{} : kernel.slots[index];
  ArgumentKind kind = slot.kind.value_or(value != nullptr ? kValue : kLocal);
  if (kind == kLocal) {
    Require(value == nullptr, CL_INVALID_ARG_VALUE, "{} is local memory, so arg_value must be null", place);
    Require(size != 0 || request.state.platform->version >= 31, CL_INVALID_ARG_SIZE,
            "{} is local memory, and arg_size is 0", place);
    ResetArgument(kernel, index, kLocal).size = size;
  } else if (kind == kValue) {
    Require(value != nullptr, CL_INVALID_ARG_VALUE, "{} takes a value, and arg_value is null", place);
    Require(slot.size == 0 || size == slot.size, CL_INVALID_ARG_SIZE, "{} has {} bytes, and arg_size is {}", place,
            slot.size, size);
    Require(size != 0 && size <= kMaxArgumentBytes, CL_INVALID_ARG_SIZE, "arg_size is {} for {}", size, place);
    Require(IsReadable(value, size), CL_INVALID_ARG_VALUE, "the value for {} can't be read", place);
    if (slot.kind && HoldsSampler(request, place, size, value)) kind = kSampler;
    if (kind == kValue) ResetArgument(kernel, index, kValue).bytes.assign(static_cast<const char*>(value), size);
  }
  if (kind == kLocal || kind == kValue) {
    kernel.arguments[index]->untyped = !slot.kind;
    return;
  }
  Require(value == nullptr || IsReadable(value, std::min(size, sizeof(void*))), CL_INVALID_ARG_VALUE,
          "the value for {} can't be read", place);
  void* handle = HandleInArgument(place, size, value);
  if (kind == kSampler) {
    const SamplerSettings settings = ObjectInArgument<Sampler>(request, place, handle)->settings;
    ResetArgument(kernel, index, kSampler, handle).sampler = settings;
    return;
  }
  if (kind == kImage || handle != nullptr) {
    const MemoryPtr memory = ObjectInArgument<Memory>(request, place, handle);
    if (kind == kImage) CheckImageArgument(place, slot, *memory);
    Require(kind == kImage || !memory->image, CL_INVALID_MEM_OBJECT, "{} takes a buffer, and {} is none", place,
            *memory);
  }
  ResetArgument(kernel, index, kind, handle);
}

Handlers KernelArgumentHandlers() {
  return {
      {Function::kSetKernelArg, SetKernelArg},
      {Function::kSetKernelArgSVMPointer, SetKernelArgPointer},
      {Function::kSetKernelExecInfo, SetKernelExecInfo},
  };
}

}  // namespace cltape::sim
