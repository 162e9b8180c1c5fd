#include "model/state/model.h"

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

#include "base/os/memory/readable.h"
#include "model/decode/decode.h"
#include "model/follower.h"

namespace cltape {
namespace {

class ModelTest : public testing::Test {
 protected:
  struct Enqueued {
    uint64_t call;
    cl_event event;
    CommandPtr command;
  };

  cl_command_queue NewQueue(cl_command_queue_properties properties = 0) {
    return api.CreateCommandQueue(context, nullptr, properties, nullptr);
  }

  Enqueued Fill(cl_command_queue on, const std::vector<cl_event>& waits = {}) {
    cl_event event = nullptr;
    api.EnqueueFillBuffer(on, buffer, "x", 1, 0, 1, waits.size(), waits.empty() ? nullptr : waits.data(), &event);
    return {api.record.number, event, api.step.command};
  }

  Numbers Wait(const Enqueued& command) {
    api.WaitForEvents(1, &command.event);
    return api.completed;
  }

  Follower api;
  cl_context context = api.CreateContextFromType(nullptr, CL_DEVICE_TYPE_ALL, nullptr, nullptr, nullptr);
  cl_mem buffer = api.CreateBuffer(context, CL_MEM_READ_WRITE, 64, nullptr, nullptr);
  cl_command_queue queue = NewQueue();
  std::array<char, 64> host{};
};

TEST_F(ModelTest, AWaitOnAnInOrderQueueCompletesAllBeforeItAndNothingAfter) {
  const Enqueued a = Fill(queue), b = Fill(queue), c = Fill(queue);
  Fill(NewQueue());
  EXPECT_EQ(Wait(b), (Numbers{a.call, b.call}));
  api.Flush(queue);
  EXPECT_EQ(api.completed, Numbers{});
  api.Finish(queue);
  EXPECT_EQ(api.completed, Numbers{c.call});
}

TEST_F(ModelTest, AnOutOfOrderQueueOrdersOnlyByWaitLists) {
  cl_command_queue unordered = NewQueue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  const Enqueued a = Fill(unordered), b = Fill(unordered), other = Fill(queue);
  const Enqueued c = Fill(unordered, {a.event, other.event});
  EXPECT_EQ(Wait(c), (Numbers{a.call, other.call, c.call}));
  api.Finish(unordered);
  EXPECT_EQ(api.completed, Numbers{b.call});
}

TEST_F(ModelTest, ABarrierHoldsBackLaterCommandsAndAMarkerDoesNot) {
  cl_command_queue unordered = NewQueue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  const Enqueued a = Fill(unordered);
  api.EnqueueMarkerWithWaitList(unordered, 0, nullptr, nullptr);
  const CommandPtr marker = api.step.command;
  const Enqueued b = Fill(unordered);
  EXPECT_EQ(Wait(b), Numbers{b.call});
  api.EnqueueBarrierWithWaitList(unordered, 0, nullptr, nullptr);
  const uint64_t barrier = api.record.number;
  const Enqueued c = Fill(unordered);
  EXPECT_EQ(Wait(c), (Numbers{a.call, marker->call(), barrier, c.call}));
}

TEST_F(ModelTest, ABarrierWithAWaitListFollowsOnlyThatList) {
  cl_command_queue unordered = NewQueue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  const Enqueued a = Fill(unordered);
  Fill(unordered);
  api.EnqueueBarrierWithWaitList(unordered, 1, &a.event, nullptr);
  const Enqueued c = Fill(unordered);
  EXPECT_EQ(Wait(c), (Numbers{a.call, c.call - 1, c.call}));
}

TEST_F(ModelTest, AUserEventGatesAllBehindItUntilItIsSet) {
  cl_event gate = api.CreateUserEvent(context, nullptr);
  const Enqueued before = Fill(queue), waiting = Fill(queue, {gate}), behind = Fill(queue);
  EXPECT_FALSE(before.command->gated());
  EXPECT_TRUE(waiting.command->gated());
  EXPECT_TRUE(behind.command->gated());
  api.SetUserEventStatus(gate, CL_COMPLETE);
  EXPECT_FALSE(behind.command->gated());
  EXPECT_FALSE(behind.command->complete());
}

TEST_F(ModelTest, AUserEventsErrorFailsWhatWaitsForIt) {
  cl_event gate = api.CreateUserEvent(context, nullptr);
  const Enqueued before = Fill(queue), waiting = Fill(queue, {gate}), chained = Fill(NewQueue(), {waiting.event});
  api.SetUserEventStatus(gate, -1);
  EXPECT_FALSE(before.command->failed());
  EXPECT_TRUE(waiting.command->failed());
  EXPECT_TRUE(chained.command->failed());
}

TEST_F(ModelTest, AFinishedOutOfOrderQueueForgetsItsCommands) {
  cl_command_queue unordered = NewQueue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  Fill(unordered);
  api.Finish(unordered);
  api.Finish(unordered);
  EXPECT_TRUE(api.step.implied.empty());
}

TEST_F(ModelTest, AFailedWaitTeachesNothing) {
  const Enqueued a = Fill(queue);
  api.failure = CL_OUT_OF_RESOURCES;
  EXPECT_EQ(Wait(a), Numbers{});
}

TEST(Command, ALongChainIsCompletedAndFreedWithoutRecursion) {
  for (const bool complete : {true, false}) {
    std::vector<CommandPtr> chain = {Command::Enqueued(1, {}, {})};
    while (chain.size() < 300'000) chain.push_back(Command::Enqueued(chain.size() + 1, {&chain.back(), 1}, {}));
    std::vector<CommandPtr> newly;
    if (complete) Command::Complete(chain.back(), newly);
    EXPECT_EQ(newly.size(), complete ? chain.size() : 0);
    const std::weak_ptr<Command> first = chain.front();
    newly.clear();
    chain.clear();
    EXPECT_TRUE(first.expired());
  }
}

TEST_F(ModelTest, CommandsThatNobodyHoldsDoNotPileUp) {
  api.EnqueueBarrier(queue);
  const std::weak_ptr<Command> first = api.step.command;
  for (int i = 0; i < 10; ++i) api.EnqueueMarkerWithWaitList(queue, 0, nullptr, nullptr);
  const std::weak_ptr<Command> later = api.step.command;
  api.EnqueueBarrier(queue);
  for (int i = 0; i < 10; ++i) api.EnqueueMarkerWithWaitList(queue, 0, nullptr, nullptr);
  EXPECT_TRUE(first.expired());
  EXPECT_TRUE(later.expired());
}

TEST_F(ModelTest, AnObjectLivesUntilItsLastReferenceAndItsLastChildAreGone) {
  const cl_buffer_region region = {16, 16};
  cl_mem part = api.CreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr);
  api.ReleaseCommandQueue(queue);
  EXPECT_EQ(api.Destroyed(), Names{"queue#1"});
  api.ReleaseContext(context);
  api.ReleaseMemObject(buffer);
  EXPECT_EQ(api.Destroyed(), Names{});
  api.RetainMemObject(part);
  api.ReleaseMemObject(part);
  EXPECT_EQ(api.Destroyed(), Names{});
  api.ReleaseMemObject(part);
  EXPECT_EQ(api.Destroyed(), (Names{"buffer#2", "buffer#1", "context#1"}));
  api.ReleaseMemObject(part);
  EXPECT_EQ(api.Destroyed(), Names{});
}

TEST_F(ModelTest, AReusedAddressGetsANewName) {
  api.ReleaseMemObject(buffer);
  api.next_result = buffer;
  api.CreateBuffer(context, CL_MEM_READ_WRITE, 8, nullptr, nullptr);
  api.RetainMemObject(buffer);
  EXPECT_EQ(ToString(api.record[Param::kMemobj].object), "buffer#2");
}

TEST_F(ModelTest, APinnedObjectStaysKnownLongAfterItsRelease) {
  ObjectTable::Pin(*api.model.objects().FindHandle(buffer));
  api.ReleaseMemObject(buffer);
  api.ReleaseCommandQueue(queue);
  for (int i = 0; i < 1000; ++i) api.ReleaseEvent(api.CreateUserEvent(context, nullptr));
  EXPECT_NE(api.model.objects().FindHandle(buffer), nullptr);
  EXPECT_EQ(api.model.objects().FindHandle(queue), nullptr);
}

TEST_F(ModelTest, HostMemoryIsGivenOnlyForATransferInsideItsObject) {
  api.EnqueueWriteBuffer(queue, buffer, CL_TRUE, 60, 4, host.data(), 0, nullptr, nullptr);
  EXPECT_EQ(api.effects.upload.value().region, Region::Line(0, 4));
  EXPECT_FALSE(api.effects.download);
  for (const Range range : {Range{61, 4}, Range{0, ~size_t{0}}, Range{~size_t{0}, 2}}) {
    api.EnqueueWriteBuffer(queue, buffer, CL_TRUE, range.offset, range.size, host.data(), 0, nullptr, nullptr);
    EXPECT_FALSE(api.effects.upload);
    api.EnqueueReadBuffer(queue, buffer, CL_TRUE, range.offset, range.size, host.data(), 0, nullptr, nullptr);
    EXPECT_FALSE(api.effects.download);
  }
}

TEST_F(ModelTest, OnlyAWriteMappingIsUploadedAtItsUnmap) {
  for (const cl_map_flags flags : {CL_MAP_READ, CL_MAP_WRITE}) {
    api.next_result = host.data();
    api.EnqueueMapBuffer(queue, buffer, CL_TRUE, flags, 8, 16, 0, nullptr, nullptr, nullptr);
    EXPECT_EQ(api.effects.download.value().region.size(), 16U);
    api.EnqueueUnmapMemObject(queue, buffer, host.data(), 0, nullptr, nullptr);
    EXPECT_EQ(api.effects.upload.has_value(), flags == CL_MAP_WRITE);
  }
}

// Drivers that copy give each map memory of its own.
TEST_F(ModelTest, TwoMapsAtOneOffsetAreToldApartByTheirPointers) {
  for (const size_t size : {8, 16}) {
    api.next_result = &host[size];
    api.EnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ, 0, size, 0, nullptr, nullptr, nullptr);
  }
  for (const size_t size : {8, 16}) {
    api.EnqueueUnmapMemObject(queue, buffer, &host[size], 0, nullptr, nullptr);
    EXPECT_EQ(api.record[Role::kMapping].type, Value::Type::kAddress) << size;
  }
  EXPECT_TRUE(As<Memory>(api.model.objects().FindHandle(buffer))->mappings.empty());
}

class WildPointers : public ModelTest {
 protected:
  WildPointers() { mprotect(forbidden, page, PROT_NONE); }
  ~WildPointers() override { munmap(allowed, 2 * page); }

  size_t page = sysconf(_SC_PAGESIZE);
  char* allowed =
      static_cast<char*>(mmap(nullptr, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  char* forbidden = allowed + page;
};

TEST_F(WildPointers, AreFoundOutToTheByte) {
  EXPECT_TRUE(IsReadable(forbidden - 4, 4));
  EXPECT_FALSE(IsReadable(forbidden - 4, 5));
  EXPECT_FALSE(IsStillMapped(allowed, page + 1));
  EXPECT_FALSE(IsReadable(nullptr, 1));
  EXPECT_FALSE(IsReadable(allowed, ~size_t{0}));
}

TEST_F(WildPointers, AreNotFollowedInAnyParameterOfAnyFunction) {
  api.failure = CL_INVALID_VALUE;
  for (const FunctionInfo& info : kFunctions) {
    for (const uint64_t number : {uint64_t{1}, uint64_t{8}, ~uint64_t{0}}) {
      Call call(info.id);
      for (const ParameterInfo& parameter : info.parameters) {
        const bool is_number = parameter.role == Role::kNumber || parameter.role == Role::kCapacity;
        if (parameter.role != Role::kNewEvent)
          call.Set(parameter.id, is_number ? number : reinterpret_cast<uintptr_t>(forbidden));
      }
      api.Handle(call);
      EXPECT_TRUE(DecodeCode(call).empty()) << info.name;
      for (const Value& value : api.record.arguments)
        EXPECT_TRUE(value.bytes.empty() && value.items.empty()) << info.name;
    }
  }
}

TEST_F(WildPointers, TextAndPropertiesWithNoEndStopAtTheLastPage) {
  std::memset(allowed, 'a', page);
  api.CreateKernel(nullptr, forbidden - 10, nullptr);
  EXPECT_EQ(api.record[Param::kKernelName].type, Value::Type::kPointer);
  api.CreateSamplerWithProperties(context, reinterpret_cast<cl_sampler_properties*>(forbidden) - 3, nullptr);
  EXPECT_EQ(api.record[Param::kProperties].items.size(), 3U);
}

}  // namespace
}  // namespace cltape
