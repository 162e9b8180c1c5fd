#include "base/os/fiber.h"

#include <sys/mman.h>

#include <boost/context/detail/fcontext.hpp>
#include <cerrno>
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

namespace cltape {
namespace {

// The layer beneath boost::context::fiber. That class also switches stacks when it is made and when it ends, and tells
// the sanitizers only if it was compiled for them.
namespace fcontext = boost::context::detail;

// Only the pages that are used take memory.
constexpr size_t kFiberStack = size_t{1} << 20;
constexpr size_t kFiberGuard = size_t{64} << 10;

bool UnderAddressSanitizer() { return __asan_unpoison_memory_region != nullptr; }
bool UnderThreadSanitizer() { return __tsan_switch_to_fiber != nullptr; }

}  // namespace

Fiber::Fiber() : tsan_fiber_(UnderThreadSanitizer() ? __tsan_get_current_fiber() : nullptr) {}

Fiber::Fiber(std::function<Fiber&()> body, size_t extra_stack)
    : body_(std::move(body)), stack_size_(kFiberStack + WholePages(extra_stack)) {
  char* guard = pages_.emplace(kFiberGuard + stack_size_, 0).data();
  if (guard == nullptr || mprotect(guard, kFiberGuard, PROT_NONE) != 0) {
    throw Error(Format("there is no stack for a work-item: {}", std::strerror(errno)));
  }
  stack_ = guard + kFiberGuard;
  context_ = fcontext::make_fcontext(guard + kFiberGuard + stack_size_, stack_size_, [](fcontext::transfer_t from) {
    Fiber& self = *static_cast<Fiber*>(from.data);
    self.Arrive(from.fctx);
    self.Leave(self.body_(), nullptr);
  });
  if (UnderThreadSanitizer()) tsan_fiber_ = __tsan_create_fiber(0);
}

Fiber::~Fiber() {
  if (!pages_) return;
  if (UnderThreadSanitizer()) __tsan_destroy_fiber(tsan_fiber_);
  // Its first frame never returned.
  if (UnderAddressSanitizer()) __asan_unpoison_memory_region(stack_, stack_size_);
}

// Returns the context of the fiber that switches back. With no `fake_stack`, AddressSanitizer frees the memory that it
// keeps for this fiber's variables, so those of this function must not be there.
[[gnu::no_sanitize_address]] void* Fiber::Leave(Fiber& next, void** fake_stack) {
  next.previous_ = this;
  if (UnderAddressSanitizer()) __sanitizer_start_switch_fiber(fake_stack, next.stack_, next.stack_size_);
  if (UnderThreadSanitizer()) __tsan_switch_to_fiber(next.tsan_fiber_, 0);
  return fcontext::jump_fcontext(next.context_, &next).fctx;
}

void Fiber::Arrive(void* left_context) {
  previous_->context_ = left_context;
  // This is also how the bounds of the thread's own stack become known.
  if (UnderAddressSanitizer()) {
    __sanitizer_finish_switch_fiber(fake_stack_, &previous_->stack_, &previous_->stack_size_);
  }
}

}  // namespace cltape
