// Marks the calls that a layer makes for itself, so that a layer beneath doesn't count them as the program's.
//
//   const OwnCalls own;
//   next().GetEventInfo(...);
#pragma once

#include <utility>

namespace cltape {

class OwnCalls {
 public:
  // With false, the calls are the program's again: a driver can run its callback inside a layer's call.
  explicit OwnCalls(bool own = true) : outer_(std::exchange(active_, own)) {}
  OwnCalls(const OwnCalls&) = delete;
  OwnCalls& operator=(const OwnCalls&) = delete;
  ~OwnCalls() { active_ = outer_; }

  // Whether this thread's call is one.
  static bool active() { return active_; }

 private:
  static inline thread_local bool active_ = false;
  bool outer_;
};

}  // namespace cltape
