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

}  // namespace cltape
