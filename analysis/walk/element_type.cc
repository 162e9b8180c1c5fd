#include "analysis/walk/element_type.h"

#include "base/text/text.h"
#include "language/kernel_signatures.h"

namespace cltape {
namespace {

using ElementKind = ElementType::Kind;

ElementType ScalarElement(std::string_view name, uint32_t size) {
  if (name == "half" || name == "float" || name == "double") return {ElementKind::kFloat, size};
  return {name.starts_with('u') ? ElementKind::kUnsigned : ElementKind::kSigned, size};
}

}  // namespace

std::optional<ElementType> ParseElementType(std::string_view name) {
  if (BuiltInTypeSize(name) == 0) return std::nullopt;
  const std::string_view scalar = name.substr(0, name.find_first_of("0123456789"));
  return ScalarElement(scalar, BuiltInTypeSize(scalar));
}

std::string ToString(ElementType type) {
  if (type.kind == ElementKind::kSignedNormalized) return Format("snorm{}", 8 * type.size);
  if (type.kind == ElementKind::kUnsignedNormalized) return Format("unorm{}", 8 * type.size);
  for (const auto& [scalar, size] : kScalarTypes) {
    if (ScalarElement(scalar, size) == type) return std::string(scalar);
  }
  return "byte";
}

}  // namespace cltape
