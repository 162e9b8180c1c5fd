// Options and source without the folders of included files, which are compared by content.
#pragma once

#include <string>
#include <string_view>

namespace cltape {

std::string WithoutIncludePaths(std::string_view options);
std::string WithoutIncludeFolders(std::string_view source);

}  // namespace cltape
