#include "analysis/rerun/rerun_comparison.h"

#include <algorithm>
#include <cmath>

#include "analysis/rerun/rerun_elements.h"

namespace cltape::rerun {
namespace {

// Also kPoison, which is one of the simulator's bytes.
bool LooksLikeMark(std::string_view element) { return std::ranges::all_of(element, plan::IsMarkByte); }

bool IsBlank(std::string_view element) {
  return element.find_first_not_of('\0') == std::string_view::npos || LooksLikeMark(element);
}

bool Covers(const Ranges& ranges, Range element) {
  const auto next = std::ranges::upper_bound(ranges, element.offset, {}, &Range::offset);
  return next != ranges.begin() && next[-1].Contains(element);
}

bool Touches(const Ranges& ranges, Range element) {
  const auto next = std::ranges::lower_bound(ranges, element.end(), {}, &Range::offset);
  return next != ranges.begin() && next[-1].end() > element.offset;
}

class Judgement {
 public:
  Judgement(const plan::Check& check, const Resources& resources, const RerunOptions& options)
      : check_(check), resources_(resources), options_(options), type_(check.type) {
    const Region& region = check.in_object;
    for (const uint64_t bytes : {region.offset, region.width, region.rows > 1 ? region.row_pitch : 0,
                                 region.slices > 1 ? region.slice_pitch : 0}) {
      if (bytes % type_.size != 0) type_ = {};
    }
  }

  Verdict Run() {
    verdict_.difference = Blank();
    verdict_.ignored_bytes = TotalSize(check_.ignored);
    ForEachPiece([&] {
      if (check_.expected) ComparePiece();
      if (options_.plan.watch_floats && type_.kind == ElementType::Kind::kFloat) SearchPiece();
    });
    if (distance_ == 0 && verdict_.difference.count == 0) return verdict_;

    // Only now is it worth a look at each element.
    double magnitude = 0;
    uint64_t written = 0;
    ForEachPiece([&] {
      for (size_t at = 0; at < now_.size(); at += type_.size) {
        const bool differs = Of(now_, at) != Of(recorded_, at);
        if (differs && (IsUnwritten(at) || IsIgnored(at))) continue;
        if (options_.plan.isolate && !differs && !baseline_.empty() && Of(baseline_, at) == Of(recorded_, at)) continue;
        ++written;
        const Element element(type_, &recorded_[at]);
        if (element.finite()) magnitude = std::max(magnitude, std::abs(element.value()));
      }
    });
    if (options_.plan.isolate) verdict_.difference.of = written;
    verdict_.difference.error = magnitude > 0 ? distance_ / magnitude : distance_;
    return verdict_;
  }

  // This is a run of the recorded kernels, and another left `sought` unwritten.
  Verdict FindWritten(const Ranges& sought) {
    RerunFinding& found = verdict_.difference = Blank();
    ForEachPiece([&] {
      for (size_t at = 0; at < now_.size(); at += type_.size) {
        if (!Touches(sought, {start_ + at, type_.size})) continue;
        // A single byte can be a result, and one of the simulator's pattern too.
        const bool as_recorded = options_.plan.simulator_marks() && Of(now_, at) == Of(recorded_, at);
        if (as_recorded || !HoldsMark(at)) Count(found, at);
      }
    });
    found.now = "never written";
    found.error = found.count != 0 ? INFINITY : 0;
    return verdict_;
  }

 private:
  template <typename Visit>
  void ForEachPiece(Visit visit) {
    const uint64_t size = check_.place.region.size();
    for (start_ = 0; start_ < size; start_ += kChunkSize) {
      const Range part = Intersection({start_, kChunkSize}, {0, size});
      now_ = resources_.Read(check_.place, part);
      if (check_.expected) recorded_ = resources_.Read(*check_.expected, check_.relocations, part);
      if (check_.baseline) baseline_ = resources_.Read(*check_.baseline, check_.baseline_relocations, part);
      visit();
    }
  }

  std::string_view Of(const std::string& piece, size_t at) const {
    return std::string_view(piece).substr(at, type_.size);
  }

  bool IsIgnored(size_t at) const { return Touches(check_.ignored, {start_ + at, type_.size}); }

  bool HoldsMark(size_t at) const {
    const auto is_mark = [&](char byte) {
      return options_.plan.simulator_marks() ? plan::IsMarkByte(byte) : byte == static_cast<char>(options_.plan.mark);
    };
    return std::ranges::all_of(Of(now_, at), is_mark) && Covers(check_.unset, {start_ + at, type_.size});
  }

  bool IsUnwritten(size_t at) const {
    if (options_.compare_unwritten || !HoldsMark(at)) return false;
    if (!baseline_.empty() && Of(baseline_, at) != Of(recorded_, at)) return false;
    return check_.stray != plan::Stray::kWritten || IsBlank(Of(recorded_, at));
  }

  RerunFinding Blank() const {
    RerunFinding finding{.of = check_.place.region.size() / type_.size};
    finding.check = {.call = check_.call,
                     .function = check_.function,
                     .object = check_.object,
                     .type = type_,
                     .image = check_.image,
                     .writer = check_.writer};
    if (check_.baseline) finding.check.baseline.emplace();
    return finding;
  }

  void Count(RerunFinding& finding, size_t at) const {
    if (finding.count++ != 0) return;
    check_.in_object.ForEachRun({start_ + at, 1}, [&](uint64_t offset, uint64_t, uint64_t) { finding.first = offset; });
    finding.now = HoldsMark(at) && type_.size > 1 ? "never written" : Element(type_, &now_[at]).ToString();
    if (check_.expected) finding.recorded = Element(type_, &recorded_[at]).ToString();
  }

  void ComparePiece() {
    for (size_t at = 0; at < now_.size() && !check_.unset.empty() && !verdict_.mark_recorded; at += type_.size) {
      verdict_.mark_recorded = LooksLikeMark(Of(recorded_, at)) && HoldsMark(at);
    }
    if (now_ == recorded_) return;
    for (size_t at = 0; at < now_.size(); at += type_.size) {
      if (Of(now_, at) == Of(recorded_, at) || IsIgnored(at)) continue;
      if (IsUnwritten(at)) {
        Append(verdict_.unwritten, {start_ + at, type_.size});
        if (check_.stray == plan::Stray::kUnknown && !IsBlank(Of(recorded_, at)))
          verdict_.undecided_bytes += type_.size;
        continue;
      }
      if (HoldsMark(at)) verdict_.missing_bytes += type_.size;
      const Element recorded(type_, &recorded_[at]);
      const Element now(type_, &now_[at]);
      distance_ = std::max(distance_, recorded.DistanceTo(now));
      // As a float, the mark is close to zero.
      if (!(type_.size > 1 && HoldsMark(at)) && recorded.Tolerates(now, options_.tolerance)) {
        ++verdict_.tolerated;
      } else {
        Count(verdict_.difference, at);
      }
    }
  }

  void SearchPiece() {
    const auto search = [&](const std::string& before, const std::string& after, std::optional<RerunFinding>& found) {
      for (size_t at = 0; at < after.size(); at += type_.size) {
        if (Of(before, at) == Of(after, at) || Element(type_, &after[at]).finite()) continue;
        if (!found) found = Blank();
        Count(*found, at);
      }
    };
    if (check_.before != 0) {
      search(resources_.Read({check_.before, check_.place.region}, {start_, now_.size()}), now_, verdict_.nan);
    }
    if (check_.baseline) search(baseline_, recorded_, verdict_.recorded_nan);
  }

  const plan::Check& check_;
  const Resources& resources_;
  const RerunOptions& options_;
  ElementType type_;
  Verdict verdict_;
  double distance_ = 0;

  uint64_t start_ = 0;  // Of the piece at hand, whose size is a multiple of every element's.
  std::string now_;
  std::string recorded_;
  std::string baseline_;
};

}  // namespace

Verdict Judge(const plan::Check& check, const Resources& resources, const RerunOptions& options, const Ranges* sought) {
  Judgement judgement(check, resources, options);
  return sought != nullptr ? judgement.FindWritten(*sought) : judgement.Run();
}

}  // namespace cltape::rerun
