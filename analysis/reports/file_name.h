// Names from a trace, as names of files.
#pragma once

#include <string>
#include <string_view>

namespace cltape {

// Keeps ASCII letters, digits, '_', '-' and any '.' but a first one, and gives '_' for every other byte. The result has
// 1 to 100 bytes, and is never a path. Two texts can give the same name.
std::string SafeFileName(std::string_view text);

}  // namespace cltape
