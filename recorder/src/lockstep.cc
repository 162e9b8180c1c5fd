#include "lockstep.h"

#include <algorithm>
#include <cstring>

#include "cltape/readable.h"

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

LoopKind KindOf(const Call& call, const RecordedCall& recorded) {
  LoopKind kind{.call = call, .recorded = recorded.call, .form = StoredForm(recorded.call), .thread = recorded.thread};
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
    const bool same = bytes.empty() ? call.At(i) == kind.call.At(i)
                                    : IsReadable(pointer, bytes.size()) && std::string_view(pointer, bytes.size()) == bytes;
    if (!same) return false;
  }
  return true;
}

}  // namespace

void Lockstep::Learn(const Call& call, const Step& step, const RecordedCall& recorded) {
  if (!CanRepeat(recorded.call)) return Forget();
  if (++run_ < kRun) return;
  LoopKind kind = KindOf(call, recorded);
  const auto known = std::ranges::find_if(
      kinds_, [&](const LoopKind& one) { return one.form == kind.form || SetSameArgument(one.call, call); });
  // If an argument could name another object in the skipped calls, that object's history would lack them.
  const bool fits = known != kinds_.end() ? known->form == kind.form : kinds_.size() < kMaxKinds;
  if (!fits || !Pair(step, recorded)) return Forget();
  if (known != kinds_.end()) kinds_.erase(known);
  kinds_.push_back(std::move(kind));
}

// Matching takes objects with equal histories for each other. Here each must stand for one recorded object throughout.
bool Lockstep::Pair(const Step& step, const RecordedCall& recorded) {
  return std::ranges::equal(step.uses, recorded.uses, [&](const Use& live, const RecordedUse& use) {
    return recorded_names_.emplace(live.object.get(), use.name).first->second == use.name &&
           live_objects_.emplace(use.name, live.object.get()).first->second == live.object.get();
  });
}

void Lockstep::Forget() {
  kinds_.clear();
  recorded_names_.clear();
  live_objects_.clear();
  run_ = 0;
  behind_ = false;
}

const PlainCall* Lockstep::Expected(Script& script) {
  const PlainCall* next = kinds_.empty() ? nullptr : script.PeekPlain();
  if (next == nullptr) return nullptr;
  expected_ = std::ranges::find_if(kinds_, [&](const LoopKind& kind) {
    return next->form.size() == kind.form.size() + kind.varying && next->form.starts_with(kind.form);
  });
  if (expected_ == kinds_.end() || expected_->thread != next->thread) return nullptr;
  // Only a flush that follows a command is owed.
  const Call& last = kinds_.back().call;
  const bool is_free = expected_->call.function() == Function::kFlush &&
                       !(IsLaunch(last.function()) &&
                         last.Get(Param::kCommandQueue) == expected_->call.Get(Param::kCommandQueue));
  return is_free ? nullptr : next;
}

bool Lockstep::Take(const Call& call, Script& script) {
  const PlainCall* next = Expected(script);
  if (next == nullptr) return false;
  LoopKind& kind = *expected_;
  const std::string_view value = next->form.substr(kind.form.size());
  if (!IsOfKind(call, kind, value)) return false;
  if (!value.empty()) std::ranges::copy(value, kind.pointed.back().begin());
  kind.recorded.number = next->number;
  kind.recorded.result_tick = next->tick + 1;
  kind.skipped = behind_ = true;
  kinds_.splice(kinds_.end(), kinds_, expected_);
  script.SkipPlain();
  return true;
}

std::list<LoopKind> Lockstep::CatchUp(Script& script) {
  std::list<LoopKind> skipped = std::exchange(kinds_, {});
  Forget();
  skipped.remove_if([](const LoopKind& kind) { return !kind.skipped; });
  for (LoopKind& kind : skipped) {
    if (kind.varying != 0) kind.recorded.arguments.back().bytes = kind.pointed.back();
    script.ReadSkipped(std::move(kind.recorded), kind.thread);
  }
  return skipped;
}

}  // namespace cltape
