// OpenCL C on the engine and on PoCL. A build there takes half a second, so each test puts much into one.
#include <numeric>

#include "simulator/program_bench.h"
#include "support/scratch_folder.h"

namespace cltape::test::opencl_c {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr auto kEngine = ProgramBench::Driver::kEngine;
constexpr auto kOclgrind = ProgramBench::Driver::kOclgrind;
constexpr auto kPocl = ProgramBench::Driver::kPocl;

DeviceProfile WithoutDouble() {
  DeviceProfile profile = DeviceProfile::Named("portable");
  profile.name = "small";
  profile.version = 12;
  profile.embedded_profile = true;
  profile.image_support = false;
  std::erase(profile.extensions, "cl_khr_fp64");
  return profile;
}

TEST(OpenClC, LocalArraysAreCounted) {
  for (const auto driver : {kEngine, kPocl}) {
    ProgramBench bench(driver);
    cl_kernel kernel =
        bench.Kernel(bench.Built("kernel void k(global int* a) { local int own[10]; own[a[0]] = 1; "
                                 "barrier(CLK_LOCAL_MEM_FENCE); a[0] = own[a[1]]; }"));
    EXPECT_EQ(bench.Value<cl_ulong>(&Backend::GetKernelWorkGroupInfo, kernel, nullptr, CL_KERNEL_LOCAL_MEM_SIZE), 40);
  }
}

class OpenClCRunners : public testing::TestWithParam<ProgramBench::Driver> {};

INSTANTIATE_TEST_SUITE_P(Both, OpenClCRunners, testing::Values(kEngine, kPocl),
                         [](const auto& run) { return run.param == kPocl ? "Pocl" : "Engine"; });

TEST_P(OpenClCRunners, RunsInPlaceWithEveryKindOfPointer) {
  ProgramBench bench(GetParam());
  cl_kernel kernel = bench.Kernel(bench.Built(R"(
    typedef struct { char tag; long value; } Pair;
    typedef struct { global int* target; } Link;
    kernel void k(global int* a, global int* alias, global int* none, Pair pair, global Link* link, local int* shared) {
      local int own[10];
      size_t i = get_local_id(0);
      own[i] = pair.value;
      shared[i] = get_global_id(0);
      barrier(CLK_LOCAL_MEM_FENCE);
      a[i] = own[1 - i] + shared[1 - i];
      alias[i] += (none == 0) * 100 + *link->target;
      if (i == 0) printf("%s %d\n", TEXT, SUM(1, 2));
      if (pair.tag) a[2] = 0;
    })",
                                              R"x(-D TEXT="\"two words\"" -DSUM(a,b)=(a+b) -Werror)x"));
  BasicSimulator& api = bench.api;
  EXPECT_EQ(bench.Set(kernel, 3, cl_long{}), CL_INVALID_ARG_SIZE);

  auto* svm = static_cast<cl_long*>(api.SVMAlloc(bench.context, CL_MEM_READ_WRITE, 16, 0));
  const std::array<cl_long, 2> linked = {reinterpret_cast<cl_long>(svm + 1), 1000};
  api.EnqueueSVMMemcpy(bench.queue, CL_TRUE, svm, linked.data(), sizeof linked, 0, nullptr, nullptr);
  cl_mem buffer = bench.Buffer({0, 0});
  bench.Set(kernel, 0, buffer);
  bench.Set(kernel, 1, buffer);
  bench.Set(kernel, 2, cl_mem{});
  bench.Set(kernel, 3, std::array<cl_long, 2>{0, 20});
  api.SetKernelArgSVMPointer(kernel, 4, svm);
  api.SetKernelArg(kernel, 5, 8, nullptr);
  const size_t offset = 5;
  const size_t size = 2;
  testing::internal::CaptureStdout();
  EXPECT_EQ(api.EnqueueNDRangeKernel(bench.queue, kernel, 1, &offset, &size, &size, 0, nullptr, nullptr), CL_SUCCESS);
  const std::vector<int> result = bench.Read(buffer);
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "two words 3\n");
  EXPECT_THAT(result, ElementsAre(1126, 1125));
  EXPECT_THAT(bench.Hazards(), ElementsAre());

  bench.Set(kernel, 3, std::array<cl_long, 2>{1, 20});
  api.EnqueueNDRangeKernel(bench.queue, kernel, 1, &offset, &size, &size, 0, nullptr, nullptr);
  api.Finish(bench.queue);
  EXPECT_THAT(bench.Hazards(), Contains(HasSubstr("out-of-bounds")));
}

TEST_P(OpenClCRunners, EachDeviceHasItsOwnMacros) {
  ProgramBench bench(GetParam(), {WithoutDouble(), DeviceProfile::Named("portable")});
  cl_program program = bench.Built(R"(
    // A double in a comment, a macro or a dead branch is none.
    #define WIDE double
    kernel void k(global int* a) {
      a[0] = __OPENCL_VERSION__;
      a[1] = __OPENCL_C_VERSION__ * 1.0;
    #ifdef cl_khr_fp64
      a[2] = sizeof(WIDE);
    #endif
    #ifdef __IMAGE_SUPPORT__
      a[3] = 1;
    #endif
    #ifdef __EMBEDDED_PROFILE__
      a[4] = 1;
    #endif
    #if defined(cl_khr_spir) || defined(cl_khr_int64) || defined(cl_khr_command_buffer)
      a[5] = 1;
    #endif
    }
    #ifdef cl_khr_fp64
    kernel void only_wide() {}
    #endif)",
                                   "-Werror");
  EXPECT_EQ(bench.Kernel(program, "only_wide"), nullptr);
  EXPECT_EQ(bench.status, CL_INVALID_KERNEL_DEFINITION);
  const auto macros = [&] {
    cl_mem buffer = bench.Buffer(std::vector(6, 0));
    bench.Launch(bench.Kernel(program), 1, 1, buffer);
    return bench.Read(buffer);
  };
  EXPECT_THAT(macros(), ElementsAre(120, 120, 0, 0, 1, 0));
  bench.queue = bench.api.CreateCommandQueue(bench.context, bench.devices[1], 0, nullptr);
  EXPECT_THAT(macros(), ElementsAre(300, 120, 8, 1, 0, 0));
}

TEST(OpenClC, TheLogNamesWhatTheDeviceLacksAtTheUsersLines) {
  ProgramBench bench(kPocl, {WithoutDouble()});
  cl_program program = bench.Source(
      "kernel void a(global double* x) {}\n"
      "kernel void b(global float4* x) { *x = convert_float4(convert_double4(*x)); }\n"
      "kernel void c(read_only image2d_t x) {}\n"
      "kernel void d(long x) {}\n");
  EXPECT_EQ(bench.Build(program), CL_BUILD_PROGRAM_FAILURE);
  EXPECT_THAT(bench.Log(program), AllOf(HasSubstr("<source>:1:22: error: use of type 'double' requires cl_khr_fp64"),
                                        HasSubstr("<source>:2:55: error"), HasSubstr("small has no images"),
                                        HasSubstr("small has no 64-bit integers"), Not(HasSubstr("pocl")),
                                        Not(HasSubstr("not simulated"))));
}

TEST_P(OpenClCRunners, AConstantArrayMustFitTheDevice) {
  ProgramBench bench(GetParam());
  EXPECT_EQ(bench.Build(bench.Source("constant int fits[16384] = {1}; constant int table[N] = {1};"
                                     "kernel void k(global int* a) { a[0] = table[a[0]] + fits[a[1]]; }"),
                        "-DN=16385"),
            CL_BUILD_PROGRAM_FAILURE);
  EXPECT_THAT(bench.Hazards(), ElementsAre(AllOf(HasSubstr("constant array table"), HasSubstr("64 KiB"))));
}

TEST(OpenClC, WhatOnlyPoclLacksIsNotSimulated) {
  ProgramBench bench(kPocl, {DeviceProfile::Named("mali-g610")}, {.all_extensions = true});
  cl_program program =
      bench.Source("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\nkernel void k(global half* a) { half x = a[0]; }");
  EXPECT_THAT(ErrorOutputOf([&] { EXPECT_EQ(bench.Build(program), CL_BUILD_PROGRAM_FAILURE); }),
              AllOf(HasSubstr("not simulated"), HasSubstr("with half")));
  EXPECT_THAT(bench.Hazards(), ElementsAre());
}

TEST_P(OpenClCRunners, HeadersAreFoundHoweverTheyAreAskedFor) {
  const ScratchFolder folder;
  WriteFile(folder / "a.h", "#define A 1");
  WriteFile(folder / "b.h", "\xEF\xBB\xBF#define B \\\r\n 20\r\n");
  WriteFile(folder / "c.h", "#define C 300");
  WriteFile(folder / "d.h", "#define D 4000");
  WriteFile(folder / "flag.h", "#error not to be read");
  ProgramBench bench(GetParam());
  cl_program program = bench.Built(R"(
    #if __has_include("a.h") && __has_include(<flag.h>) && !__has_include("none.h")
    #include "a.h"
    #else
    #define A 0
    #endif
    /* c */ #include "b.h"
    #include \
      <c.h>
    #define S(x) #x
    #ifdef __IMAGE_SUPPORT__
    #define H S(d.h)
    #else
    #define H S(a.h)
    #endif
    #include H
    kernel void k(global int* a) { *a = A + B + C + D; })",
                                   "-I \"" + folder.path() + '"');
  cl_mem buffer = bench.Buffer({0});
  bench.Launch(bench.Kernel(program), 1, 1, buffer);
  EXPECT_THAT(bench.Read(buffer), ElementsAre(4321));
}

TEST(OpenClC, TheWordsOfALogDoNotDecideWhoseFaultAFailedBuildIs) {
  ProgramBench bench(kPocl, {DeviceProfile::Named("mali-g610")}, {.all_extensions = true});
  cl_program program = bench.Source(
      "#error the constant array t is half of CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE\nconstant int t[] = {1};");
  cl_program misspelt = bench.Source("kernel void k(global int* a) { *a = second_half; }");
  EXPECT_THAT(ErrorOutputOf([&] { EXPECT_EQ(bench.Build(misspelt), CL_BUILD_PROGRAM_FAILURE); }),
              Not(HasSubstr("not simulated")));
  ErrorOutputOf([&] { EXPECT_EQ(bench.Build(program), CL_BUILD_PROGRAM_FAILURE); });
  EXPECT_THAT(bench.Hazards(), ElementsAre());
}

TEST_P(OpenClCRunners, LinksBinariesWhoseHeadersAreGone) {
  ProgramBench earlier(ProgramBench::Driver::kNone);
  cl_program object =
      earlier.Source("#include <lib/a.h>\n#include <file.h>\nkernel void k(global int* a) { *a = f() + B + C; }");
  {
    const ScratchFolder folder;
    WriteFile(folder / "file.h", "#pragma once\n#include \"file.h\"\nenum { C = 100 };");
    const std::array headers = {earlier.Source("#include \"b.h\"\nint f(void);"), earlier.Source("#define B 20")};
    std::array names = {"lib/a.h", "lib/b.h"};
    ASSERT_EQ(earlier.api.CompileProgram(object, 0, nullptr, ("-I" + folder.path()).c_str(), 2, headers.data(),
                                         names.data(), nullptr, nullptr),
              CL_SUCCESS);
  }
  const std::string library =
      earlier.Binary(earlier.Link({earlier.Compiled("int f(void) { return 3; }")}, "-create-library"));

  ProgramBench bench(GetParam());
  cl_program loaded = bench.Load(earlier.Binary(object));
  cl_mem buffer = bench.Buffer({0});
  bench.Launch(bench.Kernel(bench.Link({loaded, bench.Load(library)})), 1, 1, buffer);
  EXPECT_THAT(bench.Read(buffer), ElementsAre(123));
  cl_program unresolved = bench.Link({loaded});
  EXPECT_EQ(bench.status, CL_LINK_PROGRAM_FAILURE);
  EXPECT_THAT(bench.Log(unresolved), HasSubstr("link"));
}

TEST(OpenClC, IsBuiltOnlyWhenAKernelIsNotDefined) {
  ProgramBench bench(kPocl);
  bench.api.DefineKernel("k", [](std::span<int> a) { a[0] += 1; });
  cl_program program = bench.Built(
      "kernel void k(global int* a) { *a = -1; }\n"
      "#define ADD(name, n) kernel void name(global int* a) { *a += n; }\nADD(made, 10)");
  cl_mem buffer = bench.Buffer({0});
  bench.Launch(bench.Kernel(program), 1, 1, buffer);
  EXPECT_EQ(bench.openings, 0);
  cl_kernel made = bench.Kernel(program, "made");
  bench.Launch(made, 1, 1, buffer);
  bench.api.DefineKernel("made", [](std::span<int> a) { a[0] += 100; });
  bench.Launch(made, 1, 1, buffer);
  EXPECT_THAT(bench.Read(buffer), ElementsAre(111));
  EXPECT_EQ(bench.openings, 1);
}

TEST_P(OpenClCRunners, TheLastWorkGroupCanBeSmaller) {
  DeviceProfile profile = DeviceProfile::Named("portable");
  profile.non_uniform_work_group_support = true;
  ProgramBench bench(GetParam(), {profile});
  cl_kernel kernel = bench.Kernel(bench.Built(R"(
    kernel void k(global int* a) {
      a[get_global_linear_id()] = get_group_id(0) + 10 * get_local_size(0) + 100 * get_enqueued_local_size(0) +
                                  1000 * get_num_groups(0) + 10000 * get_global_size(0) + 100000 * vload2(0, a + 3).x;
    })",
                                              "-cl-std=CL3.0"));
  cl_mem buffer = bench.Buffer({0, 0, 0, 1, 0});
  EXPECT_EQ(bench.Launch(kernel, 3, 2, buffer), CL_SUCCESS);
  EXPECT_THAT(bench.Read(buffer), ElementsAre(132220, 132220, 132211, 1, 0));
}

class OpenClCImages : public testing::TestWithParam<ProgramBench::Driver> {
  void SetUp() override {
    if (GetParam() == kOclgrind && !HasOclgrind()) GTEST_SKIP() << "Oclgrind is not installed";
  }
};

// Each image is 2 pixels in each direction, with gaps between its rows and slices.
TEST_P(OpenClCImages, OfEachTypeAreReadAndWrittenWithTheirPitches) {
#ifdef __SANITIZE_ADDRESS__
  if (GetParam() == kOclgrind) GTEST_SKIP() << "Oclgrind 21.10 deletes an image through the wrong type";
#endif
  DeviceProfile profile = DeviceProfile::Named("portable");
  profile.version = 20;  // For CL_RG.
  profile.image_pitch_alignment = profile.image_base_address_alignment = 1;
  ProgramBench bench(GetParam(), {profile});
  cl_kernel kernel = bench.Kernel(bench.Built(R"(
    kernel void k(global int* a, image1d_t line, image1d_buffer_t buffer, image1d_array_t lines, image2d_t plane,
                  image2d_array_t planes, image3d_t box, sampler_t clamp, image2d_t pairs, write_only image2d_t out) {
      a[0] = read_imagei(line, clamp, 9).x;
      a[1] = read_imagei(buffer, 1).x;
      a[2] = read_imagei(lines, (int2)1).x;
      a[3] = read_imagei(plane, (int2)1).x;
      a[4] = read_imagei(planes, (int4)1).x;
      a[5] = read_imagei(box, (int4)1).x;
      vstore4(read_imagei(pairs, (int2)1), 0, a + 6);
      write_imagei(out, (int2)1, (int4)(-1, -2, -3, -4));
    })"));
  std::vector<int> numbers(64);
  std::iota(numbers.begin(), numbers.end(), 0);
  cl_mem backing = bench.Buffer(numbers);
  const auto image = [&](cl_mem_object_type type, size_t rows, size_t slices, cl_mem buffer = nullptr,
                         cl_channel_order order = CL_R) {
    const cl_image_format format{order, CL_SIGNED_INT32};
    cl_image_desc description{type, 2, 2, 2, 2, rows, slices};
    description.buffer = buffer;
    return bench.api.CreateImage(bench.context, buffer != nullptr ? 0 : CL_MEM_COPY_HOST_PTR, &format, &description,
                                 buffer != nullptr ? nullptr : numbers.data(), nullptr);
  };
  cl_mem result = bench.Buffer(std::vector(10, 0));
  bench.Launch(kernel, 1, 1, result, image(CL_MEM_OBJECT_IMAGE1D, 0, 0),
               image(CL_MEM_OBJECT_IMAGE1D_BUFFER, 0, 0, bench.Buffer({7, 8})),
               image(CL_MEM_OBJECT_IMAGE1D_ARRAY, 16, 32), image(CL_MEM_OBJECT_IMAGE2D, 16, 0, bench.Buffer(numbers)),
               image(CL_MEM_OBJECT_IMAGE2D_ARRAY, 16, 48), image(CL_MEM_OBJECT_IMAGE3D, 16, 64),
               bench.api.CreateSampler(bench.context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST, nullptr),
               image(CL_MEM_OBJECT_IMAGE2D, 32, 0, nullptr, CL_RG),
               image(CL_MEM_OBJECT_IMAGE2D, 32, 0, backing, CL_RG));
  EXPECT_THAT(bench.Read(result), ElementsAre(1, 8, 9, 5, 17, 21, 10, 11, 0, 1));
  numbers[10] = -1;
  numbers[11] = -2;
  EXPECT_EQ(bench.Read(backing), numbers);
  EXPECT_THAT(bench.Hazards(), ElementsAre());
}

TEST_P(OpenClCImages, ASamplerBehindATypedefNeedsTheEngine) {
  ProgramBench bench(GetParam());
  cl_kernel kernel = bench.Kernel(bench.Built("typedef sampler_t Sampler; kernel void k(Sampler s) {}"));
  cl_sampler sampler = bench.api.CreateSampler(bench.context, CL_FALSE, CL_ADDRESS_NONE, CL_FILTER_NEAREST, nullptr);
  const std::string said = ErrorOutputOf([&] { bench.Launch(kernel, 1, 1, sampler); });
  EXPECT_EQ(said.find("not simulated: an image or a sampler") == std::string::npos, GetParam() == kEngine) << said;
}

INSTANTIATE_TEST_SUITE_P(Drivers, OpenClCImages, testing::Values(kEngine, kPocl, kOclgrind), [](const auto& run) {
  return run.param == kEngine ? "Engine" : run.param == kPocl ? "Pocl" : "Oclgrind";
});

}  // namespace
}  // namespace cltape::test::opencl_c
