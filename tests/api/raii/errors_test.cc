// What is refused, by the compiler or at run time, and what a failure says.
#include <limits>
#include <string_view>

#include "api/raii/bench.h"

namespace cltape::test::errors {
namespace {

using ::testing::IsEmpty;

constexpr size_t kHuge = std::numeric_limits<size_t>::max();

template <typename Array, typename Host>
constexpr bool kWritesAsync = requires(Queue queue, Array array) { queue.WriteAsync(array, std::declval<Host>()); };
static_assert(kWritesAsync<Buffer<int>, const std::vector<int>&> && kWritesAsync<Buffer<int>, std::span<int>>);
static_assert(!kWritesAsync<Buffer<int>, std::vector<int>> && !kWritesAsync<Buffer<int>, const std::vector<int>>);
static_assert(kWritesAsync<Image2D, std::vector<int>&> && !kWritesAsync<Image2D, std::vector<int>>);
static_assert(!kWritesAsync<Buffer<int>, std::vector<float>&>);

template <typename Array, typename Host>
constexpr bool kReadsAsync = requires(Queue queue, Array array) { queue.ReadAsync(array, std::declval<Host>()); };
static_assert(kReadsAsync<Svm<int>, std::array<int, 2>&> && !kReadsAsync<Svm<int>, std::array<int, 2>>);
static_assert(kReadsAsync<Image3D, std::span<int>> && !kReadsAsync<Image3D, std::vector<int>>);

template <typename T>
constexpr bool kIsArgument = requires(Kernel kernel, T value) { kernel.SetArg(0, value); };
static_assert(kIsArgument<cl_float4> && kIsArgument<cl_mem> && kIsArgument<std::array<int, 2>>);
static_assert(!kIsArgument<int*> && !kIsArgument<bool> && !kIsArgument<std::span<int>> && !kIsArgument<std::string>);
static_assert(!kIsArgument<BufferPart<int>> && !kIsArgument<std::vector<int>> && !kIsArgument<cl_event>);

template <typename Object, cl_uint Name>
constexpr bool kAnswers = requires(Object object) { object.template Info<Name>(); };
static_assert(kAnswers<Image2D, CL_IMAGE_WIDTH> && !kAnswers<Buffer<int>, CL_IMAGE_WIDTH>);
static_assert(!kAnswers<Device, CL_PLATFORM_NAME> && !kAnswers<Program, CL_PROGRAM_BINARIES>);

static_assert(std::is_same_v<decltype(Device().Info<CL_DEVICE_TYPE>()), cl_device_type>);
static_assert(std::is_same_v<decltype(Device().Info<CL_DEVICE_ILS_WITH_VERSION>()), std::vector<cl_name_version>>);
static_assert(std::is_same_v<decltype(Context().Info<CL_CONTEXT_PROPERTIES>()), std::vector<cl_context_properties>>);
static_assert(std::is_same_v<decltype(Event().Info<CL_EVENT_COMMAND_EXECUTION_STATUS>()), cl_int>);
static_assert(std::is_constructible_v<Svm<int>, ICL20&, Context, size_t>);
static_assert(!std::is_constructible_v<Svm<int>, ICL12&, Context, size_t>);

using Errors = ObjectBench;

TEST_F(Errors, SizesThatOverflowOrLieOutsideMakeNoCall) {
  const Buffer<int> buffer(context, 4);
  const Svm<int> svm(api, context, 4);
  Kernel kernel = NewAdder();
  std::vector<int> five(5);
  api.calls.clear();

  const auto overflows = ThrowsWith("elements of 4 bytes overflows size_t");
  EXPECT_THAT([&] { Buffer<int>(context, kHuge / 4 + 2); }, overflows);
  EXPECT_THAT([&] { Svm<int>(api, context, kHuge / 4 + 2); }, overflows);
  EXPECT_THAT([&] { kernel.SetArg(0, LocalArray<int>(kHuge / 4 + 2)); }, overflows);
  EXPECT_THAT([&] { buffer.Part(3, 2); },
              ThrowsWith("a part of 2 elements from element 3 is not inside an array of 4"));
  EXPECT_THAT([&] { buffer.Part(kHuge, 2); }, ThrowsWith("is not inside"));
  EXPECT_THAT([&] { svm.Part(2, kHuge); }, ThrowsWith("is not inside"));
  EXPECT_THAT([&] { buffer.As<cl_int8>(); }, ThrowsWith("no whole number of elements of 32 bytes"));

  const auto too_large = ThrowsWith("it would use 20 bytes of an array of 4 elements");
  EXPECT_THAT([&] { queue.Read(buffer, five); }, too_large);
  EXPECT_THAT([&] { queue.Read(svm, five); }, too_large);
  EXPECT_THAT([&] { queue.Write(svm, five); }, too_large);
  EXPECT_THAT([&] { queue.Copy(buffer.Part(0, 2), buffer.Part(3, 1)); },
              ThrowsWith("clEnqueueCopyBuffer was not called"));
  EXPECT_THAT([&] { queue.Copy(svm.Part(0, 2), svm.Part(3, 1)); }, ThrowsWith("clEnqueueSVMMemcpy was not called"));

  const auto empty = ThrowsWith("there are no elements");
  EXPECT_THAT([&] { Buffer<int>(context, std::vector<int>()); }, empty);
  EXPECT_THAT([&] { queue.Write(buffer, std::vector<int>()); }, empty);
  EXPECT_THAT([&] { queue.Map(buffer.Part(4, 0), CL_MAP_READ); }, empty);
  EXPECT_THAT([&] { queue.Migrate(svm.Part(0, 0)); }, empty);
  EXPECT_THAT([&] { Context(std::vector<Device>{}); }, ThrowsWith("the list of devices is empty"));
  WaitForEvents({});
  EXPECT_THAT(api.calls, IsEmpty());
}

TEST_F(Errors, PixelsThatDontMatchMakeNoCall) {
  const Image2D image(context, {CL_RGBA, CL_UNORM_INT8}, 4, 2);
  const Buffer<int> seven(context, 7);
  std::vector<int> host(7);
  api.calls.clear();

  EXPECT_THAT(
      [&] {
        image.Part({3, 0}, {2, 2});
      },
      ThrowsWith("a part of 2x2x1 pixels from (3, 0, 0) is not inside an image of 4x2x1"));
  EXPECT_THAT([&] { image.Part({0, kHuge}, {1, 2}); }, ThrowsWith("is not inside"));
  EXPECT_THAT([&] { image.Part({}, {1, 0}); }, ThrowsWith("must have pixels"));
  EXPECT_THAT([&] { queue.Write(image, host); }, ThrowsWith("the pixels have 32 bytes, and the host data has 28"));
  EXPECT_THAT([&] { queue.Read(image, host); }, ThrowsWith("the pixels have 32 bytes, and the host data has 28"));
  EXPECT_THAT([&] { queue.Copy(image, seven); }, ThrowsWith("it would use 32 bytes of an array of 7"));
  EXPECT_THAT([&] { queue.Copy(seven, image); }, ThrowsWith("it would use 32 bytes of an array of 7"));
  EXPECT_THAT([&] { queue.Copy(image, image.Part({}, {4, 1})); }, ThrowsWith("4x2x1 pixels don't fit in 4x1x1"));
  EXPECT_THAT([&] { queue.Fill(image, cl_uint4{}); }, ThrowsWith("CL_UNORM_INT8 is a cl_float4, and no cl_uint4"));
  EXPECT_THAT([&] { queue.Map<short>(image, CL_MAP_READ); }, ThrowsWith("have 4 bytes, and the view's have 2"));
  EXPECT_THAT(api.calls, IsEmpty());
}

TEST_F(Errors, AViewChecksItsIndices) {
  const MappedArray<int> array = queue.Map(Buffer<int>(context, 2), CL_MAP_WRITE);
  EXPECT_THAT([&] { array[2] = 0; }, ThrowsWith("index 2 is outside a view of 2 elements"));
  const MappedImage<int> image = queue.Map<int>(Image2D(context, {CL_RGBA, CL_UNORM_INT8}, 4, 2), CL_MAP_WRITE);
  EXPECT_THAT([&] { image.Row(2); }, ThrowsWith("row 2 of slice 0 is outside a view of 4x2x1 pixels"));
  EXPECT_THAT([&] { image.Row(0, 1); }, ThrowsWith("row 0 of slice 1 is outside"));
}

TEST_F(Errors, TheSizesOfALaunchMustHaveEqualDimensions) {
  const Kernel kernel = NewAdder();
  EXPECT_THAT([&] { queue.Launch(kernel, {8, 8}, 4); }, ThrowsWith("has 2 dimensions, and the local size has 1"));
  EXPECT_THAT([&] { queue.LaunchAt(kernel, {0, 1}, 8); }, ThrowsWith("has 1 dimension, and the offset has more"));
  EXPECT_THAT([&] { queue.Launch(kernel, {}); }, ThrowsWith("has 0 dimensions"));
}

TEST_F(Errors, AFailedCallNamesItsFunctionItsErrorAndItsSubject) {
  const Kernel kernel = NewAdder();
  EXPECT_THAT([&] { queue.Launch(kernel, 1); },
              ThrowsWith<CallError>("clEnqueueNDRangeKernel failed: CL_INVALID_KERNEL_ARGS for kernel \"add\""));
  EXPECT_THAT([&] { queue.Marker().Info<CL_PROFILING_COMMAND_END>(); },
              ThrowsWith<CallError>(
                  "clGetEventProfilingInfo failed: CL_PROFILING_INFO_NOT_AVAILABLE for CL_PROFILING_COMMAND_END"));
  EXPECT_THAT([&] { Context(api, CL_DEVICE_TYPE_ACCELERATOR); },
              ThrowsWith<CallError>("CL_DEVICE_NOT_FOUND for CL_DEVICE_TYPE_ACCELERATOR on 1 platform"));
  api.fail_next = Function::kCreateBuffer;
  EXPECT_THAT([&] { Buffer<int>(context, 1024); },
              ThrowsWith<CallError>("clCreateBuffer failed: CL_OUT_OF_RESOURCES for 4 KiB"));
  api.fail_next = Function::kSVMAlloc;
  EXPECT_THAT([&] { Svm<int>(api, context, 1024); }, ThrowsWith("clSVMAlloc failed for 4 KiB with CL_MEM_READ_WRITE"));
}

TEST_F(Errors, AWaitSaysWhichCommandFailed) {
  const Event fine = queue.Marker();
  const UserEvent user(context);
  user.SetStatus(CL_OUT_OF_HOST_MEMORY);
  EXPECT_THAT(
      [&] {
        WaitForEvents({fine, user});
      },
      ThrowsWith<CallError>("event 1 of the list (CL_COMMAND_USER) ended with CL_OUT_OF_HOST_MEMORY"));
}

// Fails the nth call that is no release.
class FailNth final : public Layer {
 public:
  FailNth(ICL10& next, int nth) : Layer(next), left_(nth) {}

  void Handle(Call& call) override {
    if (call.info().category != Category::kRelease && --left_ == 0) return call.Fail(CL_OUT_OF_HOST_MEMORY);
    Invoke(next(), call);
  }
  bool failed() const { return left_ <= 0; }

 private:
  int left_;
};

void UseMostObjects(ICL12& api) {
  const Context context(api);
  const Queue queue(context);
  const Image2D image(context, {CL_R, CL_SIGNED_INT32}, 2, 1);
  const Buffer<int> buffer(context, 2);
  Kernel kernel(Program(context, "kernel void add(global int* data, int term) {}"), "add");
  kernel.SetArgs(buffer, 1);
  queue.Copy(image, buffer, {queue.Fill(image, cl_int4{{-3}})});
  queue.Launch(kernel, 1);
  queue.Map(buffer, CL_MAP_READ).Unmap();
  std::vector<int> result(2);
  queue.ReadAsync(buffer, result).Wait();
  EXPECT_THAT(result, ::testing::ElementsAre(-2, -3));
}

TEST(AnyFailedCall, IsThrownAndLeavesNoLeakAndNoHazard) {
  for (int nth = 1;; ++nth) {
    SCOPED_TRACE(nth);
    Simulator device;
    device.DefineKernel("add", [](std::span<int> data, int term) { data[0] += term; });
    LeakChecker checker(device);
    FailNth api(checker, nth);
    cl_int thrown = CL_SUCCESS;
    try {
      UseMostObjects(api);
    } catch (const CallError& error) {
      thrown = error.status();
    }
    checker.Verify();
    device.Verify();
    ASSERT_EQ(thrown, api.failed() ? CL_OUT_OF_HOST_MEMORY : CL_SUCCESS);
    if (api.failed()) continue;
    EXPECT_GT(nth, 20);
    break;
  }
}

TEST(BuildErrors, SurviveALogThatCantBeRead) {
  struct NoLog : StubBackend {
    cl_int BuildProgram(cl_program, cl_uint, const cl_device_id*, const char*, ProgramCallback, void*) override {
      return CL_INVALID_BUILD_OPTIONS;
    }
    cl_int GetProgramInfo(cl_program, cl_program_info, size_t, void*, size_t*) override { return CL_OUT_OF_RESOURCES; }
  } api;
  EXPECT_THAT(
      [&] { Program(Context(api), "kernel void k() {}"); },
      ThrowsWith<BuildError>("CL_INVALID_BUILD_OPTIONS\n(no log: clGetProgramInfo failed: CL_OUT_OF_RESOURCES"));
}

// A user's own fake, with no more than the objects below call.
struct SmallFake : ICL20 {
  cl_int GetPlatformIDs(cl_uint, cl_platform_id*, cl_uint*) override { return CL_PLATFORM_NOT_FOUND_KHR; }
  void* SVMAlloc(cl_context, cl_svm_mem_flags, size_t, cl_uint) override { return &memory; }
  void SVMFree(cl_context, void*) override {}
  int memory = 0;
};

TEST(Fakes, NoPlatformIsAnEmptyListButNoContext) {
  SmallFake api;
  EXPECT_THAT(Platform::All(api), IsEmpty());
  EXPECT_THAT([&] { Context{api}; },
              ThrowsWith<CallError>("CL_DEVICE_NOT_FOUND for CL_DEVICE_TYPE_DEFAULT on 0 platforms"));
}

TEST(Fakes, MigrationNeedsOpenCl21) {
  SmallFake api;
  const Context context(api, reinterpret_cast<cl_context>(1), Ownership::kBorrow);
  const Queue queue(api, reinterpret_cast<cl_command_queue>(2), Ownership::kBorrow);
  EXPECT_THAT([&] { queue.Migrate(Svm<int>(api, context, 1)); }, ThrowsWith("the SVM's backend is no ICL21"));
}

}  // namespace
}  // namespace cltape::test::errors
