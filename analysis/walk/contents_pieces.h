// The bytes of a memory object, as references to where they came from. No data is held in memory.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "cltape/data.h"
#include "cltape/range.h"

namespace cltape::contents {

struct Origin;

struct Piece {
  std::shared_ptr<Origin> origin;  // Null in a hole.
  uint64_t offset = 0;             // In the origin.
  uint64_t size = 0;
};

class PieceMap {
 public:
  void Put(uint64_t at, Piece piece);
  void Put(uint64_t at, const std::vector<Piece>& pieces);

  // In order, and as large together as the range.
  std::vector<Piece> Get(Range range) const;

 private:
  void Split(uint64_t at);

  std::map<uint64_t, Piece> pieces_;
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
