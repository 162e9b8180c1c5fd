#include "simulator/schedule/order.h"

#include <algorithm>

namespace cltape::sim {

Order::Clock Order::Merge(std::span<Order* const> orders) {
  std::vector<Place> places;
  for (const Order* order : orders) {
    places.push_back(order->place);
    std::ranges::copy_if(order->clock(), std::back_inserter(places), [](const Place& place) { return !place.known(); });
  }
  std::ranges::sort(places, {}, [](const Place& place) { return std::pair(place.lane->id, ~place.number); });
  const auto repeated = std::ranges::unique(places, {}, &Place::lane);
  places.erase(repeated.begin(), repeated.end());
  return std::make_shared<const std::vector<Place>>(std::move(places));
}

void Order::Set(const void* queue, std::span<Order* const> before, uint64_t now) {
  free_at = now;
  size_t unknown = 0;
  Order* only = nullptr;
  for (Order* earlier : before) {
    if (earlier->place.EndsLaneOf(queue)) place.lane = earlier->place.lane;
    if (earlier->place.known() || earlier == only) continue;
    ++unknown;
    only = earlier;
  }
  size_t searched = 0;
  if (unknown > 1) {
    clock_ = Merge(before);
  } else if (only != nullptr && only->place.lane == place.lane) {
    clock_ = only->clock_;
  } else if (only != nullptr) {
    if (!only->clock_with_self_) only->clock_with_self_ = Merge({&only, 1});
    clock_ = only->clock_with_self_;
  }

  // Continue any lane whose last command precedes this one, or each round between barriers would lengthen the clocks.
  for (size_t& next = unknown == 1 ? only->searched_ : searched; !place.lane && next < clock().size(); ++next) {
    if (clock()[next].EndsLaneOf(queue)) place.lane = clock()[next].lane;
  }
  if (!place.lane) place.lane = std::make_shared<Lane>(Lane{now, queue});
  place.number = ++place.lane->last;
}

bool Order::Precedes(const Order& later) const {
  if (place.lane == later.place.lane) return place.number <= later.place.number;
  if (known_at != 0 && known_at <= later.free_at) return true;
  const std::span<const Place> clock = later.clock();
  const auto found = std::ranges::lower_bound(clock, place.lane->id, {}, [](const Place& at) { return at.lane->id; });
  return found != clock.end() && found->lane == place.lane && place.number <= found->number;
}

}  // namespace cltape::sim
