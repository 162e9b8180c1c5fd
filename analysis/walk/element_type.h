// What the bytes of a buffer or an image are, as far as comparing them goes. A vector counts as its components.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "cltape/opencl.h"

namespace cltape {

struct ElementType {
  enum class Kind : uint8_t { kUnknown, kSigned, kUnsigned, kFloat, kSignedNormalized, kUnsignedNormalized };
  Kind kind = Kind::kUnknown;
  uint32_t size = 1;

  bool operator==(const ElementType&) const = default;
};

// Of a scalar or vector type of OpenCL C, such as "float4".
std::optional<ElementType> ParseElementType(std::string_view name);

// Unknown for the packed formats.
ElementType ElementTypeOf(cl_image_format format);

// "float", "uchar", "unorm8", or "byte" if it is unknown.
std::string ToString(ElementType type);

}  // namespace cltape
