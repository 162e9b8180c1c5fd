#include "analysis/walk/contents_pieces.h"

#include <iterator>
#include <utility>

namespace cltape::contents {

void PieceMap::Split(uint64_t at) {
  const auto after = pieces_.lower_bound(at);
  if (after == pieces_.begin()) return;
  auto& [start, piece] = *std::prev(after);
  const uint64_t kept = at - start;
  if (kept >= piece.size) return;
  pieces_.emplace(at, Piece{piece.origin, piece.offset + kept, piece.size - kept});
  piece.size = kept;
}

void PieceMap::Put(uint64_t at, Piece piece) {
  if (piece.size == 0) return;
  Split(at);
  Split(at + piece.size);
  pieces_.erase(pieces_.lower_bound(at), pieces_.lower_bound(at + piece.size));
  pieces_.emplace(at, std::move(piece));
}

void PieceMap::Put(uint64_t at, const std::vector<Piece>& pieces) {
  for (const Piece& piece : pieces) Put(std::exchange(at, at + piece.size), piece);
}

std::vector<Piece> PieceMap::Get(Range range) const {
  std::vector<Piece> found;
  uint64_t at = range.offset;
  auto entry = pieces_.upper_bound(at);
  if (entry != pieces_.begin()) --entry;
  for (; entry != pieces_.end() && entry->first < range.end(); ++entry) {
    const auto& [start, piece] = *entry;
    const Range both = Intersection(range, {start, piece.size});
    if (both.empty()) continue;
    if (both.offset > at) found.push_back({nullptr, 0, both.offset - at});
    found.push_back({piece.origin, piece.offset + both.offset - start, both.size});
    at = both.end();
  }
  if (at < range.end()) found.push_back({nullptr, 0, range.end() - at});
  return found;
}

}  // namespace cltape::contents
