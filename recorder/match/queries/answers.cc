#include "recorder/match/queries/answers.h"

namespace cltape {
namespace {

// From such an answer, the same question can be answered in any form.
bool IsWhole(const CallRecord& call) {
  if (!call.succeeded() || call.Output(Role::kAnswer).null() || call.AnswerInfo().type == AnswerType::kBinaries)
    return false;
  return call.Output(Role::kAnswerSize).number <= call[Role::kCapacity].number;
}

bool SameOutcome(const TracedCall& a, const TracedCall& b) {
  return a.returned == b.returned && a.status == b.status && a.result == b.result && a.outputs == b.outputs &&
         a.transfers == b.transfers;
}

}  // namespace

bool IsPlainReferenceChange(const CallRecord& call, const Step& step) {
  const FunctionInfo& info = call.info();
  if ((info.category != Category::kRetain && info.category != Category::kRelease) || step.uses.empty()) return false;
  const Use& use = step.uses.back();
  const Object& object = *use.object;
  const ObjectKind kind = info.parameters.back().kind;
  const bool fits = FreesSvm(info) ? object.name.kind == ObjectKind::kSvm && call[Param::kSvmPtr].number == 0
                                   : SameHandleType(object.name.kind, kind);
  return fits && !use.adopts &&
         (info.category == Category::kRetain ? object.alive() || object.pins > 0 : object.references > 0);
}

bool AnswerChanges(const CallRecord& call) {
  return call.AnswerInfo().changes || call.info().Has(Param::kHostTimestamp) ||
         (call.info().Has(Role::kQuery) && call.AnswerInfo().type == AnswerType::kUnknown);
}

void Answers::Add(const TracedCall& call, const Step& step, const std::function<RecordedPtr()>& make) {
  const ObjectName subject = step.subject() ? step.subject()->name : ObjectName{};
  const bool changes = AnswerChanges(call);
  RecordedPtr kept;
  const auto add = [&](QueryKeyParts parts, bool in_series) {
    const Digest key = QueryKey(call, step, parts);
    Subjects& subjects = table_[key];
    Series& series = subjects.series[subject];
    if (series.id == 0) {
      series.id = ++last_id_;
      std::vector<Digest>& keys = keys_of_[subject];
      if (keys.empty()) keys.reserve(4);
      keys.push_back(key);
    }
    if (subjects.first == nullptr) subjects.first = &series;
    if (!series.runs.empty() && (!in_series || SameOutcome(series.runs.back().answer->call, call))) {
      if (in_series) ++series.runs.back().count;
      return;
    }
    if (!kept) kept = make();
    series.runs.push_back({kept});
  };
  // An answer that should not change but does, such as a failure that passes, is served as it came.
  add({}, true);
  if (IsWhole(call)) add({.form = false}, false);
  if (changes && call.AnswerInfo().type == AnswerType::kUint) add({.epoch = false}, false);
}

void Answers::Forget(ObjectName subject) {
  const auto keys = keys_of_.extract(subject);
  if (!keys) return;
  for (const Digest& key : keys.mapped()) {
    const auto subjects = table_.find(key);
    auto& [first, series] = subjects->second;
    const auto own = series.find(subject);
    const bool is_first = first == &own->second;
    if (is_first && subject.kind != ObjectKind::kEvent) continue;
    series.erase(own);
    if (is_first && !series.empty()) first = &series.begin()->second;
    if (series.empty()) table_.erase(subjects);
  }
}

const Series* Answers::Find(const Digest& key, ObjectName subject, bool any_subject) const {
  const auto subjects = table_.find(key);
  if (subjects == table_.end()) return nullptr;
  const auto own = subjects->second.series.find(subject);
  return own != subjects->second.series.end() ? &own->second : any_subject ? subjects->second.first : nullptr;
}

}  // namespace cltape
