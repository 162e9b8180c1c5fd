#include "recorder/match/recorded_process.h"

#include "base/text/text.h"
#include "cltape/callback.h"
#include "cltape/error.h"
#include "model/program/program_text.h"
#include "recorder/data/capture.h"
#include "recorder/data/traced_text.h"
#include "recorder/match/inputs.h"
#include "trace/format/no_data.h"

namespace cltape {
namespace {

constexpr size_t kRecentCalls = 3;
constexpr Digest kAnyLaunch = {};

bool IsAwaited(const Transfer& transfer) { return transfer.state == Transfer::State::kPending; }

bool Awaits(const TracedCall& call, Purpose purpose) {
  return std::ranges::any_of(
      call.transfers, [&](const Transfer& transfer) { return transfer.purpose == purpose && IsAwaited(transfer); });
}

// Programs flush in loops that run as long as the device takes.
bool IsRepeatedFlush(const CallRecord& call, const Step& step, uint32_t thread) {
  if (call.function != Function::kFlush || !call.succeeded() || !step.queue || step.uses[0].adopts) return false;
  const Flushes& flushes = *FlushesOf(*step.queue);
  return flushes.by_flush == flushes.enqueued && flushes.flusher == thread;
}

const Lane* LaneOf(const Object* queue, uint32_t thread) {
  const History* history = queue != nullptr ? queue->FindPart<History>() : nullptr;
  if (history == nullptr) return nullptr;
  const auto lane = std::ranges::find(history->lanes, thread, &Lane::owner);
  return lane != history->lanes.end() ? &*lane : nullptr;
}

}  // namespace

RecordedProcess::RecordedProcess(std::shared_ptr<const TraceReader> trace, uint32_t index, const IgnoreRules& rules,
                                 Reading reading, const std::optional<HashKey>& key)
    : trace_(std::move(trace)),
      chunks_(std::make_shared<Chunks>(trace_, reading == Reading::kHashes)),
      reading_(reading),
      key_(key),
      index_(index),
      rules_(rules),
      records_(trace_->Records(index)),
      order_(!trace_->header().unevaluated_includes) {
  if (const std::optional<Ending>& ending = trace_->ending()) {
    for (const Unchecked& unchecked : ending->unchecked) {
      if (unchecked.process == index) unchecked_.emplace(unchecked.call, &unchecked);
    }
  }
}

bool RecordedProcess::ReadOne(bool beyond_window) {
  if (ended_ || (pending_.size() >= kWindow && !beyond_window)) return false;
  std::optional<Record> record = records_.Next();
  ended_ = !record;
  if (!record) return false;
  tick_ = record->tick;
  Record::Body& body = record->body;
  if (reading_ == Reading::kHashes && trace_->header().key_id.empty()) LeaveOutData(body, key_);
  if (auto* call = std::get_if<TracedCall>(&body)) ReadCall(*call, record->thread);
  if (auto* late = std::get_if<LateData>(&body)) ReadLateData(*late);
  if (const auto* begin = std::get_if<CallbackBegin>(&body)) BeginCallback(*begin, record->thread);
  if (const auto* end = std::get_if<CallbackEnd>(&body)) EndCallback(*end);
  if (const auto* note = std::get_if<Note>(&body); note != nullptr && IsLimit(*note)) notes_.push_back(*note);
  if (const auto* exit = std::get_if<Exit>(&body)) exit_ = *exit;
  if (std::holds_alternative<Checkpoint>(body) && reading_ == Reading::kReplay) RefuseCheckpoint(*trace_);
  return true;
}

void RecordedProcess::Identify(RecordedCall& recorded) {
  recorded.id = IdOf(recorded);
  // Nothing tells these from others of their thread but their order: an upload whose bytes are not known yet, and a
  // user event.
  if (Awaits(recorded.call, Purpose::kUpload) || recorded.call.function == Function::kCreateUserEvent)
    recorded.id = Hasher().Add(recorded.id).Add(++numbered_[{recorded.thread, recorded.call.function}]).Finish();
  recorded.identity =
      recorded.lane_before ? Hasher().Add(*recorded.lane_before).Add(recorded.id).Finish() : recorded.id;
}

bool RecordedProcess::IsSpare(const RecordedCall& recorded, const Step& step) {
  constexpr size_t kMostInARow = 4096;  // Or the search for the next call that is owed could read all the trace.
  const TracedCall& call = recorded.call;
  const bool spare =
      SetsKernel(call.info()) ? call.returned : call.succeeded() && IsPlainWait(call, step, recorded.keys);
  // A program may wait for a callback with no call that shows it.
  if (call.function == Function::kFlush) {
    const auto awaits_event = [](const auto& entry) {
      return entry.second.call->call.function == Function::kSetEventCallback;
    };
    constexpr size_t kFew = 64;
    return spare && (threads() > 1 || (registered_.size() <= kFew && std::ranges::none_of(registered_, awaits_event)));
  }
  // Only its place among its thread's commands tells such a marker from the others.
  if (!call[Role::kNewEvent].null() && threads() > last_call_.count(recorded.thread)) return false;
  size_t& in_a_row = spare_in_a_row_[recorded.thread];
  in_a_row = spare ? (in_a_row + 1) % kMostInARow : 0;
  return in_a_row != 0;
}

void RecordedProcess::ReadCall(TracedCall& call, uint32_t thread) {
  devices_.Note(call);
  Step step = model_.Begin(call);
  if (!IsOrdered(call)) return ReadLookup(call, step, thread);
  if (IsRepeatedFlush(call, step, thread)) return;

  const auto recorded = std::make_shared<RecordedCall>(std::move(call), this, thread);
  recorded->keys = KeysOf(recorded->call, step);
  recorded->spare = IsSpare(*recorded, step);
  recorded->may_be_inherited = rules_.creations() && MakesInheritable(recorded->call);
  if (Object* queue = LaneQueue(recorded->call, step)) {
    const Lane* lane = LaneOf(queue, thread);
    History& history = HistoryOf(*queue);
    if (!history.shared) history.shared = std::make_shared<bool>(false);
    *history.shared |= lane == nullptr && !history.lanes.empty();
    recorded->in_lane = !recorded->spare;
    if (lane != nullptr) recorded->lane_before = lane->tip;
    recorded->shares_queue = history.shared;
  }
  for (const Transfer& transfer : recorded->call.transfers) AddFeeders(transfer, awaiting_data_, *recorded);
  for (const RecordedPtr& feeder : recorded->feeders) {
    recorded->races |=
        feeder->command && feeder->Find(Purpose::kDownload, 0) != nullptr && !step.Follows(*feeder->command);
  }
  ApplyDescriptions(recorded->call, step, recorded->call);
  const Effects effects = EffectsOf(recorded->call, step);
  DescribeUses(*recorded, step, effects);
  order_.Describe(*recorded, step, effects);
  SetTerms(*recorded, effects);
  DescribeOverwrites(*recorded, step, effects);
  Identify(*recorded);
  if (recorded->makes_code() && recorded->call.succeeded()) recorded->code = CodeAfter(*recorded, CodeIn(step));

  model_.End(recorded->call, step);
  if (reading_ != Reading::kHashes) FollowTracedText(*trace_, recorded->call, step);
  Advance(recorded->call, step, recorded, thread);
  DescribeResults(*recorded);
  order_.Add(*recorded, step);
  order_.Learn(recorded->call, step, thread);
  Expect(recorded, step);
  if (tap_) tap_(recorded);
}

void RecordedProcess::ReadLookup(const TracedCall& call, Step& step, uint32_t thread) {
  RecordedPtr recorded;
  const auto keep = [&] {
    recorded = std::make_shared<RecordedCall>(TracedCall(call), this, thread);
    DescribeUses(*recorded, step, Effects());
    return recorded;
  };
  if (tap_) {
    tap_(keep());
  } else if (!call.succeeded() || !IsPlainReferenceChange(call, step)) {
    answers_.Add(call, step, keep);
  }
  model_.End(call, step);
  order_.Learn(call, step, thread);
  if (recorded) DescribeResults(*recorded);
  if (tap_) return;
  for (const ObjectPtr& object : step.destroyed) destroyed_.emplace_back(call.number, object->name);
}

void RecordedProcess::ForgetAnswers(const std::function<bool(ObjectName)>& run_has) {
  constexpr size_t kKept = 256;  // For queries of released objects, and of those alike.
  const uint64_t place = pending_.empty() ? UINT64_MAX : pending_.begin()->first;
  for (int turns = 0; turns < 4 && destroyed_.size() > kKept && destroyed_[kKept].first < place; ++turns) {
    const ObjectName name = destroyed_.front().second;
    destroyed_.pop_front();
    run_has(name) ? void(destroyed_.emplace_back(0, name)) : answers_.Forget(name);
  }
}

void RecordedProcess::DescribeUses(RecordedCall& recorded, const Step& step, const Effects& effects) const {
  recorded.uses.reserve(step.uses.size());
  for (const Use& use : step.uses) {
    const History& content = ContentHistory(use);
    RecordedUse& described = recorded.uses.emplace_back(
        RecordedUse{use.object->name, use.object->name, HistoryOf(*use.object).birth, content.state, use.access});
    described.counts = recorded.keys.Counts(use);
    described.writer = content.writer;
    if (const KernelObject* kernel = As<KernelObject>(use.object)) {
      recorded.kernel_name = kernel->function_name;
      recorded.kernel_text = TextOf(*kernel);
    }
    Memory* memory = As<Memory>(use.object);
    if (memory == nullptr || use.access == Access::kNames) continue;
    described.root = memory->root().name;
  }
  // An unmap is not sure to overwrite anything: the host may have left the mapped bytes as they were.
  for (const ObjectAccess& access : effects.objects) {
    if (!access.exact || effects.kind == EffectKind::kUnmap) continue;
    recorded.uses[access.use].region = access.memory().InRoot(access.region);
  }
  const ObjectPtr& kernel = step.Named(recorded.call, Param::kKernel);
  if (!kernel || !IsOrdered(recorded.call)) return;
  const std::map<uint64_t, RecordedPtr>& arguments = HistoryOf(*kernel).arguments;
  if (recorded.call.info().category == Category::kSetting) {
    const Value& index = recorded.call[Param::kArgIndex];
    const auto earlier = !index.null() && recorded.call.succeeded() ? arguments.find(index.number) : arguments.end();
    if (earlier != arguments.end()) earlier->second->superseded = true;
    return;
  }
  recorded.kernel_arguments.reserve(arguments.size());
  for (const auto& [index, setter] : arguments) {
    setter->launched = true;
    recorded.kernel_arguments.push_back(setter);
  }
}

void RecordedProcess::DescribeResults(RecordedCall& recorded) const {
  for (const ObjectName name : ResultObjects(recorded.call)) {
    const ObjectPtr& object = model_.objects().Find(name);
    recorded.results.emplace_back(name, object ? HistoryOf(*object).birth : Digest{});
  }
}

void RecordedProcess::SetTerms(RecordedCall& recorded, const Effects& effects) const {
  const TracedCall& call = recorded.call;
  const auto marked = [&](Purpose purpose, uint32_t slot, Ranges ranges) {
    for (auto [mark, last] = unchecked_.equal_range(call.number); mark != last; ++mark) {
      if (mark->second->purpose != purpose || mark->second->slot != slot) continue;
      ranges.insert(ranges.end(), mark->second->ranges.begin(), mark->second->ranges.end());
    }
    return Normalized(std::move(ranges));
  };
  if (call.info().Has(Param::kArgValue)) {
    recorded.unchecked_value =
        marked(Purpose::kNone, 0,
               rules_.ForArgument(call[Param::kKernel].object, recorded.kernel_name, call[Param::kArgIndex].number));
    // A hash has no place for each byte, so it is checked whole or not at all.
    if (reading_ == Reading::kHashes && (key_ || !trace_->header().key_id.empty()) && !call[Param::kArgValue].object) {
      const bool whole = Subtract({{0, call[Param::kArgSize].number}}, recorded.unchecked_value).empty();
      recorded.unchecked_value = whole ? Ranges{kEverything} : Ranges{};
    }
  }
  if (call.transfers.empty()) return;
  const std::optional<HostAccess>& own = effects.upload;
  const std::vector<SharedAccess>& shared = effects.shared;
  for (const Transfer& transfer : call.transfers) {
    InputTerms& terms = recorded.terms.emplace_back();
    if (transfer.purpose != Purpose::kUpload) {
      if (IsInput(transfer.purpose) && rules_.source()) terms.unchecked = {kEverything};
      continue;
    }
    const size_t index = transfer.slot - kFirstSharedSlot;
    if (transfer.slot == 0 ? own.has_value() : index < shared.size())
      terms.place = transfer.slot == 0 ? own->place : shared[index].place;
    terms.never_set = marked(Purpose::kUpload, transfer.slot, {});
    terms.unchecked = marked(Purpose::kUpload, transfer.slot, rules_.ForData(transfer.object, terms.place));
  }
}

void RecordedProcess::Expect(const RecordedPtr& recorded, const Step& step) {
  const TracedCall& call = recorded->call;
  pending_.emplace_hint(pending_.end(), call.number, recorded);
  const auto list = [&](const Digest& key) {
    std::list<RecordedPtr>& calls = by_key_[key];
    recorded->listed.emplace_back(key, calls.insert(calls.end(), recorded));
  };
  list(recorded->keys.key);
  const Transfer* upload = recorded->Find(Purpose::kUpload, 0);
  if (upload != nullptr && threads() > 1) list(KeyWithUpload(recorded->keys.key, upload->data));
  if (SetsKernel(call.info()) || IsPlainWait(call, step, recorded->keys))
    list(KeyInThread(recorded->keys.key, recorded->thread));
  if (!recorded->kernel_arguments.empty()) list(KeyInThread(kAnyLaunch, recorded->thread));
  ++shapes_[recorded->keys.shape];
  if (recorded->spare) spare_[recorded->thread].push_back(recorded);
  last_call_[recorded->thread] = call.number;
  if (CanPrint(call.info())) last_work_ = call.number;
  if (std::ranges::any_of(call.transfers, IsAwaited)) {
    recorded->command = step.command;
    awaiting_data_.emplace(call.number, recorded);
  }
  if (call[Role::kCallback].null()) return;
  registered_.emplace(call.number, Registered{recorded, Model::PinForCallback(call, step)});
}

void RecordedProcess::ReadLateData(LateData& late) {
  if (late.transfer.purpose == Purpose::kChanged) changed_sources_.insert(late.call);
  if (late.transfer.purpose == Purpose::kPrinted && reading_ == Reading::kReplay)
    printed_[late.call].push_back(late.transfer);
  const auto found = awaiting_data_.find(late.call);
  if (found == awaiting_data_.end() || IsAwaited(late.transfer)) return;
  RecordedCall& recorded = *found->second;
  if (late.transfer.purpose == Purpose::kSeen) return void(recorded.seen = late.transfer);
  AddFeeders(late.transfer, awaiting_data_, recorded);
  for (Transfer& transfer : recorded.call.transfers) {
    if (IsAwaited(transfer) && transfer.purpose == late.transfer.purpose && transfer.slot == late.transfer.slot) {
      transfer = std::move(late.transfer);
      break;
    }
  }
  if (std::ranges::any_of(recorded.call.transfers, IsAwaited)) return;
  recorded.command = nullptr;
  awaiting_data_.erase(found);
}

void RecordedProcess::BeginCallback(const CallbackBegin& begin, uint32_t thread) {
  const auto found = registered_.find(begin.call);
  if (found == registered_.end()) return;
  const RecordedPtr& recorded = found->second.call;
  const bool inside_ordered = begin.inside_call != 0 && begin.inside_call == LastCallOf(thread);
  recorded->firings.push_back(std::make_shared<Firing>(
      Firing{begin, tick_, 0, inside_ordered ? begin.inside_call : LastCallOf(recorded->thread)}));
  fired_.push_back(recorded);
}

void RecordedProcess::EndCallback(const CallbackEnd& end) {
  const auto found = registered_.find(end.call);
  if (found == registered_.end()) return;
  RecordedCall& recorded = *found->second.call;
  const auto open = std::ranges::find(recorded.firings, 0, &Firing::end_tick);
  if (open != recorded.firings.end()) (*open)->end_tick = tick_;
  if (CallbackRepeats(recorded.call.function)) return;
  if (found->second.subject) model_.objects().Unpin(found->second.subject);
  registered_.erase(found);
}

Digest KeyWithUpload(const Digest& key, const Data& upload) { return Hasher().Add(key).Add(upload).Finish(); }

Digest KeyInThread(const Digest& key, uint32_t thread) { return Hasher().Add(key).Add(thread).Finish(); }

void RefuseCheckpoint(const TraceReader& trace) {
  throw FileError(
      Format("{} can't be replayed: it starts in the middle of a run, with a checkpoint, and a program starts at the "
             "beginning. 'cltape rerun' runs it",
             Quote(trace.path())));
}

const Transfer* RecordedProcess::Await(const RecordedCall& call, Purpose purpose, uint32_t slot) {
  const Transfer* transfer = call.Find(purpose, slot);
  if (transfer == nullptr) return nullptr;
  while (IsAwaited(*transfer) && ReadOne(true)) {
  }
  return transfer->state == Transfer::State::kStored ? transfer : nullptr;
}

Data RecordedProcess::Keep(std::string_view bytes) { return MakeData(bytes, chunks_->sink()); }

std::vector<Transfer> RecordedProcess::TakePrinted(uint64_t call) {
  const size_t most = pending_.size() + kGlance;
  while (last_work_ == call && pending_.size() < most && ReadOne(true)) {
  }
  std::vector<Transfer> printed;
  for (const uint64_t work : {may_print_more_, call}) {
    if (auto entry = printed_.extract(work)) std::ranges::move(entry.mapped(), std::back_inserter(printed));
  }
  if (last_work_ == call) may_print_more_ = call;
  return printed;
}

const CachedPrograms& RecordedProcess::cached() { return cached_ ? *cached_ : cached_.emplace(*trace_, *this); }

bool RecordedProcess::KeptSource(uint64_t call) {
  if (trace_->header().unevaluated_includes) return false;  // It began in format 1.0, which doesn't say.
  return !ReadUntil([&] { return changed_sources_.contains(call); });
}

const std::list<RecordedPtr>& RecordedProcess::WithKey(const Digest& key) const {
  const auto found = by_key_.find(key);
  return found != by_key_.end() ? found->second : no_calls_;
}

std::vector<RecordedPtr> RecordedProcess::SettingsOfNextLaunches(const Digest& key) const {
  std::vector<RecordedPtr> settings;
  for (const auto& [thread, last] : last_call_) {
    const std::list<RecordedPtr>& launches = WithKey(KeyInThread(kAnyLaunch, thread));
    if (launches.empty()) continue;
    std::ranges::copy_if(launches.front()->kernel_arguments, std::back_inserter(settings),
                         [&](const RecordedPtr& setting) { return setting->keys.key == key; });
  }
  return settings;
}

void RecordedProcess::Remove(const RecordedPtr& call) {
  constexpr size_t kEarlierSettings = 64;
  call->consumed = true;
  if (call->completion) call->completion->matched = true;
  for (const auto& [key, place] : std::exchange(call->listed, {})) {
    const auto alike = by_key_.find(key);
    alike->second.erase(place);
    if (alike->second.empty()) by_key_.erase(alike);
  }
  if (--shapes_[call->keys.shape] == 0) shapes_.erase(call->keys.shape);
  pending_.erase(call->call.number);
  if (!SetsKernel(call->call.info()) || !call->call.returned) return;
  std::deque<RecordedPtr>& earlier = settings_[call->keys.key];
  if (earlier.empty() || earlier.back()->id != call->id) earlier.push_back(call);
  if (earlier.size() > kEarlierSettings) earlier.pop_front();
}

std::vector<RecordedPtr> RecordedProcess::Consume(const RecordedPtr& call) {
  if (call->consumed) return {};
  recent_.push_back(call);
  if (recent_.size() > kRecentCalls) recent_.pop_front();
  const RecordedPtr consumed = recent_.back();  // The argument may lie in one of the lists.
  const uint64_t number = consumed->call.number;
  Remove(consumed);
  std::vector<RecordedPtr> passed;
  const bool passes = !consumed->optional() || consumed->call.info().category >= Category::kCommand;
  for (std::deque<RecordedPtr>& spare = spare_[consumed->thread]; !spare.empty(); spare.pop_front()) {
    const RecordedPtr& next = spare.front();
    if (next->consumed) continue;
    if (!passes || next->call.number > number || pending_.contains(next->previous)) break;
    Remove(next);
    if (!SetsKernel(next->call.info())) passed.push_back(next);
  }
  // Those that the program has passed by can still be matched, but are not what it is expected to do next.
  while (!pending_.empty() && pending_.begin()->first < number && pending_.begin()->second->never_owed()) {
    pending_.erase(pending_.begin());
  }
  return passed;
}

std::vector<RecordedPtr> RecordedProcess::PassWaits(uint32_t thread) {
  std::vector<RecordedPtr> passed;
  for (const RecordedPtr& next : spare_[thread]) {
    if (next->consumed) continue;
    if (next->call.info().category != Category::kWait || pending_.contains(next->previous)) break;
    Remove(passed.emplace_back(next));
  }
  return passed;
}

// A call without a result is owed only if the process ended in it: others were merely under way.
RecordedPtr RecordedProcess::FirstOwed(uint64_t from) {
  for (;;) {
    const auto next = pending_.upper_bound(none_owed_until_);
    if (next == pending_.end()) {
      if (!ReadOne(true)) return nullptr;
      continue;
    }
    RecordedPtr call = next->second;
    const bool owed = !call->optional() && (call->call.returned || ExitInside(*call));
    const bool any_may_flush = call->call.function == Function::kFlush && call->call.succeeded() && threads() > 1;
    if (owed && !any_may_flush && call->call.number >= from) return call;
    none_owed_until_ = call->call.number;
    if (owed) Consume(call);
  }
}

uint64_t RecordedProcess::LastCallOf(uint32_t thread) const {
  const auto found = last_call_.find(thread);
  return found != last_call_.end() ? found->second : 0;
}

std::optional<int> RecordedProcess::ExitInside(const RecordedCall& call) {
  ReadUntil([&] { return exit_.has_value(); });
  if (!exit_ || exit_->inside_call != call.call.number) return std::nullopt;
  return exit_->status;
}

}  // namespace cltape
