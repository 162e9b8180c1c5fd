// Splits the options of a build, a compilation or a link.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cltape {

struct BuildOption {
  bool operator==(const BuildOption&) const = default;

  // -D, -U, -I, -isystem and -include have a value. Any other option is all name.
  std::string name;
  std::string value = {};    // Without the quotes that group its words, and with " for \".
  std::string written = {};  // The whole option with its quotes. "-D X" is written "-DX", and so are -U and -I.
  bool open_quote = false;
};

// At blanks outside double quotes.
std::vector<BuildOption> SplitOptions(std::string_view text);
std::string JoinOptions(const std::vector<BuildOption>& options);

bool HasOption(const std::vector<BuildOption>& options, std::string_view name);

// What the last -cl-std asks for: 12 for CL1.2. It is 0 if there is none, or if that names no version of OpenCL C.
int LanguageVersion(const std::vector<BuildOption>& options);

// Without the options that name folders and files, since included files are compared by their contents.
std::string WithoutIncludePaths(std::string_view options);

}  // namespace cltape
