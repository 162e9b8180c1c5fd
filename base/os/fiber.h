// A stack that a thread can leave and come back to. AddressSanitizer and ThreadSanitizer are told of each switch,
// also if only the program was built with them.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>

#include "base/os/memory/pages.h"

namespace cltape {

class Fiber {
 public:
  // The stack that the caller is on.
  Fiber();

  // `body` starts at the first switch to it, must not throw, and returns the fiber to go on with. Throws Error.
  explicit Fiber(std::function<Fiber&()> body, size_t extra_stack = 0);

  ~Fiber();
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;

  // For the fiber that is running. It returns when another switches back.
  void SwitchTo(Fiber& next) { Arrive(Leave(next, &fake_stack_)); }

 private:
  void* Leave(Fiber& next, void** fake_stack);
  void Arrive(void* left_context);

  std::function<Fiber&()> body_;
  std::optional<Pages> pages_;
  void* context_ = nullptr;    // Where it goes on.
  Fiber* previous_ = nullptr;  // The one that last switched to it.

  // For the sanitizers.
  const void* stack_ = nullptr;
  size_t stack_size_ = 0;
  void* fake_stack_ = nullptr;
  void* tsan_fiber_ = nullptr;
};

}  // namespace cltape
