// The bytes of a memory object, as references to where they came from. No data is held in memory.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/bytes/interval_map.h"
#include "cltape/data.h"

namespace cltape::contents {

struct Origin;

struct Piece {
  std::shared_ptr<Origin> origin;  // Null in a hole.
  uint64_t offset = 0;             // In the origin.
  uint64_t size = 0;
};

class PieceMap {
 public:
  // One after another from `at`.
  void Put(uint64_t at, const std::vector<Piece>& pieces) {
    for (const Piece& piece : pieces) {
      runs_.Set({at, piece.size}, {piece.origin, piece.offset - at});
      at += piece.size;
    }
  }

  // In order, and as large together as the range.
  std::vector<Piece> Get(Range range) const {
    std::vector<Piece> found;
    uint64_t at = range.offset;
    for (const auto& [part, source] : runs_.Within(range)) {
      if (part.offset > at) found.push_back({nullptr, 0, part.offset - at});
      found.push_back({source.first, part.offset + source.second, part.size});
      at = part.end();
    }
    if (at < range.end()) found.push_back({nullptr, 0, range.end() - at});
    return found;
  }

 private:
  // The origin, and what to add to an offset here to get the offset there, which stays right when a run is cut.
  IntervalMap<std::pair<std::shared_ptr<Origin>, uint64_t>> runs_;
};

// One write. It has data, a pattern, or a reason why its bytes are not known.
struct Origin {
  Data data;
  std::string pattern;
  std::string reason;
  bool lasting = false;  // Its bytes stay as they are, so a later read shows what they were.
  PieceMap shown;        // By such reads.
};

}  // namespace cltape::contents
