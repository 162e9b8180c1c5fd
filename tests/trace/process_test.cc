// What the recorded process can do to its writer: die, fork, run out of room, close descriptors.
#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <set>
#include <thread>

#include "base/os/file.h"
#include "support/scratch_folder.h"
#include "trace/sample_trace.h"

namespace cltape::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::ThrowsMessage;
using State = Integrity::State;

// The child leaves by _exit(), with 1 if an expectation failed.
pid_t Spawn(const std::function<void()>& body) {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child != 0) return child;
  const rlimit no_core = {0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  alarm(60);
  try {
    body();
  } catch (const std::exception& error) {
    ADD_FAILURE() << error.what();
  }
  _exit(testing::Test::HasFailure() ? 1 : 0);
}

int Wait(pid_t child) {
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

void LimitFileSize(rlim_t size) {
  const rlimit limit = {size, size};
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &limit), 0);
}

void CloseDescriptors(int first) {
  for (int descriptor = first; descriptor < 256; ++descriptor) close(descriptor);
}

class Processes : public testing::Test {
 protected:
  // As in the drop-in library, it is never closed.
  TraceWriter& Open(TraceWriter::FailureHandler on_failure = {}) const {
    return *new TraceWriter(path_, kRun, {}, {"child", static_cast<uint64_t>(getpid())}, std::move(on_failure));
  }

  void ExpectCallsInOrder(const TraceReader& trace, size_t process, size_t at_least) const {
    const std::vector<TracedCall> calls = ReadCalls(trace, process);
    ASSERT_GE(calls.size(), at_least);
    for (size_t i = 0; i < calls.size(); ++i) {
      ASSERT_EQ(calls[i].number, i + 1);
      for (const Transfer& transfer : calls[i].transfers) ASSERT_TRUE(trace.Read(transfer.data) == Noise(5000, i + 1));
    }
  }

  static void WriteUploads(TraceWriter& writer, uint64_t first, uint64_t last) {
    for (uint64_t i = first; i <= last; ++i) WriteCall(writer, Upload(i, Store(writer, Noise(5000, i))));
  }

  ScratchFolder folder_;
  const std::string path_ = folder_ / "t.cltape";
};

TEST_F(Processes, AfterAnyDeathTheTraceShowsTheCallThatWasRunning) {
  for (const int signal : {SIGABRT, SIGSEGV, SIGKILL}) {
    fs::remove(path_);
    const int status = Wait(Spawn([&] {
      TraceWriter& writer = Open();
      for (uint64_t i = 1; i < 5000; ++i) WriteCall(writer, SetKernelArg(i));
      writer.WriteEntry(Finish(5000));
      std::signal(signal, SIG_DFL);
      raise(signal);
    }));
    ASSERT_EQ(WTERMSIG(status), signal);
    EXPECT_THAT(TraceReader(path_).Check().reason, HasSubstr("during call 5000 (clFinish)"));
    FinishTrace(path_, {.signal = signal});
    const TraceReader trace(path_);
    ExpectCallsInOrder(trace, 0, 5000);
    EXPECT_EQ(trace.integrity().state, State::kInterrupted);
    EXPECT_THAT(trace.integrity().reason, HasSubstr("killed by signal " + std::to_string(signal)));
    EXPECT_LT(fs::file_size(path_), 4096);
  }
}

TEST_F(Processes, AKillAtAnyMomentLeavesAWholeFile) {
  for (int round = 0; round < 25; ++round) {
    fs::remove(path_);
    const pid_t child = Spawn([&] {
      TraceWriter& writer = Open();
      TracedCall call = SetKernelArg(0, Noise(9000));
      for (call.number = 1;; ++call.number) WriteCall(writer, call);
    });
    while (!BelongsToRun(path_, kRun)) std::this_thread::yield();
    usleep(round * 137);
    EXPECT_EQ(TraceReader(path_).Check().state, State::kInterrupted) << "while it runs";
    kill(child, SIGKILL);
    Wait(child);
    const TraceReader trace(path_);
    ASSERT_EQ(trace.Check().state, State::kInterrupted) << trace.Check().reason;
    ExpectCallsInOrder(trace, 0, 0);
  }
}

// Most of them have gone through the chunk journals, and the last are still there.
TEST_F(Processes, SmallChunksOutliveAKill) {
  constexpr uint64_t kUploads = 500;
  const int status = Wait(Spawn([&] {
    WriteUploads(Open(), 1, kUploads);
    raise(SIGKILL);
  }));
  ASSERT_EQ(WTERMSIG(status), SIGKILL);
  const auto expect_whole = [&] {
    const TraceReader trace(path_);
    TraceCounts counts;
    EXPECT_EQ(trace.Check(&counts).state, State::kInterrupted);
    EXPECT_EQ(counts.chunks, kUploads);
    ExpectCallsInOrder(trace, 0, kUploads);
  };
  expect_whole();

  std::string bytes = File(path_, FileAccess::kRead, path_).ReadAll();
  const size_t last = bytes.find(Noise(5000, kUploads));
  ASSERT_NE(last, std::string::npos);
  bytes[last] ^= 1;
  File(path_ + ".damaged", FileAccess::kCreateNew, path_).WriteAt(0, bytes);
  EXPECT_THAT(TraceReader(path_ + ".damaged").integrity().reason, HasSubstr("last chunks fail their checksum"));

  FinishTrace(path_, {.signal = SIGKILL});
  expect_whole();
  EXPECT_LT(fs::file_size(path_), kUploads * 5100);
}

TEST_F(Processes, AFileThatTakesTheDescriptorBetweenCallsIsLeftAlone) {
  constexpr uint64_t kUploads = 1500;
  const std::string own = path_ + ".own";
  const int status = Wait(Spawn([&] {
    TraceWriter& writer = Open();
    for (uint64_t i = 1; i <= kUploads; ++i) {
      WriteUploads(writer, i, i);
      CloseDescriptors(3);
      open(own.c_str(), O_RDWR | O_CREAT, 0600);
    }
    writer.Write(Exit{});
    EXPECT_FALSE(writer.failed());
  }));
  ASSERT_EQ(status, 0);
  EXPECT_EQ(fs::file_size(own), 0);
  ExpectCallsInOrder(TraceReader(path_), 0, kUploads);
}

TEST_F(Processes, LeavingWithoutExitIsCompleteOnlyBetweenCalls) {
  ASSERT_EQ(Wait(Spawn([&] { WriteCall(Open(), Finish(1)); })), 0);
  EXPECT_EQ(TraceReader(path_).integrity().state, State::kInterrupted);
  FinishTrace(path_, {});
  EXPECT_EQ(TraceReader(path_).Check().reason, "");

  ASSERT_EQ(Wait(Spawn([&] { Open().WriteEntry(Finish(1)); })), 0);
  FinishTrace(path_, {});
  EXPECT_EQ(TraceReader(path_).Check().reason,
            "cut short: process 2 \"child\" ended without exit(), during call 1 (clFinish) of process 2");
}

TEST_F(Processes, ExitInsideACallIsComplete) {
  ASSERT_EQ(Wait(Spawn([&] {
              TraceWriter& writer = Open();
              writer.WriteEntry(Finish(1));
              writer.Write(Exit{2, 1});
              WriteCall(writer, Finish(2));
            })),
            0);
  const TraceReader trace(path_);
  EXPECT_EQ(trace.Check().reason, "");
  EXPECT_FALSE(ReadCalls(trace).at(0).returned);
  EXPECT_TRUE(ReadCalls(trace).at(1).returned);
}

TEST_F(Processes, RacingProcessesOfARunEndUpInOneFile) {
  for (const bool earlier_trace : {false, true}) {
    if (earlier_trace) WriteSampleTrace(path_);
    std::set<uint64_t> children;
    for (int i = 0; i < 8; ++i) {
      children.insert(Spawn([&] {
        TraceWriter& writer = Open();
        WriteUploads(writer, 1, 50);
        writer.Write(Exit{});
        if (i % 2 == 0) writer.Close();  // May rewrite the file, just as another process joins.
      }));
    }
    for (const uint64_t child : children) EXPECT_EQ(Wait(static_cast<pid_t>(child)), 0);
    FinishTrace(path_, {});
    const TraceReader trace(path_);
    EXPECT_EQ(trace.Check().reason, "");
    ASSERT_EQ(trace.processes().size(), children.size());
    for (size_t i = 0; i < trace.processes().size(); ++i) {
      EXPECT_EQ(children.erase(trace.processes()[i].pid), 1);
      ExpectCallsInOrder(trace, i, 50);
    }
    EXPECT_LT(fs::file_size(path_), 2 * 50 * 5000);
  }
}

TEST_F(Processes, TheParentsWriterDoesNothingInAChild) {
  auto writer = std::make_unique<TraceWriter>(path_, kRun, TraceHeader{}, ProcessInfo{});
  WriteCall(*writer, Finish(1));
  EXPECT_EQ(Wait(Spawn([&] {
              WriteUploads(*writer, 2, 3);
              writer->Close();
              writer.reset();
            })),
            0);
  WriteCall(*writer, SetKernelArg(2));
  const std::vector<TracedCall> calls = ReadCalls(TraceReader(path_));
  ASSERT_EQ(calls.size(), 2);
  EXPECT_EQ(calls[1].function, Function::kSetKernelArg);
}

TEST_F(Processes, AChildForkedInTheMiddleOfAnAppendCanWrite) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  GTEST_SKIP() << "A sanitizer's own allocator can be locked in the child.";
#endif
  TraceWriter writer(path_, kRun, {}, {});
  const std::jthread appending([&](const std::stop_token& stop) {
    for (uint64_t i = 0; !stop.stop_requested(); ++i) writer.StoreChunk(Hash(std::to_string(i)), std::to_string(i));
  });
  for (int i = 0; i < 20; ++i) ASSERT_EQ(Wait(Spawn([&] { WriteUploads(Open(), 1, 2); })), 0);
  const TraceReader trace(path_);
  ASSERT_EQ(trace.processes().size(), 21);
  ExpectCallsInOrder(trace, 20, 2);
}

TEST_F(Processes, AChildThatOutlivesTheWriterHoldsNothing) {
  std::array<int, 2> lifeline{};
  ASSERT_EQ(pipe(lifeline.data()), 0);
  EXPECT_EQ(Wait(Spawn([&] {
              WriteCall(Open(), Finish(1));
              Spawn([&] {
                close(lifeline[1]);
                char byte = 0;
                EXPECT_EQ(read(lifeline[0], &byte, 1), 0);
              });
            })),
            0);
  FinishTrace(path_, {});
  EXPECT_LT(fs::file_size(path_), 1024);
  for (const int end : lifeline) close(end);
}

TEST_F(Processes, ASignalHandlerThatInterruptsAWriteCannotSpoilTheTrace) {
  static TraceWriter* writer = nullptr;
  for (int round = 0; round < 10; ++round) {
    fs::remove(path_);
    const int status = Wait(Spawn([&] {
      writer = &Open();
      TracedCall call = SetKernelArg(1, Noise(9000));
      WriteCall(*writer, call);
      const auto leave = [](int) {
        writer->Write(CallbackEnd{1});
        _exit(0);
      };
      std::signal(SIGPROF, leave);
      const itimerval soon = {.it_value = {.tv_usec = 1000}};
      setitimer(ITIMER_PROF, &soon, nullptr);
      while (++call.number != 0) WriteCall(*writer, call);
    }));
    ASSERT_TRUE(WIFEXITED(status));
    const TraceReader trace(path_);
    ASSERT_EQ(trace.Check().state, State::kInterrupted) << trace.Check().reason;
    ExpectCallsInOrder(trace, 0, 1);
  }
}

TEST_F(Processes, AFailedWriteIsReportedOnceAndTheTraceIsWholeUpToThere) {
  ASSERT_EQ(Wait(Spawn([&] {
              LimitFileSize(200'000);
              std::vector<std::string> messages;
              TraceWriter& writer = Open([&](const std::string& message) { messages.push_back(message); });
              errno = EDOM;
              WriteUploads(writer, 1, 100);
              EXPECT_EQ(errno, EDOM);
              writer.Write(Exit{});
              EXPECT_TRUE(writer.failed());
              EXPECT_THAT(messages, testing::ElementsAre("cannot write " + path_ + ": File too large"));
              EXPECT_THROW(writer.Close(), FileError);
            })),
            0);
  EXPECT_THAT([&] { FinishTrace(path_, {}); }, ThrowsMessage<FileError>(HasSubstr("File too large")));
  const TraceReader trace(path_);
  EXPECT_EQ(trace.Check().reason, "cut short: a write failed (File too large)");
  ExpectCallsInOrder(trace, 0, 20);
}

TEST_F(Processes, AFailureIsNotedEvenWhenNoByteCanBeWritten) {
  ASSERT_EQ(Wait(Spawn([&] {
              TraceWriter& writer = Open();
              LimitFileSize(0);
              WriteUploads(writer, 1, 1);
            })),
            0);
  EXPECT_EQ(TraceReader(path_).integrity().reason, "cut short: a write failed (File too large)");
}

TEST_F(Processes, AFailureToStartLeavesTheFolderAsItWas) {
  const auto fail_to_start = [&] {
    LimitFileSize(1000);
    EXPECT_THROW(TraceWriter(path_, kRun, {}, {}), FileError);
  };
  ASSERT_EQ(Wait(Spawn(fail_to_start)), 0);
  EXPECT_TRUE(fs::is_empty(folder_.path()));
  WriteSampleTrace(path_);
  const std::string earlier = ReadFile(path_);
  ASSERT_EQ(Wait(Spawn(fail_to_start)), 0);
  EXPECT_EQ(ReadFile(path_), earlier);

  CreateTrace(path_, kRun, {});
  ASSERT_EQ(Wait(Spawn(fail_to_start)), 0);
  EXPECT_THAT(TraceReader(path_).integrity().reason, HasSubstr("a write failed"));
}

TEST_F(Processes, WritingGoesOnWhenTheProgramReusesTheDescriptor) {
  const std::string theirs = folder_ / "theirs";
  ASSERT_EQ(Wait(Spawn([&] {
              fs::current_path(folder_.path());
              CloseDescriptors(3);
              TraceWriter writer("t.cltape", kRun, {}, {});
              WriteUploads(writer, 1, 2);
              fs::current_path("/");
              CloseDescriptors(3);
              FinishTrace(path_, {});  // Must still see that this writer is alive.
              std::array<int, 8> descriptors{};
              for (int& descriptor : descriptors) descriptor = open(theirs.c_str(), O_RDWR | O_CREAT, 0600);
              WriteUploads(writer, 3, 4);
              writer.Close();
              for (const int descriptor : descriptors) EXPECT_EQ(close(descriptor), 0);
            })),
            0);
  EXPECT_EQ(ReadFile(theirs), "");
  ExpectCallsInOrder(TraceReader(path_), 0, 4);
}

TEST_F(Processes, ALostFileIsAFailureAndItsSuccessorIsLeftAlone) {
  ASSERT_EQ(Wait(Spawn([&] {
              TraceWriter& writer = Open();
              CloseDescriptors(3);
              fs::rename(path_, folder_ / "moved");
              WriteFile(path_, "theirs");
              WriteUploads(writer, 1, 1);
              EXPECT_TRUE(writer.failed());
            })),
            0);
  EXPECT_EQ(ReadFile(path_), "theirs");
  EXPECT_THAT(TraceReader(folder_ / "moved").integrity().reason, HasSubstr("a write failed"));
}

TEST_F(Processes, TheTraceNeverBecomesAStandardStream) {
  EXPECT_EQ(Wait(Spawn([&] {
              CloseDescriptors(0);
              WriteUploads(Open(), 1, 1);
              for (int stream = 0; stream < 3; ++stream) EXPECT_EQ(fcntl(stream, F_GETFD), -1);
              for (int other = 3; other < 16; ++other) EXPECT_NE(fcntl(other, F_GETFD), 0) << "it would survive exec";
            })),
            0);
}

}  // namespace
}  // namespace cltape::test
