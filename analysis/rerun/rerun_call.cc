#include "analysis/rerun/rerun_call.h"

#include <cstring>

#include "api/call/mutable_dispatch.h"
#include "base/bytes/raw.h"

namespace cltape::rerun {
namespace {

uint64_t AsWord(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

}  // namespace

LiveCall::LiveCall(const plan::Call& planned, const Resources& resources)
    : planned_(planned), resources_(resources), call_(planned.record.function) {
  for (size_t i = 0; i < planned.record.arguments.size(); ++i) call_.Set(call_.info().parameters[i].id, Word(i));
}

// Aligned, and followed by zeros: they end a string, or a list of properties that stops in the middle of a pair.
uint64_t LiveCall::Keep(const void* bytes, size_t size) {
  std::vector<uint64_t>& words = arrays_.emplace_back(size / sizeof(uint64_t) + 3);
  if (size != 0) std::memcpy(words.data(), bytes, size);
  return AsWord(words.data());
}

uint64_t LiveCall::Item(const Value& value) const {
  if (value.type == Value::Type::kBytes) return AsWord(value.bytes.c_str());
  return value.type == Value::Type::kNumber ? value.number : AsWord(resources_.Pointer(value));
}

uint64_t LiveCall::Code(const ParameterInfo& parameter) {
  const uint64_t code = AsWord(planned_.code.c_str());
  const uint64_t size = planned_.code.size();
  switch (parameter.id) {
    case Param::kCount:
      return 1;
    case Param::kLength:
      return size;
    case Param::kIl:
      return code;
    case Param::kLengths:
      return Keep(&size, sizeof size);
    default:
      return Keep(&code, sizeof code);
  }
}

uint64_t LiveCall::Word(size_t position) {
  const ParameterInfo& parameter = call_.info().parameters[position];
  const Value& value = planned_.record.arguments[position];
  if (static_cast<int>(position) == planned_.host_position)
    return AsWord(resources_.Start(planned_.host)) + planned_.host_offset;
  if (parameter.role == Role::kCode) return Code(parameter);
  if (value.null()) return 0;
  if (parameter.role == Role::kNewEvent || parameter.role == Role::kOutNumber) return AsWord(&outputs_[position]);
  if (parameter.role == Role::kNewHandles) {
    const std::vector<uint64_t> room(std::max<size_t>(1, planned_.record[Param::kHandles].items.size()));
    return Keep(room.data(), room.size() * sizeof(uint64_t));
  }
  if (parameter.role == Role::kConfigs || parameter.id == Param::kSyncPoints) {
    Value list = value;
    for (Value& item : list.items) {
      item = Value::Number(parameter.role == Role::kConfigs
                               ? Dispatch(item)
                               : resources_.SyncPoint(planned_.record[Param::kCommandBuffer].object, item.number));
    }
    return Packed(list, false, parameter.element_size == sizeof(cl_uint) ? sizeof(cl_uint) : sizeof(void*));
  }

  if (parameter.role == Role::kImageFormat) {
    const cl_image_format format{static_cast<cl_uint>(value[0].number), static_cast<cl_uint>(value[1].number)};
    return Keep(&format, sizeof format);
  }
  if (parameter.role == Role::kImageDesc) {
    cl_image_desc desc{};
    desc.image_type = static_cast<cl_mem_object_type>(value[kDescType].number);
    desc.image_width = value[kDescWidth].number;
    desc.image_height = value[kDescHeight].number;
    desc.image_depth = value[kDescDepth].number;
    desc.image_array_size = value[kDescArraySize].number;
    desc.image_row_pitch = value[kDescRowPitch].number;
    desc.image_slice_pitch = value[kDescSlicePitch].number;
    desc.num_mip_levels = static_cast<cl_uint>(value[kDescMipLevels].number);
    desc.num_samples = static_cast<cl_uint>(value[kDescSamples].number);
    desc.buffer = static_cast<cl_mem>(resources_.Pointer(value[kDescMemObject]));
    return Keep(&desc, sizeof desc);
  }
  const bool narrow = parameter.role == Role::kNumbers && parameter.element_size == sizeof(cl_uint);
  return Packed(value, parameter.role == Role::kArgument, narrow ? sizeof(cl_uint) : sizeof(uint64_t));
}

// A kernel's argument is passed by its address, even if it is a handle.
uint64_t LiveCall::Packed(const Value& value, bool as_argument, size_t number_size) {
  if (value.type == Value::Type::kBytes) return Keep(value.bytes.data(), value.bytes.size());
  if (value.null() || (value.type != Value::Type::kList && !as_argument)) return Item(value);
  std::string bytes;
  for (const Value& item : value.type == Value::Type::kList ? std::span(value.items) : std::span(&value, 1)) {
    const uint64_t word = Item(item);
    bytes +=
        as_argument && item.type == Value::Type::kBytes ? std::string_view(item.bytes) : BytesOf(word, number_size);
  }
  return Keep(bytes.data(), bytes.size());
}

uint64_t LiveCall::Dispatch(const Value& config) {
  const auto count = [&](DispatchField field) { return static_cast<cl_uint>(config[field].items.size()); };
  const auto settings = [&](DispatchField field) {
    std::vector<MutableSetting> list;
    for (const Value& one : config[field].items) {
      list.push_back({static_cast<cl_uint>(one[kSettingKey].number), one[kSettingSize].number,
                      reinterpret_cast<void*>(Packed(one[kSettingValue], field == kDispatchArgs))});
    }
    return reinterpret_cast<const MutableSetting*>(list.empty() ? 0 : Keep(list.data(), list.size() * sizeof list[0]));
  };
  const auto sizes = [&](DispatchField field) { return reinterpret_cast<const size_t*>(Packed(config[field], false)); };
  const MutableDispatch dispatch{static_cast<cl_mutable_command_khr>(resources_.Pointer(config[kDispatchCommand])),
                                 count(kDispatchArgs),
                                 count(kDispatchSvmArgs),
                                 count(kDispatchExecInfos),
                                 static_cast<cl_uint>(config[kDispatchWorkDim].number),
                                 settings(kDispatchArgs),
                                 settings(kDispatchSvmArgs),
                                 settings(kDispatchExecInfos),
                                 sizes(kDispatchOffset),
                                 sizes(kDispatchGlobalSize),
                                 sizes(kDispatchLocalSize)};
  return Keep(&dispatch, sizeof dispatch);
}

}  // namespace cltape::rerun
