// Records a program, and reruns its trace.
#pragma once

#include <gmock/gmock.h>

#include <string>

#include "programs/fixture.h"

namespace cltape::test {

template <typename Base>
class Rerunning : public Base {
 protected:
  void Take(const Words& program, bool snapshots = false) const {
    Words launcher = {"record", "-o", this->trace()};
    if (snapshots) launcher.emplace_back("--snapshots");
    const Outcome recorded = this->Launch(launcher, program, {});
    ASSERT_EQ(recorded.status, 0) << recorded;
  }

  // The programs leave their objects to the end of the process, and so do their reruns.
  static Outcome RerunOf(const std::string& path, Words options = {}) {
    options.insert(options.begin(), {"rerun", path});
    return RunCltape(options, {.environment = {"ASAN_OPTIONS=detect_leaks=0"}});
  }

  void ExpectRerun(const Words& options, int status, const Words& texts) const {
    const Outcome outcome = RerunOf(this->trace(), options);
    EXPECT_EQ(outcome.status, status) << outcome;
    for (const std::string& text : texts) EXPECT_THAT(outcome.out + outcome.err, testing::HasSubstr(text));
  }

  std::string Saved(const std::string& text) const {
    std::string path = this->trace() + ".cl";
    WriteFile(path, text);
    return path;
  }
};

}  // namespace cltape::test
