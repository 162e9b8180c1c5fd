// A program is its source and options, whatever its kernel cache holds in the recording and in the replay.
#include <gmock/gmock.h>

#include <filesystem>

#include "programs/fixture.h"

namespace cltape::test {
namespace {

using testing::HasSubstr;

class KernelCache : public testing::Test {
 protected:
  // The program's cache and cltape's own are those of `machine`.
  Outcome Run(const std::string& machine, Words launcher, const std::string& name, Words environment = {}) const {
    std::filesystem::create_directory(folder_ / machine);
    const char* home = std::getenv("HOME");
    environment.insert(environment.end(),
                       {"XDG_CACHE_HOME=" + folder_ / (machine + "-cache"), "ASAN_OPTIONS=detect_leaks=0",
                        "POCL_CACHE_DIR=" + std::string(home != nullptr ? home : "/tmp") + "/.cache/pocl/kcache"});
    if (!launcher.empty()) {
      launcher.insert(launcher.begin(), CltapePath());
      launcher.emplace_back("--");
    }
    launcher.insert(launcher.end(), {Built("cached"), name});
    return RunProgram(launcher, {.environment = environment, .directory = folder_ / machine});
  }
  Outcome Record(const std::string& machine, const std::string& trace, const std::string& name,
                 Words environment = {}) const {
    return Run(machine, {"record", "-o", folder_ / trace}, name, std::move(environment));
  }
  Outcome Replay(const std::string& machine, const std::string& trace, const std::string& name,
                 Words environment = {}) const {
    environment.emplace_back(kNoDrivers);
    return Run(machine, {"replay", folder_ / trace}, name, std::move(environment));
  }
  std::string Dump(const std::string& trace) const { return RunCltape({"dump", folder_ / trace}).out; }
  const ScratchFolder& folder() const { return folder_; }

 private:
  ScratchFolder folder_;
};

class EachKernelCache : public KernelCache, public testing::WithParamInterface<const char*> {};

TEST_P(EachKernelCache, ReplaysWhateverItHeldAndHolds) {
  const Outcome bare = Run("gpu", {}, GetParam());
  ASSERT_EQ(bare.status, 0) << bare;
  for (const char* trace : {"cold", "warm"}) {
    const Outcome recorded = Record("gpu", trace, GetParam());
    EXPECT_EQ(recorded.out + recorded.err, bare.out);
    EXPECT_EQ(Dump(trace).find("WithSource") != std::string::npos, trace == std::string("cold"));
    for (const std::string& machine : Words{"gpu", trace + std::string("-ci"), trace + std::string("-ci")}) {
      const Outcome replayed = Replay(machine, trace, GetParam());
      EXPECT_EQ(replayed.status, 0) << trace << " on " << machine << replayed;
      EXPECT_EQ(replayed.out + replayed.err, bare.out);
    }
  }
  for (const auto& [a, b] : {std::pair{"cold", "warm"}, {"warm", "cold"}}) {
    const Outcome compared = RunCltape({"diff", folder() / a, folder() / b});
    EXPECT_EQ(compared.status, 0) << compared;
  }
  EXPECT_EQ(Run("gpu", {}, GetParam()).out, bare.out);
}

INSTANTIATE_TEST_SUITE_P(Programs, EachKernelCache,
                         testing::Values("falls_back", "trusts_its_cache", "twins", "compiles_and_links", "prints"),
                         [](const auto& one) { return one.param; });

TEST_F(KernelCache, ALoadedBinaryHasTheParametersOfItsSource) {
  for (const std::string name : {"falls_back", "compiles_and_links"}) {
    for (const char* trace : {"cold", "warm"}) ASSERT_EQ(Record(name, trace, name).status, 0);
    EXPECT_THAT(RunCltape({"dump", "--arguments", folder() / "warm"}).out,
                testing::AllOf(testing::Not(HasSubstr("WithSource")), HasSubstr("arg 0  global int* a = buffer#1")));
  }
}

TEST_F(KernelCache, AChangedKernelIsAMismatchByEitherWay) {
  for (const char* name : {"falls_back", "step_in_options", "compiles_and_links"}) {
    SCOPED_TRACE(name);
    for (const char* trace : {"cold", "warm"}) ASSERT_EQ(Record("gpu", trace, name).status, 0);
    const Outcome built = Replay("gpu", "warm", name, {"STEP=2"});
    EXPECT_EQ(built.status, 3);
    EXPECT_THAT(built.err, testing::ContainsRegex("now .*[ =]2"));
    ASSERT_EQ(Record("gpu", "changed", name, {"STEP=2"}).status, 0);
    for (const char* trace : {"cold", "warm"}) EXPECT_EQ(Replay("gpu", trace, name, {"STEP=2"}).status, 3);
    EXPECT_EQ(RunCltape({"diff", folder() / "warm", folder() / "changed"}).status, 3);
  }
}

TEST_F(KernelCache, ARuleAcceptsAChangedKernelThatWasCached) {
  for (const char* trace : {"cold", "warm"}) ASSERT_EQ(Record("gpu", trace, "falls_back").status, 0);
  const Outcome replayed = Run("ci", {"replay", folder() / "warm", "--ignore", "source"}, "falls_back", {"STEP=2"});
  EXPECT_EQ(replayed.status, 0) << replayed;
  EXPECT_THAT(replayed.err, HasSubstr("unchecked"));
}

TEST_F(KernelCache, WhatARuleAcceptsIsNotCachedAsTheChangedKernel) {
  for (const char* key : {"KEYED=1", "UNKEYED=1"}) {
    ASSERT_EQ(Record(key, "t", "falls_back", {key}).status, 0);
    for (int run = 0; run < 2; ++run) {
      const Outcome replayed =
          Run(key, {"replay", folder() / "t", "--ignore", "source"}, "trusts_its_cache", {key, "STEP=2"});
      EXPECT_EQ(replayed.out, "result 6\nok\n") << replayed;
    }
    EXPECT_EQ(Replay(key, "t", "falls_back", {key, "STEP=2"}).status, 3);
    EXPECT_EQ(Record(key, "changed", "falls_back", {key, "STEP=2"}).out, "result 7\nok\n");
  }
}

TEST_F(KernelCache, ATraceHasTheSourceOfABinaryFromAnEarlierRun) {
  for (const char* trace : {"cold", "warm"}) ASSERT_EQ(Record("gpu", trace, "step_in_options").status, 0);
  const Outcome rerun = RunCltape({"rerun", folder() / "warm", "--sim"});
  EXPECT_EQ(rerun.status, 0) << rerun;
  EXPECT_THAT(RunCltape({"export", folder() / "warm", "--to", "source", "--kernel", "k", "-o", "-"}).out,
              HasSubstr("+= STEP"));
}

TEST_F(KernelCache, LosingTheIndexMakesARecordingBuildAgain) {
  ASSERT_EQ(Record("gpu", "cold", "trusts_its_cache").status, 0);
  std::filesystem::remove_all(folder() / "gpu-cache");
  EXPECT_EQ(Replay("gpu", "cold", "trusts_its_cache").status, 0);
  std::filesystem::remove_all(folder() / "gpu-cache");
  EXPECT_EQ(Record("gpu", "again", "trusts_its_cache").err, "");
  EXPECT_EQ(Replay("ci", "again", "trusts_its_cache").status, 0);
  EXPECT_EQ(RunCltape({"diff", folder() / "cold", folder() / "again"}).status, 0);
}

TEST_F(KernelCache, ABinaryOfUnknownSourceIsNeverTakenForTheRecordedKernel) {
  ASSERT_EQ(Run("gpu", {}, "falls_back", {"UNKEYED=1", "STEP=3"}).status, 0);
  EXPECT_THAT(Record("gpu", "unknown", "falls_back", {"UNKEYED=1", "STEP=3"}).err, HasSubstr("of unknown source"));
  EXPECT_EQ(Replay("gpu", "unknown", "falls_back", {"UNKEYED=1", "STEP=3"}).status, 0);
  const Outcome rerun = RunCltape({"rerun", folder() / "unknown", "--sim"});
  EXPECT_EQ(rerun.status, 3);
  EXPECT_THAT(rerun.out + rerun.err,
              testing::AllOf(HasSubstr("binary can't carry over"), HasSubstr("--source program#1=FILE")));
  const Outcome cold = Replay("ci", "unknown", "falls_back", {"UNKEYED=1", "STEP=3"});
  EXPECT_EQ(cold.status, 3);
  EXPECT_THAT(cold.err, HasSubstr("empty the cache and record again"));

  ASSERT_EQ(Record("other", "known", "falls_back", {"UNKEYED=1"}).status, 0);
  EXPECT_EQ(Replay("gpu", "known", "falls_back", {"UNKEYED=1", "STEP=3"}).status, 3);
}

TEST_F(KernelCache, SeveralRunsAgreeThoughTheFirstFillsTheCache) {
  const Outcome recorded = Run("gpu", {"record", "--runs", "2", "-o", folder() / "t"}, "trusts_its_cache");
  EXPECT_EQ(recorded.status, 0) << recorded;
}

}  // namespace
}  // namespace cltape::test
