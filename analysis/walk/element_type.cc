#include "analysis/walk/element_type.h"

#include <array>
#include <utility>

#include "base/text/text.h"
#include "language/kernel_signatures.h"

namespace cltape {
namespace {

using ElementKind = ElementType::Kind;

constexpr std::array<std::pair<std::string_view, ElementType>, 11> kScalarElements = {{
    {"char", {ElementKind::kSigned, 1}},
    {"uchar", {ElementKind::kUnsigned, 1}},
    {"short", {ElementKind::kSigned, 2}},
    {"ushort", {ElementKind::kUnsigned, 2}},
    {"int", {ElementKind::kSigned, 4}},
    {"uint", {ElementKind::kUnsigned, 4}},
    {"long", {ElementKind::kSigned, 8}},
    {"ulong", {ElementKind::kUnsigned, 8}},
    {"half", {ElementKind::kFloat, 2}},
    {"float", {ElementKind::kFloat, 4}},
    {"double", {ElementKind::kFloat, 8}},
}};

}  // namespace

std::optional<ElementType> ParseElementType(std::string_view name) {
  if (BuiltInTypeSize(name) == 0) return std::nullopt;
  for (const auto& [scalar, type] : kScalarElements) {
    if (scalar == name.substr(0, name.find_first_of("0123456789"))) return type;
  }
  return std::nullopt;
}

std::string ToString(ElementType type) {
  if (type.kind == ElementKind::kSignedNormalized) return Format("snorm{}", 8 * type.size);
  if (type.kind == ElementKind::kUnsignedNormalized) return Format("unorm{}", 8 * type.size);
  for (const auto& [scalar, known] : kScalarElements) {
    if (known == type) return std::string(scalar);
  }
  return "byte";
}

}  // namespace cltape
