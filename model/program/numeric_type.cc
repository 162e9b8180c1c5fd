#include "model/program/numeric_type.h"

#include "api/record/typed_format.h"
#include "base/text/parse.h"
#include "base/text/text.h"
#include "language/kernel_signatures.h"

namespace cltape {
namespace {

ElementType ScalarNamed(std::string_view name) {
  using enum ElementType::Kind;
  const bool is_float = name == "half" || name == "float" || name == "double";
  return {is_float                ? kFloat
          : name.starts_with('u') ? kUnsigned
                                  : kSigned,
          static_cast<uint32_t>(BuiltInTypeSize(name))};
}

std::string ScalarName(ElementType type) {
  if (type.kind == ElementType::Kind::kSignedNormalized) return Format("snorm{}", 8 * type.size);
  if (type.kind == ElementType::Kind::kUnsignedNormalized) return Format("unorm{}", 8 * type.size);
  for (const auto& [name, size] : kScalarTypes) {
    if (ScalarNamed(name) == type) return std::string(name);
  }
  return "byte";
}

std::string ScalarLiteral(ElementType type, std::string_view bytes) {
  if (type.kind == ElementType::Kind::kFloat) {
    const double value = type.Load(bytes.data());
    return type.size == 8 ? RealLiteral(value) : RealLiteral(static_cast<float>(value), type.size == 2 ? "h" : "f");
  }
  const auto bits = ValueIn<uint64_t>(bytes);
  if (type.kind != ElementType::Kind::kSigned) return std::to_string(bits);
  const uint32_t unused = 64 - 8 * type.size;
  return std::to_string(static_cast<int64_t>(bits << unused) >> unused);
}

}  // namespace

std::optional<NumericType> ParseNumericType(std::string_view name) {
  if (BuiltInTypeSize(name) == 0) return std::nullopt;
  const std::string_view scalar = name.substr(0, name.find_first_of("0123456789"));
  return NumericType{ScalarNamed(scalar), WholeNumber<uint32_t>(name.substr(scalar.size())).value_or(1)};
}

std::string TypeName(NumericType type) {
  const std::string scalar = ScalarName(type.scalar);
  return type.width == 1 ? scalar : Format("{}{}{}", scalar, scalar.back() <= '9' ? "x" : "", type.width);
}

std::string Literal(NumericType type, std::string_view bytes) {
  std::vector<std::string> components(type.width);
  for (size_t i = 0; i < components.size(); ++i) {
    components[i] = ScalarLiteral(type.scalar, bytes.substr(i * type.scalar.size, type.scalar.size));
  }
  return type.width == 1 ? components[0] : Format("({})({})", TypeName(type), Join(components, ", "));
}

}  // namespace cltape
