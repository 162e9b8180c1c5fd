// Reads and edits OpenCL C and its build options, by their look.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace cltape::plan {

// Whether it is a plain relative path, without "..".
bool StaysInFolder(const std::string& name);

// The source with these names replaced in its #include and __has_include lines.
std::string WithIncludesRenamed(std::string_view source, const std::map<std::string, std::string>& names);

// Splits at spaces outside double quotes. "-D NAME" becomes one word, "-DNAME", and so does "-I FOLDER".
std::vector<std::string> OptionWords(std::string_view options);

// All that a -D, a #define or a typedef makes of a name. Conditions are not evaluated.
std::set<std::string> Definitions(std::string_view name, std::string_view source, std::string_view options);

}  // namespace cltape::plan
