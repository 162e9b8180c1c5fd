// Makes a build independent of the folders that it was made in. Each header gets a name of its own, such as
// "1f0c52aa-step.h", and each #include and __has_include is pointed at the file that it meant.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "language/build_files.h"

namespace cltape {

// The names that replace the operands of a text, by their spelling, with a ? before that of a __has_include. One
// that starts with a quote is no name, but all that goes between the operator's parentheses.
using LocalNames = std::map<std::string, std::string>;

struct LocalHeaders {
  // By their relative paths, which have no "..". They belong in one folder that the compiler searches.
  std::map<std::string, SourceFile> files;

  // For the source and -include. An operand has the same one in every build, so one source serves them all.
  LocalNames names;

  // Why the compiler could read other code from `files` than it did in the first place; empty if it can't.
  std::string doubt;
};

// Of a build whose includes are found.
LocalHeaders Localize(const BuildFiles& build);

std::string WithLocalNames(std::string_view source, const LocalNames& names);

// The doubt about a name that could mean more than one file.
std::string UnclearHeader(const std::string& name);

// Whether it is a plain relative path, without "..".
bool StaysInFolder(const std::string& name);

}  // namespace cltape
