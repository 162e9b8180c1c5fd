// Lets long work say how far it is, to whoever shows that. With no listener a note costs one load.
//
//   WorkDone::Note(i, count);  // in the work
//   const WorkDone work;       // further up in the same thread; any thread may then ask work.fraction()
#pragma once

#include <atomic>
#include <utility>

namespace cltape {

class WorkDone {
 public:
  WorkDone() : outer_(std::exchange(listener_, this)) {}
  WorkDone(const WorkDone&) = delete;
  WorkDone& operator=(const WorkDone&) = delete;
  ~WorkDone() { listener_ = outer_; }

  static void Note(double done, double total) {
    if (listener_ != nullptr && total > 0) listener_->fraction_.store(done / total, std::memory_order_relaxed);
  }

  // Of the latest pass over the work, from 0 to 1; negative before the first note.
  double fraction() const { return fraction_.load(std::memory_order_relaxed); }

 private:
  static inline thread_local WorkDone* listener_ = nullptr;
  WorkDone* outer_;
  mutable std::atomic<double> fraction_ = -1;
};

}  // namespace cltape
