#include "cltape/format.h"

#include <cmath>

#include "api/call/mutable_dispatch.h"
#include "api/record/typed_format.h"
#include "base/bytes/raw.h"
#include "base/text/parse.h"
#include "base/text/text.h"

namespace cltape {
namespace {

using Type = Value::Type;
constexpr size_t kTextLimit = 200;
constexpr size_t kListLimit = 16;

template <typename Item>
std::string Bracketed(size_t count, Item item) {
  std::vector<std::string> parts(std::min(count, kListLimit));
  for (size_t i = 0; i < parts.size(); ++i) parts[i] = item(i);
  if (count > kListLimit) parts.push_back(Format("... {} in all", count));
  return '[' + Join(parts, ", ") + ']';
}

template <typename Real>
std::string Spelled(Real value, std::string_view suffix) {
  std::string text = Format("{}", value);
  if (!std::isfinite(value)) return text;
  return text.append(text.find_first_of(".e") == std::string::npos ? ".0" : "").append(suffix);
}

// Of bytes whose type is not known. A small integer would be a denormal, and a negative one a NaN, which nobody means.
template <typename Real, typename Integer>
std::string Readings(std::string_view bytes, const char* integer_name, const char* real_name) {
  const auto real = ValueIn<Real>(bytes);
  const std::string integer = Format("{} as {}", ValueIn<Integer>(bytes), integer_name);
  const bool likely = std::isnormal(real) || std::isinf(real);
  return likely ? Format("{} or {} as {}", integer, RealLiteral(real), real_name) : integer;
}

std::string Scalar(std::string_view bytes) {
  // A trace without data has this in place of a fill pattern.
  const bool is_hash = bytes.size() == 39 && bytes.starts_with("xxh128:");
  if (is_hash) return Quote(bytes);
  if (bytes.size() == sizeof(float)) return Readings<float, int32_t>(bytes, "int", "float");
  if (bytes.size() == sizeof(double)) return Readings<double, int64_t>(bytes, "long", "double");
  return '{' + Hex(bytes) + '}';
}

std::string Plain(const Value& value, const Labeler& label) {
  switch (value.type) {
    case Type::kNull:
      return "null";
    case Type::kNumber:
      return std::to_string(value.number);
    case Type::kObject:
      return label ? label(value.object) : ToString(value.object);
    case Type::kAddress:
      return Format("{}+{}", Plain(Value::Object(value.object), label), value.number);
    case Type::kPointer:
      return "pointer";
    case Type::kBytes:
      return Quote(value.bytes, kTextLimit);
    case Type::kList:
      return Bracketed(value.items.size(), [&](size_t i) { return Plain(value[i], label); });
  }
  return {};
}

std::string ImageFormat(uint64_t order, uint64_t type) {
  return EnumName(EnumGroup::kChannelOrder, order) + '/' + EnumName(EnumGroup::kChannelType, type);
}

std::string ImageDesc(const Value& desc, const Labeler& label) {
  constexpr std::array kFields = {"",          "width",       "height",     "depth",   "array_size",
                                  "row_pitch", "slice_pitch", "mip_levels", "samples", "over"};
  std::vector<std::string> parts = {EnumName(EnumGroup::kMemObjectType, desc[kDescType].number)};
  for (size_t i = kDescWidth; i < kFields.size(); ++i) {
    if (desc[i].number != 0 || desc[i].object) parts.push_back(Format("{} {}", kFields[i], Plain(desc[i], label)));
  }
  return '{' + Join(parts, ", ") + '}';
}

std::string Properties(const Value& list, const Labeler& label) {
  const bool pairs = list[0].number != CL_DEVICE_PARTITION_BY_COUNTS;
  return Bracketed(list.items.size(), [&](size_t i) {
    if (list[i].type != Type::kNumber || (i > 0 && !pairs)) return Plain(list[i], label);
    const EnumGroup group = i % 2 == 0 ? EnumGroup::kProperty : PropertyGroup(list[i - 1].number);
    return group == EnumGroup::kNone ? Plain(list[i], label) : EnumName(group, list[i].number);
  });
}

std::string MutableUpdate(const Value& config, const Labeler& label, const ArgumentWriter& typed) {
  if (config.type != Type::kList) return Plain(config, label);
  const Value& command = config[kDispatchCommand];
  std::vector<std::string> parts = {Plain(command, label)};
  for (const auto& [field, caption] :
       {std::pair{kDispatchArgs, "arg"}, {kDispatchSvmArgs, "svm_arg"}, {kDispatchExecInfos, "exec_info"}}) {
    if (config[field].type == Type::kPointer) parts.push_back(Format("{} pointer", caption));
    for (const Value& setting : config[field].items) {
      const uint64_t key = setting[kSettingKey].number;
      const Value& value = setting[kSettingValue];
      if (field == kDispatchExecInfos) {
        parts.push_back(Format("{} = {}", EnumName(EnumGroup::kKernelExecInfo, key),
                               FormatKernelArgument({}, 0, value, label, {})));
      } else {
        const bool is_local = field == kDispatchArgs && value.null();
        parts.push_back(Format("{} {} = {}", caption, key,
                               is_local ? "null of " + ByteSize(setting[kSettingSize].number)
                                        : FormatKernelArgument(command.object, key, value, label, typed)));
      }
    }
  }
  if (const uint64_t dimensions = config[kDispatchWorkDim].number) parts.push_back(Format("work_dim {}", dimensions));
  for (const auto& [field, caption] : {std::pair{kDispatchOffset, "global_work_offset"},
                                       {kDispatchGlobalSize, "global_work_size"},
                                       {kDispatchLocalSize, "local_work_size"}}) {
    if (!config[field].null()) parts.push_back(Format("{} {}", caption, Plain(config[field], label)));
  }
  return '{' + Join(parts, ", ") + '}';
}

std::string Version(cl_version version) {
  return Format("{}.{}.{}", CL_VERSION_MAJOR(version), CL_VERSION_MINOR(version), CL_VERSION_PATCH(version));
}

std::string Element(const QueryInfo& query, std::string_view bytes) {
  switch (query.type) {
    case AnswerType::kEnum:
      return EnumName(query.value_group, static_cast<uint64_t>(ValueIn<int32_t>(bytes)));
    case AnswerType::kFlags:
      return EnumName(query.value_group, ValueIn<uint64_t>(bytes));
    case AnswerType::kFloat:
      return RealLiteral(ValueIn<float>(bytes));
    case AnswerType::kVersion:
      return Version(ValueIn<cl_version>(bytes));
    case AnswerType::kNameVersion:
      return Quote(UpToNul(bytes.substr(sizeof(cl_version)))) + ' ' + Version(ValueIn<cl_version>(bytes));
    case AnswerType::kImageFormat:
      return ImageFormat(ValueIn<cl_uint>(bytes), ValueIn<cl_uint>(bytes, sizeof(cl_uint)));
    default:
      return std::to_string(ValueIn<uint64_t>(bytes));
  }
}

std::string Answer(const QueryInfo& query, const Value& value, const Labeler& label) {
  if (query.type == AnswerType::kProperties && value.type == Type::kList) return Properties(value, label);
  if (value.type == Type::kList && !query.array && value.items.size() == 1) return Plain(value[0], label);
  if (value.type != Type::kBytes) return Plain(value, label);
  const std::string_view bytes = value.bytes;
  if (query.type == AnswerType::kText) return Quote(UpToNul(bytes), kTextLimit);
  const size_t size = ElementSize(query.type);
  if (size == 1 || bytes.size() % size != 0) return Scalar(bytes);
  if (!query.array && bytes.size() == size) return Element(query, bytes);
  return Bracketed(bytes.size() / size, [&](size_t i) { return Element(query, bytes.substr(i * size, size)); });
}

// Whether another argument shows what this one says.
bool IsShownLength(const CallRecord& call, size_t position) {
  const auto& parameters = call.info().parameters;
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (parameters[i].length_from != static_cast<int>(position)) continue;
    const Type type = call.arguments[i].type;
    if (type == Type::kList || type == Type::kBytes || type == Type::kObject) return true;
    if (type == Type::kNull && call.arguments[position].number == 0) return true;
  }
  return false;
}

bool IsLeftOut(const CallRecord& call, size_t position) {
  const ParameterInfo& parameter = call.info().parameters[position];
  const Value& value = call.arguments[position];
  if (parameter.role >= Role::kCapacity || parameter.role == Role::kUserData || parameter.role == Role::kCode) {
    return true;
  }
  if (parameter.id == Param::kPtr) return value.type == Type::kPointer;
  if (value.null() && parameter.id == Param::kCommandQueue) return call.info().category == Category::kRecord;
  if (value.null()) return parameter.role != Role::kHandle && parameter.role != Role::kArgument;
  return IsShownLength(call, position);
}

std::string_view Caption(const ParameterInfo& parameter) {
  if (parameter.name.starts_with("arg_")) return parameter.name.substr(4);
  if (parameter.group == EnumGroup::kBool) return parameter.role == Role::kBlocking ? "" : parameter.name;
  const bool speaks =
      parameter.group != EnumGroup::kNone || parameter.kind != ObjectKind::kNone || parameter.id == Param::kSize ||
      parameter.role == Role::kText || parameter.role == Role::kProperties || parameter.role == Role::kImageFormat ||
      parameter.role == Role::kImageDesc || parameter.role == Role::kCallback || parameter.role == Role::kAnswer;
  return speaks ? "" : parameter.name;
}

std::string Captioned(std::string_view caption, const std::string& text) {
  return caption.empty() ? text : Format("{} {}", caption, text);
}

}  // namespace

EnumGroup PropertyGroup(uint64_t property) {
  if (property == CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN) return EnumGroup::kDeviceAffinityDomain;
  const auto name = static_cast<cl_uint>(property);
  const EnumGroup group = FindQuery(EnumGroup::kCommandQueueInfo, name).value_group;
  return group != EnumGroup::kNone ? group : FindQuery(EnumGroup::kSamplerInfo, name).value_group;
}

std::string RealLiteral(float value, std::string_view suffix) { return Spelled(value, suffix); }
std::string RealLiteral(double value) { return Spelled(value, ""); }

std::string FormatBytes(std::string_view bytes) {
  const bool scalar = bytes.size() == sizeof(float) || bytes.size() == sizeof(double);
  return scalar ? Format("{}  ({})", Scalar(bytes), Hex(bytes)) : Hex(bytes);
}

std::string FormatKernelArgument(ObjectName owner, uint64_t index, const Value& value, const Labeler& label,
                                 const ArgumentWriter& typed) {
  if (value.type != Type::kBytes) return Plain(value, label);
  // A trace without data has the text of a hash in their place.
  if (value.bytes.starts_with("keyed:")) return Quote(value.bytes, kTextLimit);
  const std::string text = typed ? typed(owner, index, value.bytes) : "";
  return text.empty() ? Scalar(value.bytes) : text;
}

std::string FormatArgument(const CallRecord& call, size_t position, const Labeler& label) {
  return FormatArgument(call, position, label, {});
}

std::string FormatArgument(const CallRecord& call, size_t position, const Labeler& label, const ArgumentWriter& typed) {
  const ParameterInfo& parameter = call.info().parameters[position];
  const Value& value = call.arguments[position];
  if (value.type == Type::kNumber) {
    if (parameter.role == Role::kBlocking) return value.number != 0 ? "blocking" : "non-blocking";
    if (parameter.group != EnumGroup::kNone) return EnumName(parameter.group, value.number);
    if (parameter.id == Param::kSize) return ByteSize(value.number);
  }
  if (value.type == Type::kList) {
    if (parameter.role == Role::kProperties) return Properties(value, label);
    if (parameter.role == Role::kImageFormat) return ImageFormat(value[0].number, value[1].number);
    if (parameter.role == Role::kImageDesc) return ImageDesc(value, label);
    if (parameter.role == Role::kConfigs) {
      return Bracketed(value.items.size(), [&](size_t i) { return MutableUpdate(value[i], label, typed); });
    }
  }
  if (value.type == Type::kBytes && parameter.role != Role::kText && parameter.role != Role::kOptions) {
    if (parameter.id != Param::kArgValue) return FormatKernelArgument({}, 0, value, label, {});
    return FormatKernelArgument(call[Param::kKernel].object, call[Param::kArgIndex].number, value, label, typed);
  }
  return parameter.role == Role::kCallback && !value.null() ? "callback" : Plain(value, label);
}

std::string FormatOutput(const CallRecord& call, size_t position, const Labeler& label) {
  if (position >= call.outputs.size()) return "null";
  const ParameterInfo& parameter = call.info().parameters[position];
  const Value& value = call.outputs[position];
  if (parameter.role == Role::kAnswer) return Answer(call.AnswerInfo(), value, label);
  if (parameter.role == Role::kOutStatuses) {
    return Bracketed(value.items.size(), [&](size_t i) { return StatusName(static_cast<cl_int>(value[i].number)); });
  }
  return parameter.group != EnumGroup::kNone ? EnumName(parameter.group, value.number) : Plain(value, label);
}

std::string FormatEntry(const CallRecord& call, const Labeler& label) { return FormatEntry(call, label, {}); }

std::string FormatEntry(const CallRecord& call, const Labeler& label, const ArgumentWriter& typed) {
  std::vector<std::string> parts;
  if (call.function == Function::kUnknownFunction) {
    for (const Value& argument : call[Param::kArguments].items) parts.push_back(Plain(argument, label));
    return Format("{}({})", Quote(call[Param::kFuncName].bytes, kTextLimit), Join(parts, ", "));
  }
  for (size_t i = 0; i < call.arguments.size(); ++i) {
    if (IsLeftOut(call, i)) continue;
    const ParameterInfo& parameter = call.info().parameters[i];
    const bool is_wait_list = parameter.id == Param::kEventList && call.info().category == Category::kCommand;
    parts.push_back(Captioned(is_wait_list ? "after" : Caption(parameter), FormatArgument(call, i, label, typed)));
  }
  return Format("{}({})", call.info().name, Join(parts, ", "));
}

std::string FormatCall(const CallRecord& call, const Labeler& label) { return FormatCall(call, label, {}); }

std::string FormatCall(const CallRecord& call, const Labeler& label, const ArgumentWriter& typed) {
  std::string text = FormatEntry(call, label, typed);
  if (!call.returned) return text;
  const FunctionInfo& info = call.info();
  const bool has_status = info.returns == Returns::kStatus || info.Has(Role::kStatus);
  std::vector<std::string> given;
  if (!call.result.null() || (!has_status && info.returns != Returns::kNothing)) {
    given.push_back(Plain(call.result, label));
  }
  for (size_t i = 0; i < call.outputs.size(); ++i) {
    const ParameterInfo& parameter = info.parameters[i];
    const bool is_size = parameter.role == Role::kAnswerSize;
    if (call.outputs[i].null() || (is_size && !call.Output(Role::kAnswer).null())) continue;
    const std::string_view caption = !is_size ? Caption(parameter) : info.Has(Role::kQuery) ? "size" : "count";
    given.push_back(Captioned(caption, FormatOutput(call, i, label)));
  }
  if (has_status) text += " = " + StatusName(call.status);
  return given.empty() ? text : text + " -> " + Join(given, ", ");
}

}  // namespace cltape
