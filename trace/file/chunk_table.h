// Where a trace's chunks are. A long run has millions, so each takes only 24 bytes here.
#pragma once

#include <deque>

#include "trace/format/compression.h"

namespace cltape::trace {

struct ChunkPlace {
  Digest digest;
  uint64_t offset : 45;
  uint64_t raw_size : 19;

  // Reads its header again. Throws Damage.
  PlacedBlock BlockIn(const File& file) const;
};

class ChunkTable {
 public:
  // Throws Malformed.
  void Add(const PlacedBlock& block);

  // Before the first Find().
  void Sort();

  // The first of equal ones; null if there is none.
  const ChunkPlace* Find(const Digest& digest) const;

  // Equal ones stand together.
  const std::deque<ChunkPlace>& all() const { return places_; }
  bool IsRepeat(size_t index) const { return index > 0 && places_[index].digest == places_[index - 1].digest; }

 private:
  std::deque<ChunkPlace> places_;
};

}  // namespace cltape::trace
