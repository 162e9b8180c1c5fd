#include "analysis/text/text_calls.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "analysis/text/text_values.h"
#include "base/text/text.h"
#include "cltape/error.h"

namespace cltape::text {
namespace {

bool IsOutput(Role role) { return role >= Role::kAnswer && role != Role::kStatus; }

bool IsScalar(const ParameterInfo& parameter) {
  const Role role = parameter.role;
  return role == Role::kNumber || role == Role::kBlocking || role == Role::kQuery || role == Role::kCapacity;
}

// In the units of the call's capacity.
std::optional<uint64_t> AnswerSize(const CallRecord& call) {
  const Value& answer = call.Output(Role::kAnswer);
  if (answer.type != Value::Type::kBytes && answer.type != Value::Type::kList) return std::nullopt;
  return (answer.bytes.size() + answer.items.size() * sizeof(uint64_t)) /
         call.info().Parameter(Role::kAnswer).element_size;
}

// What the arguments that have their length at `position` say that it is. None if they don't say, or differ.
std::optional<uint64_t> ImpliedLength(const CallRecord& call, size_t position) {
  std::optional<uint64_t> length;
  bool all_null = false;
  for (size_t i = 0; i < call.arguments.size(); ++i) {
    const ParameterInfo& parameter = call.info().parameters[i];
    const Value& value = call.arguments[i];
    if (parameter.length_from != static_cast<int>(position) || IsOutput(parameter.role)) continue;
    all_null |= value.null() && parameter.role != Role::kArgument;
    if (value.null()) continue;
    if (value.type == Value::Type::kPointer) return std::nullopt;
    const uint64_t unit = parameter.role == Role::kExecInfo ? sizeof(void*) : 1;
    const uint64_t size = value.object ? sizeof(void*) : value.bytes.size() + value.items.size() * unit;
    if (length && length != size) return std::nullopt;
    length = size;
  }
  return !length && all_null ? 0 : length;
}

// What an argument is if the line leaves it out; none if it must be there.
std::optional<Value> ImpliedArgument(const CallRecord& call, size_t position) {
  const ParameterInfo& parameter = call.info().parameters[position];
  if (parameter.role == Role::kCapacity) return Value::Number(AnswerSize(call).value_or(0));
  if (IsScalar(parameter)) {
    const std::optional<uint64_t> length = ImpliedLength(call, position);
    return length ? std::optional(Value::Number(*length)) : std::nullopt;
  }
  if (parameter.role == Role::kHandle) return std::nullopt;
  // What these point to is the call's data.
  const bool is_data =
      parameter.id == Param::kPtr || (parameter.role == Role::kCode && parameter.id != Param::kLengths);
  // The recorder asks for an answer's size even if the program doesn't.
  const bool written = IsOutput(parameter.role) && position < call.outputs.size() && !call.outputs[position].null() &&
                       (parameter.role != Role::kAnswerSize || call.Output(Role::kAnswer).null());
  return is_data || written ? Value{.type = Value::Type::kPointer} : Value{};
}

Value ImpliedOutput(const CallRecord& call, size_t position) {
  const bool is_size = call.info().parameters[position].role == Role::kAnswerSize;
  const std::optional<uint64_t> size = is_size ? AnswerSize(call) : std::nullopt;
  return size ? Value::Number(*size) : Value{};
}

// Catches the slips of an edit, such as a number where an object belongs.
void RequireFit(const ParameterInfo& parameter, const Value& value) {
  const auto require = [&](bool fits, std::string_view what) {
    if (!fits) throw Error(Format("{} must be {}, not {}", parameter.name, what, Spell(value).substr(0, 40)));
  };
  const bool absent = value.null() || value.type == Value::Type::kPointer;
  if (IsScalar(parameter)) return require(value.type == Value::Type::kNumber, "a number");
  switch (parameter.role) {
    case Role::kHandle:
      return require(absent || value.type == Value::Type::kObject, "an object");
    case Role::kNumbers:
      require(std::ranges::all_of(value.items, [](const Value& item) { return item.type == Value::Type::kNumber; }),
              "a list of numbers");
      [[fallthrough]];
    case Role::kHandles:
    case Role::kTexts:
    case Role::kProperties:
    case Role::kImageFormat:
    case Role::kImageDesc:
    case Role::kMemories:
    case Role::kConfigs:
      return require(absent || value.type == Value::Type::kList, "a list in square brackets");
    case Role::kText:
    case Role::kOptions:
      return require(absent || value.type == Value::Type::kBytes, "a string");
    case Role::kArgument:
      // A struct with pointers to SVM is a list of those, and of the bytes between them.
      if (!value.items.empty() && std::ranges::all_of(value.items, [](const Value& item) {
            return item.type == Value::Type::kAddress || item.type == Value::Type::kBytes;
          })) {
        return;
      }
      [[fallthrough]];
    case Role::kBytes:
    case Role::kColor:
      return require(value.type != Value::Type::kNumber && value.type != Value::Type::kList,
                     "an object, or bytes with a type as in int{1}");
    default:
      return;
  }
}

// Reads "name=". `given` has an entry for each parameter.
size_t ReadParameterName(Line& line, const FunctionInfo& info, std::vector<bool>& given) {
  const std::string_view name = line.Word("the name of a parameter");
  const auto found = std::ranges::find(info.parameters, name, &ParameterInfo::name);
  if (found == info.parameters.end()) {
    std::vector<std::string> names;
    for (const ParameterInfo& parameter : info.parameters) names.emplace_back(parameter.name);
    throw Error(Format("{} has no parameter {}; it has {}", info.name, Quote(name, 40), Join(names, ", ")));
  }
  const auto position = static_cast<size_t>(found - info.parameters.begin());
  if (given[position]) throw Error(Format("{} is given twice", name));
  given[position] = true;
  line.Expect("=");
  return position;
}

// Returns whether the size is "next".
bool ReadOutcome(Line& line, CallRecord& call) {
  const FunctionInfo& info = call.info();
  call.returned = true;
  const auto status = static_cast<int64_t>(ReadNumber(line));
  call.status = static_cast<cl_int>(status);
  if (call.status != status) throw Error(Format("{} is not a status", status));
  if (!line.Take("->")) return false;
  bool size_is_next = false;
  std::vector<bool> given(info.parameters.size());
  call.outputs.resize(info.parameters.size());
  do {
    if (line.TakeWord("result")) {
      line.Expect("=");
      call.result = ReadValue(line);
      continue;
    }
    const size_t position = ReadParameterName(line, info, given);
    if (!IsOutput(info.parameters[position].role)) {
      throw Error(Format("{} is not an output", info.parameters[position].name));
    }
    const bool is_next = info.parameters[position].role == Role::kAnswerSize && line.TakeWord("next");
    call.outputs[position] = is_next ? Value::Number(0) : ReadValue(line);
    size_is_next |= is_next;
  } while (line.Take(","));
  for (size_t i = 0; i < given.size(); ++i) {
    if (!given[i]) call.outputs[i] = ImpliedOutput(call, i);
  }
  if (std::ranges::all_of(call.outputs, &Value::null)) call.outputs.clear();
  return size_is_next;
}

bool IsSameQuestion(const CallRecord& call, const CallRecord& next) {
  if (call.function != next.function) return false;
  for (size_t i = 0; i < call.arguments.size(); ++i) {
    if (call.info().parameters[i].role < Role::kCapacity && call.arguments[i] != next.arguments[i]) return false;
  }
  return true;
}

}  // namespace

bool AsksSizeFor(const CallRecord& call, const CallRecord& next) {
  const std::optional<uint64_t> size = IsSameQuestion(call, next) ? AnswerSize(next) : std::nullopt;
  return size && call.Output(Role::kAnswer).null() && call.Output(Role::kAnswerSize) == Value::Number(*size);
}

std::string SpellCall(const CallRecord& call, bool size_is_next, std::string_view value_type) {
  const FunctionInfo& info = call.info();
  std::vector<std::string> parts;
  for (size_t i = 0; i < call.arguments.size(); ++i) {
    if (ImpliedArgument(call, i) == call.arguments[i]) continue;
    parts.push_back(
        Format("{}={}", info.parameters[i].name, SpellArgument(info.parameters[i], call.arguments[i], value_type)));
  }
  std::string text = Format("{}({})", info.name, Join(parts, ", "));
  if (!call.returned) return text + " unfinished";
  text += " = " + StatusName(call.status);
  parts.clear();
  if (!call.result.null()) parts.push_back("result=" + Spell(call.result));
  for (size_t i = 0; i < call.outputs.size(); ++i) {
    const ParameterInfo& parameter = info.parameters[i];
    const Value& value = call.outputs[i];
    if (ImpliedOutput(call, i) == value) continue;
    parts.push_back(Format("{}={}", parameter.name,
                           parameter.role == Role::kAnswer                       ? SpellAnswer(call.AnswerInfo(), value)
                           : parameter.role == Role::kAnswerSize && size_is_next ? "next"
                                                                                 : SpellArgument(parameter, value)));
  }
  return parts.empty() ? text : text + " -> " + Join(parts, ", ");
}

bool ReadCall(Line& line, CallRecord& call) {
  const std::string_view name = line.Word("a function");
  const FunctionInfo* info = FindFunction(name);
  if (info == nullptr) throw Error(Format("{} is not a function of OpenCL", Quote(name, 60)));
  call.function = info->id;
  call.arguments.resize(info->parameters.size());
  std::vector<bool> given(info->parameters.size());
  line.Expect("(");
  while (!line.Take(")")) {
    const size_t position = ReadParameterName(line, *info, given);
    call.arguments[position] = ReadValue(line);
    RequireFit(info->parameters[position], call.arguments[position]);
    if (!line.Sees(")") && !line.Take(",")) line.Fail(R"-("," or ")")-");
  }
  bool size_is_next = false;
  if (line.Take("=")) {
    size_is_next = ReadOutcome(line, call);
  } else if (!line.TakeWord("unfinished")) {
    line.Fail(R"("=" and a status, or "unfinished")");
  }
  for (size_t i = 0; i < given.size(); ++i) {
    if (given[i]) continue;
    const std::optional<Value> implied = ImpliedArgument(call, i);
    if (!implied)
      throw Error(Format("{} needs {}, which the other arguments don't imply", name, info->parameters[i].name));
    call.arguments[i] = *implied;
  }
  return size_is_next;
}

void TakeSizeFrom(const CallRecord* next, CallRecord& call) {
  const std::optional<uint64_t> size =
      next != nullptr && IsSameQuestion(call, *next) ? AnswerSize(*next) : std::nullopt;
  if (!size) throw Error("the size is \"next\", but the next record is not the same query with its answer");
  call.outputs[call.info().Position(Role::kAnswerSize)] = Value::Number(*size);
}

}  // namespace cltape::text
