// A child of fork() is a process of its own: it must not go on with its parent's trace, locks or threads.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <thread>

namespace cltape {

// How many forks lie between this process and the one that first asked.
unsigned ForkDepth();

// A T for each process, made when the process first asks. A child leaves its parent's alone, and never
// destroys it.
template <typename T>
class PerProcess {
 public:
  using Factory = std::function<std::shared_ptr<T>()>;

  PerProcess(std::shared_ptr<T> first, Factory for_child)
      : for_child_(std::move(for_child)), current_(new Slot{std::move(first), ForkDepth(), nullptr}) {}
  PerProcess(const PerProcess&) = delete;
  PerProcess& operator=(const PerProcess&) = delete;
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
