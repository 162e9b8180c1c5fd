// What a build reads besides its source: the included files, and the options.
#pragma once

#include <string>
#include <vector>

#include "language/include_paths.h"
#include "model/state/model.h"

namespace cltape {

// Kept with a program that was made from source.
struct ProgramSource {
  std::string text;
};

struct IncludedFile {
  std::string name;  // As the directive writes it.
  std::string text;
};

struct Includes {
  std::vector<IncludedFile> files;      // Each once, in the order of their first directives.
  std::vector<std::string> unresolved;  // Directives whose file name is computed, and can't be followed.
};

// The files that a build or a compile can include. The conditions around a directive are not evaluated,
// so a file that exists counts even if the compiler skips it.
Includes FindIncludes(const CallRecord& call, const Step& step);

}  // namespace cltape
