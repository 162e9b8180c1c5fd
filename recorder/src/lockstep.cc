#include "lockstep.h"

#include <algorithm>
#include <cstring>

#include "cltape/internal/readable.h"

namespace cltape {
namespace {

using LoopKind = Lockstep::Kind;

// It names no event, gives nothing back, and moves no bytes.
bool CanRepeat(const TracedCall& call) {
  if (!call.succeeded() || !call.transfers.empty() || !call.descriptions.empty()) return false;
  if (call.function == Function::kSetKernelArg) {
    const Value& value = call[Param::kArgValue];
    return value.type != Value::Type::kList && value.type != Value::Type::kPointer;
  }
  return (IsLaunch(call.function) || call.function == Function::kFinish || call.function == Function::kFlush) &&
         call[Role::kHandles].null() && call[Role::kNewEvent].null() &&
         std::ranges::count(call.arguments, Value::Type::kPointer, &Value::type) == 0;
}

LoopKind KindOf(const Call& call, const CallRecord& record, const Step& step, const RecordedCall& recorded) {
  LoopKind kind{.call = call,
                .record = record,
                .step = {.uses = step.uses, .queue = step.queue},
                .recorded = std::make_shared<RecordedCall>(recorded),
                .recorded_step = recorded.script->ObjectsOf(recorded),
                .form = StoredForm(recorded.call)};
  kind.varying = recorded.call[Role::kArgument].bytes.size();
  kind.form.resize(kind.form.size() - kind.varying);
  const auto& parameters = call.info().parameters;
  kind.pointed.resize(parameters.size());
  for (size_t i = 0; i < parameters.size(); ++i) {
    const size_t unit = parameters[i].role == Role::kNumbers ? sizeof(size_t) : parameters[i].role == Role::kArgument;
    if (unit == 0 || call.At(i) == 0) continue;
    kind.pointed[i].assign(call.At<const char*>(i), unit * call.At(parameters[i].length_from));
    kind.call.Set(parameters[i].id, kind.pointed[i].data());
  }
  return kind;
}

bool SetSameArgument(const Call& a, const Call& b) {
  return a.function() == Function::kSetKernelArg && b.function() == a.function() &&
         a.Get(Param::kKernel) == b.Get(Param::kKernel) && a.Get(Param::kArgIndex) == b.Get(Param::kArgIndex);
}

// `value` is what the recorded call has for the bytes that vary.
bool IsOfKind(const Call& call, const LoopKind& kind, std::string_view value) {
  if (call.function() != kind.call.function()) return false;
  for (size_t i = 0; i < kind.pointed.size(); ++i) {
    const std::string_view bytes = value.empty() || kind.pointed[i].empty() ? kind.pointed[i] : value;
    const auto* pointer = call.At<const char*>(i);
    const bool same = bytes.empty()
                          ? call.At(i) == kind.call.At(i)
                          : IsReadable(pointer, bytes.size()) && std::string_view(pointer, bytes.size()) == bytes;
    if (!same) return false;
  }
  return true;
}

}  // namespace

void Lockstep::Learn(const Call& call, const CallRecord& record, const Step& step, const RecordedCall& recorded) {
  if (!CanRepeat(recorded.call)) return Forget();
  if (++run_ < kRun) return;
  LoopKind kind = KindOf(call, record, step, recorded);
  const auto known = std::ranges::find_if(
      kinds_, [&](const LoopKind& one) { return one.form == kind.form || SetSameArgument(one.call, call); });
  // A launch keeps the objects that it had when it was learnt, so each argument must keep to one.
  const bool fits = known != kinds_.end() ? known->form == kind.form : kinds_.size() < kMaxKinds;
  if (!fits || !Pair(kind)) return Forget();
  if (known != kinds_.end()) {
    kinds_.erase(known);
  } else if (call.function() == Function::kSetKernelArg) {
    kinds_.remove_if([](const LoopKind& one) { return IsLaunch(one.call.function()); });
  }
  kinds_.push_back(std::move(kind));
}

// Matching takes objects with equal histories for each other. Here each must stand for one recorded object throughout.
bool Lockstep::Pair(const Kind& kind) {
  const auto pair = [&](const History& live, const History& recorded) {
    return counterparts_.emplace(&live, &recorded).first->second == &recorded &&
           counterparts_.emplace(&recorded, &live).first->second == &live;
  };
  return std::ranges::equal(kind.step.uses, kind.recorded_step.uses, [&](const Use& live, const Use& recorded) {
    return recorded.object && pair(HistoryOf(*live.object), HistoryOf(*recorded.object)) &&
           pair(ContentHistory(live), ContentHistory(recorded));
  });
}

void Lockstep::Forget() {
  kinds_.clear();
  counterparts_.clear();
  run_ = 0;
  behind_ = false;
}

const PlainCall* Lockstep::Expected() {
  const PlainCall* next = kinds_.empty() ? nullptr : matcher_.script().PeekPlain();
  if (next == nullptr) return nullptr;
  expected_ = std::ranges::find_if(kinds_, [&](const LoopKind& kind) {
    return next->form.size() == kind.form.size() + kind.varying && next->form.starts_with(kind.form);
  });
  if (expected_ == kinds_.end() || expected_->recorded->thread != next->thread) return nullptr;
  const bool is_free =
      expected_->call.function() == Function::kFlush && IsFreeFlush(HistoryOf(*expected_->recorded_step.queue));
  return is_free ? nullptr : next;
}

bool Lockstep::Take(const Call& call, uint64_t thread) {
  const PlainCall* next = Expected();
  if (next == nullptr) return false;
  LoopKind& kind = *expected_;
  const std::string_view value = next->form.substr(kind.form.size());
  if (!IsOfKind(call, kind, value)) return false;
  if (!value.empty()) kind.recorded->call.arguments.back().bytes = value;
  matcher_.script().Skip(kind.recorded, kind.recorded_step);
  matcher_.CommitSkipped(kind.record, kind.step, kind.recorded, thread);
  kind.skipped = behind_ = true;
  kinds_.splice(kinds_.end(), kinds_, expected_);
  return true;
}

std::vector<CallRecord> Lockstep::CatchUp() {
  std::vector<CallRecord> calls;
  for (LoopKind& kind : kinds_) {
    if (!kind.skipped) continue;
    matcher_.script().CatchUp(kind.recorded);
    if (kind.varying != 0) kind.record.arguments.back().bytes = kind.recorded->call.arguments.back().bytes;
    calls.push_back(std::move(kind.record));
  }
  Forget();
  return calls;
}

}  // namespace cltape
