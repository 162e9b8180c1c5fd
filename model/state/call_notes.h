// What a layer and the backend beneath it tell each other about a call, beyond OpenCL's arguments.
//
//   CallNotes notes(number);      // in a layer, around Invoke()
//   CallNotes::Explain(rule);     // in a backend that fails the call
#pragma once

#include <cstdint>
#include <string>
#include <utility>

namespace cltape {

class CallNotes {
 public:
  explicit CallNotes(uint64_t number, const void* layer = nullptr)
      : number_(number), layer_(layer), outer_(std::exchange(innermost_, this)) {}
  CallNotes(const CallNotes&) = delete;
  CallNotes& operator=(const CallNotes&) = delete;
  ~CallNotes() { innermost_ = outer_; }

  // The number that the nearest layer gave this thread's call, so that a report agrees with the trace; 0 if none did.
  static uint64_t Number() { return innermost_ != nullptr ? innermost_->number_ : 0; }

  // The same for one layer.
  static uint64_t NumberIn(const void* layer) {
    const CallNotes* notes = innermost_;
    while (notes != nullptr && notes->layer_ != layer) notes = notes->outer_;
    return notes != nullptr ? notes->number_ : 0;
  }

  // The first reason stands: a later one is for a call that a callback made.
  static void Explain(const std::string& reason) {
    for (CallNotes* notes = innermost_; notes != nullptr && notes->reason_.empty(); notes = notes->outer_) {
      notes->reason_ = reason;
    }
  }

  // Why the call failed; empty if no backend said.
  const std::string& reason() const { return reason_; }

 private:
  static inline thread_local CallNotes* innermost_ = nullptr;
  uint64_t number_;
  const void* layer_;
  std::string reason_;
  CallNotes* outer_;
};

}  // namespace cltape
