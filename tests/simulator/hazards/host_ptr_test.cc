// The rules for a host_ptr: its alignment, and that no two objects in use are over the same one.
#include "simulator/program_bench.h"
#include "simulator/simulated_host.h"

namespace cltape::test::host_ptr {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr const char* kKernels = R"(
  typedef float4 real4;
  typedef struct { char tag; double value; } Pair;
  typedef struct __attribute__((packed)) { int a, b; } Packed;
  typedef struct { int a, b, c, d; } Quad;
  kernel void vector(global float4* a) { a[0] = 1; }
  kernel void named(global real4* a) { a[0] = 1; }
  kernel void pair(global Pair* a) { a[0].value = 1; }
  kernel void packed(global Packed* a) { a[0].b = 1; }
  kernel void quad(global Quad* a) { a[0] = a[1]; }
  kernel void loads(global float* a) { vstore4(vload4(1, a), 0, a); }
  kernel void casts(global float* a) { *(global float4*)a = 1; }
  kernel void pixel(read_only image2d_t image, global float4* a) { a[0] = read_imagef(image, (int2)0); }
  kernel void move(global const int* from, global int* to, int at) { to[at] = from[0] + 1; })";

class HostPtr : public testing::Test {
 protected:
  cl_mem Over(size_t offset, cl_mem_flags flags = CL_MEM_USE_HOST_PTR) {
    return bench.api.CreateBuffer(bench.context, flags, 64, reinterpret_cast<char*>(pages.get()) + offset, nullptr);
  }

  template <typename... Arguments>
  std::vector<std::string> HazardsOf(const char* kernel, const Arguments&... arguments) {
    bench.api.ClearHazards();
    EXPECT_EQ(bench.Launch(bench.Kernel(program, kernel), 1, 1, arguments...), CL_SUCCESS);
    return bench.Hazards();
  }

  const std::shared_ptr<int[]> pages = ZeroedPages();
  ProgramBench bench{ProgramBench::Driver::kEngine};
  cl_program program = bench.Built(kKernels);
};

TEST_F(HostPtr, MustBeAlignedForTheParametersType) {
  EXPECT_THAT(HazardsOf("vector", Over(4)),
              ElementsAre(ContainsRegex("misaligned-access: .*NDRangeKernel. passes buffer#1 as argument 0 .float4. a. "
                                        ".*aligned to 4 bytes, and that type needs 16. Allocate it")));
  EXPECT_THAT(HazardsOf("named", Over(128 + 8)), ElementsAre(HasSubstr("to 8 bytes, and that type needs 16")));
  EXPECT_THAT(HazardsOf("pair", Over(256 + 4)), ElementsAre(HasSubstr("to 4 bytes, and that type needs 8")));
  EXPECT_THAT(HazardsOf("loads", Over(384 + 1)), ElementsAre(HasSubstr("to 1 byte, and that type needs 4")));
}

TEST_F(HostPtr, NeedsNoMoreAlignmentThanItsElements) {
  EXPECT_THAT(HazardsOf("vector", Over(16)), IsEmpty());
  EXPECT_THAT(HazardsOf("loads", Over(128 + 4)), IsEmpty());
  EXPECT_THAT(HazardsOf("quad", Over(256 + 4)), IsEmpty());
  EXPECT_THAT(HazardsOf("packed", Over(384 + 1)), IsEmpty());
  EXPECT_THAT(HazardsOf("vector", Over(512 + 1, CL_MEM_COPY_HOST_PTR)), IsEmpty());
}

TEST_F(HostPtr, ACastToAWiderTypeIsOnlyANote) {
  EXPECT_THAT(ErrorOutputOf([&] { EXPECT_THAT(HazardsOf("casts", Over(4)), IsEmpty()); }),
              HasSubstr("aligned to 4 bytes, and the kernel has a cast to a type that needs 16"));
}

TEST_F(HostPtr, OfAnImageMustBeAlignedForAPixel) {
  const auto image_at = [&](size_t element) {
    const cl_image_format format = {CL_RGBA, CL_FLOAT};
    const cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 2, .image_height = 2};
    return bench.api.CreateImage(bench.context, CL_MEM_USE_HOST_PTR, &format, &shape, pages.get() + element, nullptr);
  };
  EXPECT_THAT(HazardsOf("pixel", image_at(4), Over(1024)), IsEmpty());
  EXPECT_THAT(HazardsOf("pixel", image_at(65), Over(2048)), ElementsAre(HasSubstr("its pixels need 16")));
}

TEST_F(HostPtr, ALaunchMustNotWriteThroughOneBufferWhatItReadsThroughAnother) {
  cl_mem to = Over(0);
  cl_mem from = Over(8);
  EXPECT_THAT(HazardsOf("move", from, to, 1), IsEmpty());
  EXPECT_THAT(
      HazardsOf("move", from, to, 2),
      ElementsAre(ContainsRegex("shared-host-ptr: .* writes byte 8 of buffer#1, and .* uses the same host memory "
                                "through buffer#2.* Use one object and sub-buffers")));
}

TEST_F(HostPtr, AWaitDoesNotCarryAWriteToTheOtherBuffer) {
  cl_mem first = Over(0);
  cl_mem second = Over(0);
  cl_mem plain = bench.Buffer({0});
  EXPECT_THAT(HazardsOf("move", plain, first, 0), IsEmpty());
  EXPECT_THAT(HazardsOf("move", second, plain, 0),
              ElementsAre(ContainsRegex("reads byte 0 of buffer#2, and .* writes .* through buffer#1")));
}

TEST_F(HostPtr, MayBeReadThroughManyBuffersAndSentToEach) {
  cl_mem plain = bench.Buffer({0});
  const std::array buffers = {Over(0), Over(0)};
  for (int value = 1; value <= 2; ++value) {
    pages[0] = value;
    for (cl_mem buffer : buffers)
      bench.api.EnqueueWriteBuffer(bench.queue, buffer, CL_TRUE, 0, 64, pages.get(), 0, nullptr, nullptr);
    for (cl_mem buffer : buffers) EXPECT_THAT(HazardsOf("move", buffer, plain, 0), IsEmpty());
    EXPECT_THAT(bench.Read(plain), ElementsAre(value + 1));
  }
}

TEST(SharedHostPtr, AWriteThatIsPendingWhenTheSecondBufferIsCreatedCounts) {
  Ints memory(kCount);
  SimulatedHost host;
  host.Fill(host.Buffer(CL_MEM_USE_HOST_PTR, memory.data()), 1);
  host.Read(host.Buffer(CL_MEM_USE_HOST_PTR, memory.data()));
  EXPECT_THAT(host.TakeHazards(), ElementsAre(AllOf(HasSubstr("shared-host-ptr"), HasSubstr("FillBuffer) writes"))));
}

TEST(SharedHostPtr, BuffersMayTakeTurnsEvenIfNoneIsReleased) {
  for (uint64_t seed = 0; seed < 12; ++seed) {
    Ints memory(kCount);
    SimulatedHost host({Portable()}, {.seed = seed});
    for (int turn = 1; turn <= 3; ++turn) {
      cl_mem buffer = host.Buffer(CL_MEM_USE_HOST_PTR, memory.data());
      host.Add(host.Kernel(), buffer, 1);
      host.api.EnqueueReadBuffer(host.queue, buffer, CL_TRUE, 0, kBytes, memory.data(), 0, nullptr, nullptr);
      EXPECT_EQ(memory, Ints(kCount, turn));
    }
  }
}

TEST(SharedHostPtr, ABufferThatIsReleasedWithCommandsPendingDoesNotCount) {
  Ints memory(kCount);
  SimulatedHost host;
  for (int turn = 1; turn <= 2; ++turn) {
    cl_mem buffer = host.api.CreateBuffer(host.context, CL_MEM_USE_HOST_PTR, kBytes, memory.data(), nullptr);
    host.Fill(buffer, turn);
    if (turn == 2) {
      EXPECT_EQ(host.Read(buffer), Ints(kCount, 2));
    }
    host.api.ReleaseMemObject(buffer);
  }
}

}  // namespace
}  // namespace cltape::test::host_ptr
