// Program objects. None of this needs a kernel driver.
#include "cltape/stub_backend.h"
#include "simulator/program_bench.h"
#include "support/scratch_folder.h"

namespace cltape::test::programs {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kTwoKernels = "kernel void k(global int* a) {} kernel void other(int n) {}";

class ProgramObject : public testing::Test, public ProgramBench {
 protected:
  ProgramObject() : ProgramBench(Driver::kNone) {}

  cl_uint BinaryType(cl_program program) {
    return Value<cl_uint>(&Backend::GetProgramBuildInfo, program, devices[0], CL_PROGRAM_BINARY_TYPE);
  }
};

void CL_CALLBACK NoteProgram(cl_program program, void* seen) {
  static_cast<std::vector<cl_program>*>(seen)->push_back(program);
}

TEST_F(ProgramObject, JoinsItsStringsWithoutTerminators) {
  std::array<const char*, 3> strings = {"ab", "cd", "efgh"};
  const std::array<size_t, 3> lengths = {0, 3, 2};
  cl_program program = api.CreateProgramWithSource(context, 3, strings.data(), lengths.data(), &status);
  EXPECT_EQ(Text(&Backend::GetProgramInfo, program, CL_PROGRAM_SOURCE), "abcdef");
  strings[1] = nullptr;
  EXPECT_EQ(api.CreateProgramWithSource(context, 3, strings.data(), nullptr, &status), nullptr);
  EXPECT_EQ(status, CL_INVALID_VALUE);
}

TEST_F(ProgramObject, ACountedTerminatorIsAHazard) {
  std::array<const char*, 3> strings = {"ab", "cd", "ef"};
  const std::array<size_t, 3> lengths = {0, 3, 2};
  api.CreateProgramWithSource(context, 1, strings.data(), lengths.data(), &status);
  EXPECT_THAT(Hazards(), testing::IsEmpty());
  api.CreateProgramWithSource(context, 2, strings.data(), lengths.data(), &status);
  EXPECT_THAT(Hazards(), testing::ElementsAre(testing::ContainsRegex(
                             "counted-terminator: .* a length of 3 for strings.1., which ends after 2 .* strlen")));
}

TEST_F(ProgramObject, HasKernelsOnlyOnceBuilt) {
  cl_program program = Source(kTwoKernels);
  Text(&Backend::GetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES);
  EXPECT_EQ(status, CL_INVALID_PROGRAM_EXECUTABLE);
  EXPECT_EQ(Kernel(program), nullptr);
  EXPECT_EQ(status, CL_INVALID_PROGRAM_EXECUTABLE);
  ASSERT_EQ(Build(program, "-D A=1"), CL_SUCCESS);
  EXPECT_EQ(Text(&Backend::GetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES), "k;other");
  EXPECT_EQ(Text(&Backend::GetProgramBuildInfo, program, devices[0], CL_PROGRAM_BUILD_OPTIONS), "-D A=1");
  EXPECT_EQ(BinaryType(program), CL_PROGRAM_BINARY_TYPE_EXECUTABLE);
}

TEST_F(ProgramObject, IsNotBuiltAgainWhileItHasKernels) {
  cl_program program = Built(kTwoKernels);
  cl_kernel kernel = Kernel(program);
  EXPECT_EQ(Build(program), CL_INVALID_OPERATION);
  api.ReleaseKernel(kernel);
  EXPECT_EQ(Build(program), CL_SUCCESS);
}

TEST_F(ProgramObject, TakesVendorsOptionsAndRefusesUnknownOnes) {
  cl_program program = Source(kTwoKernels);
  EXPECT_EQ(Build(program, "-cl-nv-maxrregcount=32 -O3 -cl-intel-greater-than-4GB-buffer-required -I \"a b\""),
            CL_SUCCESS);
  for (const char* options : {"-cl-fastest", "-D", "-D 1", "-I \"open", "-cl-std=CL7.7", "-create-library", "word"}) {
    EXPECT_EQ(Build(program, options), CL_INVALID_BUILD_OPTIONS) << options;
  }
  EXPECT_EQ(api.CompileProgram(program, 0, nullptr, "-no", 0, nullptr, nullptr, nullptr, nullptr),
            CL_INVALID_COMPILER_OPTIONS);
  for (const char* options : {"-D A", "-enable-link-options"}) {
    EXPECT_EQ(Link({Compiled(kTwoKernels)}, options), nullptr);
    EXPECT_EQ(status, CL_INVALID_LINKER_OPTIONS) << options;
  }
}

TEST_F(ProgramObject, CallsBackAfterABuildThatBegan) {
  std::vector<cl_program> seen;
  cl_program program = Source(kTwoKernels);
  EXPECT_EQ(api.BuildProgram(program, 0, nullptr, "-no", NoteProgram, &seen), CL_INVALID_BUILD_OPTIONS);
  EXPECT_EQ(api.BuildProgram(program, 0, nullptr, "", nullptr, &seen), CL_INVALID_VALUE);
  EXPECT_EQ(api.BuildProgram(program, 0, nullptr, "-cl-std=CL3.1", NoteProgram, &seen), CL_BUILD_PROGRAM_FAILURE);
  EXPECT_EQ(api.CompileProgram(program, 0, nullptr, "", 0, nullptr, nullptr, NoteProgram, &seen), CL_SUCCESS);
  cl_program linked = api.LinkProgram(context, 0, nullptr, "", 1, &program, NoteProgram, &seen, &status);
  EXPECT_THAT(seen, ElementsAre(program, program, linked));
}

TEST_F(ProgramObject, LinksOnlyCompiledObjectsAndLibraries) {
  cl_program library = Link({Compiled("int f() { return 1; }")}, "-create-library");
  EXPECT_EQ(BinaryType(library), CL_PROGRAM_BINARY_TYPE_LIBRARY);
  cl_program linked = Link({library, Compiled(kTwoKernels)});
  EXPECT_NE(Kernel(linked, "other"), nullptr);
  for (cl_program wrong : {linked, Source(kTwoKernels)}) {
    EXPECT_EQ(Link({library, wrong}), nullptr);
    EXPECT_EQ(status, CL_INVALID_OPERATION);
  }
  EXPECT_EQ(Build(library), CL_INVALID_OPERATION);
}

TEST_F(ProgramObject, BinariesOfEachTypeWorkInAnotherSimulator) {
  ProgramBench later(Driver::kNone);
  cl_program executable = later.Load(Binary(Built(kTwoKernels)));
  ASSERT_EQ(later.Build(executable), CL_SUCCESS);
  EXPECT_NE(later.Kernel(executable), nullptr);
  EXPECT_THAT(later.Hazards(), testing::IsEmpty());

  cl_program object = later.Load(Binary(Compiled(kTwoKernels)));
  cl_program library = later.Load(Binary(Link({Compiled("kernel void third() {}")}, "-create-library")));
  EXPECT_EQ(later.Build(object), CL_INVALID_BINARY);
  EXPECT_EQ(later.Text(&Backend::GetProgramInfo, later.Link({object, library}), CL_PROGRAM_KERNEL_NAMES),
            "k;other;third");
}

TEST_F(ProgramObject, ABinaryThatWasNotBuiltIsAHazard) {
  EXPECT_EQ(Kernel(Load(Binary(Compiled(kTwoKernels)))), nullptr);
  EXPECT_EQ(status, CL_INVALID_PROGRAM_EXECUTABLE);
  EXPECT_NE(Kernel(Load(Binary(Built(kTwoKernels)))), nullptr);
  EXPECT_THAT(Hazards(), testing::ElementsAre(testing::ContainsRegex("^hazard: missing-build: .* uses program#4, ")));
}

TEST_F(ProgramObject, RefusesABinaryThatIsCutOrChangedOrForAnotherDevice) {
  const std::string binary = Binary(Built(kTwoKernels));
  const auto refused = [](ProgramBench& bench, const std::string& bytes) {
    cl_int binary_status = CL_SUCCESS;
    return bench.Load(bytes, &binary_status) == nullptr && bench.status == CL_INVALID_BINARY &&
           binary_status == CL_INVALID_BINARY;
  };
  for (size_t at = 0; at < binary.size(); ++at) {
    std::string changed = binary;
    changed[at] ^= 1;
    EXPECT_TRUE(refused(*this, changed)) << at;
    EXPECT_TRUE(at == 0 || refused(*this, binary.substr(0, at))) << at;
  }
  EXPECT_TRUE(refused(*this, binary + '\0'));
  ProgramBench other(Driver::kNone, {DeviceProfile::Named("mali-g610")});
  EXPECT_TRUE(refused(other, binary));
}

TEST_F(ProgramObject, ABinaryHasTheHeadersAndNotTheirFolder) {
  const auto binary_with = [&](const std::string& header) {
    const ScratchFolder folder;
    WriteFile(folder / "h.h", header);
    return Binary(Built("#include \"h.h\"\n", "-I " + folder.path()));
  };
  const std::string binary = binary_with(std::string("#include \"h.h\"\n") + kTwoKernels);
  EXPECT_EQ(binary, binary_with(std::string("#include \"h.h\"\n") + kTwoKernels));
  cl_program loaded = Load(binary);
  ASSERT_EQ(Build(loaded), CL_SUCCESS);
  EXPECT_NE(Kernel(loaded, "other"), nullptr);
}

TEST_F(ProgramObject, HasNoIlAndNoBuiltInKernels) {
  EXPECT_EQ(api.CreateProgramWithIL(context, "il", 2, &status), nullptr);
  EXPECT_EQ(status, CL_INVALID_OPERATION);
  EXPECT_EQ(api.CreateProgramWithBuiltInKernels(context, 1, devices.data(), "a;b", &status), nullptr);
  EXPECT_EQ(status, CL_INVALID_VALUE);
  EXPECT_EQ(api.SetProgramSpecializationConstant(Source(""), 0, sizeof status, &status), CL_INVALID_OPERATION);
}

TEST(ProgramRelease, CallsBackWhenTheLastKernelIsGone) {
  DeviceProfile profile = DeviceProfile::Named("portable");
  profile.version = 22;
  ProgramBench bench(ProgramBench::Driver::kNone, {profile});
  std::vector<cl_program> seen;
  cl_program program = bench.Built(kTwoKernels);
  cl_kernel kernel = bench.Kernel(program);
  ASSERT_EQ(bench.api.SetProgramReleaseCallback(program, NoteProgram, &seen), CL_SUCCESS);
  bench.api.ReleaseProgram(program);
  EXPECT_THAT(seen, ElementsAre());
  bench.api.ReleaseKernel(kernel);
  EXPECT_THAT(seen, ElementsAre(program));
}

TEST(ProgramDevices, EachHasItsOwnBuild) {
  DeviceProfile old = DeviceProfile::Named("portable");
  old.opencl_c_version = 12;
  ProgramBench bench(ProgramBench::Driver::kNone, {old, DeviceProfile::Named("portable")});
  cl_program program = bench.Source(kTwoKernels);
  EXPECT_EQ(bench.Build(program, "-cl-std=CL3.0"), CL_BUILD_PROGRAM_FAILURE);
  EXPECT_THAT(bench.Log(program, 0), AllOf(HasSubstr("OpenCL C 3.0"), HasSubstr("1.2")));
  EXPECT_EQ(bench.Value<cl_int>(&Backend::GetProgramBuildInfo, program, bench.devices[1], CL_PROGRAM_BUILD_STATUS),
            CL_BUILD_SUCCESS);
  EXPECT_EQ(bench.Launch(bench.Kernel(program, "other"), 1, 1, 7), CL_INVALID_PROGRAM_EXECUTABLE);
}

TEST(ProgramDriver, IsNeverAnotherPlatformThanPocl) {
  ProgramBench bench(ProgramBench::Driver::kPocl, {DeviceProfile::Named("portable")},
                     {.open_kernel_driver = [] { return std::make_unique<StubBackend>(); }});
  cl_kernel kernel = bench.Kernel(bench.Built(kTwoKernels), "other");
  EXPECT_THAT(ErrorOutputOf([&] { EXPECT_NE(bench.Launch(kernel, 1, 1, 7), CL_SUCCESS); }),
              HasSubstr("no OpenCL platform is PoCL"));
}

}  // namespace
}  // namespace cltape::test::programs
