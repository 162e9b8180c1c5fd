#include "analysis/rerun/edits/result_changes.h"

#include <algorithm>

#include "analysis/rerun/rerun_comparison.h"
#include "analysis/rerun/rerun_elements.h"
#include "base/text/parse.h"

namespace cltape {
namespace {

// Beyond this, a result still shows as changed, but not where.
constexpr uint64_t kMaxKeptBytes = uint64_t{256} << 20;

// Addresses differ from run to run, and so do the bytes that the check ignores.
std::string WithoutChance(std::string piece, Range part, const plan::Check& check) {
  const auto clear = [&](Range range) {
    const Range inside = Intersection(range, part);
    if (!inside.empty()) piece.replace(inside.offset - part.offset, inside.size, inside.size, '\0');
  };
  for (const Range range : check.ignored) clear(range);
  auto pointer = std::ranges::upper_bound(check.relocations, part.offset, {},
                                          [](const Relocation& one) { return one.offset + sizeof(void*); });
  for (; pointer != check.relocations.end() && pointer->offset < part.end(); ++pointer) {
    clear({pointer->offset, sizeof(void*)});
  }
  return piece;
}

Range PartOf(const plan::Check& check, size_t index) {
  return Intersection({index * kChunkSize, kChunkSize}, {0, check.place.region.size()});
}

std::string PieceOfRun(const plan::Check& check, const rerun::Resources& memory, Range part) {
  return WithoutChance(memory.Read(check.place, part), part, check);
}

std::string PieceOfRecording(const plan::Check& check, const rerun::Resources& memory, Range part) {
  return WithoutChance(memory.Read(*check.expected, check.relocations, part), part, check);
}

Digest HashOfLines(std::string_view text) {
  std::vector<std::string_view> lines = SplitAt(text, '\n');
  std::ranges::sort(lines);
  std::string sorted;
  for (const std::string_view line : lines) sorted.append(line).push_back('\n');
  return Hash(sorted);
}

void AddTo(ResultChanges::Tally& tally, size_t process, const RerunFinding& finding) {
  if (tally.count++ == 0) tally.first.emplace(finding).process = process;
}

}  // namespace

RerunOptions ResultComparison::WatchEdited(RerunOptions options) {
  options.on_result = [this](auto&&... result) { Keep(result...); };
  options.on_printed = [this](size_t process, std::string_view text) { printed_[process] = HashOfLines(text); };
  return options;
}

RerunOptions ResultComparison::WatchBaseline(RerunOptions options) {
  seen_.clear();
  options.plan.sources.clear();
  options.plan.add_options.clear();
  options.plan.remove_options.clear();
  options.allow_unused_types = true;
  options.on_result = [this](auto&&... result) { Compare(result...); };
  options.on_printed = [this](size_t process, std::string_view text) {
    changes_.printed_changed |= printed_.contains(process) && printed_.at(process) != HashOfLines(text);
  };
  return options;
}

ResultComparison::Key ResultComparison::NextKey(size_t process, const plan::Check& check) {
  return {process, check.call, check.object, seen_[{process, check.call, check.object, 0}]++};
}

void ResultComparison::Keep(size_t process, const plan::Check& check, const rerun::Resources& memory,
                            const rerun::Verdict& verdict) {
  EditedResult& result = edited_[NextKey(process, check)];
  result.type = verdict.difference.check.type;
  result.unwritten_bytes = TotalSize(verdict.unwritten);
  if (verdict.difference.count != 0) result.difference = verdict.difference;
  for (size_t i = 0; !PartOf(check, i).empty(); ++i) {
    std::string piece = PieceOfRun(check, memory, PartOf(check, i));
    const Digest& digest = result.pieces.emplace_back(Hash(piece));
    if (kept_bytes_ + piece.size() > kMaxKeptBytes || kept_.contains(digest)) continue;
    if (piece == PieceOfRecording(check, memory, PartOf(check, i))) continue;
    kept_bytes_ += piece.size();
    kept_.emplace(digest, std::move(piece));
  }
}

void ResultComparison::Compare(size_t process, const plan::Check& check, const rerun::Resources& memory,
                               const rerun::Verdict& verdict) {
  const auto found = edited_.find(NextKey(process, check));
  if (found == edited_.end()) return;
  const EditedResult& edited = found->second;
  ++changes_.compared;
  if (const auto change = ChangeOf(edited, check, memory, verdict.difference))
    AddTo(changes_.changed, process, *change);
  const bool differed = verdict.difference.count != 0;
  if (edited.difference && !differed) AddTo(changes_.added, process, *edited.difference);
  // To leave a wrong element unwritten is no cure.
  if (differed && !edited.difference && edited.unwritten_bytes <= TotalSize(verdict.unwritten)) {
    AddTo(changes_.gone, process, verdict.difference);
  }
}

std::optional<RerunFinding> ResultComparison::ChangeOf(const EditedResult& edited, const plan::Check& check,
                                                       const rerun::Resources& memory, RerunFinding change) const {
  const ElementType type = change.check.type = edited.type;
  change.count = 0;
  change.of = check.place.region.size() / type.size;
  for (size_t i = 0; i < edited.pieces.size(); ++i) {
    const Range part = PartOf(check, i);
    const std::string without = PieceOfRun(check, memory, part);
    if (Hash(without) == edited.pieces[i]) continue;
    const auto kept = kept_.find(edited.pieces[i]);
    const std::string with = kept != kept_.end() ? kept->second : PieceOfRecording(check, memory, part);
    if (with.size() != without.size() || Hash(with) != edited.pieces[i]) {
      change.count = 0;
      return change;
    }
    for (size_t at = 0; at + type.size <= with.size(); at += type.size) {
      if (with.compare(at, type.size, without, at, type.size) == 0) continue;
      const rerun::Element was(type, &without[at]);
      const rerun::Element is(type, &with[at]);
      if (was.Tolerates(is, {}) || change.count++ != 0) continue;
      check.in_object.ForEachRun({part.offset + at, 1},
                                 [&](uint64_t offset, uint64_t, uint64_t) { change.first = offset; });
      const auto text_of = [&](const std::string& piece, const rerun::Element& element) {
        const bool marked = type.size > 1 && !check.unset.empty() &&
                            std::ranges::all_of(std::string_view(piece).substr(at, type.size), plan::IsMarkByte);
        return marked ? "never written" : element.ToString();
      };
      change.recorded = text_of(without, was);
      change.now = text_of(with, is);
    }
  }
  return change.count != 0 ? std::optional(std::move(change)) : std::nullopt;
}

}  // namespace cltape
