#include <gmock/gmock.h>
#include <sys/stat.h>

#include <atomic>
#include <filesystem>
#include <latch>
#include <map>
#include <thread>

#include "support/scratch_folder.h"
#include "trace/sample_trace.h"

namespace cltape::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::ThrowsMessage;
using State = Integrity::State;

class Writing : public testing::Test {
 protected:
  size_t FilesInFolder() const { return std::distance(fs::directory_iterator(folder_.path()), {}); }

  ScratchFolder folder_;
  const std::string path_ = folder_ / "t.cltape";
};

TEST_F(Writing, ATinyTraceIsTiny) {
  WriteSampleTrace(path_);
  EXPECT_LT(fs::file_size(path_), 1024);
  EXPECT_EQ(FilesInFolder(), 1);
}

TEST_F(Writing, RecordsAreReadableAsSoonAsTheyAreWritten) {
  TraceWriter writer(path_, kRun, {}, {});
  writer.WriteEntry(Finish(1));
  const TraceReader trace(path_);
  ASSERT_EQ(ReadCalls(trace).size(), 1);
  EXPECT_FALSE(ReadCalls(trace)[0].returned);
  EXPECT_EQ(trace.Check().reason, "cut short: the program was killed, or is still running, during call 1 (clFinish)");
}

TEST_F(Writing, ALoopCostsLessThanAByteForEachCall) {
  constexpr uint64_t kCalls = 50000;
  TraceWriter writer(path_, kRun, {}, {});
  TracedCall call = SetKernelArg(0);
  while (++call.number <= kCalls) {
    call.arguments[1].number = call.number % 4;
    WriteCall(writer, call);
  }
  writer.Close();
  EXPECT_LT(fs::file_size(path_), kCalls);
  TraceCounts counts;
  TraceReader(path_).Check(&counts);
  EXPECT_EQ(counts.calls, kCalls);
}

TEST_F(Writing, RecordsOfAnySizeKeepTheirOrder) {
  const std::vector<size_t> sizes = {1, 127, 128, 16384, 65400, 65490, 65536, 3, 3'000'000, 3'000'000, 5};
  TraceWriter writer(path_, kRun, {}, {});
  for (size_t i = 0; i < sizes.size(); ++i) WriteCall(writer, SetKernelArg(i + 1, Noise(sizes[i], i)));
  const std::vector<TracedCall> calls = ReadCalls(TraceReader(path_));
  ASSERT_EQ(calls.size(), sizes.size());
  for (size_t i = 0; i < sizes.size(); ++i) EXPECT_TRUE(calls[i].arguments[3].bytes == Noise(sizes[i], i)) << i;
}

TEST_F(Writing, ACallIsJoinedWithItsResultAcrossTheCallsOfItsCallbacks) {
  constexpr uint64_t kInner = 10000;
  TraceWriter writer(path_, kRun, {}, {});
  TracedCall outer = Finish(1);
  outer.status = CL_OUT_OF_RESOURCES;
  outer.entry_time = 100;
  outer.result_time = 900'000;
  writer.WriteEntry(outer);
  for (uint64_t i = 2; i < 2 + kInner; ++i) {
    TracedCall inner = Finish(i);
    inner.entry_time = inner.result_time = 100 + i;
    WriteCall(writer, inner);
  }
  writer.WriteResult(outer);
  const std::vector<TracedCall> calls = ReadCalls(TraceReader(path_));
  ASSERT_EQ(calls.size(), 1 + kInner);
  EXPECT_EQ(calls[0].status, CL_OUT_OF_RESOURCES);
  EXPECT_EQ(calls[0].result_time, 900'000);
  EXPECT_EQ(calls[0].result_tick, 2 * calls.size());
  EXPECT_EQ(calls.back().status, CL_SUCCESS);
  EXPECT_EQ(calls.back().result_time, 101 + kInner);
}

TEST_F(Writing, ThreadsAreMergedInTheOrderOfTheirRecords) {
  constexpr int kThreads = 6;
  constexpr uint64_t kCallsEach = 4000;
  TraceWriter writer(path_, kRun, {}, {});
  std::atomic<uint64_t> number = 0;
  std::latch start(kThreads);
  std::vector<std::thread> threads;
  threads.reserve(kThreads);
  for (int t = 0; t < kThreads; ++t) {
    threads.emplace_back([&, t] {
      start.arrive_and_wait();
      for (uint64_t i = 0; i < kCallsEach; ++i) {
        if (i % 100 == 0) Store(writer, Noise(1000, i));
        WriteCall(writer, SetKernelArg(++number, std::to_string(t)));
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  writer.Write(Exit{});
  writer.Close();

  const TraceReader trace(path_);
  EXPECT_EQ(trace.Check().reason, "");
  std::map<uint64_t, int> numbers;
  std::map<uint32_t, std::string> owners;
  uint64_t tick = 0;
  for (const Record& record : ReadRecords(trace)) {
    ASSERT_LT(std::exchange(tick, record.tick), record.tick);
    const auto* call = std::get_if<TracedCall>(&record.body);
    if (call == nullptr) continue;
    ++numbers[call->number];
    ASSERT_GT(call->result_tick, record.tick);
    ASSERT_EQ(owners.emplace(record.thread, call->arguments[3].bytes).first->second, call->arguments[3].bytes);
  }
  EXPECT_EQ(owners.size(), kThreads);
  EXPECT_EQ(numbers.size(), kThreads * kCallsEach);
  EXPECT_EQ(numbers.rbegin()->first, kThreads * kCallsEach);
}

TEST_F(Writing, ShortThreadsShareAFewStreams) {
  constexpr uint32_t kThreads = 2000;
  TraceWriter writer(path_, kRun, {}, {});
  for (uint32_t i = kThreads; i > 0; --i) std::thread([&] { WriteCall(writer, Finish(i)); }).join();
  EXPECT_LT(fs::file_size(path_), 4 << 20);
  const std::vector<Record> records = ReadRecords(TraceReader(path_));
  ASSERT_EQ(records.size(), kThreads);
  for (uint32_t i = 0; i < kThreads; ++i) {
    ASSERT_EQ(records[i].thread, i + 1);
    ASSERT_EQ(std::get<TracedCall>(records[i].body).number, kThreads - i);
  }
}

TEST_F(Writing, AThreadThatEndsInsideACallLeavesItWithoutAResult) {
  TraceWriter writer(path_, kRun, {}, {});
  for (uint64_t i = 1; i <= 20; i += 2) {
    std::thread([&] { writer.WriteEntry(Finish(i)); }).join();
    std::thread([&] { WriteCall(writer, Finish(i + 1)); }).join();
  }
  const std::vector<TracedCall> calls = ReadCalls(TraceReader(path_));
  ASSERT_EQ(calls.size(), 20);
  for (const TracedCall& call : calls) EXPECT_EQ(call.returned, call.number % 2 == 0);
}

TEST_F(Writing, ClosingWhileOtherThreadsWriteIsSafe) {
  TraceWriter writer(path_, kRun, {}, {});
  std::atomic<uint64_t> number = 0;
  const auto write = [&](const std::stop_token& stop) {
    while (!stop.stop_requested()) WriteCall(writer, Finish(++number));
  };
  const std::jthread first(write);
  const std::jthread second(write);
  while (number < 20000) std::this_thread::yield();
  writer.Close();
  TraceCounts counts;
  EXPECT_EQ(TraceReader(path_).Check(&counts).state, State::kInterrupted);
  EXPECT_GE(counts.calls, 19998);
}

TEST_F(Writing, OneThreadCanWriteTwoTraces) {
  TraceWriter first(path_, kRun, {}, {});
  TraceWriter second(folder_ / "second", kRun, {}, {});
  for (uint64_t i = 1; i <= 3; ++i) {
    first.WriteEntry(Finish(i));
    WriteCall(second, SetKernelArg(i));
    first.WriteResult(Finish(i));
  }
  for (const std::string& path : {path_, folder_ / "second"}) {
    TraceCounts counts;
    TraceReader(path).Check(&counts);
    EXPECT_THAT(std::vector({counts.calls, counts.threads, counts.unfinished_calls}), testing::ElementsAre(3, 1, 0));
  }
}

TEST_F(Writing, DataIsStoredOnceAcrossCallsAndProcesses) {
  const std::string bytes = Noise(3 * kChunkSize + 1);
  TraceWriter first(path_, kRun, {}, {});
  TraceWriter second(path_, kRun, {}, {});
  const Data data = Store(first, bytes);
  const uint64_t size = fs::file_size(path_);
  Store(first, bytes);
  EXPECT_EQ(fs::file_size(path_), size);
  Store(second, bytes);
  first.Close();
  second.Close();
  EXPECT_LT(fs::file_size(path_), bytes.size() + 1024);
  EXPECT_TRUE(TraceReader(path_).Read(data) == bytes);
}

TEST_F(Writing, SmallChunksOfManyThreadsAreStoredOnce) {
  constexpr uint64_t kThreads = 3;
  constexpr uint64_t kEach = 200;
  constexpr size_t kSize = 9000;
  TraceWriter writer(path_, kRun, {}, {});
  std::vector<std::jthread> threads(kThreads);
  for (uint64_t thread = 0; thread < kThreads; ++thread) {
    threads[thread] = std::jthread([&, thread] {
      for (uint64_t i = 0; i < 2 * kEach; ++i) Store(writer, Noise(kSize, 1 + thread * kEach + i % kEach));
    });
  }
  threads.clear();
  const auto expect_all = [&] {
    const TraceReader trace(path_);
    for (uint64_t seed = 1; seed <= kThreads * kEach; ++seed) ASSERT_TRUE(trace.HasChunk(Hash(Noise(kSize, seed))));
  };
  writer.Write(Exit{});
  expect_all();
  writer.Close();
  expect_all();
  EXPECT_LT(fs::file_size(path_), kThreads * kEach * (kSize + 50));
}

TEST_F(Writing, DataIsCompressedEvenIfItsStartIsNoise) {
  const std::string bytes = Noise(kChunkSize / 2) + std::string(kChunkSize / 2, '\0');
  TraceWriter writer(path_, kRun, {}, {});
  const Data data = Store(writer, bytes);
  writer.Close();
  EXPECT_LT(fs::file_size(path_), kChunkSize * 6 / 10);
  EXPECT_TRUE(TraceReader(path_).Read(data) == bytes);
}

TEST_F(Writing, ATraceWithoutDataIsCompleteButHasNoneToRead) {
  const Data data = DataOf(Noise(1000));
  TraceWriter writer(path_, kRun, {.no_data = true}, {});
  WriteCall(writer, Upload(1, data));
  writer.Write(Exit{});
  const TraceReader trace(path_);
  EXPECT_EQ(trace.Check().reason, "");
  EXPECT_FALSE(trace.HasChunk(data.chunks[0]));
  EXPECT_THAT([&] { trace.Read(data); }, ThrowsMessage<FileError>(HasSubstr("recorded with --no-data")));
}

TEST_F(Writing, ALargeTraceIsNotRewrittenToSaveALittle) {
  TraceWriter writer(path_, kRun, {}, {});
  Store(writer, Noise(size_t{17} << 20));
  fs::create_hard_link(path_, folder_ / "same");
  writer.Close();
  FinishTrace(path_, {});
  EXPECT_TRUE(fs::equivalent(path_, folder_ / "same"));
}

TEST_F(Writing, FinishingLeavesAWriterThatIsAliveItsFile) {
  TraceWriter writer(path_, kRun, {}, {});
  FinishTrace(path_, {.status = 1});
  WriteCall(writer, Finish(1));
  FinishTrace(path_, {.status = 2});
  writer.Close();
  const TraceReader trace(path_);
  EXPECT_EQ(ReadCalls(trace).size(), 1);
  EXPECT_EQ(trace.ending().value().status, 2);
}

TEST_F(Writing, AnEndingDoesNotCoverAProcessThatJoinsLater) {
  CreateTrace(path_, kRun, {.program = "script"});
  FinishTrace(path_, {});
  EXPECT_EQ(TraceReader(path_).integrity().state, State::kComplete);
  TraceWriter(path_, 0, {}, {}).Close();
  EXPECT_EQ(TraceReader(path_).integrity().state, State::kInterrupted);
  EXPECT_EQ(TraceReader(path_).header().program, "script");
}

TEST_F(Writing, ANewRunReplacesTheTraceAndKeepsItsPermissions) {
  WriteSampleTrace(path_);
  fs::permissions(path_, fs::perms{0640});
  EXPECT_FALSE(BelongsToRun(path_, kRun));
  const TraceWriter writer(path_, kRun, {.program = "new"}, {});
  EXPECT_TRUE(BelongsToRun(path_, kRun));
  EXPECT_EQ(TraceReader(path_).header().program, "new");
  EXPECT_EQ(fs::status(path_).permissions(), fs::perms{0640});
}

TEST_F(Writing, RunZeroLeavesAForeignFileAlone) {
  WriteFile(path_, "precious");
  EXPECT_THAT([&] { TraceWriter(path_, 0, {}, {}); }, ThrowsMessage<FileError>(HasSubstr("is not a cltape trace")));
  EXPECT_THROW(FinishTrace(path_, {}), FileError);
  EXPECT_EQ(ReadFile(path_), "precious");
}

TEST_F(Writing, ALinkStaysALink) {
  fs::create_symlink("target", path_);
  WriteSampleTrace(path_);
  WriteSampleTrace(path_);
  EXPECT_TRUE(fs::is_symlink(path_));
  EXPECT_EQ(TraceReader(folder_ / "target").Check().reason, "");
}

TEST_F(Writing, PlacesThatCannotHoldATraceAreRefusedWithTheCause) {
  ASSERT_EQ(mkfifo((folder_ / "pipe").c_str(), 0600), 0);
  fs::create_symlink("loop", folder_ / "loop");
  const std::map<std::string, std::string> causes = {
      {folder_.path(), "it is a directory"},          {folder_ / "pipe", "must be a regular file"},
      {folder_ / "loop", "levels of symbolic links"}, {folder_ / "missing/t.cltape", "No such file"},
      {folder_ / std::string(300, 'x'), "too long"},  {"", "file name is empty"}};
  for (const auto& place : causes) {
    const auto refused = ThrowsMessage<FileError>(HasSubstr(place.second));
    EXPECT_THAT([&] { CheckWritable(place.first); }, refused);
    EXPECT_THAT([&] { TraceWriter(place.first, kRun, {}, {}); }, refused);
  }
  CheckWritable(path_);
  EXPECT_EQ(FilesInFolder(), 2);
}

}  // namespace
}  // namespace cltape::test
