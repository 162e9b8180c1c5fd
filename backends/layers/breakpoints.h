// Stops the program for a debugger, in its own thread and as the call that is to blame returns to it.
#pragma once

#include <atomic>
#include <string>

#include "cltape/layer.h"

namespace cltape {

class Breakpoints final : public Layer {
 public:
  // With a `call` other than 0, it also stops at the program's call of that number.
  Breakpoints(Backend& next, uint64_t call) : Layer(next), call_(call) {}

  void Handle(Call& call) override;

  // From any thread, and any depth in a backend. `reason` is such as "at the mismatch".
  void Break(const std::string& reason);

  // As the process ends.
  void WarnIfNeverReached() const;

  // For one who raises the signal.
  static void Announce(const std::string& reason);

 private:
  const uint64_t call_;
  std::atomic<uint64_t> calls_ = 0;
  std::atomic<bool> due_in_any_thread_ = false;
};

}  // namespace cltape
