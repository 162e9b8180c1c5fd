#include "base/os/fiber.h"

#include <sys/mman.h>

#include <cerrno>
#include <cstdint>
#include <cstring>
#include <utility>

#include "base/text/text.h"
#include "cltape/error.h"

// Null in a process without that sanitizer.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
[[gnu::weak]] void __sanitizer_start_switch_fiber(void** fake_stack, const void* stack, size_t size);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void* fake_stack, const void** left_stack, size_t* left_size);
[[gnu::weak]] void __asan_unpoison_memory_region(const volatile void* begin, size_t size);
[[gnu::weak]] void* __tsan_get_current_fiber();
[[gnu::weak]] void* __tsan_create_fiber(unsigned flags);
[[gnu::weak]] void __tsan_destroy_fiber(void* fiber);
[[gnu::weak]] void __tsan_switch_to_fiber(void* fiber, unsigned flags);
}
// NOLINTEND(readability-identifier-naming)

// By its own name, _FORTIFY_SOURCE would swap it for one that refuses to change stacks.
extern "C" [[noreturn]] void JumpToOtherStack(jmp_buf to, int value) asm("_longjmp");

namespace cltape {
namespace {

// Only the pages that are used take memory.
constexpr size_t kFiberStack = size_t{1} << 20;
constexpr size_t kFiberGuard = size_t{64} << 10;

bool UnderAddressSanitizer() { return __asan_unpoison_memory_region != nullptr; }
bool UnderThreadSanitizer() { return __tsan_switch_to_fiber != nullptr; }

}  // namespace

Fiber::Fiber() : tsan_fiber_(UnderThreadSanitizer() ? __tsan_get_current_fiber() : nullptr) {}

Fiber::Fiber(std::function<Fiber&()> body) : body_(std::move(body)), stack_size_(kFiberStack) {
  mapping_ = mmap(nullptr, kFiberGuard + kFiberStack, PROT_READ | PROT_WRITE,
                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (mapping_ == MAP_FAILED) throw Error(Format("there is no stack for a work-item: {}", std::strerror(errno)));
  mprotect(mapping_, kFiberGuard, PROT_NONE);
  getcontext(&context_);
  stack_ = context_.uc_stack.ss_sp = static_cast<char*>(mapping_) + kFiberGuard;
  context_.uc_stack.ss_size = kFiberStack;
  // makecontext passes only ints.
  const auto address = reinterpret_cast<uintptr_t>(this);
  makecontext(&context_, reinterpret_cast<void (*)()>(Start), 2, static_cast<unsigned>(address >> 32),
              static_cast<unsigned>(address));
  if (UnderThreadSanitizer()) tsan_fiber_ = __tsan_create_fiber(0);
}

Fiber::~Fiber() {
  if (mapping_ == nullptr) return;
  if (UnderThreadSanitizer()) __tsan_destroy_fiber(tsan_fiber_);
  // The frame of Start() never returned.
  if (UnderAddressSanitizer()) __asan_unpoison_memory_region(stack_, stack_size_);
  munmap(mapping_, kFiberGuard + kFiberStack);
}

// A context is saved and set with a system call each, which a jump does without. But the sanitizers take a jump to
// stay on one stack, and one of them warns of swapcontext.
void Fiber::SwitchTo(Fiber& next) {
  AnnounceSwitch(next, &fake_stack_);
  if (UnderThreadSanitizer()) __tsan_switch_to_fiber(next.tsan_fiber_, 0);
  if (UnderAddressSanitizer() || UnderThreadSanitizer()) {
    previous_ = nullptr;
    getcontext(&context_);
    if (previous_ == nullptr) setcontext(&next.context_);
  } else if (_setjmp(jump_) == 0) {
    can_jump_ = true;
    if (next.can_jump_) JumpToOtherStack(next.jump_, 1);
    setcontext(&next.context_);
  }
  ConfirmSwitch();
}

void Fiber::Start(unsigned high, unsigned low) {
  Fiber& self = *reinterpret_cast<Fiber*>(uintptr_t{high} << 32 | low);
  self.ConfirmSwitch();
  Fiber& next = self.body_();
  self.AnnounceSwitch(next, nullptr);
  if (UnderThreadSanitizer()) __tsan_switch_to_fiber(next.tsan_fiber_, 0);
  if (next.can_jump_) JumpToOtherStack(next.jump_, 1);
  setcontext(&next.context_);
}

void Fiber::AnnounceSwitch(Fiber& next, void** fake_stack) {
  next.previous_ = this;
  if (UnderAddressSanitizer()) __sanitizer_start_switch_fiber(fake_stack, next.stack_, next.stack_size_);
}

// This is also how the bounds of the thread's own stack become known.
void Fiber::ConfirmSwitch() {
  if (UnderAddressSanitizer()) {
    __sanitizer_finish_switch_fiber(fake_stack_, &previous_->stack_, &previous_->stack_size_);
  }
}

}  // namespace cltape
