// A stack that a thread can leave and come back to. AddressSanitizer and ThreadSanitizer are told of each switch,
// also if only the program was built with them.
#pragma once

#include <ucontext.h>

#include <csetjmp>
#include <cstddef>
#include <functional>

namespace cltape {

class Fiber {
 public:
  // The stack that the caller is on.
  Fiber();

  // `body` starts at the first switch to it, must not throw, and returns the fiber to go on with. Throws Error.
  explicit Fiber(std::function<Fiber&()> body);

  ~Fiber();
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;

  // For the fiber that is running. It returns when another switches back.
  void SwitchTo(Fiber& next);

 private:
  static void Start(unsigned high, unsigned low);
  void AnnounceSwitch(Fiber& next, void** fake_stack);
  void ConfirmSwitch();

  std::function<Fiber&()> body_;
  ucontext_t context_ = {};
  jmp_buf jump_ = {};
  bool can_jump_ = false;
  void* mapping_ = nullptr;

  // For the sanitizers.
  const void* stack_ = nullptr;
  size_t stack_size_ = 0;
  void* fake_stack_ = nullptr;
  void* tsan_fiber_ = nullptr;
  Fiber* previous_ = nullptr;
};

}  // namespace cltape
