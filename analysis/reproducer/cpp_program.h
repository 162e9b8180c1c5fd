// Lays out statements in functions and files that are small enough for a compiler, whose time and memory grow
// faster than a function's length.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "analysis/reproducer/cpp_calls.h"
#include "analysis/reproducer/cpp_folder.h"

namespace cltape::cpp {

struct Recording {
  std::string devices = {};
  uint64_t launches = 0;
  bool prints = false;
  std::vector<std::string> omissions = {};
  std::string doubt = {};  // Why agreement would not show that all is right; empty if it would.
};

class Program {
 public:
  // One that starts with "//" is a comment, and an empty one is a blank line.
  void Add(const std::string& statement);
  size_t statements() const { return statements_; }

  // Also writes the files that every reproducer has.
  void Write(Folder& folder, const Variables& variables, const Recording& recording) const;

 private:
  std::string Functions(size_t first, size_t end) const;

  std::vector<std::string> bodies_;
  size_t statements_ = 0;
};

}  // namespace cltape::cpp
