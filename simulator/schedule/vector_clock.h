// For each lane of commands, the last that comes before some command. Clocks share what they have in common, so a
// command that follows thousands of lanes costs only the logarithm of their number.
#pragma once

#include <cstdint>
#include <memory>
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

class VectorClock {
 public:
  VectorClock() = default;
  explicit VectorClock(const Place& place);

  // Whether it has this place, or a later one of its lane.
  bool Covers(const Place& place) const;

  // It may leave out places that are known.
  VectorClock Union(const VectorClock& other) const;

  // The places that are not known, by the lane's id. From here on, all clocks that share them take them to be.
  std::vector<Place> TakeUnknown() const;

 private:
  struct Node;
  using NodePtr = std::shared_ptr<Node>;

  static NodePtr Unite(const NodePtr& a, const NodePtr& b, uint64_t bit);

  NodePtr root_;
};

}  // namespace cltape::sim
