// Which command is ordered after which. Commands lie in lanes, each of which runs in order, and a vector clock says
// how far each other lane has come before a command. Whether two commands are ordered is then a lookup, and stays
// known after both have run.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace cltape::sim {

struct Lane {
  uint64_t id = 0;
  const void* queue = nullptr;
  uint64_t last = 0;   // The place of its latest command.
  uint64_t known = 0;  // The program knows that its commands up to this place have ended.
};

struct Place {
  std::shared_ptr<Lane> lane;
  uint64_t number = 0;

  bool known() const { return number <= lane->known; }
  bool EndsLaneOf(const void* queue) const { return lane->queue == queue && lane->last == number; }
};

class Order {
 public:
  // Puts a command of `queue` after those `before`. `now` counts the scheduler's steps.
  void Set(const void* queue, std::span<Order* const> before, uint64_t now);

  // It is `later`, or ends before that can start.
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
  Clock clock_with_self_;  // Shared by all that follow it alone, as after a barrier.
  size_t searched_ = 0;    // How far they have looked through that for a lane.
};

}  // namespace cltape::sim
