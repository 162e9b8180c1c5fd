// The names of element types in OpenCL C. A vector counts as its components.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "model/layout/pixel_format.h"

namespace cltape {

// Of a scalar or vector type of OpenCL C, such as "float4".
std::optional<ElementType> ParseElementType(std::string_view name);

// "float", "uchar", "unorm8", or "byte" if it is unknown.
std::string ToString(ElementType type);

// Zeros stand in for bytes past the end.
template <typename T>
T ElementAt(std::string_view bytes, size_t index = 0) {
  T element{};
  bytes.copy(reinterpret_cast<char*>(&element), sizeof element, index * sizeof element);
  return element;
}

}  // namespace cltape
