#include "recorder/match/byte_report.h"

#include "base/text/parse.h"
#include "base/text/text.h"
#include "model/layout/packing.h"
#include "model/program/program_text.h"

namespace cltape {
namespace {

constexpr size_t kLinesShown = 6;
constexpr size_t kLineWidth = 160;

// A whole kernel may stand on one line, so a long one is shown from just before the difference.
std::string Excerpt(std::string_view line, size_t column) {
  const size_t start =
      line.size() > kLineWidth && column > kLineWidth / 2 ? std::min(column - kLineWidth / 4, line.size()) : 0;
  const std::string_view part = line.substr(start, kLineWidth);
  const bool plain = std::ranges::all_of(part, [](char c) { return c >= ' ' && c < '\x7f'; }) && !part.ends_with(' ');
  return (start != 0 ? "..." : "") + (plain ? std::string(part) : Quote(part)) +
         (start + part.size() < line.size() ? "..." : "");
}

// None unless the call is a launch that has the object as an argument.
std::optional<ElementType> TypeInLaunch(const RecordedCall& launch, ObjectName object) {
  for (const RecordedPtr& setter : launch.kernel_arguments) {
    if (setter->call[Param::kArgValue].object != object) continue;
    if (!launch.kernel_text) return ElementType{};
    const DeclaredParameter* parameter = launch.kernel_text->Parameter(
        launch.kernel_name, setter->call[Param::kArgIndex].number, launch.kernel_arguments.size());
    return parameter != nullptr ? parameter->Pointee().value_or(NumericType{}).scalar : ElementType{};
  }
  return std::nullopt;
}

}  // namespace

void ReportBytes(const Input& was, const Input& is, const Ranges& differing, const Region& place, ObjectName object,
                 Explanation& explanation, ElementType type) {
  const uint64_t size = was.content.data.size;
  if (differing.empty()) {
    explanation.Add("recorded", ByteSize(size));
    return explanation.Add("now", is.transfer.state == Transfer::State::kStored ? ByteSize(is.content.data.size)
                                                                                : "memory that can't be read");
  }
  if (is.races) {
    explanation.Add("recorded", "the program had waited for the read that fills this memory");
    return explanation.Add("now",
                           Format("it has not: call {} may still be writing there", is.feeders.back()->call.number));
  }
  const Ranges placed = Unpacked({differing[0]}, place);
  const uint64_t total = TotalSize(differing);
  const std::string amount = Format("{} of {}", total, Plural(size, "byte"));
  const std::string first =
      Format("byte {}{}", (placed.empty() ? differing : placed)[0].offset, object ? " of " + ToString(object) : "");
  if (was.content.hashed()) {
    return explanation.Add("data",
                           Format("the hashes of {} differ, from {} on; --no-data left the bytes out", amount, first));
  }
  explanation.Add("data", Format("{} {}, the first at {}", amount, total == 1 ? "differs" : "differ", first));
  const uint64_t offset = differing[0].offset;
  const Range whole = {offset / type.size * type.size, type.size};
  const bool typed = type != ElementType{} && whole.end() <= size &&
                     (placed.empty() || placed[0].offset % type.size == offset % type.size);
  const Range element =
      typed ? whole : Intersection({offset / sizeof(float) * sizeof(float), sizeof(float)}, {0, size});
  const auto text_of = [&](const std::string& bytes) {
    return typed ? Format("{}  ({})", Literal({type}, bytes), Hex(bytes)) : FormatBytes(bytes);
  };
  for (const auto& [caption, input] : {std::pair{"recorded", &was}, {"now", &is}}) {
    const auto& relocations = input->transfer.relocations;
    const auto pointer = std::ranges::find(relocations, offset / sizeof(void*) * sizeof(void*), &Relocation::offset);
    explanation.Add(caption, pointer == relocations.end()
                                 ? text_of(Resolved(*input, element))
                                 : Format("a pointer into {}, offset {}", ToString(pointer->target),
                                          ValueIn<int64_t>(Resolved(*input, {pointer->offset, sizeof(void*)}))));
  }
}

ElementType TypeOfTransfer(const RecordedCall& recorded, const Transfer& transfer) {
  constexpr size_t kCallsAhead = 64;
  RecordedProcess& process = *recorded.process;
  const uint64_t number = recorded.call.number;
  const ObjectName object = transfer.object ? transfer.object : recorded.call[Param::kBuffer].object;
  if (!object) return {};
  if (transfer.purpose == Purpose::kDownload) {
    for (auto call = process.recent().rbegin(); call != process.recent().rend(); ++call) {
      const auto type = (*call)->call.number < number ? TypeInLaunch(**call, object) : std::nullopt;
      if (type) return *type;
    }
    return {};
  }
  process.ReadUntil([&] { return process.pending().size() > kCallsAhead; });
  auto next = process.pending().lower_bound(number);
  for (size_t i = 0; i < kCallsAhead && next != process.pending().end(); ++i, ++next) {
    if (const auto type = TypeInLaunch(*next->second, object)) return *type;
  }
  return {};
}

ArgumentWriter DeclaredTypes(const RecordedCall& recorded) {
  return [&recorded](ObjectName, uint64_t index, std::string_view bytes) {
    const DeclaredParameter* parameter =
        recorded.kernel_text ? recorded.kernel_text->Parameter(recorded.kernel_name, index) : nullptr;
    return parameter != nullptr ? parameter->Literal(bytes) : "";
  };
}

void ReportLines(std::string_view was, std::string_view is, Explanation& explanation) {
  std::vector<std::string_view> a = SplitAt(was, '\n');
  std::vector<std::string_view> b = SplitAt(is, '\n');
  const size_t first = std::ranges::mismatch(a, b).in1 - a.begin();
  while (a.size() > first && b.size() > first && a.back() == b.back()) {
    a.pop_back();
    b.pop_back();
  }
  const size_t column =
      first < std::min(a.size(), b.size()) ? std::ranges::mismatch(a[first], b[first]).in1 - a[first].begin() : 0;
  // Far apart changes have equal lines between them; those that stand at the same number are skipped.
  for (const auto& [caption, lines] : {std::pair{"recorded", &a}, {"now", &b}}) {
    size_t shown = 0;
    for (size_t i = first; i < lines->size() && shown <= kLinesShown; ++i) {
      if (i < std::min(a.size(), b.size()) && a[i] == b[i]) continue;
      explanation.Add(
          shown == 0 ? caption : "",
          shown == kLinesShown ? "..." : Format("line {}: {}", i + 1, Excerpt((*lines)[i], i == first ? column : 0)));
      ++shown;
    }
    if (shown == 0) explanation.Add(caption, Format("nothing before line {}", first + 1));
  }
}

std::string RuleRange(const Ranges& ranges) {
  return ranges.empty() ? "" : Format(":{}-{}", ranges.front().offset, ranges.back().end() - 1);
}

}  // namespace cltape
