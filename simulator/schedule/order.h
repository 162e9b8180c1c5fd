// Tells whether two commands are ordered, even after both have run. Commands are split into lanes: chains in which each
// follows the one before, like an in-order queue. A command's vector clock names the last command of each other lane
// that comes before it.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "simulator/schedule/vector_clock.h"

namespace cltape::sim {

class Order {
 public:
  // Orders a new command of `queue` after those in `before`. `now` is the scheduler's count of steps.
  void Set(const void* queue, std::span<Order* const> before, uint64_t now);

  // Whether this command is `later`, or must end before that can start.
  bool Precedes(const Order& later) const;

  // For a command that the program has seen end: the places before it that are yet to be marked as known, by the
  // lane's id. The caller must mark them.
  std::vector<Place> TakeUnknown() const { return clock_.TakeUnknown(); }

  Place place;
  uint64_t free_at = 0;   // When it was enqueued, or the last user event before it was set.
  uint64_t known_at = 0;  // When the program learned of its end. Set only where an access history needs it.

 private:
  VectorClock Merge(std::span<Order* const> orders) const;

  VectorClock clock_;
};

}  // namespace cltape::sim
