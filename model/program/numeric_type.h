// The scalar and vector types of OpenCL C, and their values as text.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/layout/pixel_format.h"

namespace cltape {

struct NumericType {
  ElementType scalar;
  uint32_t width = 1;

  // A vector of three takes the room of four.
  uint64_t size() const { return uint64_t{scalar.size} * (width == 3 ? 4 : width); }
  bool operator==(const NumericType&) const = default;
};

// Of a name such as "float4".
std::optional<NumericType> ParseNumericType(std::string_view name);

// "float4", "unorm8", or "byte" if the scalar is unknown.
std::string TypeName(NumericType type);

// "-7", "2.0f", "0.5h", "(int2)(1, 2)". `bytes` has the type's size.
std::string Literal(NumericType type, std::string_view bytes);

}  // namespace cltape
