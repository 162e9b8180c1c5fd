#include "base/os/forks.h"

#include <pthread.h>

#include <utility>
#include <vector>

namespace cltape {

// Never destroyed: programs call OpenCL during exit.
struct ForkLists {
  static void BeforeFork() {
    members_mutex.lock();
    if (members != nullptr) {
      for (size_t i = members->size(); i-- != 0;) (*members)[i]->lock();
    }
    globals_mutex.lock();
    for (GlobalMutex* global = globals; global != nullptr; global = global->next_) global->mutex_.lock();
  }

  static void AfterFork() {
    for (GlobalMutex* global = globals; global != nullptr; global = global->next_) global->unlock();
    globals_mutex.unlock();
    if (members != nullptr) {
      for (std::mutex* member : *members) member->unlock();
    }
    members_mutex.unlock();
  }

  static void InChild() {
    ++depth;
    AfterFork();
    if (handlers == nullptr) return;
    for (const auto handler : *handlers) handler();
  }

  static inline constinit unsigned depth = 0;
  static inline constinit std::mutex members_mutex;
  static inline constinit std::vector<std::mutex*>* members = nullptr;
  // A thread may hold a ForkSafeMutex while it adds to these two, so they have a mutex that a fork takes later.
  static inline constinit std::mutex globals_mutex;
  static inline constinit GlobalMutex* globals = nullptr;
  static inline constinit std::vector<void (*)()>* handlers = nullptr;
};

namespace {

// Before the program's own handlers are added, so that those may call OpenCL on either side of a fork.
[[gnu::constructor(101)]] void WatchForks() {
  pthread_atfork(ForkLists::BeforeFork, ForkLists::AfterFork, ForkLists::InChild);
}

}  // namespace

ForkSafeMutex::ForkSafeMutex() {
  const std::lock_guard lock(ForkLists::members_mutex);
  if (ForkLists::members == nullptr) ForkLists::members = new std::vector<std::mutex*>;
  ForkLists::members->push_back(this);
}

ForkSafeMutex::~ForkSafeMutex() {
  const std::lock_guard lock(ForkLists::members_mutex);
  std::erase(*ForkLists::members, this);
}

void GlobalMutex::Enlist() {
  const std::lock_guard lock(ForkLists::globals_mutex);
  if (!listed_.exchange(true)) next_ = std::exchange(ForkLists::globals, this);
}

unsigned ForkDepth() { return ForkLists::depth; }

void CallInEachChild(void (*handler)()) {
  const std::lock_guard lock(ForkLists::globals_mutex);
  if (ForkLists::handlers == nullptr) ForkLists::handlers = new std::vector<void (*)()>;
  ForkLists::handlers->push_back(handler);
}

}  // namespace cltape
