// Gives each recorded header of a build a file name of its own, and points each #include at the one that it meant.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/plan/plan.h"

namespace cltape::plan {

// Local names, by the name that a directive writes.
using HeaderNames = std::map<std::string, std::string>;

struct BuildTexts {
  std::string source;
  std::string options;
  std::map<std::string, std::string> embedded;  // The headers that clCompileProgram is given, by name.
  std::vector<Header> recorded;                 // With the names and in the order of the trace.
};

struct LocalHeaders {
  std::vector<Header> files;

  // For the source, -include and the embedded headers. A name has the same local one in every build.
  HeaderNames names;
};

// Both throw CannotRerun, naming `call`, where other code than the recorded could get built.
LocalHeaders Localize(const CallRecord& call, const BuildTexts& texts);
std::string WithHeaderNames(const CallRecord& call, std::string_view text, const HeaderNames& names);

}  // namespace cltape::plan
