// Tells when the rest of the program has come to a stop, so that nothing will end a wait.
#pragma once

#include <chrono>
#include <cstdint>

#include "base/os/threads.h"

namespace cltape::sim {

class Stall {
 public:
  // True once the count of calls, `activity`, has not changed for `limit`, and other threads have used little CPU.
  bool Reached(uint64_t activity, std::chrono::milliseconds limit) {
    const auto now = std::chrono::steady_clock::now();
    const auto others = CpuTimeOfOtherThreads();
    if (!started_ || activity != activity_ || others - others_ > limit / 10) {
      started_ = true;
      activity_ = activity;
      since_ = now;
      others_ = others;
    }
    return now - since_ >= limit;
  }

 private:
  bool started_ = false;
  uint64_t activity_ = 0;
  std::chrono::steady_clock::time_point since_;
  std::chrono::nanoseconds others_{};
};

}  // namespace cltape::sim
