// The drop-in under programs that know nothing of cltape.
#include <gtest/gtest.h>

#include <csignal>
#include <filesystem>
#include <set>
#include <sstream>

#include "cltape/function.h"
#include "dropin/launch/report_channel.h"
#include "support/process.h"

namespace cltape::test {
namespace {

using Words = std::vector<std::string>;

constexpr const char* kStub = "CLTAPE_BACKEND=stub";
constexpr const char* kSim = "CLTAPE_BACKEND=sim";
constexpr const char* kLog = "CLTAPE_LOG=1";
constexpr const char* kVendor = "CLTAPE_DRIVER=" FAKE_VENDOR;

Outcome RunClient(Words steps, Words environment = {}) {
  steps.insert(steps.begin(), CLIENT);
  environment.emplace_back("LD_LIBRARY_PATH=" DROPIN_FOLDER);
  return RunProgram(steps, {.environment = environment});
}

bool Has(const std::string& text, const std::string& part) { return text.find(part) != std::string::npos; }

// The last word of each line of a tool's output that has `mark`.
std::set<std::string> LastWords(const Words& command, const std::string& mark) {
  std::istringstream lines(RunProgram(command).out);
  std::set<std::string> words;
  for (std::string line; std::getline(lines, line);) {
    if (Has(line, mark)) words.insert(line.substr(line.rfind(' ') + 1));
  }
  return words;
}

TEST(Library, ExportsTheLoadersSymbolsWithTheirVersionsAndItsHooks) {
  std::set<std::string> expected = LastWords({"nm", "-D", "--defined-only", SYSTEM_LOADER}, " cl");
  expected.insert("clGetKernelSuggestedLocalWorkSize@@OPENCL_3.1");  // The system's loader may lack it.
  EXPECT_EQ(std::ssize(expected), std::ranges::count(kFunctions, false, &FunctionInfo::fetched));
  for (const std::string hook : {"DropInHook", "BeginTest", "EndTest", "NoteFailedTest"})
    expected.insert("Cltape" + hook + "@@CLTAPE_1");
  EXPECT_EQ(LastWords({"nm", "-D", "--defined-only", DROPIN}, "@"), expected);
  for (const std::string& symbol : LastWords({"nm", "-D", "--defined-only", DROPIN}, " ")) {
    EXPECT_TRUE(expected.contains(symbol) || symbol.starts_with("OPENCL_") || symbol == "CLTAPE_1") << symbol;
  }
  EXPECT_EQ(LastWords({"objdump", "-p", DROPIN}, "SONAME"), std::set<std::string>{"libOpenCL.so.1"});
}

TEST(Library, NeedsNoLibraryThatAProgramMayHaveItsOwnVersionOf) {
  const std::set<std::string> needed = LastWords({"objdump", "-p", DROPIN}, "NEEDED");
  EXPECT_TRUE(needed.contains("libc.so.6"));
  for (const std::string& library : needed) {
    for (const char* forbidden : {"proto", "fmt", "zstd", "xxhash", "boost", "OpenCL"})
      EXPECT_FALSE(Has(library, forbidden)) << library;
    EXPECT_TRUE(SANITIZED || !Has(library, "c++")) << library;
  }
}

TEST(Library, FindsTheSystemsLoaderFromTheLibraryPathAndWhenPreloaded) {
  const std::string bare = RunProgram({CLIENT, "name", "buffer"}).out;
  EXPECT_TRUE(bare.ends_with("buffer 0\n")) << bare;
  EXPECT_EQ(RunClient({"name", "buffer"}).out, bare);
  const Outcome preloaded =
      RunProgram({CLIENT, "name", "buffer"},
                 {.environment = {kLog, "LD_PRELOAD=" DROPIN, "ASAN_OPTIONS=verify_asan_link_order=0:detect_leaks=0"}});
  EXPECT_EQ(preloaded.out, bare);
  EXPECT_TRUE(preloaded.err.starts_with("cltape: clGetPlatformIDs(")) << preloaded;
}

TEST(Library, SkipsAnotherCopyOfItselfAndTakesTheNextLoaderOnThePath) {
  const ScratchFolder copy;
  const ScratchFolder vendor;
  std::filesystem::copy_file(DROPIN, copy / "libOpenCL.so.1");
  std::filesystem::copy_file(FAKE_VENDOR, vendor / "libOpenCL.so.1");
  const Outcome outcome = RunProgram(
      {CLIENT, "count"}, {.environment = {"LD_LIBRARY_PATH=" DROPIN_FOLDER ":" + copy.path() + ":" + vendor.path(),
                                          "ASAN_OPTIONS=detect_odr_violation=0"}});
  EXPECT_EQ(outcome.out, "reached 1\n") << outcome;
}

// As on a machine where CUDA has put its folder into /etc/ld.so.conf.d.
TEST(Library, TakesALoaderThatOnlyTheDynamicLinkersCacheKnowsBeforeTheSystems) {
  const ScratchFolder vendor;
  std::filesystem::copy_file(FAKE_VENDOR, vendor / "libOpenCL.so.1");
  // The program alone sees the new cache, in a mount namespace of its own.
  const std::string script =
      "mount -t tmpfs none /var/cache && /sbin/ldconfig -X -C /var/cache/new \"$0\" && "
      "mount --bind /var/cache/new /etc/ld.so.cache && echo ready && LD_LIBRARY_PATH=$1 exec \"$2\" count";
  const Outcome outcome = RunProgram({"unshare", "-rm", "sh", "-c", script, vendor.path(), DROPIN_FOLDER, CLIENT});
  if (!outcome.out.starts_with("ready")) GTEST_SKIP() << "no mount namespace here: " << outcome.err;
  EXPECT_EQ(outcome.out, "ready\nreached 1\n") << outcome;
}

TEST(Library, DoesNothingInAProgramThatNeverCallsIt) {
  const ScratchFolder folder;
  const Outcome outcome =
      RunClient({}, {"CLTAPE_LOG=bad", "CLTAPE_RECORD=" + folder / "t.cltape", "CLTAPE_REPORT=" + folder.path()});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.err, "");
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

TEST(Library, ADriversOwnCallsGoBackToItAndACallbacksCallsDoNot) {
  EXPECT_EQ(RunClient({"finish", "build", "count"}, {kVendor}).out, "finish 0\nreached 4\n");
  const Outcome logged = RunClient({"finish", "build", "count"}, {kVendor, kLog});
  EXPECT_EQ(logged.out, "finish 0\nreached 4\n");
  EXPECT_FALSE(Has(logged.err, "clFlush") || Has(logged.err, "clGetPlatformIDs")) << logged;
  EXPECT_TRUE(Has(logged.err, "cltape: clRetainProgram(null) = CL_SUCCESS\n")) << logged;
}

TEST(Library, AFunctionThatAVendorsLibraryLacksIsAnInvalidOperation) {
  const Outcome outcome = RunClient({"missing"}, {kVendor});
  EXPECT_EQ(outcome.out, "missing -59\n");
  EXPECT_TRUE(Has(outcome.err, "has no clWaitForEvents")) << outcome;
}

TEST(Library, TheLogShowsTheCallInWhichTheDriverEndsTheProcess) {
  const Outcome exited = RunClient({"finish", "retain-at-exit", "exit-in-driver"}, {kVendor, kLog});
  EXPECT_EQ(exited.status, 9);
  EXPECT_TRUE(
      exited.err.ends_with("cltape: clRetainKernel(null) did not return\ncltape: clRetainProgram(null) = CL_SUCCESS\n"))
      << exited;
  const Outcome aborted = RunClient({"abort-in-driver"}, {kVendor, kLog});
  EXPECT_EQ(aborted.signal, SIGABRT);
  EXPECT_EQ(aborted.err, "cltape: clReleaseKernel(null) did not return\n");
}

TEST(Library, AFunctionFetchedByAddressGoesThroughTheLayers) {
  const Outcome outcome = RunClient({"address"}, {kStub, kLog});
  EXPECT_EQ(outcome.out, "by address 0\nunknown 0\n");
  EXPECT_TRUE(Has(outcome.err, "cltape: clGetGLObjectInfo(null) = CL_SUCCESS")) << outcome;
}

TEST(Library, ServesAChildOfFork) {
  EXPECT_EQ(RunClient({"name", "fork-and-call"}, {kStub, kLog}).out, "cltape stub 0\ncltape stub 0\nchild 0\n");
}

TEST(Library, WhatCannotBeOpenedFailsEveryCallWithOneLineAndStatus2) {
  for (const auto& [setting, cause] :
       {std::pair{"CLTAPE_BACKEND=gpu", "CLTAPE_BACKEND is \"gpu\"; it must be real, stub or sim"},
        {"CLTAPE_DRIVER=/nonexistent.so", "/nonexistent.so"},
        {"CLTAPE_DRIVER=" DROPIN, "cltape's own drop-in"},
        {"CLTAPE_REPLAY=/nonexistent.cltape", "/nonexistent.cltape"}}) {
    const Outcome outcome = RunClient({"name", "fork", "finish"}, {setting});
    EXPECT_EQ(outcome.status, 2) << outcome;
    EXPECT_EQ(outcome.out, " -59\nchild 0\nfinish -59\n");
    EXPECT_TRUE(outcome.err.starts_with("cltape: ") && Has(outcome.err, cause)) << outcome;
    EXPECT_EQ(outcome.err.find('\n'), outcome.err.size() - 1) << outcome;
  }
}

TEST(Library, AnUnwritableTraceLeavesTheProgramRunning) {
  const Outcome outcome = RunClient({"buffer"}, {kStub, "CLTAPE_RECORD=/nonexistent/t.cltape"});
  EXPECT_EQ(outcome.status, 2) << outcome;
  EXPECT_EQ(outcome.out, "buffer 0\n");
}

TEST(Library, UnderALauncherAFailureGoesToItsFolderAndNotToTheProgramsStatus) {
  const ScratchFolder folder;
  ReportReader reader(folder.path());
  const Outcome outcome = RunClient({"name"}, {"CLTAPE_STALL=-1", "CLTAPE_REPORT=" + folder.path()});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.err, "");
  EXPECT_TRUE(Has(reader.Poll().at(0).message, "CLTAPE_STALL"));
  EXPECT_EQ(reader.status(), kExitFailure);
  EXPECT_TRUE(reader.called());
}

TEST(LibrarySimulator, AHazardMakesTheStatus3WithTheOutputFlushedAndIsNotAChilds) {
  const Outcome outcome = RunClient({"read", "fork"}, {kSim, kNoDrivers});
  EXPECT_EQ(outcome.status, 3) << outcome;
  EXPECT_EQ(outcome.out, "read 0\nchild 0\n");
  EXPECT_EQ(outcome.err.rfind("cltape: hazard: missing-wait: "), 0U) << outcome;
  EXPECT_EQ(RunClient({"read"}, {kSim, "CLTAPE_IGNORE=race,missing-wait"}).status, 0);
}

TEST(LibrarySimulator, LooksForUnfinishedWorkOnlyAfterDestructors) {
  const Outcome outcome = RunClient({"read", "finish-in-destructor"}, {kSim, kNoDrivers});
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_EQ(outcome.err, "");
}

TEST(LibrarySimulator, ABadSettingFailsEveryCallWithStatus2) {
  for (const char* setting : {"CLTAPE_DEVICE=wrong", "CLTAPE_IGNORE=wrong", "CLTAPE_SEED=wrong"}) {
    const Outcome outcome = RunClient({"name"}, {kSim, setting});
    EXPECT_EQ(outcome.status, 2) << outcome;
    EXPECT_EQ(outcome.out, " -59\n");
    EXPECT_TRUE(Has(outcome.err, "wrong")) << outcome;
  }
}

class LibraryReplay : public testing::Test {
 protected:
  Outcome Record(const Words& steps) { return RunClient(steps, {kStub, "CLTAPE_RECORD=" + trace}); }
  Outcome Replay(const Words& steps) { return RunClient(steps, {kNoDrivers, "CLTAPE_REPLAY=" + trace}); }

  ScratchFolder folder;
  std::string trace = folder / "t.cltape";
};

TEST_F(LibraryReplay, IsVerifiedOnlyAfterExitHandlersAndDestructors) {
  for (const Words& steps :
       {Words{"buffer-at-exit", "buffer-in-destructor", "name", "fork"}, Words{"buffer-in-destructor"}}) {
    std::filesystem::remove(trace);
    const Outcome recorded = Record(steps);
    const Outcome replayed = Replay(steps);
    EXPECT_EQ(replayed.status, 0) << replayed;
    EXPECT_EQ(replayed.out, recorded.out);
    EXPECT_EQ(replayed.err, "");
  }
}

TEST_F(LibraryReplay, AddedOrDroppedWorkIsOneMismatchAndStatus3WithTheOutputFlushed) {
  ASSERT_EQ(Record({"name", "buffer"}).status, 0);
  for (const Words& steps : {Words{"name"}, Words{"name", "buffer", "buffer"}}) {
    const Outcome outcome = Replay(steps);
    EXPECT_EQ(outcome.status, 3) << outcome;
    EXPECT_TRUE(outcome.out.starts_with("cltape stub 0\n")) << outcome;
    EXPECT_EQ(outcome.err.rfind("cltape: mismatch: "), 0U) << outcome;
  }
}

TEST(Linking, CltapeOpenclIsWhatDlopenFindsThoughTheProgramNamesNoFunction) {
  const std::string system_folder = std::filesystem::path(SYSTEM_LOADER).parent_path();
  EXPECT_EQ(RunProgram({OPENER}, {.environment = {"LD_LIBRARY_PATH=" + system_folder}}).out, "loaded 1\ncalls 2\n");
}

TEST(Linking, CltapeOpenclWinsOverALoaderThatTheCodeUnderTestLinks) {
  EXPECT_EQ(RunProgram({OPENER_AFTER_LOADER}).out, "loaded 1\ncalls 2\n");
}

TEST(Linking, CltapeAloneLoadsNoOpenClAndAScopeSaysWhatToLink) {
  const Outcome outcome = RunProgram({OPENER_ALONE});
  EXPECT_TRUE(outcome.out.starts_with("loaded 0\n") && Has(outcome.out, "link cltape::opencl")) << outcome;
}

}  // namespace
}  // namespace cltape::test
