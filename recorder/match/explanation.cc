#include "recorder/match/explanation.h"

#include "base/os/memory/zeroed_heap.h"
#include "base/text/text.h"
#include "model/layout/packing.h"
#include "model/places/call_place.h"
#include "recorder/match/byte_report.h"
#include "trace/format/no_data.h"

namespace cltape {
namespace {

constexpr size_t kCallsBefore = 2;
constexpr size_t kCallsAfter = 2;

Labeler LabelOf(const RecordedCall& recorded) {
  return [&recorded](ObjectName name) {
    const bool named = name.kind == ObjectKind::kKernel && !recorded.kernel_name.empty();
    return named ? ToString(name) + ' ' + Quote(recorded.kernel_name) : ToString(name);
  };
}

// The value of a kernel argument is shown on lines of its own.
std::string Headline(const RecordedCall& recorded) {
  const CallRecord& call = recorded.call;
  if (!call.info().Has(Param::kArgValue)) return FormatRecorded(recorded);
  return Format("{}({}, index {})", call.info().name, FormatArgument(call, 0, LabelOf(recorded)),
                call[Param::kArgIndex].number);
}

std::string KernelValue(const CallRecord& call, const Labeler& label) {
  const Value& value = call[Param::kArgValue];
  if (!call.info().Has(Param::kArgValue)) return FormatEntry(call, label);
  if (value.type == Value::Type::kBytes) return FormatBytes(value.bytes);
  if (value.null() && call.info().Has(Param::kArgSize)) return "no value, " + ByteSize(call[Param::kArgSize].number);
  return FormatArgument(call, call.info().Position(Param::kArgValue), label);
}

void AddContext(RecordedProcess& process, uint64_t about, Explanation& explanation) {
  const auto add = [&](const char* caption, size_t shown, const RecordedCall& call) {
    explanation.Add(shown == 0 ? caption : "", Format("{}  {}", call.call.number, FormatRecorded(call)));
  };
  std::vector<RecordedPtr> before;
  std::ranges::copy_if(process.recent(), std::back_inserter(before),
                       [&](const RecordedPtr& call) { return call->call.number != about; });
  for (size_t first = before.size() - std::min(before.size(), kCallsBefore), i = first; i < before.size(); ++i)
    add("after", i - first, *before[i]);
  process.ReadUntil([&] { return process.pending().size() > kCallsAfter; });
  size_t shown = 0;
  for (auto next = process.pending().upper_bound(about); next != process.pending().end() && shown < kCallsAfter;
       ++next) {
    add("next", shown++, *next->second);
  }
}

void ReportValue(const RecordedCall& recorded, const CallRecord& now, const Labeler& label, const Ranges& bytes,
                 Explanation& explanation) {
  const std::string& was = recorded.call[Param::kArgValue].bytes;
  const std::string& is = now[Param::kArgValue].bytes;
  constexpr size_t kShown = 16;
  const bool hashed = recorded.process->chunks()->hashes_only() && was.starts_with(kKeyedPrefix);
  const auto typed = [&](const std::string& value) {
    return DeclaredTypes(recorded)({}, recorded.call[Param::kArgIndex].number, value);
  };
  if (hashed) {
    explanation.Add("value", "the hashes differ; --no-data left the bytes out");
  } else if (!typed(was).empty() && was.size() == is.size()) {
    explanation.Add("recorded", Format("{}  ({})", typed(was), Hex(was)));
    explanation.Add("now", Format("{}  ({})", typed(is), Hex(is)));
  } else if (was.size() > 2 * kShown && was.size() == is.size() && !bytes.empty()) {
    const size_t start = bytes[0].offset / kShown * kShown;
    explanation.Add("recorded", Format("from byte {}: {}", start, Hex(was.substr(start), kShown)));
    explanation.Add("now", Format("from byte {}: {}", start, Hex(is.substr(start), kShown)));
  } else {
    explanation.Add("recorded", KernelValue(recorded.call, LabelOf(recorded)));
    explanation.Add("now", KernelValue(now, label));
  }
  // A launch on another object would not match with the rule either.
  if (!recorded.call.info().Has(Param::kArgValue) || recorded.call[Param::kArgValue].object ||
      now[Param::kArgValue].object)
    return;
  const bool is_struct = !hashed && was.size() > sizeof(double) && !bytes.empty();
  const std::string kernel =
      recorded.kernel_name.empty() ? ToString(recorded.call[Param::kKernel].object) : recorded.kernel_name;
  explanation.rule =
      Format("arg:{}:{}{}", kernel, recorded.call[Param::kArgIndex].number, is_struct ? RuleRange(bytes) : "");
  explanation.subject = is_struct ? "these bytes" : "this argument";
}

void ReportCode(const std::optional<Input>& was, const Input* is, Purpose purpose, Explanation& explanation) {
  explanation.rule = "source";
  explanation.subject = "source, headers and binaries";
  if (purpose == Purpose::kHeader && (!was || is == nullptr || was->transfer.name != is->transfer.name)) {
    explanation.Add("recorded", was && !was->transfer.name.empty() ? "includes " + Quote(was->transfer.name)
                                                                   : "includes no further file");
    return explanation.Add("now", is != nullptr ? "includes " + Quote(is->transfer.name) : "that file is not found");
  }
  if (!was || is == nullptr) return explanation.Add("now", "the code can't be read");
  if (purpose == Purpose::kHeader) explanation.Add("header", Quote(was->transfer.name));
  if (was->content.hashed()) return explanation.Add("code", "the hashes differ; --no-data left the code out");
  if (purpose != Purpose::kBinary) return ReportLines(was->content.Read(), is->content.Read(), explanation);
  const bool same_size = was->content.data.size == is->content.data.size;
  ReportBytes(*was, *is, same_size ? DifferingBytes(*was, *is) : Ranges{}, Region::Line(0, was->content.data.size), {},
              explanation);
}

bool SharesObject(const RecordedCall& a, const RecordedCall& b) {
  return std::ranges::any_of(a.uses, [&](const RecordedUse& use) {
    return (use.access != Access::kNames || use.name.kind == ObjectKind::kQueue ||
            use.name.kind == ObjectKind::kKernel) &&
           std::ranges::count(b.uses, use.root, &RecordedUse::root) != 0;
  });
}

bool HasUserEvent(const Attempt& attempt, const RecordedCall& recorded) {
  return std::ranges::any_of(
             attempt.step.uses,
             [&](const Use& use) { return use.object->name.kind == ObjectKind::kEvent && attempt.keys.Counts(use); }) ||
         std::ranges::any_of(recorded.uses,
                             [](const RecordedUse& use) { return use.name.kind == ObjectKind::kEvent && use.counts; });
}

// Memory that was made alike may have been given the data of another.
void ReportOtherData(const Attempt& attempt, const RecordedCall& recorded, Explanation& explanation) {
  ForEachPairOfUses(attempt.step, recorded, [&](const Use& use, const RecordedUse& was) {
    const History& now = ContentHistory(use);
    if (!IsMemory(was.name.kind) || use.access == Access::kNames || now.writer.number == was.writer.number ||
        now.state == was.state || now.writer.number == 0 || was.writer.number == 0 ||
        recorded.process->pending().contains(was.writer.number)) {
      return;
    }
    explanation.Add("data", Format("{} has what {} left there; in the recording, what {} did",
                                   use.kernel != nullptr ? Format("argument {}", use.argument) : ToString(was.name),
                                   ToString(now.writer), ToString(was.writer)));
  });
}

std::string AdviceOnRuns(std::string record_command) {
  constexpr std::string_view kRecord = "cltape record ";
  const bool has_runs = record_command.substr(0, record_command.find(" -- ")).find(" --runs ") != std::string::npos;
  const std::string advice = "\n  If these bytes vary from run to run, record with ";
  if (has_runs) return advice + "more than --runs 2.";
  if (!record_command.starts_with(kRecord)) return advice + "--runs 2.";
  return advice + "two runs: " + record_command.insert(kRecord.size(), "--runs 2 ");
}

}  // namespace

void Explanation::Add(std::string_view caption, const std::string& text) {
  lines.push_back(Format("  {:<9} {}", caption, text));
}

std::string Explanation::Text(std::string_view kind) const {
  return Format("{}: {}{}{}", kind, headline, lines.empty() ? "" : "\n", Join(lines, "\n"));
}

std::string Explanation::Report(const ReplayOptions& options, bool lacks_zeroed_heap) const {
  const std::string& record_command = options.record_command;
  std::string text = Text("mismatch") + places;
  if (edited_code && options.changed_kernels)
    text += "\n  To check the edit against the recorded results, with no GPU: --changed-kernels rerun";
  if (only_bytes && lacks_zeroed_heap) {
    text += Format("\n  Fresh heap memory held zeros in the recording. For that, preload {} and set {}=1.",
                   kHeapLibrary, kZeroHeapVariable);
  }
  // Only a launcher can run a program more than once.
  if (only_bytes && !options.progress_folder.empty()) text += AdviceOnRuns(record_command);
  text += "\n  If the change is intended, record again";
  text += record_command.empty() ? "." : ": " + record_command;
  if (!rule.empty()) text += Format("\n  To leave {} unchecked: --ignore {}", subject, ShellQuote(rule));
  return text;
}

std::string FormatRecorded(const RecordedCall& recorded) {
  return FormatEntry(recorded.call, LabelOf(recorded), DeclaredTypes(recorded));
}

Explanation HeadedBy(const RecordedCall& recorded, std::string_view why) {
  return {recorded.call.number, Format("call {}, {}{}", recorded.call.number, FormatRecorded(recorded), why)};
}

Explanation ExplainCall(const RecordedCall& recorded, std::string_view why) {
  Explanation explanation = HeadedBy(recorded, why);
  explanation.places = PlaceLines("recorded", recorded.call.place);
  AddContext(*recorded.process, recorded.call.number, explanation);
  return explanation;
}

Labeler Explainer::NowLabel() const {
  return [this](ObjectName name) {
    const ObjectPtr& object = objects_.Find(name);
    if (!object) return Format("an unknown {}", ToString(name.kind));
    const std::string label = objects_.Label(name);
    return ToString(matcher_.RecordedName(*object)) + label.substr(std::min(label.find(' '), label.size())) +
           (object->alive() ? "" : " (released)");
  };
}

std::string Explainer::Now(const CallRecord& call) const { return FormatEntry(call, NowLabel()); }

Explanation Explainer::NeverRecorded(const CallRecord& call, std::string_view why) const {
  Explanation explanation{0, Now(call).append(why)};
  AddContext(matcher_.process(), 0, explanation);
  return explanation;
}

Explanation Explainer::Differs(const RecordedCall& recorded, const CallRecord& now, InputSource& inputs,
                               const InputDifference& difference) const {
  Explanation explanation{recorded.call.number, Format("call {}, {}", recorded.call.number, Headline(recorded))};
  explanation.only_bytes = !difference.bytes.empty();
  explanation.edited_code = MakesCode(now.info()) && now.function != Function::kCreateProgramWithBinary;
  if (difference.kind == InputDifference::Kind::kValue) {
    ReportValue(recorded, now, NowLabel(), difference.bytes, explanation);
  } else if (difference.kind == InputDifference::Kind::kLayout) {
    explanation.Add("code", "its comments or spacing differ, and it has __LINE__ or a macro that makes a string");
    explanation.rule = "source";
    explanation.subject = "source, headers and binaries";
  } else if (difference.kind == InputDifference::Kind::kOptions) {
    explanation.Add("recorded", "options " + Quote(recorded.call[Role::kOptions].bytes));
    explanation.Add("now", "options " + Quote(now[Role::kOptions].bytes));
    explanation.rule = "options";
    explanation.subject = "build options";
  } else if (difference.purpose == Purpose::kUpload) {
    const Transfer& transfer = *recorded.Find(Purpose::kUpload, difference.slot);
    const Region& place = recorded.terms[&transfer - recorded.call.transfers.data()].place;
    const std::optional<Input> was = RecordedInput(recorded, Purpose::kUpload, difference.slot);
    const Input* is = inputs.Get(Purpose::kUpload, difference.slot);
    if (was)
      ReportBytes(*was, *is, difference.bytes, place, transfer.object, explanation, TypeOfTransfer(recorded, transfer));
    explanation.only_bytes &= was && !is->races;
    explanation.rule =
        transfer.object ? "data:" + ToString(transfer.object) + RuleRange(Unpacked(difference.bytes, place)) : "data";
    explanation.subject = "these bytes";
  } else {
    ReportCode(RecordedInput(recorded, difference.purpose, difference.slot),
               inputs.Get(difference.purpose, difference.slot), difference.purpose, explanation);
  }
  AddContext(matcher_.process(), recorded.call.number, explanation);
  return explanation;
}

// The recorded call that the program would have made now, as far as one can tell.
RecordedPtr Explainer::Expected(const Attempt& attempt) const {
  Object* queue = LaneQueue(attempt.call, attempt.step);
  const auto& pending = matcher_.process().pending();
  RecordedPtr fallback;
  RecordedPtr first_command;
  for (const auto& [number, recorded] : pending) {
    if (!first_command && recorded->in_lane) first_command = recorded;
    const bool same_function = recorded->call.function == attempt.call.function;
    if (queue != nullptr) {
      const bool on_queue =
          recorded->lane_before || (!recorded->uses.empty() && recorded->uses[0].birth == HistoryOf(*queue).birth &&
                                    recorded->call.info().category >= Category::kCommand);
      if (!on_queue || !recorded->in_lane || !Matcher::FitsLane(*recorded, queue)) continue;
      if (same_function) return recorded;
      if (!fallback) fallback = recorded;
    } else if (same_function) {
      // One that is far ahead is not this call changed; this one was added.
      const uint64_t before = std::count_if(pending.begin(), pending.find(number), [&](const auto& entry) {
        return entry.second->thread == recorded->thread && !entry.second->spare;
      });
      return before == 0 ? recorded : nullptr;
    }
  }
  return fallback || queue == nullptr ? fallback : first_command;
}

std::optional<Explanation> Explainer::OtherArguments(const Attempt& attempt, const RecordedCall& recorded) const {
  const CallRecord& now = attempt.call;
  const auto& parameters = now.info().parameters;
  Explanation explanation = HeadedBy(recorded);
  const ObjectPtr& kernel = attempt.step.Named(now, Param::kKernel);
  const bool same_kernel = kernel && matcher_.RecordedName(*kernel) == recorded.call[Param::kKernel].object;
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (parameters[i].role == Role::kCode || parameters[i].role == Role::kUserData ||
        parameters[i].role == Role::kOptions)
      continue;
    if (IsOnlyOrder(now, parameters[i], attempt.keys) && IsOnlyOrder(now, parameters[i], recorded.keys) &&
        (parameters[i].id != Param::kEventList || !HasUserEvent(attempt, recorded)))
      continue;
    const std::string was = FormatArgument(recorded.call, i, LabelOf(recorded), DeclaredTypes(recorded));
    const std::string is = FormatArgument(now, i, NowLabel(), same_kernel ? DeclaredTypes(recorded) : nullptr);
    const bool same_bytes = recorded.call.arguments[i].bytes == now.arguments[i].bytes;
    if (same_bytes && (was == is || !now.arguments[i].bytes.empty())) continue;
    explanation.Add("recorded", Format("{} {}", parameters[i].name, was));
    explanation.Add("now", Format("{} {}", parameters[i].name, is));
  }
  if (explanation.lines.empty() && kernel && now.info().category != Category::kSetting) {
    auto was = recorded.kernel_arguments.begin();
    for (const auto& [index, setter] : HistoryOf(*kernel).arguments) {
      if (was == recorded.kernel_arguments.end()) break;
      const RecordedCall& expected = **was++;
      const auto argument = As<KernelObject>(kernel)->settings.arguments.find(index);
      CallRecord is = setter->call;
      const bool live = argument != As<KernelObject>(kernel)->settings.arguments.end() && argument->second.value.object;
      if (live) is.arguments[is.info().Position(Param::kArgValue)] = argument->second.value;
      const Labeler label = live ? NowLabel() : LabelOf(*setter);
      if (expected.id == setter->id &&
          (!live || KernelValue(is, label) == KernelValue(expected.call, LabelOf(expected))))
        continue;
      explanation.Add("argument",
                      Format("{}, set by call {}", expected.call[Param::kArgIndex].number, expected.call.number));
      ReportValue(expected, is, label, {}, explanation);
      explanation.only_bytes = !explanation.rule.empty();
      break;
    }
  }
  if (recorded.keys.shape == attempt.keys.shape) ReportOtherData(attempt, recorded, explanation);
  if (explanation.lines.empty()) return std::nullopt;
  AddContext(matcher_.process(), recorded.call.number, explanation);
  return explanation;
}

Explanation Explainer::OutOfTurn(const Attempt& attempt, const RecordedPtr& expected) const {
  const auto& pending = matcher_.process().pending();
  const auto same =
      std::ranges::find(pending, attempt.keys.shape, [](const auto& entry) { return entry.second->keys.shape; });
  if (same == pending.end()) return NeverRecorded(attempt.call);
  const auto earlier = std::find_if(pending.begin(), same, [&](const auto& entry) {
    return !entry.second->spare && SharesObject(*same->second, *entry.second);
  });
  RecordedPtr missing = expected && expected != same->second ? expected : nullptr;
  if (!missing && earlier != same) missing = earlier->second;
  const RecordedCall& about = missing ? *missing : *same->second;
  Explanation explanation = HeadedBy(about, missing ? " was left out, or comes too late"
                                                    : " uses objects that have had other calls than in the recording");
  explanation.Add("now", Now(attempt.call) + (missing ? Format(", which was call {}", same->first) : ""));
  AddContext(matcher_.process(), about.call.number, explanation);
  return explanation;
}

Explanation Explainer::Unmatched(const Attempt& attempt, const Match& match) const {
  if (match.held_back) return ExplainCall(*match.held_back, match.lack);
  if (match.recorded) return Differs(*match.recorded, attempt.call, attempt.inputs, match.inputs.differences[0]);
  const RecordedPtr expected = Expected(attempt);
  if (expected && expected->call.function == attempt.call.function) {
    if (std::optional<Explanation> explanation = OtherArguments(attempt, *expected)) return *explanation;
  }
  return OutOfTurn(attempt, expected);
}

}  // namespace cltape
