#include "analysis/walk/element_type.h"

#include "model/program/numeric_type.h"

namespace cltape {

std::optional<ElementType> ParseElementType(std::string_view name) {
  const std::optional<NumericType> type = ParseNumericType(name);
  return type ? std::optional(type->scalar) : std::nullopt;
}

std::string ToString(ElementType type) { return TypeName({type}); }

}  // namespace cltape
