// Where a trace's chunks are. A long run has millions, so each takes only 24 bytes here.
#pragma once

#include <deque>
#include <vector>

#include "trace/format/compression.h"

namespace cltape::trace {

struct ChunkPlace {
  Digest digest;
  uint64_t offset : 45;
  uint64_t raw_size : 19;

  // Throws Malformed.
  static ChunkPlace Of(const PlacedBlock& block);

  // Its header, and its bytes. Both throw Damage.
  PlacedBlock BlockIn(const File& file) const;
  std::string Read(const File& file) const;
};

class ChunkTable {
 public:
  // Throws Malformed.
  void Add(const PlacedBlock& block) { places_.push_back(ChunkPlace::Of(block)); }

  // Before the first Find().
  void Sort();

  // The first of equal ones; null if there is none.
  const ChunkPlace* Find(const Digest& digest) const;

  // Equal ones stand together.
  const std::deque<ChunkPlace>& all() const { return places_; }
  bool IsRepeat(size_t index) const { return index > 0 && places_[index].digest == places_[index - 1].digest; }

 private:
  size_t BucketOf(const Digest& digest) const { return digest.low >> 1 >> (63 - bucket_bits_); }

  std::deque<ChunkPlace> places_;
  // Hashes spread evenly, so their first bits tell about where a chunk stands.
  int bucket_bits_ = 0;
  std::vector<size_t> bucket_starts_ = {0, 0};
};

}  // namespace cltape::trace
