// What std::thread doesn't offer.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <thread>

#include "cltape/range.h"

namespace cltape {

// The system's number for the calling thread. It is never 0, and may be used again once the thread has ended.
uint64_t SystemThreadId();
bool ThreadHasEnded(uint64_t system_thread_id);

// The addresses that the calling thread's stack has or may grow into. Empty if they can't be learnt.
Range OwnStack();

// How many this process may run on.
unsigned ProcessorCount();

// Starts a thread that takes no signal but those of its own faults: the program's signals are for its own threads.
std::thread StartBackgroundThread(std::function<void()> body);

// join() is a point of cancellation, which would leave the other thread running.
void JoinUncancelled(std::thread& thread);

// Runs `body` on this thread, with the number 0, and on `count - 1` background threads, or as many as can be started,
// and waits for all. Throws what one of them has thrown.
void RunOnThreads(unsigned count, const std::function<void(unsigned)>& body);

// Gives the calling thread its signal stack back when it ends. LLVM replaces that of the thread that first uses it, and
// AddressSanitizer then aborts when the thread ends.
class KeepSignalStack {
 public:
  KeepSignalStack();
  KeepSignalStack(const KeepSignalStack&) = delete;
  KeepSignalStack& operator=(const KeepSignalStack&) = delete;
  ~KeepSignalStack();

 private:
  void* base_;
  size_t size_;
  int flags_;
};

// The processor time that this process has used, less that of the calling thread.
std::chrono::nanoseconds CpuTimeOfOtherThreads();

struct ThreadUsage {
  std::chrono::nanoseconds cpu_time = {};
  int64_t sleeps = 0;  // How often it has given up the processor of its own accord.
};
ThreadUsage UsageOfThisThread();

}  // namespace cltape
