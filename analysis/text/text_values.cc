#include "analysis/text/text_values.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <type_traits>
#include <unordered_map>
#include <utility>
#include <vector>

#include "analysis/walk/element_type.h"
#include "base/text/text.h"
#include "cltape/error.h"
#include "cltape/format.h"

namespace cltape::text {
namespace {

using Type = Value::Type;

// Calls visit(T()) for a number type of OpenCL C. False for any other word.
template <typename Visit>
bool WithNumberType(std::string_view type, Visit visit) {
  const auto is = [&](std::string_view name, auto zero) {
    if (name == type) visit(zero);
    return name == type;
  };
  return is("float", float()) || is("int", int32_t()) || is("double", double()) || is("uint", uint32_t()) ||
         is("long", int64_t()) || is("ulong", uint64_t()) || is("short", int16_t()) || is("ushort", uint16_t()) ||
         is("char", int8_t()) || is("uchar", uint8_t());
}

// The bits of a small integer make a denormal, and those of a negative one a NaN.
template <typename T>
bool IsLikely(T value) {
  if constexpr (std::is_integral_v<T>) {
    return value > -(T{1} << (6 * sizeof(T))) && value < T{1} << (6 * sizeof(T));
  } else {
    return value == 0 || (std::abs(value) > 1e-12 && std::abs(value) < 1e12);
  }
}

template <typename T>
bool MostAreLikely(std::string_view bytes) {
  const size_t count = bytes.size() / sizeof(T);
  size_t unlikely = 0;
  for (size_t i = 0; i < count; ++i) unlikely += IsLikely(ElementAt<T>(bytes, i)) ? 0 : 1;
  return bytes.size() % sizeof(T) == 0 && unlikely <= count / 16;
}

template <typename T>
T ReadElement(std::string_view type, Line& line) {
  const std::string_view word = line.NextWord();
  T value{};
  bool fits = false;
  if constexpr (std::is_integral_v<T>) {
    const uint64_t number = ReadNumber(line);
    value = static_cast<T>(number);
    const bool negative = word.starts_with('-') && number != 0;
    fits = static_cast<uint64_t>(value) == number && (word.starts_with("CL_") || std::cmp_less(value, 0) == negative);
  } else {
    const std::string_view digits = line.Word("a number").substr(word.starts_with('+') ? 1 : 0);
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
    const std::string_view suffix(end, digits.data() + digits.size());
    fits = error == std::errc() && (suffix.empty() || suffix == "f");
  }
  if (!fits) throw Error(Format("{} is not a value of the type {}", Quote(word, 40), type));
  return value;
}

std::string Braced(std::string_view type, std::string_view bytes) {
  const std::string elements = SpellElements(type, bytes);
  return Format("{}{{{}}}", type, elements);
}

template <typename Item>
std::string SpellList(const Value& list, Item item) {
  std::vector<std::string> parts(list.items.size());
  for (size_t i = 0; i < parts.size(); ++i) parts[i] = item(i);
  return '[' + Join(parts, ", ") + ']';
}

std::string SpellProperties(const Value& list) {
  return SpellList(list, [&](size_t i) {
    const EnumGroup group = i % 2 == 0 ? EnumGroup::kProperty : PropertyGroup(list[i - 1].number);
    return Spell(list[i], list[0].number != CL_DEVICE_PARTITION_BY_COUNTS || i == 0 ? group : EnumGroup::kNone);
  });
}

// Empty if a name is followed by anything but zeros.
std::string SpellNameVersions(std::string_view bytes) {
  std::vector<std::string> parts;
  for (size_t i = 0; i < bytes.size() / sizeof(cl_name_version); ++i) {
    const auto entry = ElementAt<cl_name_version>(bytes, i);
    const std::string_view padded(entry.name, sizeof entry.name);
    const size_t end = padded.find('\0');
    if (end == std::string_view::npos || padded.find_first_not_of('\0', end) != std::string_view::npos) return {};
    parts.push_back(Format("{} {}.{}.{}", Quoted(padded.substr(0, end)), CL_VERSION_MAJOR(entry.version),
                           CL_VERSION_MINOR(entry.version), CL_VERSION_PATCH(entry.version)));
  }
  return "name_version{" + Join(parts, " ") + '}';
}

std::string ReadNameVersion(Line& line) {
  cl_name_version entry = {};
  const std::string name = line.String();
  if (name.size() >= sizeof entry.name) throw Error(Format("{} is too long for a name_version", Quote(name, 40)));
  name.copy(entry.name, name.size());
  const std::string_view word = line.Word("a version such as 1.0.0");
  std::string_view rest = word;
  for (const int bits : {CL_VERSION_MAJOR_BITS, CL_VERSION_MINOR_BITS, CL_VERSION_PATCH_BITS}) {
    const size_t dot = bits == CL_VERSION_PATCH_BITS ? rest.size() : rest.find('.');
    const uint64_t part = dot != std::string_view::npos ? ParseInteger(rest.substr(0, dot)) : UINT64_MAX;
    if (part >> bits != 0) throw Error(Format("{} is not a version such as 1.0.0", Quote(word, 40)));
    entry.version = entry.version << bits | static_cast<cl_version>(part);
    rest.remove_prefix(std::min(dot + 1, rest.size()));
  }
  return {reinterpret_cast<const char*>(&entry), sizeof entry};
}

// Of 32 bits: the first and the second group take turns.
std::string SpellEnums(std::string_view bytes, EnumGroup first, EnumGroup second) {
  std::vector<std::string> parts(bytes.size() / sizeof(int32_t));
  for (size_t i = 0; i < parts.size(); ++i) {
    parts[i] = EnumName(i % 2 == 0 ? first : second, static_cast<uint64_t>(ElementAt<int32_t>(bytes, i)));
  }
  return "int{" + Join(parts, " ") + '}';
}

uint64_t ConstantNamed(std::string_view name) {
  static const auto kValues = [] {
    std::unordered_map<std::string_view, int64_t> values;
    for (const Constant& constant : AllConstants()) values.emplace(constant.name, constant.value);
    return values;
  }();
  const auto found = kValues.find(name);
  if (found == kValues.end()) throw Error(Format("{} is not a number or a constant of OpenCL", Quote(name, 60)));
  return static_cast<uint64_t>(found->second);
}

Value ReadPlace(std::string_view word) {
  const size_t plus = word.find('+');
  const std::optional<ObjectName> name = ParseObjectName(word.substr(0, plus));
  if (!name) throw Error(Format("{} is not an object such as buffer#1", Quote(word, 40)));
  return plus == std::string_view::npos ? Value::Object(*name) : Value::Address(*name, ParseInteger(word.substr(plus)));
}

Value ReadNested(Line& line, int depth) {
  constexpr int kMaxDepth = 16;
  if (depth > kMaxDepth) throw Error(Format("lists are nested more than {} deep", kMaxDepth));
  if (line.Sees("\"")) return Value::Bytes(line.String());
  if (line.Take("[")) {
    Value list = Value::List({});
    while (!line.Take("]")) {
      list.items.push_back(ReadNested(line, depth + 1));
      if (!line.Sees("]") && !line.Take(",")) line.Fail(R"("," or "]")");
    }
    return list;
  }
  if (line.TakeWord("null")) return {};
  if (line.TakeWord("pointer")) return {.type = Type::kPointer};
  const std::string_view word = line.NextWord();
  if (word.empty()) line.Fail("a value");
  if (word.find('#') != std::string_view::npos) return ReadPlace(line.Word({}));
  if (!IsElementType(word)) return Value::Number(ReadNumber(line));
  line.Word({});
  line.Expect("{");
  Value bytes = Value::Bytes(ReadElements(word, line));
  line.Expect("}");
  return bytes;
}

}  // namespace

std::string Spell(const Value& value, EnumGroup group) {
  switch (value.type) {
    case Type::kNull:
      break;
    case Type::kNumber:
      return group != EnumGroup::kNone ? EnumName(group, value.number) : std::to_string(value.number);
    case Type::kObject:
      return ToString(value.object);
    case Type::kAddress:
      return Format("{}+{}", ToString(value.object), value.number);
    case Type::kPointer:
      return "pointer";
    case Type::kBytes:
      return Quoted(value.bytes);
    case Type::kList:
      return SpellList(value, [&](size_t i) { return Spell(value[i], group); });
  }
  return "null";
}

std::string SpellArgument(const ParameterInfo& parameter, const Value& value, std::string_view type) {
  const Role role = parameter.role;
  if (value.type == Type::kBytes && role != Role::kText && role != Role::kOptions) {
    if (!type.empty()) return Braced(type, value.bytes);
    const bool is_long = value.bytes.size() == sizeof(int64_t) && IsLikely(ElementAt<int64_t>(value.bytes, 0)) &&
                         ElementAt<int64_t>(value.bytes, 0) >> 32 == ElementAt<int64_t>(value.bytes, 0) >> 63 &&
                         std::fpclassify(ElementAt<float>(value.bytes, 0)) != FP_NORMAL;
    return Braced(is_long ? "long" : LikeliestType(value.bytes), value.bytes);
  }
  if (value.type == Type::kList && role == Role::kProperties) return SpellProperties(value);
  if (value.type == Type::kList && (role == Role::kImageFormat || role == Role::kImageDesc)) {
    const std::array groups = role == Role::kImageDesc ? std::array{EnumGroup::kMemObjectType, EnumGroup::kNone}
                                                       : std::array{EnumGroup::kChannelOrder, EnumGroup::kChannelType};
    return SpellList(value, [&](size_t i) { return Spell(value[i], i < 2 ? groups.at(i) : EnumGroup::kNone); });
  }
  return Spell(value, role == Role::kOutStatuses ? EnumGroup::kStatus : parameter.group);
}

std::string SpellAnswer(const QueryInfo& query, const Value& value) {
  if (value.type == Type::kList && query.type == AnswerType::kProperties) return SpellProperties(value);
  if (value.type != Type::kBytes) return Spell(value, query.value_group);
  const std::string_view bytes = value.bytes;
  if (bytes.size() % ElementSize(query.type) != 0) return Braced("hex", bytes);
  switch (query.type) {
    case AnswerType::kText:
      return bytes.ends_with('\0') ? "cstring{" + Quoted(bytes.substr(0, bytes.size() - 1)) + '}' : Quoted(bytes);
    case AnswerType::kEnum:
      return SpellEnums(bytes, query.value_group, query.value_group);
    case AnswerType::kImageFormat:
      return SpellEnums(bytes, EnumGroup::kChannelOrder, EnumGroup::kChannelType);
    case AnswerType::kFlags:
      if (bytes.size() != sizeof(int64_t) || ElementAt<int64_t>(bytes, 0) < 0) return Braced("ulong", bytes);
      return "ulong{" + EnumName(query.value_group, ElementAt<uint64_t>(bytes, 0)) + '}';
    case AnswerType::kNameVersion: {
      const std::string spelled = SpellNameVersions(bytes);
      return spelled.empty() ? Braced("hex", bytes) : spelled;
    }
    case AnswerType::kUint:
    case AnswerType::kVersion:
      return Braced("uint", bytes);
    case AnswerType::kUlong:
    case AnswerType::kSize:
      return Braced("ulong", bytes);
    default:
      return Braced(query.type == AnswerType::kFloat ? "float" : "hex", bytes);
  }
}

Value ReadValue(Line& line) { return ReadNested(line, 1); }

uint64_t ReadNumber(Line& line) {
  uint64_t number = 0;
  do {
    const std::string_view word = line.Word("a number");
    number |= std::isalpha(static_cast<uint8_t>(word[0])) != 0 ? ConstantNamed(word) : ParseInteger(word);
  } while (line.Take("|"));
  return number;
}

std::string_view LikeliestType(std::string_view bytes) {
  if (MostAreLikely<int32_t>(bytes)) return "int";
  // As two floats, a short double such as 1.0 is a zero and a likely number.
  bool low_halves_are_zero = true;
  for (size_t i = 0; i < bytes.size() / sizeof(double); ++i)
    low_halves_are_zero &= ElementAt<int32_t>(bytes, 2 * i) == 0;
  const bool floats = MostAreLikely<float>(bytes);
  if ((low_halves_are_zero || !floats) && MostAreLikely<double>(bytes)) return "double";
  return floats ? "float" : "hex";
}

std::string SpellElements(std::string_view& type, std::string_view bytes) {
  std::string text;
  bool exact = false;
  WithNumberType(type, [&]<typename T>(T /*unused*/) {
    exact = bytes.size() % sizeof(T) == 0;
    for (size_t i = 0; exact && i < bytes.size() / sizeof(T); ++i) {
      const T value = ElementAt<T>(bytes, i);
      if constexpr (!std::is_integral_v<T>) exact = !std::isnan(value) && std::fpclassify(value) != FP_SUBNORMAL;
      std::array<char, 32> digits{};
      text.append(i == 0 ? "" : " ").append(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr);
    }
  });
  if (exact) return text;
  type = "hex";
  text.clear();
  for (size_t at = 0; at < bytes.size(); at += 4)
    text.append(at == 0 ? "" : " ").append(HexDigits(bytes.substr(at, 4)));
  return text;
}

bool IsElementType(std::string_view type) {
  return type == "hex" || type == "cstring" || type == "name_version" || WithNumberType(type, [](auto) {});
}

std::string ReadElements(std::string_view type, Line& line) {
  std::string bytes;
  while (!line.AtEnd() && !line.Sees("}")) {
    if (type == "hex") bytes += ParseHexDigits(line.Word("hexadecimal digits"));
    if (type == "cstring") bytes += line.String() + '\0';
    if (type == "name_version") bytes += ReadNameVersion(line);
    WithNumberType(type, [&]<typename T>(T /*unused*/) {
      const T value = ReadElement<T>(type, line);
      bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
    });
    // "1,5" may be a decimal comma.
    if (line.Sees(",")) throw Error("elements are separated by spaces, and a fraction has a point");
  }
  return bytes;
}

}  // namespace cltape::text
