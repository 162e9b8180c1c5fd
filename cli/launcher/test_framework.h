// How the programs of GoogleTest, Catch2 and Boost.Test list their cases, and run just one.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cli/launcher/test_program.h"

namespace cltape::cli {

// The status of a case that skipped itself, as Automake and Meson have it.
inline constexpr int kExitSkipped = 77;

class TestFramework {
 public:
  // "gtest", "catch2" or "boost". Throws Error, which lists the names.
  static std::unique_ptr<TestFramework> Named(const std::string& name);

  virtual ~TestFramework() = default;

  // Without those that are disabled or hidden. Throws Error.
  virtual std::vector<std::string> ListCases(const TestProgram& program) const = 0;

  // Returns 0 only if the case ran and passed. May throw Error if there is no such case.
  virtual int RunCase(const TestProgram& program, const std::string& name) const = 0;
};

}  // namespace cltape::cli
