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

}  // namespace

bool Matcher::FitsLane(const RecordedCall& recorded, Object* queue) {
  if (queue == nullptr || !recorded.in_lane) return true;
  const std::vector<Lane>& lanes = HistoryOf(*queue).lanes;
  if (recorded.lane_before) return std::ranges::find(lanes, *recorded.lane_before, &Lane::tip) != lanes.end();
  // If this queue has had work of that thread, the recorded one was another.
  return std::ranges::find(lanes, recorded.thread, &Lane::recorded_thread) == lanes.end();
}

bool Matcher::IsDue(const Attempt& attempt, const RecordedCall& recorded) {
  for (size_t i = 0; i < std::min(recorded.uses.size(), attempt.step.uses.size()); ++i) {
    if (!recorded.uses[i].after_wait) continue;
    for (const auto& [queue, command] : Conflicts(attempt.step.uses[i])) {
      if (!attempt.step.Follows(*command)) return false;
    }
  }
  // Threads that share a queue may deal out their work anew, and hold locks while they enqueue it.
  return FitsLane(recorded, LaneQueue(attempt.call, attempt.step)) || *recorded.shares_queue;
}

int Matcher::Rank(const Attempt& attempt, const RecordedCall& recorded, const InputComparison& inputs) const {
  bool own_lane = true;
  if (Object* queue = recorded.in_lane ? LaneQueue(attempt.call, attempt.step) : nullptr) {
    const bool has_that_lane = std::ranges::any_of(HistoryOf(*queue).lanes, [&](const Lane& lane) {
      return lane.owner == attempt.thread && (!recorded.lane_before || lane.tip == *recorded.lane_before);
    });
    own_lane = has_that_lane == recorded.lane_before.has_value();
  }
  const auto last = affinity_.find(attempt.thread);
  const bool same_thread = last == affinity_.end() || last->second == recorded.thread;
  return (own_lane ? kOwnLane : 0) | (inputs.exact ? kExactInputs : 0) | (same_thread ? kSameThread : 0);
}

Match Matcher::Find(const Attempt& attempt) {
  Object* flushed = attempt.call.function == Function::kFlush ? attempt.step.queue.get() : nullptr;
  const auto is_free = [&] { return flushed != nullptr && IsFreeFlush(HistoryOf(*flushed)); };
  if (is_free()) {
    // Those that were read before the queue turned out to be shared are still owed.
    for (const RecordedPtr& recorded : process_->WithKey(attempt.keys.key)) {
      if (recorded->shares_queue == HistoryOf(*flushed).shared && *recorded->shares_queue)
        return {Match::Outcome::kMatched, recorded};
    }
    return {Match::Outcome::kRepeatedFlush};
  }
  const bool read_to_the_end = process_->ended();
  Match match = SearchByUpload(attempt);
  if (match.outcome != Match::Outcome::kMatched) match = Search(attempt, attempt.keys.key);
  // Reading on may have shown that the queue is shared.
  if (match.outcome != Match::Outcome::kMatched && !read_to_the_end && process_->threads() > 1)
    match = Search(attempt, attempt.keys.key);
  // With no other work on it yet, a flush has nothing to send.
  const bool idle = flushed != nullptr && HistoryOf(*flushed).lanes.empty() && process_->threads() > 1;
  return match.outcome != Match::Outcome::kMatched && (idle || is_free()) ? Match{Match::Outcome::kRepeatedFlush}
                                                                          : match;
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
    if (!IsDue(attempt, *recorded)) {
      waits_for_others = true;
      continue;
    }
    // Only a better one is worth the comparison of its inputs.
    if (Rank(attempt, *recorded, {}) <= best_rank) continue;
    ApplyDescriptions(attempt.call, attempt.step, recorded->call);
    InputComparison inputs = CompareInputs(*recorded, attempt.call, attempt.keys, attempt.inputs);
    const int rank = Rank(attempt, *recorded, inputs);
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
    if ((rank & kOwnLane) != 0) settled.insert(recorded->thread);
  }
  if (best_rank >= 0) return best;

  const bool window_full = !process_->ended();
  if (best.recorded && (process_->threads() == 1 || (!waits_for_others && !window_full))) return best;
  if (waits_for_others || window_full || process_->HasShape(attempt.keys.shape)) best.outcome = Match::Outcome::kNotYet;
  return best;
}

void Matcher::Commit(const CallRecord& call, const Step& step, const RecordedPtr& recorded, uint64_t thread) {
  Advance(call, step, recorded, thread);
  AddWork(work_, *recorded);
  affinity_[thread] = recorded->thread;
  std::vector<ObjectPtr> objects;
  objects.reserve(step.uses.size() + step.created.size());
  for (const Use& use : step.uses) objects.push_back(use.object);
  objects.resize(recorded->uses.size());
  objects.insert(objects.end(), step.created.begin(), step.created.end());
  BindAll(objects, *recorded, false);
  if (logs_ && log_.size() == RecordedProcess::kWindow) {
    logs_ = false;
    log_ = {};
  }
  if (logs_ && !recorded->optional())
    log_.push_back({recorded->keys.key, recorded->identity, {objects.begin(), objects.end()}});
  process_->Consume(recorded);
}

void Matcher::BindAll(const std::vector<ObjectPtr>& objects, const RecordedCall& recorded, bool past) {
  const size_t uses = recorded.uses.size();
  for (size_t i = 0; i < objects.size(); ++i) {
    if (!objects[i]) continue;
    if (i < uses) {
      const RecordedUse& use = recorded.uses[i];
      // Naming an object that was made alike, but has had other calls since, doesn't make it the other.
      const bool same_state = past || use.access != Access::kNames || ContentHistory({objects[i]}).state == use.state;
      if (HistoryOf(*objects[i]).birth == use.birth && same_state) Bind(objects[i], use.name);
      continue;
    }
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
