// One suite for a real driver, the simulator and a replay, so that the three can't drift apart.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <functional>
#include <numeric>

#include "cltape/cltape.h"
#include "support/scratch_folder.h"

namespace cltape::test::behaviour {
namespace {

using ::testing::AllOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

class Behaviour : public ::testing::TestWithParam<std::string> {
 protected:
  using Body = std::function<void(Backend&)>;

  static void Check(const Body& body) {
    if (GetParam() == "Simulator") {
      Simulator device(DeviceProfile::Named("portable"), {.ignore = {HazardKind::kFailedBuild}});
      WithNoLeak(device, body);
      device.Verify();
      return;
    }
    RealBackend real;
    if (GetParam() == "Driver") return WithNoLeak(real, body);

    const ScratchFolder folder;
    Recorder recorder(real, folder / "t.cltape");
    WithNoLeak(recorder, body);
    recorder.Close();

    SCOPED_TRACE("in the replay");
    Replayer replayer(folder / "t.cltape");
    WithNoLeak(replayer, body);
    replayer.Verify();
    EXPECT_EQ(replayer.unchecked_bytes(), 0U);
  }

 private:
  static void WithNoLeak(Backend& backend, const Body& body) {
    LeakChecker checker(backend);
    body(checker);
    checker.Verify();
  }
};

INSTANTIATE_TEST_SUITE_P(On, Behaviour, ::testing::Values("Driver", "Simulator", "Replay"),
                         [](const auto& backend) { return backend.param; });

template <typename T>
std::vector<T> Iota(size_t count, T first = 0) {
  std::vector<T> values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

TEST_P(Behaviour, AVectorIsWrittenWholeAndChangedByElement) {
  Check([](ICL12& api) {
    const Context context(api);
    const Queue queue(context);
    const Buffer<cl_float4> buffer(context, 1);
    const std::array vector{cl_float4{{1, 2, 3, 4}}};
    const Event written = queue.WriteAsync(buffer, vector);
    written.Wait();
    EXPECT_EQ(written.Info<CL_EVENT_COMMAND_EXECUTION_STATUS>(), CL_COMPLETE);

    const Buffer<float> elements = buffer.As<float>();
    for (size_t i = 0; i < 4; ++i) EXPECT_THAT(queue.Read(elements.Part(i, 1)), ElementsAre(i + 1));

    queue.Write(elements.Part(4 / sizeof(float), 1), {9});
    EXPECT_THAT(queue.Read(buffer).at(0).s, ElementsAre(1, 9, 3, 4));
  });
}

TEST_P(Behaviour, AMapForReadingShowsWhatAMapForWritingStored) {
  Check([](ICL12& api) {
    const Context context(api);
    const Queue queue(context);
    const Buffer<int> buffer(context, 4);
    MappedArray<int> view = queue.Map(buffer, CL_MAP_WRITE);
    ASSERT_EQ(view.size(), 4U);
    std::ranges::copy(std::array{2, 4, 6, 8}, view.begin());
    view.Unmap();

    view = queue.Map(buffer, CL_MAP_READ);
    EXPECT_EQ(std::accumulate(view.begin(), view.end(), 0), 20);
    view.Unmap().Wait();
    EXPECT_TRUE(view.empty());
    EXPECT_EQ(view.size(), 0U);
    EXPECT_EQ(view.data(), nullptr);
  });
}

class CallCounter final : public Layer {
 public:
  using Layer::Layer;
  void Handle(Call& call) override {
    ++calls;
    Invoke(next(), call);
  }
  int calls = 0;
};

TEST_P(Behaviour, AWriteThatIsTooLargeNeverReachesTheDriver) {
  Check([](ICL12& api) {
    CallCounter counter(api);
    const Context context(counter);
    const Queue queue(context);
    const Buffer<float> buffer(context, {1, 2, 3, 4});
    const std::vector<float> five(5);
    const int before = counter.calls;
    const auto refused = ThrowsMessage<Error>(
        "clEnqueueWriteBuffer was not called: it would use 20 bytes of an array of 4 elements (16 bytes)");
    EXPECT_THAT([&] { queue.Write(buffer, five); }, refused);
    EXPECT_THAT([&] { queue.WriteAsync(buffer, five); }, refused);
    EXPECT_EQ(counter.calls, before);
    EXPECT_THAT(queue.Read(buffer), ElementsAre(1, 2, 3, 4));
    EXPECT_EQ(counter.calls, before + 1);
  });
}

TEST_P(Behaviour, AnImageIsFilledByItsPitchAndCopied) {
  Check([](ICL12& api) {
    constexpr size_t kWidth = 5;
    constexpr size_t kHeight = 3;
    const Context context(api);
    const Queue queue(context);
    const Image2D image(context, {CL_RGBA, CL_UNSIGNED_INT8}, kWidth, kHeight);
    MappedImage<uint32_t> view = queue.Map<uint32_t>(image, CL_MAP_WRITE);
    ASSERT_GE(view.row_pitch(), kWidth * sizeof(uint32_t));
    for (size_t y = 0; y < kHeight; ++y) {
      const std::span<uint32_t> row = view.Row(y);
      ASSERT_EQ(static_cast<void*>(row.data()), static_cast<char*>(view.data()) + y * view.row_pitch());
      std::iota(row.begin(), row.end(), 100 + y * kWidth);
    }
    const Event unmapped = view.Unmap();

    const Image2D other(context, image.format(), kWidth, kHeight);
    const Buffer<uint32_t> buffer(context, kWidth * kHeight);
    queue.Copy(image, other, {unmapped});
    queue.Copy(image, buffer, {unmapped});
    EXPECT_EQ(queue.Read<uint32_t>(other), Iota<uint32_t>(kWidth * kHeight, 100));
    EXPECT_EQ(queue.Read(buffer), Iota<uint32_t>(kWidth * kHeight, 100));
  });
}

constexpr const char* kLaunches = R"(
kernel void scale(global int* data, int factor) { data[get_global_id(0)] *= factor; }

kernel void group_sums(global const int* data, global int* sums, local int* tile) {
  size_t item = get_local_id(0) + 2 * get_local_id(1) + 4 * get_local_id(2);
  tile[item] = data[get_global_id(0) + 4 * get_global_id(1) + 8 * get_global_id(2)];
  barrier(CLK_LOCAL_MEM_FENCE);
  int sum = 0;
  for (int i = 0; i < 8; ++i) sum += tile[i];
  if (item == 0) sums[get_group_id(0) + 2 * get_group_id(2)] = sum;
}

kernel void total(global const int* sums, int4 weights, global int* result) {
  int4 terms = vload4(0, sums) * weights;
  *result = (terms.x + terms.y + terms.z + terms.w) * get_global_size(0);
}
)";

TEST_P(Behaviour, KernelsRunIn1DIn3DAndAsATaskBeforeOneWait) {
  Check([](ICL12& api) {
    const Context context(api);
    const Queue queue(context, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    const Program program(context, kLaunches);
    const Buffer data(context, Iota<int>(32));
    const Buffer<int> sums(context, 4);
    const Buffer<int> result(context, 1);

    Kernel scale(program, "scale");
    scale.SetArgs(data, 3);
    const Event scaled = queue.Launch(scale, data.size());
    Kernel group_sums(program, "group_sums");
    group_sums.SetArgs(data, sums, LocalArray<int>(8));
    const Event summed = queue.Launch(group_sums, {4, 2, 4}, {2, 2, 2}, {scaled});
    Kernel total(program, "total");
    total.SetArgs(sums, cl_int4{{1, 2, 3, 4}}, result);
    const Event totalled = queue.LaunchTask(total, {summed});

    std::vector<int> host_data(32);
    std::array<int, 4> host_sums{};
    int host_result = 0;
    WaitForEvents({queue.ReadAsync(data, host_data, {scaled}), queue.ReadAsync(sums, host_sums, {summed}),
                   queue.ReadAsync(result, std::span(&host_result, 1), {totalled})});

    std::array<int, 4> expected{};
    for (int i = 0; i < 32; ++i) {
      EXPECT_EQ(host_data[i], 3 * i);
      expected[i % 4 / 2 + 2 * (i / 16)] += 3 * i;
    }
    EXPECT_EQ(host_sums, expected);
    EXPECT_EQ(host_result, expected[0] + 2 * expected[1] + 3 * expected[2] + 4 * expected[3]);
  });
}

TEST_P(Behaviour, SvmIsFilledMappedCopiedMigratedAndFreed) {
  Check([](ICL21& api) {
    const Context context(api);
    const Queue queue(context, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    const Svm<int> first(api, context, 4);
    const Svm<int> second(api, context, 6);
    queue.Fill(first, 7);
    queue.Fill(second, -1);
    queue.Barrier();

    MappedArray<int> view = queue.Map(first, CL_MAP_READ | CL_MAP_WRITE);
    EXPECT_EQ(view.data(), first.data());
    EXPECT_THAT(view, ElementsAre(7, 7, 7, 7));
    view[2] = 9;
    const Event copied = queue.Copy(first, second.Part(1, 4), {view.Unmap()});
    const Event migrated = queue.Migrate(second, CL_MIGRATE_MEM_OBJECT_HOST, {copied});

    view = queue.MapAsync(second, CL_MAP_READ, {migrated});
    view.event().Wait();
    EXPECT_THAT(view, ElementsAre(-1, 7, 7, 9, 7, -1));
    view.Unmap();
    queue.Barrier();
    WaitForEvents({queue.Free(first), queue.Free(second)});
    EXPECT_FALSE(first);
  });
}

TEST_P(Behaviour, SvmIsAKernelsArgumentAndIsFreedOnlyAfterItsCommands) {
  Check([](ICL20& api) {
    const Context context(api);
    const Queue queue(context);
    Kernel scale(Program(context, kLaunches), "scale");
    const Svm<int> data(api, context, 4);
    queue.Write(data, {1, 2, 3, 4});
    scale.SetArgs(data.Part(2, 2), 10);
    queue.Launch(scale, 2);
    EXPECT_THAT(queue.Read(data), ElementsAre(1, 2, 30, 40));
    Queue(context).Launch(scale, 2);  // Nothing but the memory's destructor waits for this.
  });
}

TEST_P(Behaviour, PartsOfBuffersAreFilledCopiedAndMapped) {
  Check([](ICL12& api) {
    const Context context(Device::First(api));
    const Queue queue(context);
    const Buffer<short> from(context, {1, 2, 3, 4});
    const Buffer<short> to(context, 6);
    queue.Fill(to, 0);
    queue.Fill(to.Part(4, 2), 8);
    queue.Copy(from.Part(2, 2), to.Part(1, 3));
    queue.Map(to.Part(5, 1), CL_MAP_WRITE)[0] = 9;
    EXPECT_THAT(queue.Read(to), ElementsAre(0, 3, 4, 0, 8, 9));
  });
}

TEST_P(Behaviour, PartsOfAVolumeAreWrittenFilledAndMapped) {
  Check([](ICL12& api) {
    const Context context(api);
    const Queue queue(context);
    const Image3D volume(context, {CL_RGBA, CL_UNSIGNED_INT8}, 3, 2, 2);
    const std::vector<uint32_t> pixels = Iota<uint32_t>(12);
    queue.WriteAsync(volume, pixels);
    queue.Fill(volume.Part({0, 1, 0}, {2, 1, 2}), cl_uint4{{0, 0, 0, 0}});
    queue.Copy(Buffer<uint32_t>(context, {50, 60}).Part(1, 1), volume.Part({2, 0, 1}, 1));

    std::array<uint32_t, 12> all{};
    queue.ReadAsync(volume, all).Wait();
    EXPECT_THAT(all, ElementsAre(0, 1, 2, 0, 0, 5, 6, 7, 60, 0, 0, 11));

    const MappedImage<uint32_t> view = queue.MapAsync<uint32_t>(volume.Part({1, 0, 0}, {2, 2, 2}), CL_MAP_READ);
    view.event().Wait();
    EXPECT_THAT(view.Row(1, 0), ElementsAre(0, 5));
    EXPECT_THAT(view.Row(0, 1), ElementsAre(7, 60));
  });
}

TEST_P(Behaviour, AKernelKeepsItsTemporaryArgumentsAndRunsAtAnOffset) {
  Check([](ICL12& api) {
    const Context context(api);
    const Queue queue(context);
    Kernel sample(Program(context, R"(
        kernel void sample(read_only image2d_t in, sampler_t sampler, global float* out, global int* none) {
          int2 at = (int2)(get_global_id(0), get_global_id(1));
          out[at.x - 1] = none ? -1 : read_imagef(in, sampler, at).x;
        })"),
                  "sample");
    const Buffer<float> out(context, 2);
    {
      const Image2D image(context, {CL_RGBA, CL_FLOAT}, 2, 2);
      queue.Write(image, Iota<float>(16));
      sample.SetArgs(image, Sampler(context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST), out, nullptr);
    }
    queue.LaunchAt(sample, {1, 1}, {2, 1});
    EXPECT_THAT(queue.Read(out), ElementsAre(12, 12));
  });
}

TEST_P(Behaviour, AUserEventHoldsACommandBack) {
  Check([](ICL12& api) {
    const Context context(api);
    const Queue queue(context, CL_QUEUE_PROFILING_ENABLE);
    const Buffer<int> buffer(context, 3);
    const UserEvent gate(context);
    const Event filled = queue.Fill(buffer, 5, {gate});
    queue.Flush();
    EXPECT_GT(filled.Info<CL_EVENT_COMMAND_EXECUTION_STATUS>(), CL_RUNNING);
    gate.SetStatus(CL_COMPLETE);
    queue.Marker().Wait();
    EXPECT_NE(filled.Info<CL_PROFILING_COMMAND_END>(), 0U);
    EXPECT_THAT(queue.Read(buffer), ElementsAre(5, 5, 5));
  });
}

TEST_P(Behaviour, AFailedBuildThrowsItsLog) {
  Check([](ICL12& api) {
    try {
      const Program program(Context(api), "kernel void broken() { no_such_name = 1; }");
      FAIL() << "it was built";
    } catch (const BuildError& error) {
      EXPECT_EQ(error.function(), Function::kBuildProgram);
      EXPECT_EQ(error.status(), CL_BUILD_PROGRAM_FAILURE);
      EXPECT_THAT(std::string(error.log()), HasSubstr("no_such_name"));
      EXPECT_EQ(error.what(), "clBuildProgram failed: CL_BUILD_PROGRAM_FAILURE\n" + std::string(error.log()));
    }
  });
}

TEST_P(Behaviour, QueriesAnswerInTheirOwnTypes) {
  Check([](ICL12& api) {
    const Device device = Device::First(api);
    const Platform platform(api, device.Info<CL_DEVICE_PLATFORM>());
    EXPECT_THAT(Platform::All(api), ::testing::Contains(platform));
    EXPECT_THAT(platform.Info<CL_PLATFORM_PROFILE>(), "FULL_PROFILE");
    EXPECT_THAT(device.Info<CL_DEVICE_MAX_WORK_ITEM_SIZES>(), AllOf(::testing::SizeIs(3), Each(::testing::Gt(0U))));

    const Context context(std::vector{device});
    EXPECT_THAT(context.Devices(), ElementsAre(device));
    EXPECT_EQ(Queue(context, device).Info<CL_QUEUE_CONTEXT>(), context.handle());
    const Image2D image(context, {CL_RGBA, CL_FLOAT}, 3, 2);
    EXPECT_EQ(image.Info<CL_IMAGE_FORMAT>().image_channel_data_type, CL_FLOAT);
    EXPECT_EQ(image.Info<CL_MEM_TYPE>(), CL_MEM_OBJECT_IMAGE2D);
    const Sampler sampler(context, CL_TRUE, CL_ADDRESS_REPEAT, CL_FILTER_LINEAR);
    EXPECT_EQ(sampler.Info<CL_SAMPLER_ADDRESSING_MODE>(), CL_ADDRESS_REPEAT);

    const std::string source = "kernel __attribute__((reqd_work_group_size(X, 2, 1))) void k(int a, global int* b) {}";
    const Program program(context, source, "-cl-kernel-arg-info -DX=4");
    EXPECT_EQ(program.Info<CL_PROGRAM_SOURCE>(), source);
    EXPECT_EQ(program.BuildInfo<CL_PROGRAM_BUILD_STATUS>(device), CL_BUILD_SUCCESS);
    const Kernel kernel(program, "k");
    EXPECT_EQ(kernel.ArgInfo<CL_KERNEL_ARG_NAME>(1), "b");
    EXPECT_THAT(kernel.WorkGroupInfo<CL_KERNEL_COMPILE_WORK_GROUP_SIZE>(device), ElementsAre(4, 2, 1));
  });
}

}  // namespace
}  // namespace cltape::test::behaviour
