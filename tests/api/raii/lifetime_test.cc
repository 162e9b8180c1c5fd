// Who releases what, and when.
#include <stdexcept>
#include <thread>

#include "api/raii/bench.h"

namespace cltape::test::lifetime {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

using Lifetime = ObjectBench;

TEST_F(Lifetime, CopiesMakeNoCallAndTheLastOneReleases) {
  Buffer<int> first(context, 4);
  api.calls.clear();
  Buffer<char> last = Buffer(first).As<char>();
  first = {};
  EXPECT_THAT(api.calls, IsEmpty());
  EXPECT_EQ(last.size(), 16U);
  last = {};
  EXPECT_THAT(api.calls, ElementsAre(Function::kReleaseMemObject));
}

// NOLINTBEGIN(bugprone-use-after-move)
TEST_F(Lifetime, WhatWasMovedFromIsEmptyAndSaysSo) {
  Buffer<int> buffer(context, 4);
  Image2D image(context, {CL_RGBA, CL_FLOAT}, 2, 2);
  Svm<int> svm(api, context, 4);
  Kernel kernel = NewAdder();
  const std::tuple moved(std::move(buffer), std::move(image), std::move(svm), std::move(kernel));
  api.calls.clear();

  EXPECT_FALSE(buffer);
  EXPECT_EQ(buffer.handle(), nullptr);
  EXPECT_EQ(buffer.size() + image.width() + svm.size(), 0U);
  EXPECT_THAT([&] { queue.Read(buffer); }, ThrowsWith("the buffer is empty: it was never created, or was moved from"));
  EXPECT_THAT([&] { buffer.Info<CL_MEM_SIZE>(); }, ThrowsWith("the buffer is empty"));
  EXPECT_THAT([&] { queue.Read<float>(image); }, ThrowsWith("the image is empty"));
  EXPECT_THAT([&] { queue.Fill(svm, 0); }, ThrowsWith("the svm is empty"));
  EXPECT_THAT([&] { kernel.SetArg(1, 0); }, ThrowsWith("the kernel is empty"));
  EXPECT_THAT([&] { kernel.SetArg(0, std::get<2>(moved)); }, ThrowsWith("the kernel is empty"));
  EXPECT_THAT([&] { queue.Launch(kernel, 1); }, ThrowsWith("the kernel is empty"));
  EXPECT_THAT([&] { queue.Barrier({Event()}); }, ThrowsWith("the event is empty"));
  EXPECT_THAT([&] { Queue().Finish(); }, ThrowsWith("the queue is empty"));
  EXPECT_THAT([&] { Buffer<int>(Context(), 1); }, ThrowsWith("the context is empty"));
  EXPECT_THAT(api.calls, IsEmpty());
}

TEST_F(Lifetime, AViewIsUnmappedOnceWhereverItMoves) {
  const Buffer<int> buffer(context, {1, 2});
  MappedArray<int> first = queue.Map(buffer.Part(0, 1), CL_MAP_READ);
  MappedArray<int> second = queue.Map(buffer.Part(1, 1), CL_MAP_READ);
  second = std::move(first);
  EXPECT_EQ(buffer.Info<CL_MEM_MAP_COUNT>(), 1U);
  EXPECT_THAT(second, ElementsAre(1));
  EXPECT_EQ(first.size(), 0U);
  EXPECT_THAT([&] { first.Unmap(); }, ThrowsWith("the view is empty"));
  EXPECT_THAT([&] { first[0] = 0; }, ThrowsWith("the view is empty"));
}
// NOLINTEND(bugprone-use-after-move)

TEST_F(Lifetime, ARawHandleIsBorrowedRetainedOrAdopted) {
  cl_mem raw = api.CreateBuffer(context.handle(), 0, 12, nullptr, nullptr);
  const Buffer<int> borrowed(api, raw, Ownership::kBorrow);
  EXPECT_EQ(borrowed.size(), 3U);
  EXPECT_EQ(Buffer<int>(api, raw, Ownership::kRetain).Info<CL_MEM_REFERENCE_COUNT>(), 2U);
  EXPECT_EQ(Buffer<int>(api, raw, Ownership::kAdopt).Info<CL_MEM_REFERENCE_COUNT>(), 1U);
  EXPECT_EQ(api.Count(Function::kReleaseMemObject), 2U);
}

TEST_F(Lifetime, AnAdoptedHandleIsReleasedEvenIfItIsRefused) {
  const auto raw = [&] { return api.CreateBuffer(context.handle(), 0, 10, nullptr, nullptr); };
  EXPECT_THAT([&] { Buffer<int>(api, raw(), Ownership::kAdopt); },
              ThrowsWith("a size of 10 bytes is no whole number of elements of 4 bytes"));
  EXPECT_THAT([&] { Image2D(api, raw(), Ownership::kAdopt); },
              ThrowsWith("is a CL_MEM_OBJECT_BUFFER, and no CL_MEM_OBJECT_IMAGE2D"));
  EXPECT_EQ(api.Count(Function::kReleaseMemObject), 2U);
  EXPECT_THAT([&] { Event(api, nullptr, Ownership::kAdopt); }, ThrowsWith("the event to wrap is a null handle"));
}

TEST_F(Lifetime, WrappedImagesAndKernelsLearnWhatTheyAre) {
  const Image3D volume(context, {CL_RGBA, CL_FLOAT}, 4, 3, 2);
  const Image3D same(api, volume.handle(), Ownership::kRetain);
  EXPECT_THAT((std::array{same.width(), same.height(), same.depth(), same.pixel_size()}), ElementsAre(4, 3, 2, 16));

  const Kernel adder = NewAdder();
  Kernel kernel(api, adder.handle(), Ownership::kRetain);
  EXPECT_THAT(
      [&] { kernel.SetArg(1, 2.0); },
      ThrowsWith<CallError>("clSetKernelArg failed: CL_INVALID_ARG_SIZE for kernel \"add\", argument 1 (8 bytes)"));
}

TEST_F(Lifetime, AViewOutlivesItsQueueAndItsBuffer) {
  MappedArray<int> view = Queue(context).Map(Buffer<int>(context, {1, 2, 3}), CL_MAP_READ);
  EXPECT_THAT(view, ElementsAre(1, 2, 3));
  api.calls.clear();
  view = {};
  EXPECT_EQ(api.calls.at(0), Function::kEnqueueUnmapMemObject);
  EXPECT_EQ(api.Count(Function::kReleaseMemObject), 1U);
  EXPECT_EQ(api.Count(Function::kReleaseCommandQueue), 1U);
}

TEST_F(Lifetime, WhatAViewStoredReachesAnotherQueueOnceItIsDestroyed) {
  const Buffer<int> buffer(context, 1);
  queue.Map(buffer, CL_MAP_WRITE)[0] = 5;
  EXPECT_THAT(Queue(context).Read(buffer), ElementsAre(5));
}

TEST_F(Lifetime, AnUnmapComesAfterItsMapOnAnyQueue) {
  const Queue unordered(context, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  MappedArray<int> view = unordered.MapAsync(Buffer<int>(context, {1, 2}), CL_MAP_READ);
  const Event mapped = view.event();
  view.Unmap().Wait();
  EXPECT_EQ(mapped.Info<CL_EVENT_COMMAND_EXECUTION_STATUS>(), CL_COMPLETE);
}

TEST_F(Lifetime, AViewStaysMappedIfItsUnmapFails) {
  MappedArray<int> view = queue.Map(Buffer<int>(context, {1, 2}), CL_MAP_READ);
  api.fail_next = Function::kEnqueueUnmapMemObject;
  EXPECT_THROW(view.Unmap(), CallError);
  EXPECT_THAT(view, ElementsAre(1, 2));
}

TEST_F(Lifetime, AKernelHoldsAnArgumentUntilItIsSetAgain) {
  Kernel kernel = NewAdder();
  Kernel(kernel).SetArg(0, Buffer<int>(context, 1));
  EXPECT_EQ(api.Count(Function::kReleaseMemObject), 0U);
  kernel.SetArg(0, nullptr);
  EXPECT_EQ(api.Count(Function::kReleaseMemObject), 1U);
}

TEST_F(Lifetime, AnExceptionWaitsForAReadBeforeItFreesTheTarget) {
  const Buffer<int> buffer(context, {1, 2, 3});
  std::vector<int> target(3);
  queue.ReadAsync(buffer, target);
  EXPECT_EQ(api.Count(Function::kWaitForEvents), 0U);
  queue.Finish();

  target.assign(3, 0);
  const auto interrupted = [&] {
    const Event read = queue.ReadAsync(buffer, target);
    throw std::logic_error("before the wait");
  };
  EXPECT_THROW(interrupted(), std::logic_error);
  EXPECT_THAT(target, ElementsAre(1, 2, 3));
}

TEST_F(Lifetime, SvmFinishesEachQueueThatUsedItBeforeItIsFreed) {
  Svm<int> svm(api, context, 2);
  queue.Fill(svm.Part(0, 1), 1);
  queue.Fill(svm.Part(0, 1), 2);
  cl_command_queue raw = api.CreateCommandQueue(context.handle(), context.Devices()[0].handle(), 0, nullptr);
  Queue(api, raw, Ownership::kBorrow).Fill(svm.Part(1, 1), 3);
  api.ReleaseCommandQueue(raw);
  api.calls.clear();
  svm = {};
  EXPECT_THAT(api.calls,
              ElementsAre(Function::kFinish, Function::kFinish, Function::kSVMFree, Function::kReleaseCommandQueue));
}

TEST_F(Lifetime, FreedSvmIsRefusedThroughEveryCopy) {
  const Svm<int> svm(api, context, 2);
  const SvmPart<int> part = svm.Part(1, 1);
  Kernel kernel = NewAdder();
  kernel.SetArgs(svm, 1);
  MappedArray<int> view = queue.Map(svm, CL_MAP_WRITE);
  EXPECT_THAT([&] { queue.Free(svm); }, ThrowsWith("clEnqueueSVMFree was not called: the SVM is still mapped"));
  queue.Free(svm, {view.Unmap()}).Wait();

  EXPECT_EQ(svm.data(), nullptr);
  EXPECT_THAT([&] { queue.Read(svm); }, ThrowsWith("the SVM was freed"));
  EXPECT_THAT([&] { queue.Fill(part, 0); }, ThrowsWith("the SVM was freed"));
  EXPECT_THAT([&] { queue.LaunchTask(kernel); }, ThrowsWith("the SVM was freed"));
  EXPECT_THAT([&] { queue.Free(svm); }, ThrowsWith("the SVM was freed"));
}

TEST_F(Lifetime, RawSvmIsBorrowedOrAdopted) {
  auto* raw = static_cast<int*>(api.SVMAlloc(context.handle(), CL_MEM_READ_WRITE, 2 * sizeof(int), 0));
  queue.Write(Svm<int>(api, context, raw, 2, Ownership::kBorrow), {4, 5});
  EXPECT_THAT([&] { queue.Free(Svm<int>(api, context, raw, 2, Ownership::kBorrow)); }, ThrowsWith("is borrowed"));
  EXPECT_THAT([&] { Svm<int>(api, context, raw, 2, Ownership::kRetain); }, ThrowsWith("no reference count"));
  EXPECT_THAT(queue.Read(Svm<int>(api, context, raw, 2, Ownership::kAdopt)), ElementsAre(4, 5));
  EXPECT_EQ(api.Count(Function::kSVMFree), 1U);
}

TEST_F(Lifetime, ThreadsShareSvmThroughQueuesOfTheirOwn) {
  const Context shared(checker);  // The spy is for one thread.
  const Svm<int> svm(checker, shared, 4);
  std::vector<std::thread> threads;
  threads.reserve(4);
  for (int i = 0; i < 4; ++i) threads.emplace_back([=] { Queue(shared).Fill(svm.Part(i, 1), i).Wait(); });
  for (std::thread& thread : threads) thread.join();
  EXPECT_THAT(Queue(shared).Read(svm), ElementsAre(0, 1, 2, 3));
}

TEST(Destructors, NameAFailureAndGoOn) {
  StubBackend stub;
  Spy api(stub);
  const Context context(api);
  Buffer<int> buffer(context, 1);
  MappedArray<int> view = Queue(context).Map(buffer, CL_MAP_READ);
  ::testing::internal::CaptureStderr();
  api.fail_next = Function::kEnqueueUnmapMemObject;
  view = {};
  api.fail_next = Function::kReleaseMemObject;
  buffer = {};
  EXPECT_EQ(::testing::internal::GetCapturedStderr(),
            "cltape: clEnqueueUnmapMemObject failed: CL_OUT_OF_RESOURCES in a destructor\n"
            "cltape: clReleaseMemObject failed: CL_OUT_OF_RESOURCES in a destructor\n");
  EXPECT_EQ(api.Count(Function::kReleaseCommandQueue), 1U);
}

}  // namespace
}  // namespace cltape::test::lifetime
