#include "simulator/schedule/order.h"

#include <algorithm>

namespace cltape::sim {

// In halves, because a union costs as much as its two clocks differ.
VectorClock Order::Merge(std::span<Order* const> orders) const {
  if (orders.size() > 1) {
    return Merge(orders.first(orders.size() / 2)).Union(Merge(orders.subspan(orders.size() / 2)));
  }
  const Order& only = *orders[0];
  return only.place.lane == place.lane ? only.clock_ : only.clock_.Union(VectorClock(only.place));
}

void Order::Set(const void* queue, std::span<Order* const> before, uint64_t now) {
  free_at = now;
  Order* latest = nullptr;
  for (Order* earlier : before) {
    if (earlier->place.EndsLaneOf(queue)) place.lane = earlier->place.lane;
    if (!earlier->place.known() && (latest == nullptr || earlier->free_at > latest->free_at)) latest = earlier;
  }
  if (!place.lane) place.lane = std::make_shared<Lane>(Lane{now, queue});
  place.number = ++place.lane->last;
  if (latest == nullptr) return;

  clock_ = Merge({&latest, 1});
  std::vector<Order*> others;
  for (Order* earlier : before) {
    const Place& at = earlier->place;
    const bool covered = at.lane == latest->place.lane ? at.number <= latest->place.number : clock_.Covers(at);
    if (!at.known() && !covered) others.push_back(earlier);
  }
  if (!others.empty()) clock_ = clock_.Union(Merge(others));
}

bool Order::Precedes(const Order& later) const {
  if (place.lane == later.place.lane) return place.number <= later.place.number;
  return (known_at != 0 && known_at <= later.free_at) || later.clock_.Covers(place);
}

}  // namespace cltape::sim
