// What happens when the program forks. A child is a process of its own: it must not go on with its parent's trace,
// locks or threads. One set of handlers does all of it, in this order:
//
//   1. Each ForkSafeMutex is locked, the latest first: a layer is made after what it wraps, and locks before it.
//   2. Each GlobalMutex is locked.
//   3. The process forks, and ForkDepth() grows in the child.
//   4. Parent and child unlock them all.
//   5. The child runs the handlers of CallInEachChild(), the earliest first.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>

namespace cltape {

// For an object's state. No other thread holds it at a fork, so the child finds it free and what it guards whole.
// Don't make or destroy one while you hold another.
class ForkSafeMutex : public std::mutex {
 public:
  ForkSafeMutex();
  ~ForkSafeMutex();
};

// The same for global state. It must last as long as the process, and its holder must take no other mutex.
class GlobalMutex {
 public:
  void lock() {
    if (!listed_.load(std::memory_order_acquire)) Enlist();
    mutex_.lock();
  }
  void unlock() { mutex_.unlock(); }

 private:
  friend struct ForkLists;
  void Enlist();

  std::mutex mutex_;
  std::atomic<bool> listed_ = false;
  GlobalMutex* next_ = nullptr;
};

// How many forks lie between this process and the one that loaded cltape.
unsigned ForkDepth();

void CallInEachChild(void (*handler)());

// A T for each process, made when the process first asks. A child leaves its parent's alone, and never
// destroys it.
template <typename T>
class PerProcess {
 public:
  using Factory = std::function<std::shared_ptr<T>()>;

  PerProcess(std::shared_ptr<T> first, Factory for_child)
      : for_child_(std::move(for_child)), current_(new Slot{std::move(first), ForkDepth(), nullptr}) {}
  ~PerProcess() {
    if (Made() != nullptr) delete current_.load();
  }

  // Null if this process has not asked yet.
  T* Made() const {
    const Slot* slot = current_.load(std::memory_order_acquire);
    return slot->depth == ForkDepth() ? slot->value.get() : nullptr;
  }

  // Null if the factory gave none.
  T* Get() {
    const unsigned depth = ForkDepth();
    while (current_.load(std::memory_order_acquire)->depth != depth) {
      if (making_.exchange(depth) == depth) {
        std::this_thread::yield();
      } else {
        current_.store(new Slot{for_child_(), depth, current_.load()}, std::memory_order_release);
      }
    }
    return Made();
  }

 private:
  struct Slot {
    std::shared_ptr<T> value;
    unsigned depth;
    Slot* inherited;
  };
  Factory for_child_;
  std::atomic<Slot*> current_;
  std::atomic<unsigned> making_ = 0;
};

}  // namespace cltape
