// clSetKernelArg is recorded without the lock, and gets its number later.
#include <gmock/gmock.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <barrier>
#include <csignal>
#include <future>
#include <numeric>
#include <span>
#include <thread>

#include "base/bytes/raw.h"
#include "cltape/stub_backend.h"
#include "cltape/trace_reader.h"
#include "model/state/call_notes.h"
#include "recorder/host.h"

namespace cltape::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// It takes any argument, and lets a test act inside the call.
struct TakesArguments : StubBackend {
  cl_int SetKernelArg(cl_kernel /*kernel*/, cl_uint /*index*/, size_t size, const void* value) override {
    return inside(ValueIn<int>({static_cast<const char*>(value), size}));
  }
  std::function<cl_int(int)> inside = [](int) { return CL_SUCCESS; };
};

class LoggedArguments : public testing::Test {
 protected:
  struct Setting {
    uint64_t call;
    ObjectName kernel;
    int value;
    std::optional<cl_int> status;
  };

  static void Set(const Host& host, cl_kernel kernel, int value) {
    host.api.SetKernelArg(kernel, 1, sizeof value, &value);
  }

  // Also expects that all calls are numbered in their order, with no gap.
  std::vector<Setting> RecordedSettings() const {
    const TraceReader trace(path_);
    std::vector<Setting> settings;
    uint64_t calls = 0;
    RecordStream records = trace.Records(0);
    while (const std::optional<cltape::Record> record = records.Next()) {
      const auto* call = std::get_if<TracedCall>(&record->body);
      if (call == nullptr) continue;
      EXPECT_EQ(call->number, ++calls);
      calls = call->number;
      if (call->function != Function::kSetKernelArg) continue;
      settings.push_back({call->number, (*call)[Param::kKernel].object, ValueIn<int>((*call)[Param::kArgValue].bytes),
                          call->returned ? std::optional(call->status) : std::nullopt});
    }
    return settings;
  }

  Ints RecordedValues(std::optional<uint64_t> kernel = {}) const {
    Ints values;
    for (const Setting& setting : RecordedSettings()) {
      if (!kernel || setting.kernel.number == kernel) values.push_back(setting.value);
    }
    return values;
  }

  static Ints Counting(int count) {
    Ints values(count);
    std::iota(values.begin(), values.end(), 0);
    return values;
  }

  // Returns the status from waitpid(). The recorder is never closed.
  int InChild(const std::function<void(Recorder&, Host&)>& program) {
    std::fflush(nullptr);
    const pid_t child = fork();
    if (child == 0) {
      alarm(60);
      Recorder recorder(driver_, path_, {.run = 1});
      Host host(recorder);
      program(recorder, host);
      _exit(0);
    }
    int status = -1;
    waitpid(child, &status, 0);
    return status;
  }

  TakesArguments driver_;
  ScratchFolder folder_;
  const std::string path_ = folder_ / "t.cltape";
};

TEST_F(LoggedArguments, ThreadsThatFillManyJournalsLoseNoCallAndNoNumber) {
  constexpr int kThreads = 3;
  constexpr int kEach = 8000;
  {
    Recorder recorder(driver_, path_);
    Host host(recorder);
    std::vector<cl_kernel> kernels(kThreads);
    for (cl_kernel& kernel : kernels) kernel = host.Kernel();
    std::vector<std::jthread> threads(kThreads);
    for (int thread = 0; thread < kThreads; ++thread) {
      threads[thread] = std::jthread([&, thread] {
        for (int i = 0; i < kEach; ++i) {
          Set(host, kernels[thread], i);
          if (thread == 0 && i > kEach / 2 && i % 7 == 0) host.api.Flush(host.queue);
        }
      });
    }
  }
  EXPECT_EQ(TraceReader(path_).Check().state, Integrity::State::kComplete);
  for (uint64_t kernel = 1; kernel <= kThreads; ++kernel) EXPECT_EQ(RecordedValues(kernel), Counting(kEach));
}

TEST_F(LoggedArguments, AKernelThatThreadsHandToEachOtherKeepsTheOrderOfItsArguments) {
  constexpr int kTurns = 60;
  {
    Recorder recorder(driver_, path_);
    Host host(recorder);
    cl_kernel kernel = host.Kernel();
    std::barrier turn(2);
    const auto take_turns = [&](int own) {
      for (int i = 0; i < kTurns; ++i) {
        if (i / 3 % 2 == own) Set(host, kernel, i);
        turn.arrive_and_wait();
      }
    };
    const std::jthread other(take_turns, 1);
    take_turns(0);
  }
  EXPECT_EQ(RecordedValues(), Counting(kTurns));
}

TEST_F(LoggedArguments, NoThreadWaitsForOneThatTheDriverHolds) {
  {
    Recorder recorder(driver_, path_);
    Host host(recorder);
    cl_kernel kernel = host.Kernel();
    driver_.inside = [&](int value) {
      if (value == 1) std::jthread([&] { host.api.Finish(host.queue); }).join();
      return CL_SUCCESS;
    };
    for (int i = 0; i < 3; ++i) Set(host, kernel, i);
  }
  const std::vector<Setting> settings = RecordedSettings();
  ASSERT_EQ(settings.size(), 3);
  EXPECT_EQ(settings[1].status, CL_SUCCESS);
  EXPECT_EQ(settings[1].call, settings[0].call + 1);
  EXPECT_EQ(settings[2].call, settings[1].call + 2);
}

TEST_F(LoggedArguments, ABackendBeneathLearnsTheNumberThatTheTraceGives) {
  uint64_t told = 0;
  {
    Recorder recorder(driver_, path_);
    Host host(recorder);
    cl_kernel kernel = host.Kernel();
    driver_.inside = [&](int value) {
      if (value == 2) told = CallNotes::Number();
      return value == 3 ? CL_INVALID_ARG_VALUE : CL_SUCCESS;
    };
    for (int i = 0; i < 5; ++i) Set(host, kernel, i);
  }
  const std::vector<Setting> settings = RecordedSettings();
  ASSERT_EQ(settings.size(), 5);
  EXPECT_EQ(settings[2].call, told);
  EXPECT_EQ(settings[3].status, CL_INVALID_ARG_VALUE);
  EXPECT_EQ(settings[4].status, CL_SUCCESS);
}

TEST_F(LoggedArguments, AProcessThatIsKilledHasThemAllOnFile) {
  driver_.inside = [](int value) { return value == 4 ? raise(SIGKILL) : CL_SUCCESS; };
  const int status = InChild([](Recorder&, Host& host) {
    const std::array kernels = {host.Kernel(), host.Kernel()};
    std::promise<void> done;
    std::promise<void> never;
    const std::jthread other([&] {
      host.api.Flush(host.queue);
      for (int i = 0; i < 3; ++i) Set(host, kernels[1], i);
      done.set_value();
      never.get_future().wait();
    });
    done.get_future().wait();
    for (int i = 0; i < 5; ++i) Set(host, kernels[0], i);
  });
  ASSERT_EQ(WTERMSIG(status), SIGKILL);
  EXPECT_EQ(RecordedValues(1), Counting(5));
  EXPECT_EQ(RecordedValues(2), Counting(3));
  const std::vector<Setting> settings = RecordedSettings();
  const auto running = std::ranges::find(settings, std::optional<cl_int>(), &Setting::status);
  ASSERT_NE(running, settings.end());
  EXPECT_EQ(running->value, 4);
  EXPECT_EQ(running->call, settings.back().call);
  EXPECT_THAT(TraceReader(path_).Check().reason,
              HasSubstr("during call " + std::to_string(running->call) + " (clSetKernelArg)"));
}

TEST_F(LoggedArguments, AKillAtAnyMomentLosesNoCallThatHasReturned) {
  void* shared = mmap(nullptr, 2 * sizeof(int), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  const std::span returned(static_cast<std::atomic<int>*>(shared), 2);
  for (int delay = 0; delay < 1500; delay += 50) {
    for (std::atomic<int>& count : returned) count = 0;
    const int status = InChild([&](Recorder&, Host& host) {
      const auto set_for_ever = [&](cl_kernel kernel, std::atomic<int>& count) {
        for (;; ++count) Set(host, kernel, count);
      };
      const std::array kernels = {host.Kernel(), host.Kernel()};
      const std::jthread one([&] { set_for_ever(kernels[0], returned[0]); });
      const std::jthread other([&] { set_for_ever(kernels[1], returned[1]); });
      std::this_thread::sleep_for(std::chrono::microseconds(2000 + delay));
      raise(SIGKILL);
    });
    ASSERT_EQ(WTERMSIG(status), SIGKILL);
    for (const uint64_t kernel : {1, 2}) {
      const Ints values = RecordedValues(kernel);
      EXPECT_GE(std::ssize(values), returned[kernel - 1].load());
      EXPECT_EQ(values, Counting(std::ssize(values)));
    }
    std::remove(path_.c_str());
  }
  munmap(shared, 2 * sizeof(int));
}

// As a handler of Ctrl-C does that calls exit(), which has the program's last calls follow.
TEST_F(LoggedArguments, ASignalHandlerThatEndsTheRecordingDoesNotWaitForItsOwnThread) {
#ifdef __SANITIZE_THREAD__
  GTEST_SKIP() << "ThreadSanitizer allows no allocation in a signal handler, and so no exit() either.";
#endif
  static Recorder* interrupted = nullptr;
  for (int delay = 200; delay < 1200; delay += 50) {
    const int status = InChild([&](Recorder& recorder, Host& host) {
      cl_kernel kernel = host.Kernel();
      for (int i = 0; i < 4; ++i) Set(host, kernel, i);  // These allocate, and a handler must not interrupt that.
      interrupted = &recorder;
      std::signal(SIGVTALRM, [](int) {
        interrupted->NoteExit(0);
        _exit(0);
      });
      const itimerval timer = {.it_value = {.tv_usec = delay}};
      setitimer(ITIMER_VIRTUAL, &timer, nullptr);
      for (int i = 0;; ++i) Set(host, kernel, i % 4);
    });
    ASSERT_EQ(status, 0);
    EXPECT_NE(TraceReader(path_).Check().state, Integrity::State::kDamaged);
    std::remove(path_.c_str());
  }
}

TEST(LoggedArgumentsOnADevice, ALaunchOnAnotherThreadTakesTheLastOnesThatSucceeded) {
  const std::vector<int64_t> seen = ExpectFaithful([](Host& host) {
    Ints shared(kCount, 1);
    cl_mem unused = host.Filled(0);
    cl_mem in_host = host.Buffer(CL_MEM_USE_HOST_PTR, shared.data());
    cl_kernel kernel = host.Kernel();
    const int amount = 2;
    for (cl_mem buffer : {unused, in_host}) host.api.SetKernelArg(kernel, 0, sizeof(cl_mem), &buffer);
    host.See(host.api.SetKernelArg(kernel, 0, 1, &unused));
    host.api.SetKernelArg(kernel, 1, sizeof amount, &amount);
    std::jthread([&] { host.Launch(kernel); }).join();
    int* mapped = host.Map(in_host, CL_MAP_READ);
    host.See(mapped[kCount - 1]);
    host.api.EnqueueUnmapMemObject(host.queue, in_host, mapped, 0, nullptr, nullptr);
    host.api.Finish(host.queue);
  });
  EXPECT_THAT(seen, ElementsAre(CL_INVALID_ARG_SIZE, 3));
}

}  // namespace
}  // namespace cltape::test
