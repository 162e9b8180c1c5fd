// Marks the calls that a layer makes for itself, so that a layer beneath doesn't count them as the program's.
//
//   const OwnCalls own;
//   next().GetEventInfo(...);
#pragma once

#include <utility>

namespace cltape {

class OwnCalls {
 public:
  // Pass false around the program's callback, which a driver can run inside a layer's own call.
  explicit OwnCalls(bool own = true) : outer_(std::exchange(active_, own)) {}
  OwnCalls(const OwnCalls&) = delete;
  OwnCalls& operator=(const OwnCalls&) = delete;
  ~OwnCalls() { active_ = outer_; }

  // Whether this thread's current call is a layer's own.
  static bool active() { return active_; }

 private:
  static inline thread_local bool active_ = false;
  bool outer_;
};

}  // namespace cltape
