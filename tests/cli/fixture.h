// Runs the command in a scratch folder, with no driver in reach.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <string>
#include <vector>

#include "support/process.h"

namespace cltape::test {

using Words = std::vector<std::string>;

inline Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// The program of client.cc. A Script() calls it "$CLIENT".
inline Words Client(const Words& steps = {}) { return Words{CLTAPE_CLIENT} + steps; }
inline Words Script(const std::string& text) { return {"sh", "-c", text}; }

// Status 2, nothing on standard output, and one line on standard error.
MATCHER_P(FailsInOneLine, text, std::string("fails with one line that has \"") + text + "\"") {
  return arg.status == 2 && arg.out.empty() && arg.err.starts_with("cltape: ") &&
         std::ranges::count(arg.err, '\n') == 1 && arg.err.find(text) != std::string::npos;
}

MATCHER_P2(Ends, status, err,
           "has status " + std::to_string(status) + ", and a standard error that " +
               ::testing::DescribeMatcher<std::string>(err)) {
  return arg.status == status && ::testing::Value(arg.err, err);
}

inline auto PassesQuietly() { return Ends(0, ""); }
inline auto Mismatches() { return Ends(3, ::testing::HasSubstr("cltape: mismatch:")); }

class LauncherFixture : public ::testing::Test {
 protected:
  static constexpr const char* kTrace = "t.cltape";

  LauncherFixture() { Set("TMPDIR=" + temporary.path()); }

  void TearDown() override { EXPECT_TRUE(std::filesystem::is_empty(temporary.path())) << "temporary files are left"; }

  void Set(const std::string& variable) { options.environment.push_back(variable); }
  Outcome Cltape(const Words& arguments) const { return RunCltape(arguments, options); }
  Process Start(const Words& arguments) const { return Process(Words{CltapePath()} + arguments, options); }

  Outcome OnStub(const Words& program) const { return Cltape(Words{"run", "--stub", "--"} + program); }
  Outcome Record(const Words& program, const Words& flags = {}) const {
    return Cltape(Words{"record", "--stub", "-o", kTrace} + flags + Words{"--"} + program);
  }
  Outcome Replay(const Words& program, const Words& flags = {}) const {
    return Cltape(Words{"replay", kTrace} + flags + Words{"--"} + program);
  }

  ScratchFolder folder;
  ScratchFolder temporary;
  ProcessOptions options = {.environment = {kNoDrivers, "CLIENT=" CLTAPE_CLIENT}, .directory = folder.path()};
};

}  // namespace cltape::test
