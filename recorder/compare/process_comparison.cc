#include "recorder/compare/process_comparison.h"

#include "base/text/parse.h"
#include "base/text/text.h"
#include "recorder/data/binary_index.h"
#include "recorder/data/capture.h"
#include "recorder/match/byte_report.h"
#include "recorder/match/queries/known_answers.h"

namespace cltape {
namespace {

class TraceInputs final : public InputSource {
 public:
  TraceInputs(const RecordedCall& call, const Matcher& matcher, const ObjectTable& objects)
      : call_(call), matcher_(matcher), objects_(objects) {}

  size_t Count(Purpose purpose) override {
    return std::ranges::count(call_.call.transfers, purpose, &Transfer::purpose);
  }

  const Input* Get(Purpose purpose, uint32_t slot) override {
    const std::optional<Input>& input =
        read_.try_emplace({purpose, slot}, RecordedInput(call_, purpose, slot)).first->second;
    return input ? &*input : nullptr;
  }

  bool SameTarget(ObjectName recorded, ObjectName now) override {
    return matcher_.SameTarget(recorded, objects_.Find(now));
  }

 private:
  const RecordedCall& call_;
  const Matcher& matcher_;
  const ObjectTable& objects_;
  std::map<std::pair<Purpose, uint32_t>, std::optional<Input>> read_;
};

bool SameButForNames(const Value& a, const Value& b) {
  return a.type == b.type && a.number == b.number && a.bytes == b.bytes &&
         std::ranges::equal(a.items, b.items, SameButForNames);
}

bool MayAskOnlyWhenBuilding(const CallRecord& query, const Step& step, RecordedProcess& other) {
  if (query.function == Function::kGetDeviceInfo) return !other.cached().all().empty();
  const ObjectPtr& program = step.Named(query, Param::kProgram);
  return program && query.info().Has(Role::kQuery) && other.cached().Leads(HistoryOf(*program).code);
}

}  // namespace

ProcessComparison::ProcessComparison(RecordedProcess& first, RecordedProcess& second, Comparison& result)
    : first_(first),
      second_(second),
      result_(result),
      matcher_(first),
      explainer_(matcher_, model_.objects()),
      lookup_(matcher_) {
  second_.Tap([this](const RecordedPtr& call) {
    held_[call->thread].push_back(call);
    if (!IsOrdered(call->call)) return;
    for (const ObjectName name : ResultObjects(call->call)) unborn_.insert(name);
  });
}

uint64_t ProcessComparison::Run() {
  const uint64_t call_differences = result_.call_differences;
  while (!stopped_) {
    // Play the second run's calls in their order, but let a thread go ahead if another's call can't match yet.
    if (PlayNext(false)) continue;
    if (held_.empty()) UnpinEnded();
    if (second_.ReadOne()) continue;
    if (held_.empty()) break;
    PlayNext(true);
  }
  second_.Tap(nullptr);
  if (const RecordedPtr owed = stopped_ ? nullptr : first_.FirstOwed()) {
    Add(Difference::Kind::kCalls, ExplainCall(*owed, " is not in the second trace"), 0);
  } else if (const uint64_t unawaited =
                 stopped_ || result_.call_differences != call_differences ? 0 : matcher_.FirstUnawaited()) {
    Add(Difference::Kind::kCalls, {unawaited, Format("call {} was never waited for in the second trace", unawaited)},
        0);
  }
  varying_.Finish(first_.index());
  return matched_;
}

void ProcessComparison::UnpinEnded() {
  first_.TakeFired();
  std::ranges::move(second_.TakeFired(), std::back_inserter(fired_));
  std::erase_if(fired_, [&](const RecordedPtr& call) {
    if (call->firings.back()->end_tick == 0) return false;
    if (const auto pinned = pinned_.extract(call)) model_.objects().Unpin(pinned.mapped());
    return true;
  });
}

bool ProcessComparison::PlayNext(bool last_try) {
  std::vector<RecordedPtr> fronts;
  fronts.reserve(held_.size());
  for (const auto& [thread, calls] : held_) fronts.push_back(calls.front());
  std::ranges::sort(fronts, {}, [](const RecordedPtr& call) { return call->call.number; });
  for (const RecordedPtr& call : fronts) {
    if (!Play(call, last_try)) continue;
    held_[call->thread].pop_front();
    if (held_[call->thread].empty()) held_.erase(call->thread);
    return true;
  }
  return false;
}

bool ProcessComparison::Play(const RecordedPtr& call, bool last_try) {
  Step step = model_.Begin(call->call);
  const bool early = std::ranges::any_of(step.uses, [&](const Use& use) { return unborn_.contains(use.object->name); });
  // A release must not overtake another thread's last use.
  const bool overtakes =
      call->call.info().category == Category::kRelease && std::ranges::any_of(held_, [&](const auto& entry) {
        return entry.second.front()->call.number < call->call.number;
      });
  if ((early || overtakes) && !last_try) return false;
  return IsOrdered(call->call) ? PlayOrdered(call, step, last_try) : PlayLookup(call, step);
}

bool ProcessComparison::PlayOrdered(const RecordedPtr& call, Step& step, bool last_try) {
  const TracedCall& now = call->call;
  ApplyDescriptions(now, step, now);
  TraceInputs inputs(*call, matcher_, model_.objects());
  const Attempt attempt{now, step, inputs, call->thread};
  const Match match = matcher_.Find(attempt);
  // One run may have loaded from its kernel cache what the other built.
  const bool cached = match.outcome != Match::Outcome::kMatched && call->code && first_.cached().Leads(*call->code) &&
                      !(match.recorded && call->code->from_binary && now.info().category == Category::kBuild);
  if (!cached && match.outcome == Match::Outcome::kNotYet && !last_try &&
      (first_.threads() > 1 || second_.threads() > 1))
    return false;
  second_.Consume(call);
  for (const ObjectName name : ResultObjects(now)) unborn_.erase(name);
  if (cached) {
    model_.End(now, step);
    SetCode(*model_.objects().Find(ProgramOf(now)), *call->code);
    return true;
  }
  if (match.outcome == Match::Outcome::kUnrecorded && now.succeeded()) {
    model_.End(now, step);
    matcher_.Commit(now, step, match, call->thread);
    Learn(*call, step);
    return true;
  }
  if (!match.recorded) {
    stopped_ = now.returned;
    if (stopped_) Add(Difference::Kind::kCalls, explainer_.Unmatched(attempt, match), now.number);
    return true;
  }
  for (const InputDifference& difference : match.inputs.differences) {
    const bool listed = result_.input_differences < Comparison::kMaxListed;
    Add(Difference::Kind::kInput, listed ? explainer_.Differs(*match.recorded, now, inputs, difference) : Explanation{},
        now.number);
  }
  varying_.Add(*match.recorded, *call, inputs, match.inputs.differences);
  result_.unchecked_bytes += match.inputs.unchecked;
  CompareOutcomes(*match.recorded, *call);
  model_.End(now, step);
  matcher_.Commit(now, step, match, call->thread);
  Learn(*call, step);
  if (now.function == Function::kSetEventCallback && step.subject())
    pinned_.emplace(call, Model::PinForCallback(now, step));
  CompareDownloads(*match.recorded, *call);
  ++matched_;
  return true;
}

bool ProcessComparison::PlayLookup(const RecordedPtr& call, Step& step) {
  const TracedCall& now = call->call;
  if (!IsPlainReferenceChange(now, step) && now.returned) {
    const Series* series = lookup_.Find(now, step);
    stopped_ = series == nullptr && !IsStatusPoll(now) && !MayAskOnlyWhenBuilding(now, step, first_) &&
               !KnownAnswer(now, step, matcher_);
    if (stopped_) Add(Difference::Kind::kCalls, explainer_.NeverRecorded(now), now.number);
    const std::string lack =
        series != nullptr ? RunOrder::LackOfQuery(step, *series->runs.front().answer, call->thread) : "";
    if (!lack.empty()) Add(Difference::Kind::kCalls, explainer_.NeverRecorded(now, lack), now.number);
    if (series != nullptr && !AnswerChanges(now)) {
      const RecordedPtr answer = lookup_.Next(*series, now, step).recorded;
      if (answer->call[Role::kCapacity] == now[Role::kCapacity]) CompareOutcomes(*answer, *call);
    }
  }
  model_.End(now, step);
  Learn(*call, step);
  return true;
}

void ProcessComparison::Learn(const RecordedCall& call, const Step& step) {
  const std::string lack = matcher_.Learn(call.call, step, call.thread).lack;
  if (!lack.empty()) Add(Difference::Kind::kCalls, explainer_.NeverRecorded(call.call, lack), call.call.number);
}

void ProcessComparison::CompareOutcomes(const RecordedCall& first, const RecordedCall& second) {
  const TracedCall& a = first.call;
  const TracedCall& b = second.call;
  const auto& parameters = a.info().parameters;
  bool same = a.returned == b.returned && a.status == b.status && a.result.null() == b.result.null();
  for (size_t i = 0; i < std::min(a.outputs.size(), b.outputs.size()); ++i) {
    // The size of a source depends on the folders that it includes from, and a pitch on the allocation.
    if (parameters[i].role == Role::kOutNumber || a.AnswerInfo().type == AnswerType::kCode || a.outputs[i].null() ||
        b.outputs[i].null())
      continue;
    if (a.function == Function::kGetDeviceInfo && a[Role::kQuery].number == CL_DRIVER_VERSION) {
      same &= WithoutDriverVersionSuffix(UpToNul(a.outputs[i].bytes)) ==
              WithoutDriverVersionSuffix(UpToNul(b.outputs[i].bytes));
      continue;
    }
    same &= SameButForNames(a.outputs[i], b.outputs[i]);
  }
  if (same) return;
  Explanation explanation = HeadedBy(first);
  for (const auto& [caption, call] : {std::pair{"recorded", &a}, {"now", &b}}) {
    const std::string text = FormatCall(*call).substr(FormatEntry(*call).size());
    explanation.Add(caption, call->returned ? text.substr(std::min(text.find_first_not_of(" =->"), text.size()))
                                            : "it never returned");
  }
  Add(Difference::Kind::kOutput, explanation, b.number);
}

void ProcessComparison::CompareDownloads(const RecordedCall& first, const RecordedCall& second) {
  // A map for writing and fresh SVM show whatever the memory happened to hold.
  const EffectKind kind = RuleOf(first.call.function).kind;
  const bool defined = kind != EffectKind::kAllocate &&
                       (kind != EffectKind::kMap || (first.call[Param::kMapFlags].number & CL_MAP_READ) != 0);
  for (size_t i = 0; i < first.call.transfers.size(); ++i) {
    const uint32_t slot = first.call.transfers[i].slot;
    if (first.call.transfers[i].purpose != Purpose::kDownload || (slot < kFirstSharedSlot && !defined)) continue;
    const std::optional<Input> was = RecordedInput(first, Purpose::kDownload, slot);
    const std::optional<Input> is = RecordedInput(second, Purpose::kDownload, slot);
    const Transfer* unawaited = was && !is && slot < kFirstSharedSlot ? second.Find(Purpose::kDownload, slot) : nullptr;
    if (unawaited != nullptr && unawaited->state == Transfer::State::kPending) {
      Add(Difference::Kind::kCalls, ExplainCall(first, " was never waited for in the second trace"),
          second.call.number);
    }
    if (!was || !is || was->content.data.size != is->content.data.size) continue;
    if (slot >= kFirstSharedSlot && !(was->baseline && is->baseline)) continue;
    const Ranges differing = DifferingBytes(*was, *is);
    if (differing.empty()) continue;
    Explanation explanation = HeadedBy(first);
    ReportBytes(*was, *is, differing, Region::Line(0, was->content.data.size), {}, explanation,
                TypeOfTransfer(first, first.call.transfers[i]));
    Add(Difference::Kind::kOutput, explanation, second.call.number);
  }
}

void ProcessComparison::Add(Difference::Kind kind, const Explanation& explanation, uint64_t second_call) {
  AddDifference(result_, {kind, first_.index(), explanation.call, second_call}, explanation);
}

void AddDifference(Comparison& result, Difference difference, const Explanation& explanation) {
  const auto [count, title] = difference.kind == Difference::Kind::kCalls
                                  ? std::pair{&result.call_differences, "the program's calls differed"}
                              : difference.kind == Difference::Kind::kInput
                                  ? std::pair{&result.input_differences, "the program's input differed"}
                                  : std::pair{&result.output_differences, "the device's output differed"};
  if (++*count > Comparison::kMaxListed) return;
  difference.text = explanation.Text(title);
  if (!explanation.rule.empty())
    difference.text += Format("\n  {:<9} --ignore {}", "rule", ShellQuote(explanation.rule));
  result.differences.push_back(std::move(difference));
}

}  // namespace cltape
