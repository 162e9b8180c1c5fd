// A user's test program, to whose command a test framework's flags are added.
#pragma once

#include <string>
#include <vector>

#include "base/os/children.h"
#include "base/os/temporary_folder.h"

namespace cltape::cli {

// A status is 128 + N if signal N killed the program. The methods throw FileError if it can't be started.
class TestProgram {
 public:
  explicit TestProgram(std::vector<std::string> command) : command_(std::move(command)) {}

  int Run(const std::vector<std::string>& flags, const ChildOptions& options = {}) const;

  struct Reply {
    int status = 0;
    std::string output;
  };

  // For a run that only prints something. Under a launcher its statics get the stub, and stay out of the trace.
  Reply Ask(const std::vector<std::string>& flags) const;

  // A file for the program to write, and its text; none if it wrote nothing.
  std::string report_path() const { return folder_.path() / "report"; }
  std::string ReadReport() const;

 private:
  std::vector<std::string> command_;
  TemporaryFolder folder_;
};

// How the programs of GoogleTest, Catch2 or Boost.Test list their cases, and run just one.
struct TestFramework {
  std::string_view name;
  // Without those that are disabled or hidden. Throws Error.
  std::vector<std::string> (*list_cases)(const TestProgram& program);
  // Returns 0 only if the case ran and passed. May throw Error if there is no such case.
  int (*run_case)(const TestProgram& program, const std::string& name);
};

// "gtest", "catch2" or "boost". Throws Error, which lists the names.
const TestFramework& TestFrameworkNamed(const std::string& name);

}  // namespace cltape::cli
