// Chooses pieces by walking back from the target with the set of bytes whose contents still matter.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "analysis/extract/extract_pieces.h"
#include "base/bytes/interval_map.h"

namespace cltape::extract {
namespace {

// Bytes of any objects. A region with very many rows may count with the gaps between them, never as less.
class ByteSet {
 public:
  bool Meets(const Touch& touch) const {
    const auto runs = runs_.find(touch.root);
    if (runs == runs_.end() || !runs->second.Meets(touch.region.span())) return false;
    bool meets = false;
    ForEachRun(touch.region, [&](Range range) { meets |= runs->second.Meets(range); });
    return meets;
  }

  void Add(const Touch& touch) {
    ForEachRun(touch.region, [&](Range range) { runs_[touch.root].Set(range, true); });
  }

  void Remove(const Touch& touch) {
    if (!IsExact(touch.region) || !Meets(touch)) return;
    ForEachRun(touch.region, [&](Range range) { runs_[touch.root].Erase(range); });
  }

 private:
  static bool IsExact(const Region& region) {
    constexpr uint64_t kMaxRows = uint64_t{1} << 16;
    return region.span().size == region.size() || region.rows * region.slices <= kMaxRows;
  }

  template <typename Visit>
  static void ForEachRun(const Region& region, Visit visit) {
    if (!IsExact(region)) return visit(region.span());
    region.ForEachRun({0, region.size()}, [&](uint64_t offset, uint64_t, uint64_t size) { visit({offset, size}); });
  }

  std::unordered_map<ObjectName, IntervalMap<bool>> runs_;
};

bool ReadsFrom(const Piece& piece, const ByteSet& bytes) {
  return std::ranges::any_of(piece.touches, [&](const Touch& touch) { return touch.reads && bytes.Meets(touch); });
}

// Marks the later downloads that show what the target wrote, also by way of copies, with no other kernel's work in it.
void MarkChecks(const Pieces& pieces, size_t target_position, std::vector<bool>& kept) {
  ByteSet results;
  ByteSet spoiled;
  for (const Touch& touch : pieces.all[pieces.target].touches) {
    if (touch.writes) results.Add(touch);
  }
  for (size_t position = target_position + 1; position < pieces.order.size(); ++position) {
    const Piece& piece = pieces.all[pieces.order[position]];
    const bool spoils = piece.computes || ReadsFrom(piece, spoiled);
    const bool carries = !spoils && ReadsFrom(piece, results);
    if (carries && piece.checks) kept[pieces.order[position]] = true;
    for (const Touch& touch : piece.touches) {
      if (touch.overwrites) spoiled.Remove(touch);
      if (touch.overwrites || (carries && piece.checks)) results.Remove(touch);
      if (touch.writes && spoils) spoiled.Add(touch);
      if (touch.writes && carries) results.Add(touch);
    }
  }
}

}  // namespace

std::vector<size_t> Slice(const Pieces& pieces) {
  const std::vector<size_t>& order = pieces.order;
  const size_t target_position = std::ranges::find(order, pieces.target) - order.begin();
  std::vector<bool> kept(pieces.all.size());
  kept[pieces.target] = true;
  for (const size_t id : pieces.all[pieces.target].needs) kept[id] = true;
  if (!pieces.snapshotted) MarkChecks(pieces, target_position, kept);

  ByteSet wanted;
  std::vector<size_t> last_needed(pieces.all.size());
  for (size_t position = order.size(); position-- > 0;) {
    const Piece& piece = pieces.all[order[position]];
    const auto supplies = [&](const Touch& touch) { return touch.writes && wanted.Meets(touch); };
    if (!kept[order[position]] && std::ranges::none_of(piece.touches, supplies)) continue;
    kept[order[position]] = true;
    for (const Touch& touch : piece.touches) {
      if (touch.overwrites) wanted.Remove(touch);
    }
    for (const Touch& touch : piece.touches) {
      if (touch.reads) wanted.Add(touch);
    }
    for (const size_t id : piece.needs) {
      kept[id] = true;
      last_needed[id] = std::max(last_needed[id], position);
    }
  }

  std::vector<size_t> slice;
  for (size_t position = 0; position < order.size(); ++position) {
    const Piece& piece = pieces.all[order[position]];
    const bool releases = piece.kind == Piece::Kind::kRelease && kept[piece.needs[0]] &&
                          last_needed[piece.needs[0]] < position && position < target_position;
    if (releases || kept[order[position]]) slice.push_back(order[position]);
  }
  return slice;
}

}  // namespace cltape::extract
