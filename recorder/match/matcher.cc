#include "recorder/match/matcher.h"

namespace cltape {
namespace {

struct Binding {
  ObjectName recorded;
};

// Where several recorded calls would do, these say which is likeliest to be the same one, weightiest first.
constexpr int kOwnLane = 4;
constexpr int kExactInputs = 2;
constexpr int kSameThread = 1;
constexpr int kBestRank = kOwnLane | kExactInputs | kSameThread;

void AddWork(Digest& work, const RecordedCall& call) {
  if (call.call.returned && !call.optional()) work = {work.low + call.identity.low, work.high + call.identity.high};
}

InputComparison Compare(const Attempt& attempt, const RecordedCall& recorded) {
  ApplyDescriptions(attempt.call, attempt.step, recorded.call);
  InputComparison inputs = CompareInputs(recorded, attempt.call, attempt.keys, attempt.inputs);
  // A macro in one file can see the layout of another.
  if (!recorded.code || !recorded.code->traits.sees_layout || recorded.call.info().category != Category::kBuild)
    return inputs;
  const auto is_respaced = [](const Use& use) { return HistoryOf(*use.object).respaced; };
  const bool other_files = recorded.Find(Purpose::kHeader, 0) != nullptr ||
                           !recorded.call[Param::kInputHeaders].null() ||
                           TraitsOf(recorded.call[Role::kOptions].bytes).sees_layout;
  if (other_files && (inputs.respaced || std::ranges::any_of(attempt.step.uses, is_respaced)) &&
      !recorded.process->rules().source())
    inputs.differences.push_back({.kind = InputDifference::Kind::kLayout});
  return inputs;
}

// A setting that no recorded launch took may have any value, but then a launch of this run must not take it.
RecordedPtr WithValueOf(const CallRecord& call, const RecordedCall& recorded) {
  auto changed = std::make_shared<RecordedCall>(recorded);
  changed->consumed = true;
  changed->listed.clear();
  changed->call.arguments = call.arguments;
  changed->id = Hasher().Add(recorded.id).Finish();
  return changed;
}

}  // namespace

bool Matcher::FitsLane(const RecordedCall& recorded, Object* queue) {
  if (queue == nullptr || !recorded.in_lane) return true;
  const std::vector<Lane>& lanes = HistoryOf(*queue).lanes;
  if (recorded.lane_before) return std::ranges::find(lanes, *recorded.lane_before, &Lane::tip) != lanes.end();
  // If this queue has had work of that thread, the recorded one was another.
  return std::ranges::find(lanes, recorded.thread, &Lane::recorded_thread) == lanes.end();
}

bool Matcher::IsOwn(const Attempt& attempt, const RecordedCall& recorded) const {
  const auto last = affinity_.find(attempt.thread);
  return last == affinity_.end() || last->second == recorded.thread;
}

const std::list<RecordedPtr>& Matcher::OwnWithKey(const Attempt& attempt) const {
  const auto last = affinity_.find(attempt.thread);
  return process_->WithKey(last == affinity_.end() ? attempt.keys.key : KeyInThread(attempt.keys.key, last->second));
}

void Matcher::ReadToOwnNext(const Attempt& attempt, size_t limit) {
  const auto last = affinity_.find(attempt.thread);
  if (last == affinity_.end() || process_->threads() == 1) return;
  process_->ReadUntil([&] { return process_->pending().contains(process_->order().LastOwedBy(last->second)); }, limit);
}

int Matcher::Rank(const Attempt& attempt, const RecordedCall& recorded, const InputComparison& inputs) const {
  bool own_lane = true;
  if (Object* queue = recorded.in_lane ? LaneQueue(attempt.call, attempt.step) : nullptr) {
    const bool has_that_lane = std::ranges::any_of(HistoryOf(*queue).lanes, [&](const Lane& lane) {
      return lane.owner == attempt.thread && (!recorded.lane_before || lane.tip == *recorded.lane_before);
    });
    own_lane = has_that_lane == recorded.lane_before.has_value();
  }
  return (own_lane ? kOwnLane : 0) | (inputs.exact ? kExactInputs : 0) | (IsOwn(attempt, recorded) ? kSameThread : 0);
}

Match Matcher::Find(const Attempt& attempt) {
  // Or a thread that is ahead would go over to the calls of one that works alike, and then search long for each.
  ReadToOwnNext(attempt, RecordedProcess::kGlance);
  if (IsPlainWait(attempt.call, attempt.step, attempt.keys)) return FindWait(attempt);
  Match match = SetsKernel(attempt.call.info()) ? FindSetting(attempt) : SearchByUpload(attempt);
  if (match.outcome == Match::Outcome::kMatched) return match;
  const bool read_to_the_end = process_->ended();
  match = Search(attempt, attempt.keys.key);
  // Reading on may have shown that the queue is shared.
  if (match.outcome != Match::Outcome::kMatched && !read_to_the_end && process_->threads() > 1)
    match = Search(attempt, attempt.keys.key);
  return match;
}

// It stands for a recorded wait in the same place, so that it gets that one's status, text and callbacks.
Match Matcher::FindWait(const Attempt& attempt) {
  process_->FirstOwed();
  if (process_->threads() > 1 || !affinity_.contains(attempt.thread))
    process_->ReadUntil([&] { return process_->pending().size() > RecordedProcess::kGlance; });
  Match match{Match::Outcome::kUnrecorded};
  if (process_->threads() > 1 && !attempt.call[Role::kNewEvent].null()) {
    // It must be the right thread's, for its times and its callbacks.
    const Match marker = Search(attempt, attempt.keys.key);
    return marker.outcome == Match::Outcome::kMatched ? marker : match;
  }
  const auto is_due = [&](const RecordedPtr& recorded) { return !process_->pending().contains(recorded->previous); };
  // Mostly this is it, however many waits other threads have yet to make.
  if (const std::list<RecordedPtr>& own = OwnWithKey(attempt); !own.empty() && is_due(own.front()))
    return {Match::Outcome::kMatched, own.front()};
  for (const RecordedPtr& recorded : process_->WithKey(attempt.keys.key)) {
    const bool due = is_due(recorded);
    if (due && (IsOwn(attempt, *recorded) || (!recorded->spare && !match.recorded)))
      match = {Match::Outcome::kMatched, recorded};
    if (IsOwn(attempt, *recorded) && (due || affinity_.contains(attempt.thread))) break;
  }
  // Nothing says what a driver would make of a command that has failed.
  if (!match.recorded && std::ranges::any_of(attempt.step.waits, &Command::failed))
    return Search(attempt, attempt.keys.key);
  return match;
}

// A recorded setting that no launch took accepts any value, so it must not stand in for one that has this very value.
// That one may be unread, if this thread is far ahead of the others, or belong to another that began alike.
Match Matcher::FindSetting(const Attempt& attempt) {
  const auto is_exact = [](const Match& match) {
    return match.outcome == Match::Outcome::kMatched && !match.inputs.unused;
  };
  Match own = FindOwnSetting(attempt);
  if (is_exact(own) || process_->threads() == 1 || process_->keeps_order()) return own;
  ReadToOwnNext(attempt, SIZE_MAX);
  own = FindOwnSetting(attempt);
  if (is_exact(own)) return own;
  // A thread that works alike may have taken this setting, and then another thread's launch.
  for (const RecordedPtr& recorded : process_->SettingsOfNextLaunches(attempt.keys.key)) {
    if (!recorded->consumed) continue;
    InputComparison inputs = Compare(attempt, *recorded);
    if (inputs.differences.empty() && !inputs.unused) return {Match::Outcome::kMatched, recorded, std::move(inputs)};
  }
  if (!own.inputs.unused) return own;
  Match other = Search(attempt, attempt.keys.key);
  return is_exact(other) ? other : own;
}

// The thread's next such setting, or else one that the program has made before.
Match Matcher::FindOwnSetting(const Attempt& attempt) {
  constexpr size_t kLookAhead = 8;
  const Digest& key = attempt.keys.key;
  if (process_->keeps_order()) return {};
  process_->FirstOwed();
  if (process_->threads() > 1)
    process_->ReadUntil([&] { return process_->pending().size() > RecordedProcess::kGlance; });
  Match match;
  const auto fits = [&](const RecordedPtr& recorded) {
    InputComparison inputs = Compare(attempt, *recorded);
    if (!inputs.differences.empty() || (inputs.unused && (match.recorded || recorded->consumed))) return false;
    match = {Match::Outcome::kMatched, recorded, std::move(inputs)};
    return !match.inputs.unused;
  };
  size_t tried = 0;
  for (const RecordedPtr& recorded : OwnWithKey(attempt)) {
    if (fits(recorded)) return match;
    if (!match.recorded || ++tried == kLookAhead) break;
    process_->ReadUntil([&] { return process_->WithKey(key).size() > kLookAhead; }, RecordedProcess::kGlance);
  }
  if (const ObjectPtr& kernel = attempt.step.Named(attempt.call, Param::kKernel); kernel) {
    const auto& arguments = HistoryOf(*kernel).arguments;
    const auto present = arguments.find(SettingOf(attempt.call));
    if (present != arguments.end() && present->second->keys.key == key && fits(present->second)) return match;
  }
  const std::deque<RecordedPtr>& earlier = process_->EarlierSettings(key);
  for (auto recorded = earlier.rbegin(); recorded != earlier.rend() && !fits(*recorded);) ++recorded;
  return match;
}

// Many threads may begin alike, and differ in the data that they send.
Match Matcher::SearchByUpload(const Attempt& attempt) {
  constexpr size_t kFew = 8;
  const std::list<RecordedPtr>& alike = process_->WithKey(attempt.keys.key);
  if (process_->threads() == 1 || process_->keeps_order() || alike.size() <= kFew) return {};
  const RecordedCall& first = *alike.front();
  const Transfer* upload = first.Find(Purpose::kUpload, 0);
  if (upload == nullptr || upload->state != Transfer::State::kStored) return {};
  ApplyDescriptions(attempt.call, attempt.step, first.call);
  attempt.inputs.Describe(first.call.descriptions);
  const Input* now = attempt.inputs.Get(Purpose::kUpload, 0);
  return now != nullptr ? Search(attempt, KeyWithUpload(attempt.keys.key, now->content.data)) : Match{};
}

Match Matcher::Search(const Attempt& attempt, const Digest& key) {
  Match best;
  int best_rank = -1;
  size_t patience = RecordedProcess::kGlance;
  std::set<uint32_t> settled;  // Threads whose first fitting call has been seen.
  bool waits_for_others = false;
  RecordedPtr held_back;
  std::string first_lack;

  // Comparing inputs can read on in the recorded process, which adds to the list but takes nothing from it.
  const std::list<RecordedPtr>* candidates = nullptr;
  std::list<RecordedPtr>::const_iterator last;
  while (best_rank < 0 || patience-- > 0) {
    if (candidates == nullptr ? process_->WithKey(key).empty() : std::next(last) == candidates->end()) {
      if ((best_rank >= 0 && process_->pending().size() > RecordedProcess::kGlance) || !process_->ReadOne()) break;
      continue;
    }
    last = candidates == nullptr ? (candidates = &process_->WithKey(key))->begin() : std::next(last);
    const RecordedPtr& recorded = *last;
    if (settled.contains(recorded->thread)) continue;
    if (std::string lack = order_.Lack(attempt.step, *recorded, attempt.thread); !lack.empty()) {
      if (!held_back && !best.recorded) std::tie(held_back, first_lack) = std::pair(recorded, std::move(lack));
      waits_for_others = true;
      continue;
    }
    // Only a better one is worth the comparison of its inputs.
    if (Rank(attempt, *recorded, {}) <= best_rank) continue;
    InputComparison inputs = Compare(attempt, *recorded);
    const int rank = Rank(attempt, *recorded, inputs);
    const bool takes_any_value = inputs.unused;
    if (!inputs.differences.empty()) {
      const bool likelier = !best.recorded || (best_rank < 0 && Rank(attempt, *best.recorded, best.inputs) < rank);
      if (likelier) best = {Match::Outcome::kInputsDiffer, recorded, std::move(inputs)};
      if (process_->keeps_order() && process_->threads() == 1) break;
      if (process_->keeps_order()) settled.insert(recorded->thread);
      continue;
    }
    // A later call that accepts any bytes must not stand in for one that was changed.
    if (!inputs.exact && best.recorded && process_->threads() == 1) continue;
    if (rank > best_rank) best = {Match::Outcome::kMatched, recorded, std::move(inputs)};
    best_rank = std::max(rank, best_rank);
    if (best_rank == kBestRank || process_->threads() == 1) break;
    if ((rank & kOwnLane) != 0 && !takes_any_value) settled.insert(recorded->thread);
  }
  if (best_rank >= 0) return best;
  if (held_back) return {Match::Outcome::kNotYet, nullptr, {}, held_back, first_lack};

  const bool window_full = !process_->ended();
  if (best.recorded && (process_->threads() == 1 || (!waits_for_others && !window_full))) return best;
  if (waits_for_others || window_full || process_->HasShape(attempt.keys.shape)) best.outcome = Match::Outcome::kNotYet;
  return best;
}

std::vector<RecordedPtr> Matcher::Commit(const CallRecord& call, const Step& step, const Match& match,
                                         uint64_t thread) {
  const RecordedPtr& recorded = match.recorded;
  order_.Add(call, step, recorded.get(), thread);
  if (!recorded) return {};
  Advance(call, step, match.inputs.unused ? WithValueOf(call, *recorded) : recorded, thread);
  if (match.inputs.respaced && call.info().Has(Param::kStrings) && !step.created.empty())
    HistoryOf(*step.created[0]).respaced = true;
  if (recorded->consumed) return {};
  AddWork(work_, *recorded);
  if (!recorded->spare) affinity_[thread] = recorded->thread;
  std::vector<ObjectPtr> objects;
  objects.reserve(step.uses.size() + step.created.size());
  ForEachPairOfUses(step, *recorded, [&](const Use& use, const RecordedUse&) { objects.push_back(use.object); });
  objects.resize(std::ranges::count(recorded->uses, true, &RecordedUse::counts));
  objects.insert(objects.end(), step.created.begin(), step.created.end());
  BindAll(objects, *recorded, false);
  if (logs_ && log_.size() == RecordedProcess::kWindow) {
    logs_ = false;
    log_ = {};
  }
  if (logs_ && !recorded->optional())
    log_.push_back({recorded->keys.key, recorded->identity, {objects.begin(), objects.end()}, step.command});
  return process_->Consume(recorded);
}

RunOrder::Learned Matcher::Learn(const CallRecord& call, const Step& step, uint64_t thread) {
  RunOrder::Learned learned = order_.Learn(call, step, thread, *process_);
  // A flush that is owed for a callback's sake may have been made earlier, or by a wait.
  const RecordedPtr owed = IsOrdered(call) ? process_->FirstOwed() : nullptr;
  if (!owed || owed->call.function != Function::kFlush || !owed->call.succeeded()) return learned;
  const ObjectPtr queue = Counterpart(owed->uses.at(0).name);
  if (queue && FlushesOf(*queue)->flushed == FlushesOf(*queue)->enqueued) process_->Consume(owed);
  return learned;
}

std::vector<RecordedPtr> Matcher::PassWaits(uint64_t thread) {
  const auto recorded = affinity_.find(thread);
  process_->FirstOwed();
  return recorded != affinity_.end() && order_.idle() ? process_->PassWaits(recorded->second)
                                                      : std::vector<RecordedPtr>();
}

void Matcher::BindAll(const std::vector<ObjectPtr>& objects, const RecordedCall& recorded, bool past) {
  size_t i = 0;
  for (const RecordedUse& use : recorded.uses) {
    if (!use.counts) continue;
    const ObjectPtr& object = objects[i++];
    if (!object) continue;
    // Naming an object that was made alike, but has had other calls since, doesn't make it the other.
    const bool same_state = past || use.access != Access::kNames || ContentHistory({object}).state == use.state;
    if (HistoryOf(*object).birth == use.birth && same_state) Bind(object, use.name);
  }
  for (; i < objects.size(); ++i) {
    if (!objects[i]) continue;
    for (const auto& [name, birth] : recorded.results) {
      if (birth == HistoryOf(*objects[i]).birth) Bind(objects[i], name);
    }
  }
}

ObjectName Matcher::RecordedName(const Object& object) const {
  const Binding* binding = object.FindPart<Binding>();
  return binding != nullptr && binding->recorded ? binding->recorded : object.name;
}

ObjectPtr Matcher::Counterpart(ObjectName recorded) const {
  const auto found = counterparts_.find(recorded);
  return found != counterparts_.end() ? found->second.lock() : nullptr;
}

void Matcher::Bind(const ObjectPtr& object, ObjectName recorded) {
  ObjectName& name = object->Part<Binding>().recorded;
  if (name == recorded) return;
  // The two were alike, and taken for each other.
  const ObjectPtr other = Counterpart(recorded);
  if (other) other->Part<Binding>().recorded = name;
  if (name && other) counterparts_[name] = other;
  if (name && !other) counterparts_.erase(name);
  name = recorded;
  counterparts_[recorded] = object;
}

void Matcher::Forget(const Object& object) {
  const auto found = counterparts_.find(RecordedName(object));
  if (found != counterparts_.end() && found->second.lock().get() == &object) counterparts_.erase(found);
}

bool Matcher::SameTarget(ObjectName recorded, const ObjectPtr& now) const {
  const ObjectPtr counterpart = Counterpart(recorded);
  if (!now || !counterpart) return now && RecordedName(*now) == recorded;
  // Threads may have taken each other's allocations, until a call on these tells them apart.
  return counterpart == now || (process_->threads() > 1 && HistoryOf(*counterpart).birth == HistoryOf(*now).birth);
}

bool Matcher::Switch(RecordedProcess& other, const std::function<bool()>& accept) {
  if (!logs_) return false;
  std::vector<RecordedPtr> again;
  for (const Logged& logged : log_) {
    RecordedPtr found;
    other.ReadUntil([&] {
      for (const RecordedPtr& call : other.WithKey(logged.key)) {
        if (!found && call->identity == logged.identity) found = call;
      }
      return found != nullptr;
    });
    if (!found) return false;
    other.Consume(found);
    again.push_back(found);
  }
  RecordedProcess* before = std::exchange(process_, &other);
  if (!accept()) {
    process_ = before;
    return false;
  }
  for (size_t i = 0; i < log_.size(); ++i) {
    std::vector<ObjectPtr> objects;
    for (const auto& object : log_[i].objects) objects.push_back(object.lock());
    BindAll(objects, *again[i], true);
    RunOrder::Rebind(log_[i].command.lock(), *again[i]);
  }
  return true;
}

Digest TotalWork(RecordedProcess& process) {
  Digest work;
  while (const RecordedPtr call = process.FirstOwed()) {
    AddWork(work, *call);
    process.Consume(call);
  }
  return work;
}

}  // namespace cltape
