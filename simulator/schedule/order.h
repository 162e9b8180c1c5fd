// Tells whether two commands are ordered, even after both have run. Commands are split into lanes: chains in which each
// follows the one before, like an in-order queue. A command's vector clock names the last command of each other lane
// that comes before it.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace cltape::sim {

struct Lane {
  uint64_t id = 0;
  const void* queue = nullptr;
  uint64_t last = 0;   // The number of its latest command, counted from 1.
  uint64_t known = 0;  // Its commands up to this number were seen to end by a wait, poll or callback.
};

struct Place {
  std::shared_ptr<Lane> lane;
  uint64_t number = 0;

  bool known() const { return number <= lane->known; }
  bool EndsLaneOf(const void* queue) const { return lane->queue == queue && lane->last == number; }
};

class Order {
 public:
  // Orders a new command of `queue` after those in `before`. `now` is the scheduler's count of steps.
  void Set(const void* queue, std::span<Order* const> before, uint64_t now);

  // Whether this command is `later`, or must end before that can start.
  bool Precedes(const Order& later) const;

  // The last command of each other lane that comes before it, by the lane's id.
  std::span<const Place> clock() const { return clock_ ? *clock_ : std::span<const Place>(); }

  Place place;
  uint64_t free_at = 0;   // When it was enqueued, or the last user event before it was set.
  uint64_t known_at = 0;  // When the program learned of its end. Set only where an access history needs it.

 private:
  using Clock = std::shared_ptr<const std::vector<Place>>;
  static Clock Merge(std::span<Order* const> orders);

  Clock clock_;
  Clock clock_with_self_;  // Shared by the commands that wait only for this one, as after a barrier.
  size_t searched_ = 0;    // How far those have searched it for a lane to continue.
};

}  // namespace cltape::sim
