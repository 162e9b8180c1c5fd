// Small files that cltape keeps for its user from one run to the next.
#pragma once

#include <filesystem>
#include <string>

namespace cltape {

// cltape's folder under $XDG_CACHE_HOME or ~/.cache, which need not exist. Throws FileError if neither is set.
std::filesystem::path CacheFolder();

// Throws FileError.
std::string ReadWholeFile(const std::string& path);

}  // namespace cltape
