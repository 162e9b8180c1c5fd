#include "api/call/revisions.h"

#include <algorithm>
#include <atomic>
#include <span>
#include <vector>

#include "api/call/ask.h"
#include "api/call/mutable_dispatch.h"
#include "base/bytes/raw.h"
#include "base/os/memory/readable.h"
#include "base/text/parse.h"
#include "cltape/internal/function_types.h"
#include "cltape/own_calls.h"

namespace cltape {
namespace {

constinit std::array<std::atomic<void*>, kFunctionCount + 1> present_entries{};
thread_local constinit void* early_entry = nullptr;

template <Function function>
auto PresentEntry() {
  using Type = typename internal::FunctionType<function>::Type;
  return reinterpret_cast<Type*>(present_entries[static_cast<size_t>(function)].load());
}

// The commands of a command buffer had no properties, but for the launch.
template <Function function, typename Type = typename internal::FunctionType<function>::Type>
struct WithoutProperties;

template <Function function, typename... Rest>
struct WithoutProperties<function, cl_int(cl_command_buffer_khr, cl_command_queue, const cl_ulong*, Rest...)> {
  static cl_int From(cl_command_buffer_khr buffer, cl_command_queue queue, Rest... rest) {
    return PresentEntry<function>()(buffer, queue, nullptr, rest...);
  }
  static cl_int To(cl_command_buffer_khr buffer, cl_command_queue queue, const cl_ulong* /*properties*/, Rest... rest) {
    return reinterpret_cast<decltype(&From)>(early_entry)(buffer, queue, rest...);
  }
};

// An update was one struct with an array, and each struct began with its type and a link.
struct LinkedConfigs {
  struct Dispatch {
    cl_uint type = 1;
    const void* next = nullptr;
    MutableDispatch fields;
  };
  struct Base {
    cl_uint type = 0;
    const void* next = nullptr;
    cl_uint count = 0;
    const Dispatch* list = nullptr;
  };

  static cl_int From(cl_command_buffer_khr buffer, const Base* base) {
    if (!IsReadable(base, sizeof *base) || base->type != Base().type || base->next != nullptr ||
        !IsReadable(base->list, base->count * sizeof(Dispatch))) {
      return CL_INVALID_VALUE;
    }
    std::vector<cl_uint> types;
    std::vector<const void*> configs;
    for (const Dispatch& one : std::span(base->list, base->count)) {
      types.push_back(one.type == Dispatch().type ? kMutableDispatchType : CL_UINT_MAX);
      configs.push_back(&one.fields);
    }
    return PresentEntry<Function::kUpdateMutableCommandsKHR>()(buffer, base->count, types.data(), configs.data());
  }

  static cl_int To(cl_command_buffer_khr buffer, cl_uint count, const cl_uint* types, const void** configs) {
    std::vector<Dispatch> list;
    for (cl_uint i = 0; i < count; ++i) {
      if (types == nullptr || configs == nullptr || types[i] != kMutableDispatchType || configs[i] == nullptr) {
        return CL_INVALID_VALUE;
      }
      list.push_back({.fields = *static_cast<const MutableDispatch*>(configs[i])});
    }
    const Base base{.count = count, .list = list.data()};
    return reinterpret_cast<decltype(&From)>(early_entry)(buffer, &base);
  }
};

// A device address was passed through a pointer.
struct AddressByPointer {
  static cl_int From(cl_kernel kernel, cl_uint index, const cl_ulong* address) {
    return PresentEntry<Function::kSetKernelArgDevicePointerEXT>()(kernel, index, address != nullptr ? *address : 0);
  }
  static cl_int To(cl_kernel kernel, cl_uint index, cl_ulong address) {
    return reinterpret_cast<decltype(&From)>(early_entry)(kernel, index, &address);
  }
};

struct SignatureChange {
  Function function;
  cl_version first;  // The revisions that have the early signature.
  cl_version end;
  void* from;
  void* to;
};

template <typename Adapter>
SignatureChange ChangeBy(Function function, cl_version first, cl_version end) {
  return {function, first, end, reinterpret_cast<void*>(&Adapter::From), reinterpret_cast<void*>(&Adapter::To)};
}

template <Function function>
SignatureChange GainedProperties() {
  return ChangeBy<WithoutProperties<function>>(function, 1, CL_MAKE_VERSION(0, 9, 5));
}

const SignatureChange* ChangeOf(Function function) {
  using enum Function;
  static const std::array kChanges = {
      GainedProperties<kCommandBarrierWithWaitListKHR>(),
      GainedProperties<kCommandCopyBufferKHR>(),
      GainedProperties<kCommandCopyBufferRectKHR>(),
      GainedProperties<kCommandCopyBufferToImageKHR>(),
      GainedProperties<kCommandCopyImageKHR>(),
      GainedProperties<kCommandCopyImageToBufferKHR>(),
      GainedProperties<kCommandFillBufferKHR>(),
      GainedProperties<kCommandFillImageKHR>(),
      GainedProperties<kCommandSVMMemcpyKHR>(),
      GainedProperties<kCommandSVMMemFillKHR>(),
      ChangeBy<LinkedConfigs>(kUpdateMutableCommandsKHR, 1, CL_MAKE_VERSION(0, 9, 2)),
      ChangeBy<AddressByPointer>(kSetKernelArgDevicePointerEXT, CL_MAKE_VERSION(1, 0, 0), CL_MAKE_VERSION(1, 0, 2))};
  const auto* change = std::ranges::find(kChanges, function, &SignatureChange::function);
  return change != kChanges.end() ? change : nullptr;
}

}  // namespace

cl_version RevisionOf(std::string_view answer, std::string_view extension) {
  for (const cl_name_version& entry : ElementsIn<cl_name_version>(answer)) {
    if (UpToNul({entry.name, sizeof entry.name}) == extension) return entry.version;
  }
  return 0;
}

bool HasEarlySignature(Backend& backend, cl_platform_id platform, Function function) {
  const SignatureChange* change = ChangeOf(function);
  if (change == nullptr) return false;
  const OwnCalls own;
  if (platform == nullptr) backend.GetPlatformIDs(1, &platform, nullptr);
  for (cl_device_id device : AskList<cl_device_id>(&ICL10::GetDeviceIDs, backend, platform, CL_DEVICE_TYPE_ALL)) {
    const auto answer = AskBytes(&ICL10::GetDeviceInfo, backend, device, CL_DEVICE_EXTENSIONS_WITH_VERSION);
    const cl_version revision = RevisionOf(answer.value_or(""), Info(function).extension_name);
    if (revision != 0) return revision >= change->first && revision < change->end;
  }
  return false;
}

void* FromEarlySignature(Function function, void* present) {
  present_entries[static_cast<size_t>(function)] = present;
  return ChangeOf(function)->from;
}

void* ToEarlySignature(Function function, void* early) {
  early_entry = early;
  return ChangeOf(function)->to;
}

}  // namespace cltape
