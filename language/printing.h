// Whether code may call printf. Both err towards yes.
#pragma once

#include <string_view>

namespace cltape {

// OpenCL C, or build options.
bool TextMayPrint(std::string_view text);

// SPIR-V, or a driver's own binary.
bool BinaryMayPrint(std::string_view binary);

}  // namespace cltape
