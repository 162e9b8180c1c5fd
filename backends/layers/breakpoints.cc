#include "backends/layers/breakpoints.h"

#include <csignal>
#include <utility>

#include "base/os/signals.h"
#include "base/text/text.h"
#include "cltape/error.h"

namespace cltape {
namespace {

enum class Place : uint8_t { kNeverCalled, kInCall, kInProgram };

constinit thread_local Place thread_place = Place::kNeverCalled;
constinit thread_local bool due_in_this_thread = false;

}  // namespace

// No lock is held at the trap, so the debugger can call functions, and the stack has few frames of cltape's.
void Breakpoints::Handle(Call& call) {
  const Place outer = std::exchange(thread_place, Place::kInCall);
  if (++calls_ == call_) Break(Format("at call {} ({})", call_, call.info().name));
  Invoke(next(), call);
  thread_place = outer == Place::kInCall ? outer : Place::kInProgram;
  if (std::exchange(due_in_this_thread, false) || due_in_any_thread_.exchange(false)) std::raise(kDebuggerSignal);
}

void Breakpoints::Announce(const std::string& reason) {
  Warn(Format("break {}: raising SIGTRAP, which ends a program that runs in no debugger", reason));
}

void Breakpoints::Break(const std::string& reason) {
  Announce(reason);
  switch (thread_place) {
    case Place::kInCall:
      due_in_this_thread = true;
      break;
    case Place::kInProgram:  // It has touched memory that it should not have, or it is exiting.
      std::raise(kDebuggerSignal);
      break;
    case Place::kNeverCalled:  // The thread may be a backend's own, whose stack would show nothing of the program.
      due_in_any_thread_ = true;
      break;
  }
}

void Breakpoints::WarnIfNeverReached() const {
  const uint64_t calls = calls_;
  if (calls >= call_) return;
  Warn(Format("warning: there was no call {} to break at: this process made {}", call_, Plural(calls, "call")));
}

}  // namespace cltape
