#include "cltape/leak_checker.h"

#include <gmock/gmock.h>

#include <array>
#include <thread>

#include "backends/stub_fixture.h"

namespace cltape {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::EndsWith;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;
using testing::ThrowsMessage;

testing::Matcher<Leak> IsLeak(LeakKind kind, const std::string& text) {
  return AllOf(Field(&Leak::kind, kind), Field(&Leak::message, HasSubstr(text)));
}

// The stub's context and queue are made out of the checker's sight.
class LeakCheckerTest : public StubTest {
 protected:
  cl_mem CheckedBuffer() { return checker.CreateBuffer(context, CL_MEM_READ_WRITE, 64, nullptr, nullptr); }

  void* MapAll(cl_mem buffer) {
    return checker.EnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ, 0, 64, 0, nullptr, nullptr, nullptr);
  }
  void Unmap(cl_mem buffer, void* mapped) { checker.EnqueueUnmapMemObject(queue, buffer, mapped, 0, nullptr, nullptr); }

  std::vector<Leak> told;
  LeakChecker checker{stub, [this](const Leak& leak) { told.push_back(leak); }};
};

TEST_F(LeakCheckerTest, NamesTheCallThatMadeAnObjectUntilItIsReleased) {
  cl_mem buffer = CheckedBuffer();
  const std::string text = "leak: buffer#1 was never released; call 1 made it: clCreateBuffer(context#1, ";
  EXPECT_THAT(checker.leaks(), ElementsAre(IsLeak(LeakKind::kObject, text)));
  EXPECT_THAT([&] { checker.Verify(); }, ThrowsMessage<LeakError>(HasSubstr(text)));
  EXPECT_TRUE(checker.holds_any());

  EXPECT_EQ(checker.ReleaseMemObject(buffer), CL_SUCCESS);
  EXPECT_NO_THROW(checker.Verify());
  EXPECT_FALSE(checker.holds_any());
}

TEST_F(LeakCheckerTest, FindsTheEventOfACommand) {
  cl_event event = nullptr;
  checker.EnqueueMarkerWithWaitList(queue, 0, nullptr, &event);
  checker.Finish(queue);
  EXPECT_THAT(checker.leaks(), ElementsAre(IsLeak(LeakKind::kObject, "event#1 was never released")));
  checker.ReleaseEvent(event);
  EXPECT_THAT(checker.leaks(), IsEmpty());
}

TEST_F(LeakCheckerTest, CountsRetains) {
  cl_mem buffer = CheckedBuffer();
  checker.RetainMemObject(buffer);
  checker.RetainMemObject(buffer);
  checker.ReleaseMemObject(buffer);
  EXPECT_THAT(checker.leaks(),
              ElementsAre(IsLeak(LeakKind::kObject, "buffer#1 has 2 references left; call 3 retained it last")));
}

TEST_F(LeakCheckerTest, AnswersOnlyForItsOwnReferencesToAForeignObject) {
  checker.RetainDevice(device);
  checker.ReleaseCommandQueue(queue);
  checker.RetainContext(context);
  EXPECT_THAT(checker.leaks(), ElementsAre(IsLeak(LeakKind::kObject, "context#1 has 1 reference left")));
  checker.ReleaseContext(context);
  EXPECT_THAT(checker.leaks(), IsEmpty());
}

TEST_F(LeakCheckerTest, EachMapNeedsAnUnmap) {
  cl_mem buffer = NewBuffer(64);
  void* first = MapAll(buffer);
  void* second = MapAll(buffer);
  Unmap(buffer, second);
  EXPECT_THAT(checker.leaks(),
              ElementsAre(IsLeak(LeakKind::kMap, "buffer#1 was never unmapped; call 1 mapped it: clEnqueueMapBuffer")));
  Unmap(buffer, first);
  EXPECT_THAT(checker.leaks(), IsEmpty());
}

TEST_F(LeakCheckerTest, ADoubleReleaseFailsAndNeverReachesTheBackend) {
  cl_mem buffer = CheckedBuffer();
  checker.ReleaseMemObject(buffer);
  EXPECT_EQ(checker.ReleaseMemObject(buffer), CL_INVALID_MEM_OBJECT);

  const auto twice = IsLeak(LeakKind::kDoubleRelease, "call 3 (clReleaseMemObject) came after call 2 had dropped");
  EXPECT_THAT(checker.leaks(), ElementsAre(twice));
  EXPECT_THAT(told, ElementsAre(twice));
  EXPECT_THAT(stub.calls(Function::kReleaseMemObject), SizeIs(1));
}

TEST_F(LeakCheckerTest, FollowsSvmThroughMapsAndBothKindsOfFree) {
  void* first = checker.SVMAlloc(context, CL_MEM_READ_WRITE, 64, 0);
  void* second = checker.SVMAlloc(context, CL_MEM_READ_WRITE, 64, 0);
  checker.EnqueueSVMMap(queue, CL_TRUE, CL_MAP_WRITE, first, 64, 0, nullptr, nullptr);
  EXPECT_THAT(checker.leaks(),
              ElementsAre(IsLeak(LeakKind::kObject, "call 1 made it"), IsLeak(LeakKind::kObject, "call 2 made it"),
                          IsLeak(LeakKind::kMap, "call 3 mapped it")));

  checker.EnqueueSVMUnmap(queue, first, 0, nullptr, nullptr);
  checker.SVMFree(context, first);
  checker.EnqueueSVMFree(queue, 1, &second, nullptr, nullptr, 0, nullptr, nullptr);
  EXPECT_THAT(checker.leaks(), IsEmpty());

  checker.SVMFree(context, first);
  EXPECT_THAT(checker.leaks(), ElementsAre(IsLeak(LeakKind::kDoubleRelease, "(clSVMFree)")));
}

TEST_F(LeakCheckerTest, AHandleThatTheDriverUsesAgainIsANewObject) {
  struct Thrifty : ICL12 {
    cl_mem CreateBuffer(cl_context, cl_mem_flags, size_t, void*, cl_int* status) override {
      if (status != nullptr) *status = CL_SUCCESS;
      return reinterpret_cast<cl_mem>(this);
    }
    cl_int ReleaseMemObject(cl_mem) override { return CL_SUCCESS; }
  } thrifty;
  LeakChecker over_thrifty(thrifty);
  for (int round = 0; round < 3; ++round) {
    cl_mem buffer = over_thrifty.CreateBuffer(context, 0, 64, nullptr, nullptr);
    EXPECT_THAT(over_thrifty.leaks(), SizeIs(1));
    EXPECT_EQ(over_thrifty.ReleaseMemObject(buffer), CL_SUCCESS);
  }
  EXPECT_THAT(over_thrifty.leaks(), IsEmpty());
}

TEST_F(LeakCheckerTest, DoesNotBlameTheProgramForAReleaseThatRanOutOfResources) {
  struct Exhausted : StubBackend {
    cl_int ReleaseContext(cl_context) override { return CL_OUT_OF_RESOURCES; }
  } exhausted;
  LeakChecker over_exhausted(exhausted);
  cl_context made = over_exhausted.CreateContextFromType(nullptr, CL_DEVICE_TYPE_ALL, nullptr, nullptr, nullptr);
  EXPECT_THAT(over_exhausted.leaks(), SizeIs(1));
  EXPECT_EQ(over_exhausted.ReleaseContext(made), CL_OUT_OF_RESOURCES);
  EXPECT_THAT(over_exhausted.leaks(), IsEmpty());
}

TEST_F(LeakCheckerTest, ClearLeaksForgivesOnlyWhatIsHeldThen) {
  cl_mem kept = CheckedBuffer();
  checker.ClearLeaks();
  EXPECT_THAT(checker.leaks(), IsEmpty());
  checker.RetainMemObject(kept);
  EXPECT_THAT(checker.leaks(), ElementsAre(IsLeak(LeakKind::kObject, "buffer#1 has 1 reference left")));
  checker.ReleaseMemObject(kept);
  EXPECT_EQ(checker.ReleaseMemObject(kept), CL_SUCCESS);
  EXPECT_THAT(checker.leaks(), IsEmpty());
}

TEST_F(LeakCheckerTest, VerifyCountsTheLeaksThatItDoesNotList) {
  for (size_t i = 0; i < LeakError::kMaxListed + 3; ++i) CheckedBuffer();
  EXPECT_THAT([&] { checker.Verify(); }, ThrowsMessage<LeakError>(EndsWith("\nleak: and 3 more")));
}

TEST_F(LeakCheckerTest, CountsRightUnderManyThreads) {
  std::array<std::thread, 4> threads;
  for (std::thread& thread : threads) {
    thread = std::thread([&] {
      for (int i = 0; i < 100; ++i) checker.ReleaseMemObject(CheckedBuffer());
      CheckedBuffer();
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_THAT(checker.leaks(), SizeIs(threads.size()));
  EXPECT_THAT(told, IsEmpty());
}

}  // namespace
}  // namespace cltape
