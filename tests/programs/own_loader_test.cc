// A program that opens a loader or a driver by its path reaches cltape all the same.
#include <filesystem>

#include "programs/fixture.h"

namespace cltape::test {
namespace {

using testing::HasSubstr;

class OwnLoader : public Programs {
 protected:
  static constexpr const char* kResult = "y = 10 12 14 16 18 20 22 24\n";
  static constexpr const char* kEscapes = "LOADER=" CLTAPE_SYSTEM_LOADER;

  Outcome Escaping(const Words& launcher, const std::string& factor = "2", Words environment = {}) const {
    environment.emplace_back(kEscapes);
    return Launch(launcher, {Built("own_loader"), factor}, environment);
  }
};

TEST_F(OwnLoader, RunsOnTheSimulatorWithItsLayers) {
  const Outcome outcome = Escaping({"sim", "--expect-calls", "--leaks", "-o", trace()});
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_EQ(outcome.out, kResult);
  EXPECT_THAT(RunCltape({"dump", trace()}).out, HasSubstr("clEnqueueNDRangeKernel"));
  EXPECT_THAT(Escaping({"sim", "--fail", "clCreateBuffer=CL_OUT_OF_RESOURCES"}).err,
              HasSubstr("clCreateBuffer failed"));
  EXPECT_EQ(Escaping({"replay", trace()}, "2", {kNoDrivers}).status, 0);
}

TEST_F(OwnLoader, RunsOnTheSimulatorWhereThatIsGivenPocl) {
  const Outcome outcome = Escaping({"sim", "--expect-calls", "--driver", "libpocl.so.2"});
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_EQ(outcome.out, kResult);
}

TEST_F(OwnLoader, IsAnsweredAndCheckedByAReplay) {
  ASSERT_EQ(Launch({"record", "-o", trace()}, {Built("own_loader")}, {"LOADER=libOpenCL.so.1"}).status, 0);
  const Outcome same = Escaping({"replay", trace()}, "2", {kNoDrivers});
  EXPECT_EQ(same.status, 0) << same;
  EXPECT_EQ(same.out, kResult);
  const Outcome changed = Escaping({"replay", trace()}, "3");
  EXPECT_EQ(changed.status, 3) << changed;
  EXPECT_THAT(changed.err, HasSubstr("cltape: mismatch: call 10, clSetKernelArg"));
}

TEST_F(OwnLoader, IsRecordedHoweverItReachesTheDriver) {
  // Under a name of its own, a copy of the loader is like one that is linked into the program.
  const std::string renamed = trace() + ".loader";
  std::filesystem::copy_file(CLTAPE_SYSTEM_LOADER, renamed);
  const std::string pocl = std::filesystem::path(CLTAPE_SYSTEM_LOADER).replace_filename("libpocl.so.2");
  for (const std::string& library : {std::string(CLTAPE_SYSTEM_LOADER), renamed, pocl}) {
    const std::string loader = "LOADER=" + library;
    const Outcome recorded = Launch({"record", "-o", trace()}, {Built("own_loader")}, {loader});
    EXPECT_EQ(recorded.out, kResult) << library;
    EXPECT_EQ(recorded.err, "") << library;
    EXPECT_THAT(RunCltape({"dump", trace()}).out, HasSubstr("Portable Computing Language"));
    const Outcome same = Launch({"replay", trace()}, {Built("own_loader")}, {loader, kNoDrivers});
    EXPECT_EQ(same.status, 0) << library << same;
    EXPECT_EQ(same.out, kResult);
    EXPECT_EQ(Launch({"replay", trace()}, {Built("own_loader"), "3"}, {loader, kNoDrivers}).status, 3) << library;
    std::filesystem::remove(trace());
  }
}

TEST_F(OwnLoader, AVendorsLibraryThatThisMachineLacksLeadsToTheSimulator) {
  const Outcome outcome =
      Launch({"sim", "--expect-calls"}, {Built("own_loader")}, {"LOADER=/vendor/lib64/egl/libGLES_mali.so"});
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_EQ(outcome.out, kResult);
}

TEST_F(OwnLoader, ALibraryWithSuchANameAndNoOpenClIsLeftAlone) {
  if (!std::string_view(CLTAPE_SANITIZERS).empty()) GTEST_SKIP() << "Python was not built for a sanitizer";
  const std::filesystem::path graphics = std::filesystem::path(trace()).replace_filename("libGLES_mali.so");
  std::filesystem::copy_file(std::filesystem::path(CLTAPE_SYSTEM_LOADER).replace_filename("libz.so.1"), graphics);
  const Words program = {"/usr/bin/python3", "-c",
                         "import ctypes, sys; print(ctypes.CDLL(sys.argv[1]).compressBound(0))", graphics};
  EXPECT_EQ(Launch({"record", "-o", trace()}, program, {}).out, "13\n");
}

TEST_F(OwnLoader, WithTheLayerAloneTheProgramKeepsTheSystemsLoader) {
  const Outcome recorded = Launch({"record", "--layer", "-o", trace()}, {Built("own_loader")}, {kEscapes});
  EXPECT_EQ(recorded.out, kResult) << recorded;
  EXPECT_EQ(Escaping({"replay", trace()}, "2", {kNoDrivers}).status, 0);
  EXPECT_THAT(Launch({"record", "--layer", "-o", trace()}, {"printenv", "LD_PRELOAD"}, {}).out,
              testing::AllOf(HasSubstr("libcltape-heap"), testing::Not(HasSubstr("libOpenCL"))));
}

TEST_F(OwnLoader, TheLayerHasWhatOldAndNewLoadersAskFor) {
  const std::string folder = std::filesystem::path(CltapePath()).parent_path().parent_path() / "lib" / "cltape";
  const std::string exported = RunProgram({"nm", "-D", "--defined-only", folder + "/libcltape-layer.so"}).out;
  for (const char* name : {" clGetLayerInfo\n", " clInitLayer\n", " clInitLayerWithProperties\n"}) {
    EXPECT_THAT(exported, HasSubstr(name));
  }
}

TEST_F(OwnLoader, ARecordingFurtherDownFindsTheDriversThatTheLaunchersAboveItHid) {
  Words record = {CltapePath(), "record", "-o", trace(), "--", Built("own_loader")};
  const Words environment = {"LOADER=libOpenCL.so.1"};
  const Words twice = {"sim", "--", CltapePath(), "run", "--stub"};
  const Outcome outcome = Launch(twice, record, environment);
  EXPECT_EQ(outcome.out, kResult) << outcome;
  EXPECT_THAT(RunCltape({"dump", trace()}).out, HasSubstr("Portable Computing Language"));

  EXPECT_THAT(Launch(twice, record, {environment[0], kNoDrivers}).err, HasSubstr("found no platform"));
  record.insert(record.begin(), {"env", kNoDrivers});
  EXPECT_THAT(Launch({"sim"}, record, environment).err, HasSubstr("found no platform"));
}

TEST_F(OwnLoader, AnyCommandFurtherDownSeesTheMachineAsTheScriptHasSetIt) {
  EXPECT_EQ(Launch({"sim"}, {CltapePath(), "devices"}, {}).out, RunCltape({"devices"}).out);
  const Words simulate = {"env", "OCL_ICD_VENDORS=/etc/OpenCL/vendors", CltapePath(), "sim", "--", Built("own_loader")};
  EXPECT_EQ(Launch({"run", "--stub"}, simulate, {kEscapes, kNoDrivers}).out, kResult);
  const Words show = {"env", "OCL_ICD_FILENAMES=own.so", CltapePath(), "run", "--", "printenv", "OCL_ICD_FILENAMES"};
  EXPECT_EQ(Launch({"sim"}, show, {"OCL_ICD_FILENAMES=outer.so"}).out, "own.so\n");
}

TEST_F(OwnLoader, TheDriverHasNoPlatformUnlessItIsAskedToStandIn) {
  if (!std::string_view(CLTAPE_SANITIZERS).empty()) GTEST_SKIP() << "it needs a launcher to load a sanitizer first";
  const std::string folder = std::filesystem::path(CltapePath()).parent_path().parent_path() / "lib" / "cltape";
  Words environment = {kEscapes, "OCL_ICD_VENDORS=" + folder + "/libcltape-icd.so", "OCL_ICD_FILENAMES"};
  EXPECT_THAT(RunProgram({Built("own_loader")}, {.environment = environment}).err,
              HasSubstr("clGetPlatformIDs failed with error -1001"));
  environment.insert(environment.end(), {"CLTAPE_BACKEND=sim", "CLTAPE_VENDORS=/etc/OpenCL/vendors"});
  EXPECT_EQ(RunProgram({Built("own_loader")}, {.environment = environment}).out, kResult);
}

}  // namespace
}  // namespace cltape::test
