// What a build reads besides its source and options: the included files.
#pragma once

#include <string>
#include <vector>

#include "cltape/records.h"
#include "model/state/model.h"

namespace cltape {

// Kept with a program that was made from source.
struct ProgramSource {
  std::string text;
};

struct IncludedFile {
  std::string name;  // As it was first asked for.
  std::string text;
  std::vector<Inclusion> included_by = {};
};

struct Includes {
  std::vector<IncludedFile> files;      // Each once, in the order in which they are first asked for.
  std::vector<std::string> unresolved;  // The operands of directives whose file may be missing.
};

// The files on disk that a build or a compilation can read or test for. `unevaluated` is as in TraceHeader.
Includes FindIncludes(const CallRecord& call, const Step& step, bool unevaluated = false);

}  // namespace cltape
