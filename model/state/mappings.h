// The open maps of one memory object. A program can have one for each row of a large buffer.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <tuple>
#include <vector>

#include "base/bytes/range_index.h"
#include "cltape/call_record.h"
#include "cltape/internal/region.h"
#include "model/state/command.h"

namespace cltape {

struct Mapping {
  uint64_t offset = 0;  // What the pointer's Value says: where in the object the first byte is.
  void* pointer = nullptr;
  Region region;  // From `pointer`.
  Region place;   // In the object; images count as tightly packed.
  cl_map_flags flags = 0;
  CommandPtr command;

  bool writable() const { return flags != CL_MAP_READ; }
};

class Mappings {
 public:
  size_t size() const { return by_turn_.size(); }
  bool empty() const { return by_turn_.empty(); }
  const Mapping& back() const { return by_turn_.rbegin()->second; }

  // Earliest first: all, and those whose place reaches into `range`.
  std::vector<const Mapping*> All() const;
  std::vector<const Mapping*> Meeting(Range range);

  // The latest with this pointer, or null. The second is for a live pointer, whose offset is yet to be found.
  const Mapping* At(const Value& pointer) const;
  const Mapping* At(const void* pointer) const;

  void Open(Mapping mapping);
  void Close(const Value& pointer);

 private:
  using Key = std::tuple<uintptr_t, uint64_t, uint64_t>;  // The pointer, its offset, and the turn.

  // The last key that starts so, or null.
  const Key* Latest(const void* pointer, std::optional<uint64_t> offset) const;

  uint64_t turns_ = 0;
  std::map<uint64_t, Mapping> by_turn_;
  std::set<Key> by_pointer_;
  RangeIndex<uint64_t> by_place_;
};

}  // namespace cltape
