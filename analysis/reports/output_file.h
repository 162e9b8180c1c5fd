// Files that are written in full or not at all.
#pragma once

#include <functional>
#include <ostream>
#include <string>
#include <string_view>

namespace cltape {

// A file at the path stays as it is if this or `write` throws. "-" is standard output; that, a pipe and a device are
// written directly. Throws FileError.
void WriteOutput(const std::string& path, const std::function<void(std::ostream&)>& write);
void WriteOutput(const std::string& path, std::string_view bytes);

}  // namespace cltape
