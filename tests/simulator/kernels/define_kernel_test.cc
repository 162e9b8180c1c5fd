// Kernels in C++. None of these tests may open a driver.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <numeric>
#include <thread>

#include "simulator/kernel_bench.h"

namespace cltape::test::defined_kernels {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Ints = std::vector<int>;
using Floats = std::vector<float>;

std::unique_ptr<Backend> FailToOpen() {
  ADD_FAILURE() << "the kernel driver was opened";
  throw Error("there is no driver");
}

class DefineKernel : public ::testing::Test, public KernelBench {
 protected:
  DefineKernel() : KernelBench({.open_kernel_driver = FailToOpen}) {}
  void TearDown() override { EXPECT_EQ(TakeHazards(), ""); }

  template <typename Callable, typename... Arguments>
  void Run(Callable kernel, const std::string& parameters, const Geometry& geometry, const Arguments&... arguments) {
    api.DefineKernel("k", std::move(kernel));
    EXPECT_EQ(Launch("(" + parameters + ") {}", geometry, arguments...), CL_SUCCESS);
  }

  // Runs a kernel that goes wrong, and gives the hazard.
  template <typename Callable, typename... Arguments>
  std::string Fault(Callable kernel, const std::string& parameters, const Geometry& geometry,
                    const Arguments&... arguments) {
    Run(std::move(kernel), parameters, geometry, arguments...);
    queue = api.CreateCommandQueue(context, device, 0, nullptr);
    std::string hazards = TakeHazards();
    EXPECT_THAT(hazards, HasSubstr("hazard: kernel-fault: "));
    return hazards;
  }

  cl_mem TwoByTwo() { return NewImage({CL_R, CL_FLOAT}, {CL_MEM_OBJECT_IMAGE2D, 2, 2}, Floats{1, 2, 3, 4}); }
};

void Saxpy(WorkItem item, float a, std::span<const float> x, std::span<float> y) {
  y[item.GlobalId(0)] += a * x[item.GlobalId(0)];
}

TEST(DefineKernelAlone, OpensTheDriverOnlyForAKernelThatIsNotDefined) {
  int opened = 0;
  const auto open = [&]() -> std::unique_ptr<Backend> {
    ++opened;
    throw Error("there is no driver");
  };
  KernelBench defined({.kernels = KernelRunner::kPocl, .open_kernel_driver = open});
  int runs = 0;
  defined.api.DefineKernel("k", [&] { ++runs; });
  EXPECT_EQ(defined.Launch("() {}", {}), CL_SUCCESS);
  defined.api.Verify();
  EXPECT_EQ(runs, 1);
  EXPECT_EQ(opened, 0);

  EXPECT_NE(KernelBench({.kernels = KernelRunner::kPocl, .open_kernel_driver = open}).Launch("() {}", {}), CL_SUCCESS);
  EXPECT_GT(opened, 0);
}

TEST(DefineKernelAlone, ASimulatorTakesOptionsOrSeveralProfiles) {
  const auto count_devices = [](Simulator&& simulator) {
    cl_uint count = 0;
    simulator.GetDeviceIDs(nullptr, CL_DEVICE_TYPE_ALL, 0, nullptr, &count);
    return count;
  };
  EXPECT_EQ(count_devices(Simulator()), 1U);
  EXPECT_EQ(count_devices(Simulator({.seed = 1})), 1U);
  EXPECT_EQ(count_devices(Simulator({DeviceProfile::Named("portable"), DeviceProfile::Named("mali-g610")})), 2U);
}

TEST_F(DefineKernel, TakesAFunctionAStdFunctionOrALambdaWithStateThatCanOnlyMove) {
  const std::string parameters = "float a, global const float* x, global float* y";
  cl_mem x = NewBuffer(Floats{1, 2, 3});
  cl_mem y = NewBuffer(Floats{10, 10, 10});
  Run(Saxpy, parameters, {{3}}, 2.0F, x, y);
  Run(std::function(Saxpy), parameters, {{2}}, 1.0F, x, y);
  EXPECT_THAT(Read<float>(y), ElementsAre(13, 16, 16));

  cl_mem out = NewBuffer(Ints(3));
  Run([step = std::make_unique<int>(2), sum = 0](const WorkItem& item,
                                                 std::span<int> to) mutable { to[item.GlobalId(0)] = sum += *step; },
      "global int* to", {{3}}, out);
  EXPECT_THAT(Read<int>(out), ElementsAre(2, 4, 6));
}

TEST_F(DefineKernel, WithAnNDRangeOrNoPositionItRunsOnce) {
  std::vector<size_t> seen;
  Run(
      [&](NDRange range) {
        seen.push_back(range.WorkDim());
        for (const unsigned d : {0, 1, 2, 9}) {
          seen.insert(seen.end(), {range.GlobalSize(d), range.LocalSize(d), range.NumGroups(d), range.GlobalOffset(d)});
        }
      },
      "", {{8, 6}, {4, 2}, {5, 7}});
  EXPECT_THAT(seen, ElementsAre(2, 8, 4, 2, 5, 6, 2, 3, 7, 1, 1, 1, 0, 1, 1, 1, 0));

  cl_mem out = NewBuffer(Ints{0});
  Run([](int step, std::span<int> to) { to[0] += step; }, "int step, global int* to", {{64}}, 3, out);
  EXPECT_THAT(Read<int>(out), ElementsAre(3));
}

TEST_F(DefineKernel, EachWorkItemRunsOnceAndKnowsItsPlaceAlsoInASmallerLastGroup) {
  build_options = "-cl-std=CL3.0";
  const Geometry geometry = {{7, 4, 3}, {3, 2, 2}, {10, 20, 30}};
  for (const bool barrier : {false, true}) {
    Ints visits(7 * 4 * 3);
    const auto kernel = [&](WorkItem item) {
      if (barrier) item.Barrier();
      const size_t linear = item.GlobalLinearId();
      ++visits.at(linear);
      const std::array<size_t, 3> place = {linear % 7, linear / 7 % 4, linear / 28};
      size_t local_linear = 0;
      for (const unsigned d : {2, 1, 0}) {
        const size_t group = place[d] / geometry.local[d];
        const size_t size = std::min(geometry.local[d], geometry.global[d] - group * geometry.local[d]);
        local_linear = local_linear * size + place[d] % geometry.local[d];
        EXPECT_THAT(
            (std::array{item.GlobalId(d), item.GroupId(d), item.LocalId(d), item.LocalSize(d),
                        item.EnqueuedLocalSize(d), item.GlobalSize(d), item.GlobalOffset(d), item.NumGroups(d)}),
            ElementsAre(geometry.offset[d] + place[d], group, place[d] % geometry.local[d], size, geometry.local[d],
                        geometry.global[d], geometry.offset[d], d == 0 ? 3 : 2));
      }
      EXPECT_EQ(item.LocalLinearId(), local_linear);
    };
    Run(kernel, "", geometry);
    EXPECT_THAT(visits, Each(1));
  }
}

TEST_F(DefineKernel, PastTheLastDimensionIdsAre0AndSizesAre1) {
  std::vector<size_t> ids;
  std::vector<size_t> sizes;
  const auto kernel = [&](WorkItem item) {
    for (const unsigned d : {1U, 2U, 3U, ~0U}) {
      ids.insert(ids.end(), {item.GlobalId(d), item.LocalId(d), item.GroupId(d), item.GlobalOffset(d)});
      sizes.insert(sizes.end(), {item.GlobalSize(d), item.LocalSize(d), item.NumGroups(d), item.WorkDim()});
    }
  };
  Run(kernel, "", {{4}, {2}, {9}});
  EXPECT_EQ(ids, std::vector<size_t>(64, 0));
  EXPECT_EQ(sizes, std::vector<size_t>(64, 1));
}

TEST_F(DefineKernel, EachWorkItemGetsItsOwnCopyOfScalarsVectorsAndStructs) {
  struct Pair {
    cl_int a;
    cl_float b;
  };
  Floats sums;
  const auto kernel = [&](WorkItem, cl_uchar small, cl_ulong large, const cl_float4& vector, Pair pair) {
    sums.push_back(small++ + (large >> 40) + vector.s[3] + pair.a++ + pair.b);
  };
  Run(kernel, "uchar c, ulong l, float4 v, struct Pair p", {{2}}, cl_uchar{1}, cl_ulong{2} << 40,
      cl_float4{{0, 0, 0, 4}}, Pair{8, 0.5});
  EXPECT_THAT(sums, ElementsAre(15.5, 15.5));
}

TEST_F(DefineKernel, AWrongCountSizeOrKindOfArgumentIsAnError) {
  api.DefineKernel("k", [](int) { ADD_FAILURE() << "it ran"; });
  EXPECT_NE(Launch("(int a, int b) {}", {}, 1, 2), CL_SUCCESS);
  EXPECT_NE(Launch("(short a) {}", {}, cl_short{1}), CL_SUCCESS);
  EXPECT_NE(Launch("(global int* a) {}", {}, NewBuffer(Ints{1})), CL_SUCCESS);
  TakeHazards();
}

TEST_F(DefineKernel, ASpanCoversItsBufferOrTheRestOfItsSvm) {
  auto* svm = static_cast<char*>(api.SVMAlloc(context, CL_MEM_READ_WRITE, 64, 0));
  std::vector<size_t> sizes;
  const auto kernel = [&](std::span<const cl_int2> a, std::span<int> b, std::span<int> c) {
    sizes = {a.size(), b.size(), c.size()};
  };
  const std::string parameters = "constant int2* a, global int* b, global int* c";
  Run(kernel, parameters, {}, NewBuffer(Ints(7)), cl_mem(), SvmPointer{svm + 16});
  EXPECT_THAT(sizes, ElementsAre(3, 0, 12));
  const std::string of_bytes = "constant int2* a, global int* b, global char* c";
  EXPECT_THAT(Fault(kernel, of_bytes, {}, NewBuffer(Ints(7)), cl_mem(), SvmPointer{svm + 1}),
              HasSubstr("argument 2 is not aligned to 4 bytes"));
}

TEST_F(DefineKernel, EachGroupFindsItsLocalMemoryPoisoned) {
  std::vector<uint32_t> found;
  const auto kernel = [&](WorkItem item, Local<uint32_t> tile, Local<cl_long16> wide) {
    if (item.LocalId(0) == 0) found.insert(found.end(), tile.begin(), tile.end());
    tile[item.LocalId(0)] = 0;
    EXPECT_EQ(reinterpret_cast<uintptr_t>(wide.data()) % alignof(cl_long16), 0U);
  };
  Run(kernel, "local uint* tile, local long16* wide", {{4}, {2}}, LocalBytes{12}, LocalBytes{128});
  EXPECT_EQ(found, std::vector<uint32_t>(6, 0x7ffda7c3));
  EXPECT_THAT(Fault(kernel, "local uint* tile, local long16* wide", {{4}, {4}}, LocalBytes{12}, LocalBytes{128}),
              HasSubstr("index 3 is outside a local argument of 3 elements"));
}

void PrefixSums(WorkItem item, std::span<int> data, Local<int> tile) {
  const size_t i = item.LocalId(0);
  tile[i] = data[item.GlobalId(0)];
  for (size_t step = 1; step < item.LocalSize(0); step *= 2) {
    item.Barrier();
    const int before = i >= step ? tile[i - step] : 0;
    item.Barrier();
    tile[i] += before;
  }
  data[item.GlobalId(0)] = tile[i];
}

TEST_F(DefineKernel, BarriersHoldAGroupTogetherOnAnyThread) {
  build_options = "-cl-std=CL3.0";
  for (const size_t count : {513, 600}) {
    Ints expected(count);
    std::iota(expected.begin(), expected.end(), 1);
    cl_mem data = NewBuffer(expected);
    for (size_t i = 0; i < count; ++i) expected[i] += i % 256 != 0 ? expected[i - 1] : 0;
    std::thread([&] {
      Run(PrefixSums, "global int* data, local int* tile", {{count}, {256}}, data, LocalBytes{1024});
    }).join();
    EXPECT_EQ(Read<int>(data), expected);
  }
}

TEST_F(DefineKernel, OnlySomeGroupsMayHaveABarrier) {
  Ints steps;
  const auto kernel = [&](WorkItem item) {
    steps.push_back(item.GlobalId(0));
    if (item.GroupId(0) % 2 == 1) item.Barrier();
    steps.push_back(item.GlobalId(0));
  };
  Run(kernel, "", {{8}, {2}});
  EXPECT_THAT(steps, ElementsAre(0, 0, 1, 1, 2, 3, 2, 3, 4, 4, 5, 5, 6, 7, 6, 7));
}

TEST_F(DefineKernel, ABarrierThatNotAllReachIsAFaultAndUnwindsThoseThatWait) {
  const auto alive = std::make_shared<int>();
  const auto only = [&](unsigned reaching) {
    return [&, reaching](WorkItem item) {
      const std::vector held = {alive};
      if ((reaching >> item.LocalId(0) & 1) != 0) item.Barrier();
    };
  };
  EXPECT_THAT(Fault(only(0b0111), "", {{4}, {4}}),
              ContainsRegex("is at the barrier at define_kernel_test.cc:[0-9]+, but work-item 3 has ended"));
  EXPECT_THAT(Fault(only(0b0100), "", {{4}, {4}}), HasSubstr("the first work-item has ended, but another is at"));
  EXPECT_EQ(alive.use_count(), 1);

  const auto twice = [](WorkItem item) {
    for (size_t i = 0; i <= item.LocalId(1); ++i) item.Barrier();
  };
  EXPECT_THAT(Fault(twice, "", {{2, 2}, {2, 2}}), HasSubstr("has ended, but work-item (0, 1) is at the barrier"));

  const auto apart = [](WorkItem item) {
    if (item.GlobalId(0) == 3) return item.Barrier();
    item.Barrier();
  };
  EXPECT_THAT(Fault(apart, "", {{4}, {2}}), ContainsRegex("work-group 1, .* barrier .*, but work-item 1 is at the"));
}

TEST_F(DefineKernel, WhatAnyWorkItemThrowsIsAFault) {
  for (const size_t thrower : {0, 2}) {
    const auto kernel = [&](WorkItem item) {
      item.Barrier();
      if (item.LocalId(0) == thrower) throw std::runtime_error("out of cheese");
      item.Barrier();
      ADD_FAILURE() << "a work-item passed the barrier";
    };
    EXPECT_THAT(Fault(kernel, "", {{4}, {4}}), HasSubstr("out of cheese"));
  }
}

TEST_F(DefineKernel, PixelsOfAllSixTypesOfImageAreFoundByTheirCoordinates) {
  struct Case {
    std::string type;
    cl_image_desc shape;
    std::array<size_t, 3> region;
    std::array<size_t, 4> sizes;
  };
  const std::vector<Case> cases = {
      {"image1d_t", {CL_MEM_OBJECT_IMAGE1D, 5}, {5, 1, 1}, {5, 1, 1, 1}},
      {"image1d_buffer_t", {CL_MEM_OBJECT_IMAGE1D_BUFFER, 5}, {5, 1, 1}, {5, 1, 1, 1}},
      {"image1d_array_t", {CL_MEM_OBJECT_IMAGE1D_ARRAY, 5, 0, 0, 3}, {5, 3, 1}, {5, 1, 1, 3}},
      {"image2d_t", {CL_MEM_OBJECT_IMAGE2D, 5, 3}, {5, 3, 1}, {5, 3, 1, 1}},
      {"image2d_array_t", {CL_MEM_OBJECT_IMAGE2D_ARRAY, 5, 3, 0, 2}, {5, 3, 2}, {5, 3, 1, 2}},
      {"image3d_t", {CL_MEM_OBJECT_IMAGE3D, 5, 3, 2}, {5, 3, 2}, {5, 3, 2, 1}},
  };
  for (const Case& test : cases) {
    SCOPED_TRACE(test.type);
    Ints pixels(test.region[0] * test.region[1] * test.region[2]);
    std::iota(pixels.begin(), pixels.end(), 0);
    const auto new_image = [&](const Ints& data) {
      cl_image_desc shape = test.shape;
      if (shape.image_type == CL_MEM_OBJECT_IMAGE1D_BUFFER) shape.buffer = NewBuffer(data);
      return NewImage({CL_R, CL_SIGNED_INT32}, shape, shape.buffer != nullptr ? Ints() : data);
    };
    const auto kernel = [&](WorkItem item, KernelImage<const int> in, KernelImage<int> out) {
      const size_t x = item.GlobalId(0);
      const size_t y = item.GlobalId(1);
      const size_t z = item.GlobalId(2);
      EXPECT_EQ(in(x, y, z), item.GlobalLinearId());
      EXPECT_EQ((std::array{in.Width(), in.Height(), in.Depth(), in.ArraySize()}), test.sizes);
      out(x, y, z) = in.ReadInt({}, x, y, z).s[0];
    };
    cl_mem out = new_image(Ints(pixels.size(), -1));
    Run(kernel, "read_only " + test.type + " in, write_only " + test.type + " out",
        {{test.region.begin(), test.region.end()}}, new_image(pixels), out);
    EXPECT_EQ(ReadImage<int>(out, test.region, pixels.size()), pixels);
  }
}

TEST_F(DefineKernel, AnImageOverABufferKeepsItsPitch) {
  cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, 2, 2, 0, 0, 3 * sizeof(int)};
  shape.buffer = NewBuffer(Ints(6));
  Run([](WorkItem item, KernelImage<int> out) { out(item.GlobalId(0), item.GlobalId(1)) = 1; },
      "write_only image2d_t out", {{2, 2}}, NewImage({CL_R, CL_SIGNED_INT32}, shape, Ints()));
  EXPECT_THAT(Read<int>(shape.buffer), ElementsAre(1, 1, 0, 1, 1, 0));
}

TEST_F(DefineKernel, ASamplerFiltersAndAddresses) {
  Floats reds;
  const auto kernel = [&](KernelImage<const void> in, KernelSampler given) {
    const auto red = [&](KernelSampler sampler, double x, double y) {
      reds.push_back(in.ReadFloat(sampler, x, y).s[0]);
    };
    red(given, 0.5, 0.5);
    red(given, 0, 0.25);
    red({false, CL_ADDRESS_CLAMP}, -1, 0);
    red({false, CL_ADDRESS_CLAMP_TO_EDGE}, 1e30, -5);
    red({true, CL_ADDRESS_MIRRORED_REPEAT}, 1.25, 0);
  };
  Run(kernel, "image2d_t in, sampler_t s", {}, TwoByTwo(),
      api.CreateSampler(context, CL_TRUE, CL_ADDRESS_REPEAT, CL_FILTER_LINEAR, nullptr));
  EXPECT_THAT(reds, ElementsAre(2.5, 1.5, 0, 2, 2));
}

TEST_F(DefineKernel, ColorsAreStoredInTheImagesFormat) {
  cl_mem image = NewImage({CL_BGRA, CL_UNORM_INT8}, {CL_MEM_OBJECT_IMAGE2D, 1, 1}, Ints{0});
  Run([](KernelImage<void> out) { out.WriteFloat({{2, 0.5, -1, 0.2}}, 0, 0); }, "write_only image2d_t out", {}, image);
  EXPECT_THAT(ReadImage<uint8_t>(image, {1, 1, 1}, 4), ElementsAre(0, 128, 255, 51));
}

TEST_F(DefineKernel, WhatOpenClLeavesUndefinedOnAnImageIsAFault) {
  using Image = KernelImage<const float>;
  const auto fault = [&](auto kernel) { return Fault(kernel, "image2d_t in", {}, TwoByTwo()); };
  EXPECT_THAT(fault([](Image in) { in(-1, 0); }), HasSubstr("pixel (-1, 0) is outside argument 0, an image of 2 x 2"));
  EXPECT_THAT(fault([](Image in) { in.ReadFloat({}, 0, 2); }), HasSubstr("pixel (0, 2) is outside"));
  EXPECT_THAT(fault([](Image in) { in.ReadInt({}, 0, 0); }), AllOf(HasSubstr("CL_FLOAT"), HasSubstr("ReadFloat()")));
  EXPECT_THAT(fault([](Image in) { in.ReadFloat({false, CL_ADDRESS_REPEAT}, 0, 0); }), HasSubstr("not normalized"));
  EXPECT_THAT(fault([](Image in) { in.ReadFloat({}, NAN, 0); }), HasSubstr("not finite"));
  EXPECT_THAT(fault([](KernelImage<const double>) {}), AllOf(HasSubstr("4 bytes in a pixel"), HasSubstr("8 bytes")));
}

}  // namespace
}  // namespace cltape::test::defined_kernels
