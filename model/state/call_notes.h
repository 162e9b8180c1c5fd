// What a layer and the backend beneath it tell each other about a call, beyond OpenCL's arguments.
//
//   CallNotes notes(number);      // in a layer, around Invoke()
//   CallNotes::Explain(rule);     // in a backend that fails the call
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <utility>

namespace cltape {

class CallNotes {
 public:
  explicit CallNotes(uint64_t number, const void* layer = nullptr)
      : number_(number), layer_(layer), outer_(std::exchange(innermost_, this)) {}
  // For a call that has no number until somebody asks. `number_now` may take the layer's lock.
  CallNotes(std::function<uint64_t()> number_now, const void* layer) : CallNotes(0, layer) {
    number_now_ = std::move(number_now);
  }
  CallNotes(const CallNotes&) = delete;
  CallNotes& operator=(const CallNotes&) = delete;
  ~CallNotes() { innermost_ = outer_; }

  // The number that the nearest layer gave this thread's call, so that a report agrees with the trace; 0 if none did.
  static uint64_t Number() { return innermost_ != nullptr ? innermost_->number() : 0; }

  // The same for one layer.
  static uint64_t NumberIn(const void* layer) {
    const CallNotes* notes = Of(layer);
    return notes != nullptr ? notes->number() : 0;
  }
  static bool IsInCallOf(const void* layer) { return Of(layer) != nullptr; }

  // The first reason stands: a later one is for a call that a callback made.
  static void Explain(const std::string& reason) {
    for (CallNotes* notes = innermost_; notes != nullptr && notes->reason_.empty(); notes = notes->outer_) {
      notes->reason_ = reason;
    }
  }

  // Why the call failed; empty if no backend said.
  const std::string& reason() const { return reason_; }

 private:
  static const CallNotes* Of(const void* layer) {
    const CallNotes* notes = innermost_;
    while (notes != nullptr && notes->layer_ != layer) notes = notes->outer_;
    return notes;
  }
  uint64_t number() const { return number_now_ ? number_now_() : number_; }

  static inline thread_local CallNotes* innermost_ = nullptr;
  uint64_t number_;
  std::function<uint64_t()> number_now_;
  const void* layer_;
  std::string reason_;
  CallNotes* outer_;
};

}  // namespace cltape
