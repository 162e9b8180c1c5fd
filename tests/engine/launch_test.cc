// What the engine makes of a launch's arguments, and what it tells the other commands.
#include <link.h>

#include <cfenv>
#include <filesystem>

#include "base/os/imports.h"
#include "engine/engine_bench.h"

namespace cltape::test::launches {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

class Launches : public testing::Test, protected EngineBench {
 protected:
  cl_kernel With(const std::string& body) { return Kernel(Built(Around(body))); }

  cl_mem Part(cl_mem whole, size_t first, size_t count) {
    const cl_buffer_region region = {first * sizeof(int), count * sizeof(int)};
    return api.CreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr);
  }

  cl_mem Image(bool filled = true) {
    std::vector<int> numbers(kItems * 4, 7);
    const cl_image_format format = {CL_RGBA, CL_SIGNED_INT32};
    const cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, 16, 16};
    return api.CreateImage(context, filled ? CL_MEM_COPY_HOST_PTR : 0, &format, &shape,
                           filled ? numbers.data() : nullptr, nullptr);
  }
  cl_kernel OnImages(const std::string& body) {
    return Kernel(
        Built("kernel void k(read_only image2d_t in, write_only image2d_t out) {"
              "int2 at = (int2)(get_global_id(0) % 16, get_global_id(0) / 16);\n" +
              body + "}"));
  }

  // Starts the kernel on a second queue, and writes one int of `target` meanwhile.
  void WriteBeside(cl_kernel kernel, cl_mem in, cl_mem out, cl_mem target, size_t index) {
    cl_command_queue other = api.CreateCommandQueue(context, devices[0], 0, nullptr);
    Set(kernel, 0, in);
    Set(kernel, 1, out);
    api.EnqueueNDRangeKernel(other, kernel, 1, nullptr, &kGroup, &kGroup, 0, nullptr, nullptr);
    api.EnqueueWriteBuffer(queue, target, CL_TRUE, index * sizeof(int), sizeof(int), &index, 0, nullptr, nullptr);
    api.Finish(other);
  }
};

TEST_F(Launches, ASubBufferEndsWhereItSaysAndAStoreBeyondIsDropped) {
  cl_mem whole = Counting(1024);
  Launch(With("out[i + 1] = -1;"), kItems, kGroup, Part(whole, 512, kItems), Part(whole, 256, kItems));
  EXPECT_THAT(Hazards(), ElementsAre(AllOf(StartsWith("hazard: out-of-bounds"), HasSubstr("\"out\"[256]"))));
  EXPECT_EQ(Read(whole).at(512), 512);
}

TEST_F(Launches, TwoArgumentsOverOneBufferRace) {
  cl_mem both = Counting();
  Launch(With("out[i] = in[i] + 1;"), kItems, kGroup, both, both);
  EXPECT_THAT(Hazards(), IsEmpty());
  Launch(With("out[i] = in[i ^ 1] + 1;"), kItems, kGroup, both, both);
  EXPECT_THAT(Hazards(), ElementsAre(StartsWith("hazard: kernel-race")));
}

TEST_F(Launches, AForbiddenAccessIsReportedAndPerformed) {
  std::vector<int> ones(kItems, 1);
  const auto with = [&](cl_mem_flags flags) {
    return api.CreateBuffer(context, flags | CL_MEM_COPY_HOST_PTR, kItems * sizeof(int), ones.data(), nullptr);
  };
  cl_mem out = with(CL_MEM_READ_ONLY);
  Launch(With("out[i] = in[i] + 1;"), kItems, kGroup, with(CL_MEM_WRITE_ONLY), out);
  EXPECT_THAT(Hazards(), ElementsAre(StartsWith("hazard: write-only-read"), StartsWith("hazard: read-only-write")));
  EXPECT_EQ(Read(out).at(9), 2);
}

TEST_F(Launches, ANullArgumentIsNamed) {
  Launch(With("out[i] = in ? 0 : 1;"), kItems, kGroup, cl_mem{}, Counting());
  EXPECT_THAT(Hazards(), IsEmpty());
  Launch(With("out[i] = in[i];"), kItems, kGroup, cl_mem{}, Counting());
  EXPECT_THAT(Hazards(), ElementsAre(HasSubstr("through argument \"in\", which is null")));
}

TEST_F(Launches, APointerInSvmFindsItsObject) {
  auto* link = static_cast<int**>(api.SVMAlloc(context, CL_MEM_READ_WRITE, sizeof(int*), 0));
  auto* target = static_cast<int*>(api.SVMAlloc(context, CL_MEM_READ_WRITE, kItems * sizeof(int), 0));
  api.EnqueueSVMMemcpy(queue, CL_TRUE, static_cast<void*>(link), static_cast<void*>(&target), sizeof target, 0, nullptr,
                       nullptr);
  const auto hazards_of = [&](const std::string& index, bool named) {
    cl_kernel kernel = Kernel(Built(
        "typedef struct { global int* to; } Link; kernel void k(global Link* link) { link->to[" + index + "] = 1; }"));
    api.SetKernelArgSVMPointer(kernel, 0, static_cast<void*>(link));
    if (named) api.SetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof target, static_cast<void*>(&target));
    api.ClearHazards();
    Launch(kernel, kItems, kGroup);
    return Hazards();
  };
  EXPECT_THAT(hazards_of("get_global_id(0)", true), IsEmpty());
  EXPECT_THAT(hazards_of("get_global_id(0) + 1", true), ElementsAre(StartsWith("hazard: out-of-bounds")));
  EXPECT_THAT(hazards_of("get_global_id(0)", false), ElementsAre(HasSubstr("clSetKernelExecInfo")));
  api.SVMFree(context, target);
  EXPECT_THAT(hazards_of("get_global_id(0)", false),
              ElementsAre(AllOf(StartsWith("hazard: use-after-release"), HasSubstr("k.cl:1"))));
}

TEST_F(Launches, UndefinedValuesAreFollowedThroughCopiesAndLaunches) {
  cl_mem first = New();
  cl_mem second = New();
  cl_mem third = New();
  Launch(With("out[i] = in[i];"), kItems, kGroup, New(), first);
  Read(first);
  EXPECT_THAT(Hazards(), IsEmpty()) << "a copy of what was never written is no worse than that";
  Launch(With("\nout[i] = in[i] * 2;"), kItems, kGroup, New(), first);
  api.EnqueueCopyBuffer(queue, first, second, 4, 0, 400, 0, nullptr, nullptr);
  Launch(With("out[i] = in[i];"), kItems, kGroup, second, third);
  EXPECT_THAT(Hazards(), IsEmpty());
  Read(third);
  EXPECT_THAT(Hazards(),
              ElementsAre(AllOf(HasSubstr("gave the host 400 bytes"), HasSubstr("k.cl:3  out[i] = in[i] * 2;"))));
}

TEST_F(Launches, AMapDefinesOnlyWhatTheHostWrites) {
  cl_mem in = New();
  auto* mapped = static_cast<int*>(
      api.EnqueueMapBuffer(queue, in, CL_TRUE, CL_MAP_WRITE, 0, kItems * sizeof(int), 0, nullptr, nullptr, nullptr));
  std::fill_n(mapped, kItems - 1, 1);
  api.EnqueueUnmapMemObject(queue, in, mapped, 0, nullptr, nullptr);
  Launch(With("if (in[i]) out[i] = 1;"), kItems, kGroup, in, Counting());
  EXPECT_THAT(Hazards(), ElementsAre(AllOf(HasSubstr("item (255,0,0) branches"), testing::Not(HasSubstr("times")))));
}

TEST_F(Launches, OnlyTheBytesThatAKernelTouchesRaceWithOtherCommands) {
  cl_kernel kernel = With("out[2 * i] = in[2 * i];");
  cl_mem in = Counting();
  cl_mem out = Counting();
  for (cl_mem target : {in, out}) {
    for (const size_t index : {1, 128}) WriteBeside(kernel, in, out, target, index);
  }
  EXPECT_THAT(Hazards(), IsEmpty());
  WriteBeside(kernel, in, out, in, 2);
  WriteBeside(kernel, in, out, out, 4);  // The kernel's write changes no byte there.
  EXPECT_THAT(Hazards(), ElementsAre(AllOf(HasSubstr("reads and"), HasSubstr("byte 8 of")), HasSubstr("byte 16 of")));
}

TEST_F(Launches, APixelOutsideNeedsASamplerThatClamps) {
  const std::string read =
      "const sampler_t s = CLK_FILTER_NEAREST | MODE; write_imagei(out, at, read_imagei(in, s, at + 1));";
  Launch(OnImages("#define MODE CLK_ADDRESS_CLAMP\n" + read), kItems, kGroup, Image(), Image());
  EXPECT_THAT(Hazards(), IsEmpty());
  Launch(OnImages("#define MODE CLK_ADDRESS_NONE\n" + read), kItems, kGroup, Image(), Image());
  Launch(OnImages("write_imagei(out, at - 1, 0);"), kItems, kGroup, Image(), Image());
  EXPECT_THAT(Hazards(),
              ElementsAre(HasSubstr("reads pixel (16,1) of argument \"in\""), HasSubstr("writes pixel (-1,-1)")));
}

TEST_F(Launches, ImagesHaveTheirOwnBugs) {
  cl_mem both = Image();
  Launch(OnImages("write_imagei(out, at, read_imagei(in, 15 - at) + 1);"), kItems, kGroup, both, both);
  Launch(OnImages("write_imagei(out, 0, at.x);"), kItems, kGroup, Image(), Image());
  Launch(OnImages("write_imagef(out, at, 0);"), kItems, kGroup, Image(), Image());
  Launch(OnImages("if (read_imagei(in, at).x) write_imagei(out, at, 0);"), kItems, kGroup, Image(false), Image());
  EXPECT_THAT(Hazards(), ElementsAre(AllOf(StartsWith("hazard: same-image"), HasSubstr("k.cl:2")),
                                     StartsWith("hazard: kernel-race"), HasSubstr("needs write_imagei"),
                                     StartsWith("hazard: undefined-read")));
}

TEST_F(Launches, PrintfKnowsVectorsAndTexts) {
  testing::internal::CaptureStdout();
  Compute(Around(
      R"(if (i == 1) printf("%-4s|%#v2hhx|%.1v3hlf|%ld|%c|%5.2e%%\n", "ab", (uchar2)(255, i), (float3)(0.5f), -1L << 40, 'x', 1.5);)"));
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "ab  |0xff,0x1|0.5,0.5,0.5|-1099511627776|x|1.50e+00%\n");
}

TEST_F(Launches, TheProgramsRoundingIsNotTheKernels) {
  std::fesetround(FE_UPWARD);
  const std::vector<int> out = Compute(Around("out[i] = (in[1] + 1e-20f) > 1;"));
  const int afterwards = std::fegetround();
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(out.at(0), 0);
  EXPECT_EQ(afterwards, FE_UPWARD);
}

TEST_F(Launches, OneRaceAmongManyGroupsIsFoundAndToldAlike) {
  for (int run = 0; run < 3; ++run) {
    api.ClearHazards();
    const std::vector<int> out =
        Compute(Around("out[i] = in[i] + 1;\n if (i == 200000) in[100000] = 100000;"), "", 1 << 18);
    EXPECT_EQ(std::accumulate(out.begin(), out.end(), int64_t{0}), (int64_t{1} << 17) * ((1 << 18) + 1));
    EXPECT_THAT(Hazards(),
                ElementsAre(testing::ContainsRegex("item .100000,0,0. reads .*\n.*item .200000,0,0. writes")));
  }
}

TEST_F(Launches, WhatCannotBeCompiledIsNotSimulated) {
  cl_kernel kernel = With("__asm__ volatile(\"\");");
  EXPECT_THAT(ErrorOutputOf([&] { EXPECT_NE(Launch(kernel, kItems, kGroup, New(), New()), CL_SUCCESS); }),
              HasSubstr("not simulated: kernel \"k\": it uses inline assembly"));
  EXPECT_THROW(api.Verify(), Error);
}

TEST(Builds, KnowTheDevicesExtensionsAndNoOthers) {
  EngineBench bench({}, ProgramBench::Driver::kEngine, DeviceProfile::Named("nvidia-h200"));
  const auto build = [&](const std::string& extension) {
    return bench.Build(
        bench.Source("#pragma OPENCL EXTENSION " + extension + " : enable\n" + EngineBench::Around("out[i] = l;")),
        "-Werror -cl-denorms-are-zero -cl-opt-disable -cl-fast-relaxed-math");
  };
  for (const char* own : {"cl_khr_fp64", "cl_nv_pragma_unroll", "cl_khr_byte_addressable_store"})
    EXPECT_EQ(build(own), CL_SUCCESS) << own;
  ErrorOutputOf([&] { EXPECT_EQ(build("cl_made_up"), CL_BUILD_PROGRAM_FAILURE); });
}

TEST_F(Launches, RecursionDoesNotBuild) {
  cl_program program = Source(Around("out[i] = f(i);", "int f(int n) { return n ? f(n - 1) : 0; }"));
  ErrorOutputOf([&] { EXPECT_EQ(Build(program), CL_BUILD_PROGRAM_FAILURE); });
  EXPECT_THAT(Log(program), HasSubstr("<source>:1:27: error: 'f' is recursive"));
}

TEST_F(Launches, AReportHasTheTextOfItsOwnLine) {
  const std::string padding(300, ' ');
  Compute(
      "#line 1 \"a.cl\"\nint f(global int* p) { return p[-1]; }\n#line 1 \"a.cl\"\nkernel void k(global int* in, "
      "global int* out) {" +
      padding + "int x = 1;" + padding + "*out = f(in) * 0 + x; }");
  EXPECT_THAT(Hazards(), ElementsAre(AllOf(HasSubstr("a.cl:1  int f(global int* p) { return p[-1]; }"),
                                           testing::ContainsRegex("called from +a.cl:1  [.]+ +.out = f"))));
}

TEST(Seeds, ChangeTheOrderOfWorkItemsAndGroupsAndRepeat) {
  const auto order = [](uint64_t seed) {
    return EngineBench({.seed = seed}).Compute(EngineBench::Around("out[atomic_inc(in)] = i;"));
  };
  const std::vector<int> plain = order(0);
  EXPECT_TRUE(std::ranges::is_sorted(plain));
  std::set<int> first_groups;
  for (uint64_t seed = 1; seed < 8; ++seed) {
    const std::vector<int> seeded = order(seed);
    EXPECT_EQ(seeded, order(seed));
    EXPECT_TRUE(std::ranges::is_permutation(seeded, plain));
    EXPECT_FALSE(std::is_sorted(seeded.begin(), seeded.begin() + EngineBench::kGroup));
    first_groups.insert(seeded[0] / EngineBench::kGroup);
  }
  EXPECT_GT(first_groups.size(), 1);
}

// ggml starts one at each failed assertion. It would open its own descriptor of that number, and hang on a pipe.
TEST(LoadedKernels, LeaveNoPathThatMisleadsADebuggerWhichAttaches) {
  EngineBench bench;
  bench.Compute(EngineBench::Around("out[i] = 1;"));
  std::vector<std::string> paths;
  dl_iterate_phdr(
      [](dl_phdr_info* library, size_t /*size*/, void* list) {
        if (std::string_view(library->dlpi_name).starts_with("/proc/"))
          static_cast<std::vector<std::string>*>(list)->emplace_back(library->dlpi_name);
        return 0;
      },
      &paths);
  ASSERT_EQ(paths.size(), 1U);
  EXPECT_EQ(RunProgram({"test", "-e", std::filesystem::path(paths[0]).parent_path()}).status, 1);
}

TEST(LoadedKernels, CauseNoNewPassOverTheProgramsLibraries) {
  EngineBench bench;
  bench.Compute(EngineBench::Around("out[i] = 1;"));
  const uint64_t loads = CountOfLoads();
  EXPECT_EQ(bench.Compute(EngineBench::Around("out[i] = 2;")).at(0), 2);
  EXPECT_EQ(CountOfLoads(), loads);
}

}  // namespace
}  // namespace cltape::test::launches
