#include "simulator/schedule/vector_clock.h"

#include <algorithm>
#include <array>
#include <utility>

namespace cltape::sim {

// A trie over the bits of the lanes' ids, lowest first. A leaf stands as high as it is alone.
struct VectorClock::Node {
  bool is_leaf() const { return place.lane != nullptr; }
  bool known() const { return taken || (is_leaf() && place.known()); }

  Place place = {};
  std::array<NodePtr, 2> halves = {};
  bool taken = false;
};

VectorClock::VectorClock(const Place& place) : root_(std::make_shared<Node>(Node{.place = place})) {}

bool VectorClock::Covers(const Place& place) const {
  const Node* node = root_.get();
  for (uint64_t id = place.lane->id; node != nullptr && !node->is_leaf(); id /= 2) node = node->halves[id % 2].get();
  return node != nullptr && node->place.lane == place.lane && place.number <= node->place.number;
}

VectorClock::NodePtr VectorClock::Unite(const NodePtr& a, const NodePtr& b, uint64_t bit) {
  if (!a || a->known()) return b && !b->known() ? b : nullptr;
  if (!b || b->known() || a == b) return a;
  if (a->is_leaf() && a->place.lane == b->place.lane) return a->place.number >= b->place.number ? a : b;
  std::array<NodePtr, 2> halves;
  for (const uint64_t side : {0, 1}) {
    const auto half = [&](const NodePtr& node) {
      if (!node->is_leaf()) return node->halves[side];
      return (node->place.lane->id >> bit) % 2 == side ? node : nullptr;
    };
    halves[side] = Unite(half(a), half(b), bit + 1);
  }
  if (NodePtr one = halves[0] ? halves[0] : halves[1]; !one || (one->is_leaf() && !(halves[0] && halves[1])))
    return one;
  if (halves == a->halves) return a;
  if (halves == b->halves) return b;
  return std::make_shared<Node>(Node{.halves = std::move(halves)});
}

VectorClock VectorClock::Union(const VectorClock& other) const {
  VectorClock both;
  both.root_ = Unite(root_, other.root_, 0);
  return both;
}

std::vector<Place> VectorClock::TakeUnknown() const {
  std::vector<Place> places;
  if (!root_) return places;
  for (std::vector<Node*> open = {root_.get()}; !open.empty();) {
    Node* node = open.back();
    open.pop_back();
    if (node == nullptr || node->known()) continue;
    node->taken = true;
    if (node->is_leaf()) places.push_back(node->place);
    for (const NodePtr& half : node->halves) open.push_back(half.get());
  }
  std::ranges::sort(places, {}, [](const Place& place) { return place.lane->id; });
  return places;
}

}  // namespace cltape::sim
