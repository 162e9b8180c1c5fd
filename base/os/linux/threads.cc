#include "base/os/threads.h"

#include <pthread.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <ctime>
#include <memory>
#include <utility>
#include <vector>

namespace cltape {

// glibc has gettid() and tgkill() only from 2.30.
uint64_t SystemThreadId() { return static_cast<uint64_t>(syscall(SYS_gettid)); }

bool ThreadHasEnded(uint64_t system_thread_id) {
  return syscall(SYS_tgkill, getpid(), system_thread_id, 0) != 0 && errno == ESRCH;
}

Range OwnStack() {
  thread_local const Range stack = [] {
    const int saved = errno;
    pthread_attr_t attributes;
    void* begin = nullptr;
    size_t size = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
      pthread_attr_getstack(&attributes, &begin, &size);
      pthread_attr_destroy(&attributes);
    }
    errno = saved;
    return Range{reinterpret_cast<uintptr_t>(begin), size};
  }();
  return stack;
}

// A thread inherits its mask, so there is no moment in which it could take a signal.
std::thread StartBackgroundThread(std::function<void()> body) {
  sigset_t mask;
  sigset_t before;
  sigfillset(&mask);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP}) sigdelset(&mask, fault);
  pthread_sigmask(SIG_SETMASK, &mask, &before);
  const auto restore = [](sigset_t* earlier) { pthread_sigmask(SIG_SETMASK, earlier, nullptr); };
  const std::unique_ptr<sigset_t, decltype(restore)> at_return(&before, restore);
  return std::thread(std::move(body));
}

void JoinUncancelled(std::thread& thread) {
  int before = 0;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before);
  thread.join();
  pthread_setcancelstate(before, nullptr);
}

void RunOnThreads(unsigned count, const std::function<void(unsigned)>& body) {
  if (count <= 1) return body(0);
  std::vector<std::exception_ptr> errors(count);
  const auto attempt = [&](unsigned number) {
    try {
      body(number);
    } catch (const std::exception&) {
      errors[number] = std::current_exception();
    }
  };
  std::vector<std::thread> others;
  others.reserve(count);
  for (unsigned i = 1; i < count; ++i) {
    try {
      others.push_back(StartBackgroundThread(std::bind_front(attempt, i)));
    } catch (const std::exception&) {
      break;
    }
  }
  attempt(0);
  for (std::thread& other : others) JoinUncancelled(other);
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

KeepSignalStack::KeepSignalStack() {
  stack_t stack{};
  sigaltstack(nullptr, &stack);
  base_ = stack.ss_sp;
  size_ = stack.ss_size;
  flags_ = stack.ss_flags;
}

KeepSignalStack::~KeepSignalStack() {
  const stack_t stack{.ss_sp = base_, .ss_flags = flags_, .ss_size = size_};
  sigaltstack(&stack, nullptr);
}

std::chrono::nanoseconds CpuTimeOfOtherThreads() {
  const auto read = [](clockid_t clock) {
    timespec time{};
    clock_gettime(clock, &time);
    return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
  };
  return read(CLOCK_PROCESS_CPUTIME_ID) - read(CLOCK_THREAD_CPUTIME_ID);
}

unsigned ProcessorCount() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                             : std::thread::hardware_concurrency();
}

ThreadUsage UsageOfThisThread() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return {std::chrono::seconds(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
              std::chrono::microseconds(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec),
          usage.ru_nvcsw};
}

}  // namespace cltape
