#include "analysis/reproducer/cpp_calls.h"

#include <algorithm>
#include <array>
#include <boost/algorithm/string.hpp>
#include <string_view>

#include "analysis/reports/file_name.h"
#include "api/call/mutable_dispatch.h"
#include "base/text/text.h"
#include "cltape/enums.h"
#include "cltape/format.h"
#include "model/effects/rules.h"

namespace cltape::cpp {
namespace {

constexpr size_t kMaxInlineBytes = 128;

std::string TypeOf(ObjectKind kind) {
  if (kind == ObjectKind::kSvm) return "Address";
  if (IsMemory(kind)) return "cl_mem";
  if (kind == ObjectKind::kQueue) return "cl_command_queue";
  if (kind > ObjectKind::kSvm)
    return Format("cl_{}_{}", ToString(kind), kind == ObjectKind::kAccelerator ? "intel" : "khr");
  return Format("cl_{}{}", ToString(kind), kind == ObjectKind::kDevice || kind == ObjectKind::kPlatform ? "_id" : "");
}

std::string Named(EnumGroup group, uint64_t value) {
  return group == EnumGroup::kNone ? Integer(value) : boost::replace_all_copy(EnumName(group, value), "|", " | ");
}

std::string PropertyType(const FunctionInfo& info) {
  if (info.fetched) return "cl_ulong";
  if (info.result_kind == ObjectKind::kContext) return "cl_context_properties";
  if (info.result_kind == ObjectKind::kBuffer || info.result_kind == ObjectKind::kImage) return "cl_mem_properties";
  return Format("cl_{}_properties", ToString(info.result_kind));
}

// What stands before the arguments; see exported/extensions.h.
std::string Callee(const FunctionInfo& info) {
  if (!info.fetched) return std::string(info.name);
  const std::string_view since = info.id == Function::kUpdateMutableCommandsKHR       ? "0, 9, 2"
                                 : info.id == Function::kSetKernelArgDevicePointerEXT ? "1, 0, 2"
                                                                                      : "";
  return Format("{}<{}>(\"{}\"{})", info.Has(Param::kSyncPoint) && !info.Has(Param::kKernel) ? "Command" : "Extension",
                info.signature, info.name,
                since.empty() ? "" : Format(", \"{}\", CL_MAKE_VERSION({})", info.extension_name, since));
}

// The copy of a file in kernels/ that shows what the recorded kernels write, once the user has edited it.
void WriteRecorded(Folder& folder, const std::string& name, std::string_view text) {
  folder.Write("recorded/" + name, text);
}

// A bare number says little in a call with a dozen arguments.
bool NeedsCaption(const FunctionInfo& info, size_t position, const std::string& text) {
  const ParameterInfo& parameter = info.parameters[position];
  const auto counts = [&](const ParameterInfo& other) { return other.length_from == static_cast<int>(position); };
  if (parameter.role == Role::kNumbers || parameter.role == Role::kBlocking) return true;
  return parameter.role == Role::kNumber && text[0] >= '0' && text[0] <= '9' && parameter.id != Param::kArgIndex &&
         (parameter.id == Param::kArgSize || std::ranges::none_of(info.parameters, counts));
}

}  // namespace

std::string Variables::Declare(const std::string& type, const std::string& name) {
  return declared_[type].emplace_back(name);
}

std::string Variables::Of(ObjectName object, const std::string& label) {
  if (object == plan::kPlatform || object == plan::kDevice) return std::string(ToString(object.kind));
  std::string& name = objects_[object];
  if (!name.empty()) return name;
  name = object.kind == ObjectKind::kEvent && object.number > plan::kMadeUpEvents
             ? Format("own_event{}", object.number - plan::kMadeUpEvents)
             : Format("{}{}{}{}", ToString(object.kind), object.number, label.empty() ? "" : "_", label);
  return Declare(TypeOf(object.kind), name);
}

std::string Variables::Of(plan::Area area) {
  std::string& name = areas_[area];
  if (name.empty()) name = Declare("Address", Format("host{}", area));
  return name;
}

std::string Variables::AddressOf(ObjectName memory) {
  return memory.kind == ObjectKind::kSvm ? Of(memory) : Format("DeviceAddress({})", Of(memory));
}

std::string Variables::OfSyncPoint(ObjectName buffer, uint64_t point) {
  const std::string name = Format("{}_point{}", Of(buffer), point);
  return sync_points_.insert(name).second ? Declare("cl_uint", name) : name;
}

std::vector<std::string> CallPrinter::Statements(const plan::Call& call) {
  const CallRecord& record = call.record;
  const FunctionInfo& info = record.info();
  std::vector<std::string> statements;
  if (info.Has(Role::kCode)) PrepareCode(call, statements);
  if (!call.headers.empty()) PrepareHeaders(call, statements);
  const auto code = programs_.find(record[Param::kProgram].object);
  if (record.function == Function::kCreateKernel && code != programs_.end()) {
    statements.push_back("// From " + code->second);
    const std::vector<KernelSignature>& all = files_.at(code->second);
    const auto kernel = std::ranges::find(all, record[Param::kKernelName].bytes, &KernelSignature::name);
    if (kernel != all.end() && kernel->certain) kernels_[record.result.object] = kernel->parameters;
  }
  if (record[Role::kImageDesc][kDescType].number == CL_MEM_OBJECT_IMAGE1D_ARRAY) {
    image_rows_are_slices_.insert(record.result.object);
  }

  const std::string result = Result(call);
  std::vector<std::string> arguments;
  for (size_t i = 0; i < record.arguments.size(); ++i) {
    const std::string text = Argument(call, i);
    arguments.push_back(NeedsCaption(info, i, text) ? Format("/*{}=*/{}", info.parameters[i].name, text) : text);
  }
  std::string expression = Format("{}({})", Callee(info), Join(arguments, ", "));
  if (info.returns == Returns::kMapping) expression = Format("static_cast<Address>({})", expression);
  if (info.result_kind == ObjectKind::kSvm)
    expression = Format("{}({})", info.Has(Role::kStatus) ? "static_cast<Address>" : "Allocated", expression);
  if (info.category == Category::kBuild) {
    statements.push_back(Format("CL_BUILD({}, {}, {} = {});", record.number,
                                result.empty() ? Plain(record[Param::kProgram]) : result,
                                result.empty() ? "status" : result, expression));
  } else if (!result.empty()) {
    statements.push_back(Format("CL_NEW({}, {} = {});", record.number, result, expression));
  } else {
    statements.push_back(info.returns == Returns::kNothing ? expression + ';'
                                                           : Format("CL({}, {});", record.number, expression));
  }
  const Value& remapped = info.Has(Param::kHandles) ? record.Output(Role::kNewHandles) : Value::Null();
  for (size_t i = 0; i < remapped.items.size(); ++i) {
    statements.push_back(Format("{} = remapped{}[{}];", Plain(remapped[i]), record.number, i));
  }
  return statements;
}

void CallPrinter::PrepareCode(const plan::Call& call, std::vector<std::string>& statements) {
  const ObjectName program = call.record.result.object;
  const bool is_source = call.record.function == Function::kCreateProgramWithSource;
  std::vector<KernelSignature> kernels = is_source ? FindKernels(call.code) : std::vector<KernelSignature>();
  const std::string label = kernels.size() == 1 ? '_' + SafeFileName(Identifier(kernels[0].name)) : "";
  const char* extension = is_source ? ".cl" : call.record.info().Has(Param::kIl) ? ".spv" : ".bin";
  const std::string file =
      folder_.WriteOnce(Format("kernels/program{}{}", program.number, label), extension, call.code);
  programs_[program] = file;
  if (files_.try_emplace(file, std::move(kernels)).second) WriteRecorded(folder_, file, call.code);
  statements.push_back(Format("code = Bytes({});", Literal(file)));
}

void CallPrinter::PrepareHeaders(const plan::Call& call, std::vector<std::string>& statements) {
  std::string identity;
  for (const plan::Header& header : call.headers) identity += ToString(Hash(header.name)) + ToString(Hash(header.text));
  std::string& folder = header_folders_[Hash(identity)];
  if (folder.empty()) {
    folder = Format("kernels/headers{}", header_folders_.size());
    for (const plan::Header& header : call.headers) {
      folder_.Write(folder + '/' + header.name, header.text);
      WriteRecorded(folder_, folder + '/' + header.name, header.text);
    }
  }
  statements.push_back(Format("EnterHeaders({});", Literal(folder)));
}

// The variable that takes what the call returns; empty if that is a status.
std::string CallPrinter::Result(const plan::Call& call) {
  const CallRecord& record = call.record;
  std::string name;
  if (record.info().returns == Returns::kObject) {
    name = variables_.Of(record.result.object, Identifier(record[Param::kKernelName].bytes));
  } else if (record.info().returns == Returns::kMapping) {
    name = variables_.Declare("Address", Format("mapping{}", call.opens));
  }
  if (call.opens != 0) variables_.Open(call.opens, name);
  if (const EffectRule& rule = RuleOf(record.function); rule.kind == EffectKind::kMap && rule.to.row_pitch) {
    const std::string row = variables_.Declare("size_t", name + "_row_pitch");
    const std::string slice = variables_.Declare("size_t", name + "_slice_pitch");
    pitches_[call.opens] = {image_rows_are_slices_.contains(record[Param::kImage].object) ? slice : row, slice};
  }
  return name;
}

std::string CallPrinter::Argument(const plan::Call& call, size_t position) {
  const CallRecord& record = call.record;
  const FunctionInfo& info = record.info();
  const ParameterInfo& parameter = info.parameters[position];
  const Value& value = record.arguments[position];
  if (static_cast<int>(position) == call.host_position) return variables_.Of(call.host);
  if (parameter.id == Param::kPattern && call.origin == plan::Call::Origin::kMadeUp) return "&unwritten";
  switch (parameter.role) {
    case Role::kStatus:
      return "&status";
    case Role::kNewEvent:
      return value.null() ? "nullptr" : '&' + Plain(record.Output(Role::kNewEvent));
    case Role::kNewHandles: {
      const Value& made = record.Output(Role::kNewHandles);
      if (made.items.empty()) return "nullptr";
      if (!info.Has(Param::kHandles)) return made[0].null() ? "nullptr" : '&' + Plain(made[0]);
      variables_.Declare(TypeOf(parameter.kind), Format("remapped{}[{}]", record.number, made.items.size()));
      return Format("remapped{}", record.number);
    }
    case Role::kDeviceAddress:
      return value.null() ? "0" : Format("reinterpret_cast<cl_ulong>({})", Plain(value));
    case Role::kOutNumber:
      if (const Value& point = record.Output(Param::kSyncPoint); !point.null()) {
        return '&' + variables_.OfSyncPoint(record[Param::kCommandBuffer].object, point.number);
      }
      if (RuleOf(record.function).kind != EffectKind::kMap) return "nullptr";
      return Format("&{}_{}", variables_.Of(call.opens), parameter.name.substr(std::string_view("image_").size()));
    case Role::kCode:
      if (parameter.id == Param::kStrings) return "Array<const char*>({code.data()})";
      if (parameter.id == Param::kBinaries) return "Array({reinterpret_cast<const unsigned char*>(code.data())})";
      if (parameter.id == Param::kLengths) return "Sizes({code.size()})";
      return parameter.id == Param::kCount ? "1" : parameter.id == Param::kIl ? "code.data()" : "code.size()";
    case Role::kOptions:
      return call.headers.empty() ? Plain(value) : Literal("-I . " + value.bytes);
    case Role::kNumber:
    case Role::kBlocking:
      if (const KernelParameter* own = parameter.id == Param::kArgIndex ? ParameterOf(record) : nullptr) {
        return Format("/*{}*/ {}", Identifier(own->name), value.number);
      }
      if (parameter.id == Param::kArgSize && !record[Role::kArgument].null()) {
        return BytesArgument(record, record[Role::kArgument]).size;
      }
      return Named(parameter.group, value.number);
    case Role::kExecInfo:
      if (value.type == Value::Type::kList) return List(record, parameter, value);
      [[fallthrough]];
    case Role::kArgument:
    case Role::kBytes:
    case Role::kColor:
      return value.null() ? "nullptr" : BytesArgument(record, value).pointer;
    default:
      return value.type == Value::Type::kList ? List(record, parameter, value) : Plain(value);
  }
}

std::string CallPrinter::Plain(const Value& value) {
  if (value.type == Value::Type::kNumber) return Integer(value.number);
  if (value.type == Value::Type::kBytes) return Literal(value.bytes);
  if (!value.object) return "nullptr";
  const std::string name =
      value.type == Value::Type::kAddress ? variables_.AddressOf(value.object) : variables_.Of(value.object);
  return value.number == 0 ? name : Format("{} + {}", name, Integer(value.number));
}

std::string CallPrinter::List(const CallRecord& call, const ParameterInfo& parameter, const Value& list) {
  std::vector<std::string> items;
  items.reserve(list.items.size() + 1);
  for (const Value& item : list.items) {
    items.push_back(parameter.role == Role::kConfigs ? Dispatch(call, item)
                    : parameter.id == Param::kSyncPoints
                        ? variables_.OfSyncPoint(call[Param::kCommandBuffer].object, item.number)
                        : Plain(item));
  }
  switch (parameter.role) {
    case Role::kHandles:
      return items.size() == 1 ? '&' + items[0] : Format("Array<{}>({})", TypeOf(parameter.kind), Braced(items));
    case Role::kNumbers:
      return Format("{}({})", parameter.element_size == sizeof(cl_uint) ? "Array<cl_uint>" : "Sizes", Braced(items));
    case Role::kTexts:
      return Format("Array<const char*>({})", Braced(items));
    case Role::kImageFormat:
      return Format("One(cl_image_format{{{}, {}}})", Named(EnumGroup::kChannelOrder, list[0].number),
                    Named(EnumGroup::kChannelType, list[1].number));
    case Role::kImageDesc: {
      constexpr std::array kFields = {"",          "width",       "height",     "depth",   "array_size",
                                      "row_pitch", "slice_pitch", "mip_levels", "samples", "buffer"};
      items.at(kDescType) = Named(EnumGroup::kMemObjectType, list[kDescType].number);
      for (size_t i = kDescWidth; i < kFields.size(); ++i) items.at(i) = Format("/*{}=*/{}", kFields[i], items.at(i));
      return Format("One(ImageDesc({}))", Join(items, ", "));
    }
    case Role::kProperties: {
      const std::string type = PropertyType(call.info());
      for (size_t i = 0; i < items.size(); ++i) {
        const EnumGroup group = i % 2 == 0 ? EnumGroup::kProperty : PropertyGroup(list[i - 1].number);
        items[i] = list[i].object ? Format("reinterpret_cast<{}>({})", type, items[i]) : Named(group, list[i].number);
      }
      items.emplace_back("0");
      return Format("Array<{}>({})", type, Braced(items));
    }
    default:
      return Format("Array<{}void*>({})", RuleOf(call.function).kind == EffectKind::kFree ? "" : "const ",
                    Braced(items));
  }
}

std::string CallPrinter::Dispatch(const CallRecord& call, const Value& config) {
  std::vector<std::string> fields = {Plain(config[kDispatchCommand])};
  constexpr std::array kLists = {kDispatchArgs, kDispatchSvmArgs, kDispatchExecInfos};
  for (const DispatchField field : kLists) fields.push_back(Integer(config[field].items.size()));
  fields.push_back(Plain(config[kDispatchWorkDim]));
  for (const DispatchField field : kLists) {
    std::vector<std::string> settings;
    for (const Value& one : config[field].items) {
      const Value& value = one[kSettingValue];
      const bool by_address = field != kDispatchSvmArgs && !value.null();
      settings.push_back(Braced({Plain(one[kSettingKey]), Plain(one[kSettingSize]),
                                 by_address ? BytesArgument(call, value).pointer : Plain(value)}));
    }
    fields.push_back(settings.empty() ? "nullptr" : Format("Array<Setting>({})", Braced(settings)));
  }
  for (const DispatchField field : {kDispatchOffset, kDispatchGlobalSize, kDispatchLocalSize}) {
    fields.push_back(
        config[field].null()
            ? "nullptr"
            : List(call, Info(Function::kEnqueueNDRangeKernel).Parameter(Param::kGlobalWorkSize), config[field]));
  }
  return Format("One(Dispatch{})", Braced(fields));
}

const KernelParameter* CallPrinter::ParameterOf(const CallRecord& call) const {
  const auto kernel = kernels_.find(call[Param::kKernel].object);
  const uint64_t index = call[Param::kArgIndex].number;
  const bool known = call.info().Has(Param::kArgIndex) && kernel != kernels_.end() && index < kernel->second.size();
  return known ? &kernel->second[index] : nullptr;
}

Constant CallPrinter::BytesArgument(const CallRecord& call, const Value& value) {
  if (value.type == Value::Type::kObject) return {'&' + Plain(value), Format("sizeof({})", TypeOf(value.object.kind))};
  if (value.type == Value::Type::kList) {
    std::string fields = "Bytes()";
    for (const Value& field : value.items) {
      const Constant part = field.object ? Constant{Format("One<const void*>({})", Plain(field)), "sizeof(void*)"}
                                         : ConstantOf(field.bytes, {});
      fields += Format(".Add({}, {})", part.pointer, part.size);
    }
    return {fields + ".data()", Integer(call[Param::kArgSize].number)};
  }
  if (value.bytes.size() > kMaxInlineBytes) {
    const std::string file = folder_.WriteOnce(Format("data/call{}_argument", call.number), ".bin", value.bytes);
    return {Format("Bytes({}, {}).data()", Literal(file), value.bytes.size()), Integer(value.bytes.size())};
  }
  const KernelParameter* parameter = ParameterOf(call);
  return ConstantOf(value.bytes, ParseElementType(parameter != nullptr ? parameter->type : "").value_or(ElementType{}));
}

}  // namespace cltape::cpp
