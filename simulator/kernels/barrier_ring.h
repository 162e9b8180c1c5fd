// Runs a work-group that has barriers. Its first work-item stays on the caller's stack, and each other gets a
// fiber. Each runs up to its next barrier or its end, and hands on to the next, so one round is one barrier.
#pragma once

#include <deque>
#include <exception>
#include <optional>
#include <string>

#include "base/os/fiber.h"
#include "cltape/internal/work_groups.h"

namespace cltape::sim {

class BarrierRing {
 public:
  BarrierRing(const WorkGroups& groups, const std::function<void(const Triple&)>& item);
  ~BarrierRing() { Stop(); }

  // For any work-item at a barrier. The first throws what any of them has thrown, or Error if they disagree.
  void Wait(std::source_location where);

  // For the first work-item, at its end: lets the others end. False if it reached no barrier, so that none has begun.
  bool Finish();

  // Unwinds the work-items that are waiting, and ends the fibers.
  void Stop();

  // For a later work-item that reaches a barrier after Finish() has returned false.
  [[noreturn]] void ThrowFirstHasEnded(std::source_location where) const;

 private:
  using Place = std::optional<std::source_location>;  // A barrier, or none for the kernel's end.

  void Round(Place place);
  void HandOn(Place place);
  void RunFiber(size_t index);
  void SwitchTo(size_t index);
  Triple LocalId(size_t index) const;
  std::string Disagreement(const std::string& other, Place place) const;

  const WorkGroups& groups_;
  const std::function<void(const Triple&)>& item_;
  std::deque<Fiber> fibers_;  // By linear local id. They serve one group after another.
  size_t count_ = 0;          // Of the group's work-items, from its first barrier to its end.
  size_t current_ = 0;
  Place first_;  // Where the first work-item is, and so where all must be.
  std::exception_ptr failure_;
  bool stopping_ = false;
};

}  // namespace cltape::sim
