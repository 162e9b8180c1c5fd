// Reads and edits OpenCL C and its build options, by their look.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace cltape::plan {

// A header's name without a root or "..", so that it stays inside a folder.
std::string LocalName(std::string_view name);

// The source with such names in its #include lines.
std::string WithLocalIncludes(std::string_view source);

// Splits at spaces outside double quotes. "-D NAME" becomes one word, "-DNAME", and so does "-I FOLDER".
std::vector<std::string> OptionWords(std::string_view options);

// All that a -D, a #define or a typedef makes of a name. Conditions are not evaluated.
std::set<std::string> Definitions(std::string_view name, std::string_view source, std::string_view options);

}  // namespace cltape::plan
