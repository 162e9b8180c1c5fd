#include "analysis/plan/plan_arguments.h"

#include <algorithm>

#include "analysis/plan/plan_sequence.h"
#include "api/call/mutable_dispatch.h"
#include "base/text/text.h"
#include "model/effects/effects.h"
#include "model/effects/imports.h"
#include "model/state/image_facts.h"

namespace cltape::plan {
namespace {

using ValueType = Value::Type;

bool IsMemObject(ObjectKind kind) { return IsMemory(kind) && kind != ObjectKind::kSvm; }

bool IsHandleOf(const Value& value, ObjectKind kind) {
  return value.type == ValueType::kObject &&
         (value.object.kind == kind || (IsMemObject(kind) && IsMemObject(value.object.kind)));
}

bool IsSvmAddress(const Value& value) {
  return value.type == ValueType::kAddress && value.object.kind == ObjectKind::kSvm;
}

bool IsDeviceAddress(const Value& value) {
  return IsSvmAddress(value) || (value.type == ValueType::kAddress && value.object.kind == ObjectKind::kBuffer);
}

bool IsPlainNumber(const Value& value) { return value.type == ValueType::kNumber; }

template <typename Test>
bool IsListOf(const Value& value, uint64_t length, Test test) {
  return value.type == ValueType::kList && value.items.size() == length && std::ranges::all_of(value.items, test);
}

bool IsKernelValue(const Value& value, uint64_t size) {
  if (value.type == ValueType::kObject) {
    const ObjectKind kind = value.object.kind;
    return size == sizeof(void*) && (IsMemObject(kind) || kind == ObjectKind::kSampler || kind == ObjectKind::kQueue ||
                                     kind == ObjectKind::kAccelerator);
  }
  uint64_t total = value.bytes.size();
  for (const Value& piece : value.items) {
    if (piece.type != ValueType::kBytes && !IsDeviceAddress(piece)) return false;
    total += piece.type == ValueType::kBytes ? piece.bytes.size() : sizeof(void*);
  }
  return (value.type == ValueType::kBytes || value.type == ValueType::kList) && total == size;
}

bool IsImageDesc(const Value& value) {
  return value.items.size() == kDescMemObject + 1 &&
         std::all_of(value.items.begin(), value.items.end() - 1, IsPlainNumber) &&
         (value[kDescMemObject].null() || IsHandleOf(value[kDescMemObject], ObjectKind::kBuffer));
}

bool IsExecInfo(const Value& value, uint64_t size) {
  if (value.type == ValueType::kBytes) return value.bytes.size() == size;
  return IsListOf(value, size / sizeof(void*), [](const Value& item) { return item.null() || IsDeviceAddress(item); });
}

bool IsDispatch(const Value& config) {
  const auto all = [&](DispatchField field, bool (*fits)(const Value&, uint64_t)) {
    return IsListOf(config[field], config[field].items.size(), [&](const Value& one) {
      return one.items.size() == kSettingFields && IsPlainNumber(one[kSettingKey]) &&
             IsPlainNumber(one[kSettingSize]) &&
             (one[kSettingValue].null() || fits(one[kSettingValue], one[kSettingSize].number));
    });
  };
  const auto sizes = [&](DispatchField field) {
    const size_t count = config[field].items.size();
    return config[field].null() || (count <= 3 && IsListOf(config[field], count, IsPlainNumber));
  };
  return config.items.size() == kDispatchFields && IsHandleOf(config[kDispatchCommand], ObjectKind::kMutableCommand) &&
         all(kDispatchArgs, IsKernelValue) && all(kDispatchExecInfos, IsExecInfo) &&
         all(kDispatchSvmArgs, [](const Value& pointer, uint64_t) { return IsSvmAddress(pointer); }) &&
         IsPlainNumber(config[kDispatchWorkDim]) && sizes(kDispatchOffset) && sizes(kDispatchGlobalSize) &&
         sizes(kDispatchLocalSize);
}

bool FitsRole(const CallRecord& call, const ParameterInfo& parameter, const Value& value) {
  const uint64_t length =
      parameter.length_from >= 0 ? call.arguments[parameter.length_from].number : parameter.fixed_length;
  const bool bytes = value.type == ValueType::kBytes;
  const auto is_handle = [&](const Value& item) { return IsHandleOf(item, parameter.kind); };
  const auto is_pointer = [](const Value& item) { return item.null() || IsSvmAddress(item); };
  switch (parameter.role) {
    case Role::kHandle:
      return is_handle(value);
    case Role::kHandles:
      return IsListOf(value, length, is_handle);
    case Role::kNumbers:
      // A fourth number of an origin is a mip level.
      return IsListOf(value, length, IsPlainNumber) ||
             (parameter.fixed_length == 3 && IsListOf(value, 4, IsPlainNumber));
    case Role::kText:
    case Role::kOptions:
      return bytes;
    case Role::kTexts:
      return IsListOf(value, length, [](const Value& item) { return item.type == ValueType::kBytes; });
    case Role::kBytes:
      return bytes && value.bytes.size() == length;
    case Role::kColor:
      return bytes && (value.bytes.size() == sizeof(cl_float) || value.bytes.size() == sizeof(cl_float4));
    case Role::kProperties:
      return call.info().result_kind == ObjectKind::kContext ||
             IsListOf(value, value.items.size(),
                      [](const Value& item) { return IsPlainNumber(item) || IsHandleOf(item, ObjectKind::kDevice); });
    case Role::kImageFormat:
      return IsListOf(value, 2, IsPlainNumber);
    case Role::kImageDesc:
      return IsImageDesc(value);
    case Role::kArgument:
      return IsKernelValue(value, length);
    case Role::kExecInfo:
      return IsExecInfo(value, length);
    case Role::kDeviceAddress:
      return IsDeviceAddress(value);
    case Role::kConfigs:
      return IsListOf(value, length, IsDispatch);
    case Role::kMemory:
      return value.type == ValueType::kPointer || IsSvmAddress(value);
    case Role::kMemories:
      return IsListOf(value, length, is_pointer);
    case Role::kMapping:
      return value.type == ValueType::kAddress && value.object == call[Param::kMemobj].object;
    case Role::kCode:
    case Role::kNewEvent:
    case Role::kNewHandles:
    case Role::kOutNumber:
      return !value.object && value.items.empty();
    default:
      return IsPlainNumber(value);
  }
}

// Sub-devices too become the one device.
void UseOneDevice(CallRecord& call) {
  for (size_t i = 0; i < call.arguments.size(); ++i) {
    const ParameterInfo& parameter = call.info().parameters[i];
    Value& value = call.arguments[i];
    for (size_t k = 0; parameter.role == Role::kProperties && k < value.items.size(); ++k) {
      if (value[k].object.kind == ObjectKind::kDevice) value.items[k] = Value::Object(kDevice);
    }
    if (parameter.kind != ObjectKind::kDevice || value.null()) continue;
    value = Value::Object(kDevice);
    if (parameter.role != Role::kHandles) continue;
    value = Value::List({value});
    call.arguments[parameter.length_from] = Value::Number(1);
  }
  // The other properties belong to a window system or a vendor.
  if (call.info().result_kind == ObjectKind::kContext) {
    ArgumentOf(call, Param::kProperties) = Value::List({Value::Number(CL_CONTEXT_PLATFORM), Value::Object(kPlatform)});
  }
}

void CopyOutcome(const CallRecord& recorded, CallRecord& call) {
  const FunctionInfo& info = call.info();
  if (info.returns == Returns::kObject) {
    if (!IsHandleOf(recorded.result, info.result_kind)) Contradiction(recorded, "it succeeded, and made no object");
    call.result = Value::Object({info.result_kind, recorded.result.object.number});
    if (call.result != recorded.result) Contradiction(recorded, "it made an object of another kind");
  } else if (info.returns == Returns::kMapping) {
    const ObjectName mapped = MappedObject(recorded).object;
    if (recorded.result.type != ValueType::kAddress || recorded.result.object != mapped) {
      Contradiction(recorded, "its result is not in the object that it maps");
    }
    call.result = recorded.result;
  }
  for (size_t i = 0; i < recorded.outputs.size() && recorded.function == call.function; ++i) {
    const Role role = info.parameters[i].role;
    const Value& output = recorded.outputs[i];
    if ((role == Role::kNewEvent && IsHandleOf(output, ObjectKind::kEvent)) ||
        (role == Role::kOutNumber && IsPlainNumber(output)) ||
        (role == Role::kNewHandles && IsListOf(output, output.items.size(), [](const Value& item) {
           return item.null() || IsHandleOf(item, ObjectKind::kMutableCommand);
         }))) {
      call.outputs.resize(call.arguments.size());
      call.outputs[i] = output;
    }
  }
  if (info.Has(Role::kNewEvent)) {
    ArgumentOf(call, Role::kNewEvent) =
        Value{.type = call.Output(Role::kNewEvent).null() ? ValueType::kNull : ValueType::kPointer};
  }
}

}  // namespace

cl_command_queue_properties QueueFlagsIn(const Value& properties) {
  for (size_t i = 0; i < properties.items.size(); i += 2) {
    if (properties[i].number == CL_QUEUE_PROPERTIES) return properties[i + 1].number;
  }
  return properties.number;
}

Call Portable(const CallRecord& recorded) {
  const FunctionInfo& info = recorded.info();
  if (Imports(recorded)) {
    if (recorded[Param::kHostPtr].null()) Unsupported(recorded, "it imports memory that the trace lacks");
    CallRecord plain = recorded;
    Unimport(plain);
    return Portable(plain);
  }
  if (info.extension && !info.fetched) Unsupported(recorded, "it shares an object with OpenGL or EGL");
  if (info.Has(Param::kPipeSymbol)) Unsupported(recorded, "it uses a host pipe");
  if (info.id == Function::kUnknownFunction) Unsupported(recorded, "only a later cltape knows its function");
  if (RuleOf(info.id).kind == EffectKind::kNative) Unsupported(recorded, "it runs a function of the program");

  const bool by_type = info.id == Function::kCreateContextFromType;
  Call call = MadeUp(recorded.number, by_type ? Function::kCreateContext : info.id, {});
  call.origin = Call::Origin::kRecorded;
  if (by_type) ArgumentOf(call.record, Param::kDeviceList) = Value::List({});
  for (size_t i = 0; i < recorded.arguments.size() && !by_type; ++i) {
    const ParameterInfo& parameter = info.parameters[i];
    const Value& value = recorded.arguments[i];
    const bool dropped = parameter.role == Role::kCallback || parameter.role == Role::kUserData ||
                         parameter.role == Role::kOutStatuses || parameter.role == Role::kStatus;
    if (dropped || value.null()) continue;
    if (FitsRole(recorded, parameter, value)) {
      call.record.arguments[i] = value;
    } else if (value.type == ValueType::kPointer ||
               std::ranges::count(value.items, ValueType::kPointer, &Value::type) != 0) {
      Unsupported(recorded, Format("the trace does not hold what {} points to", parameter.name));
    } else {
      Contradiction(recorded, Format("{} has the wrong type or length", parameter.name));
    }
  }
  if (info.Has(Role::kColor)) {
    Value& color = ArgumentOf(call.record, Role::kColor);
    if (!color.null()) color.bytes.resize(sizeof(cl_float4));
  }
  UseOneDevice(call.record);
  CopyOutcome(recorded, call.record);
  if (Description facts = AmendmentIn(recorded.descriptions); facts.object)
    call.record.descriptions = {std::move(facts)};
  return call;
}

}  // namespace cltape::plan
