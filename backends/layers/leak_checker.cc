#include "cltape/leak_checker.h"

#include <algorithm>
#include <deque>
#include <map>
#include <ostream>
#include <unordered_map>

#include "base/os/forks.h"
#include "base/text/text.h"
#include "cltape/handles.h"
#include "model/decode/live_model.h"
#include "model/effects/effects.h"
#include "model/places/call_place.h"
#include "model/state/call_notes.h"

namespace cltape {
namespace {

// A second release is recognised until so many other objects have been released.
constexpr size_t kReleasesRemembered = 16384;

// The program's references to one object.
struct Holding {
  int64_t count = 0;    // Can be negative for an object that was created and retained out of our sight.
  int64_t refused = 0;  // Releases that failed through no fault of the program.
  int64_t forgiven = 0;
  CallRecord first;  // The call that created it, or else the first one that retained it.
  uint64_t last_retain = 0;
  uint64_t last_release = 0;

  int64_t left() const { return count - refused - forgiven; }
};

bool IsBackendsFault(cl_int status) {
  return status == CL_OUT_OF_RESOURCES || status == CL_OUT_OF_HOST_MEMORY || status == CL_DEVICE_NOT_AVAILABLE;
}

// The objects, or the SVM pointers, of which the call drops a reference.
std::vector<const Value*> Released(const CallRecord& call) {
  if (FreesSvm(call.info())) return {&call[Param::kSvmPtr]};
  if (call.info().category == Category::kRelease) return {&call.arguments.front()};
  std::vector<const Value*> pointers;
  if (RuleOf(call.function).kind == EffectKind::kFree && call[Role::kCallback].null()) {
    for (const Value& pointer : call[Param::kSvmPointers].items) pointers.push_back(&pointer);
  }
  return pointers;
}

std::string ListOf(const std::vector<Leak>& leaks) {
  std::vector<std::string> lines;
  for (size_t i = 0; i < std::min(leaks.size(), LeakError::kMaxListed); ++i) lines.push_back(leaks[i].message);
  if (leaks.size() > lines.size()) lines.push_back(Format("leak: and {} more", leaks.size() - lines.size()));
  return Join(lines, "\n");
}

}  // namespace

LeakError::LeakError(const std::vector<Leak>& leaks) : Error(ListOf(leaks)) {}

class LeakChecker::Impl {
 public:
  explicit Impl(std::function<void(const Leak&)> on_double_release)
      : on_double_release_(std::move(on_double_release)) {}

  void Handle(Backend& next, Call& call) {
    CallRecord record;
    const CallPlace place = CallPlace::Here(call.function());
    std::unique_lock lock(mutex_);
    Step step = model_.Enter(call, record);
    places_.Note(record.number, place);
    std::optional<Leak> twice = FindDoubleRelease(record);
    if (twice) {
      CallNotes::Explain(twice->message);
      twice->message += places_.LinesFor(twice->message);
      double_releases_.emplace(record.number, *twice);
    }
    lock.unlock();

    if (twice) {
      if (on_double_release_) on_double_release_(*twice);
      return call.Fail(twice->object.kind == ObjectKind::kSvm ? CL_INVALID_VALUE
                                                              : InvalidHandleError(twice->object.kind));
    }
    const CallNotes notes(record.number);
    ObservedCall observed(call);
    Invoke(next, observed.call());

    lock.lock();
    model_.Leave(observed, record, step);
    Model::Learn(record, step);
    CountReferences(record, step);
    CountMaps(record);
  }

  std::vector<Leak> Leaks() {
    const std::lock_guard lock(mutex_);
    std::multimap<uint64_t, Leak> found = double_releases_;
    for (const auto& [name, object] : held_) {
      const Holding& holding = object->Part<Holding>();
      found.emplace(holding.first.number, Leak{LeakKind::kObject, name, Describe(*object, holding), object->handle});
    }
    for (const auto& [place, call] : maps_) {
      const std::string what = place.first ? ToString(place.first) : "host memory";
      found.emplace(call.number, Leak{LeakKind::kMap, place.first,
                                      Format("leak: {} was never unmapped; call {} mapped it: {}", what, call.number,
                                             FormatEntry(call, model_.label))});
    }
    std::vector<Leak> leaks;
    leaks.reserve(found.size());
    for (auto& [number, leak] : found) {
      if (leak.kind != LeakKind::kDoubleRelease) leak.message += places_.LinesFor(leak.message);
      leaks.push_back(std::move(leak));
    }
    return leaks;
  }

  bool HoldsAny() {
    const std::lock_guard lock(mutex_);
    return !held_.empty() || !maps_.empty();
  }

  void Clear() {
    const std::lock_guard lock(mutex_);
    for (const auto& [name, object] : held_) object->Part<Holding>().forgiven += object->Part<Holding>().left();
    held_.clear();
    maps_.clear();
    double_releases_.clear();
  }

 private:
  std::optional<Leak> FindDoubleRelease(const CallRecord& call) {
    for (const Value* value : Released(call)) {
      ObjectPtr object = model_.objects().Find(value->object);
      if (const auto freed = freed_svm_.find(value->pointer); !object && freed != freed_svm_.end()) {
        object = freed->second;
      }
      const Holding* holding = object ? object->FindPart<Holding>() : nullptr;
      if (holding == nullptr || object->origin != Object::Origin::kCreated || holding->count > 0) continue;
      return Leak{
          LeakKind::kDoubleRelease, object->name,
          Format("leak: {} was released once too often; call {} ({}) came after call {} had dropped the last "
                 "reference, and {}",
                 model_.Label(object->name), call.number, call.info().name, holding->last_release, MadeBy(*holding))};
    }
    return std::nullopt;
  }

  void CountReferences(const CallRecord& call, const Step& step) {
    for (const ObjectPtr& object : step.created) {
      if (object->origin != Object::Origin::kCreated || object->references == 0) continue;
      object->Part<Holding>() = {.count = 1, .first = call};
      held_[object->name] = object;
    }
    if (call.info().category == Category::kRetain && call.succeeded() && !step.uses.empty()) {
      Change(step.uses.front().object, [&](Holding& holding) {
        ++holding.count;
        holding.last_retain = call.number;
        if (holding.first.number == 0) holding.first = call;
      });
    }
    if (!call.succeeded() && !IsBackendsFault(call.status)) return;
    for (const Value* value : Released(call)) {
      Change(step.Find(value->object), [&](Holding& holding) {
        holding.last_release = call.number;
        call.succeeded() ? --holding.count : ++holding.refused;
        holding.forgiven = std::min(holding.forgiven, std::max<int64_t>(holding.count, 0));
      });
    }
  }

  template <typename Changer>
  void Change(const ObjectPtr& object, Changer change) {
    const bool created = object && object->origin == Object::Origin::kCreated;
    // Retaining a root device does nothing.
    if (!object || (object->name.kind == ObjectKind::kDevice && !created)) return;
    auto& holding = object->Part<Holding>();
    change(holding);
    if (holding.left() > 0) {
      held_[object->name] = object;
      return;
    }
    held_.erase(object->name);
    if (created && holding.count == 0) Remember(object);
  }

  void Remember(const ObjectPtr& object) {
    ObjectTable::Pin(*object);
    if (object->name.kind == ObjectKind::kSvm) freed_svm_[object->handle] = object;
    released_.push_back(object);
    if (released_.size() <= kReleasesRemembered) return;
    const ObjectPtr& oldest = released_.front();
    const auto freed = freed_svm_.find(oldest->handle);
    if (freed != freed_svm_.end() && freed->second == oldest) freed_svm_.erase(freed);
    model_.objects().Unpin(oldest);
    released_.pop_front();
  }

  void CountMaps(const CallRecord& call) {
    const EffectKind kind = RuleOf(call.function).kind;
    if (kind == EffectKind::kMap) {
      const Value& pointer = MappedPointer(call);
      if (call.succeeded()) maps_.emplace(std::pair(pointer.object, pointer.pointer), call);
    } else if (kind == EffectKind::kUnmap && (call.succeeded() || IsBackendsFault(call.status))) {
      const Value& pointer = UnmappedPointer(call);
      const auto [first, last] = maps_.equal_range({pointer.object, pointer.pointer});
      if (first != last) maps_.erase(std::prev(last));
    }
  }

  std::string MadeBy(const Holding& holding) const {
    return Format("call {} made it: {}", holding.first.number, FormatEntry(holding.first, model_.label));
  }

  std::string Describe(const Object& object, const Holding& holding) const {
    const std::string name = model_.Label(object.name);
    if (holding.last_retain == 0) return Format("leak: {} was never released; {}", name, MadeBy(holding));
    const std::string origin =
        object.origin == Object::Origin::kCreated ? MadeBy(holding) : "it was made out of the checker's sight";
    return Format("leak: {} has {} left; call {} retained it last, and {}", name, Plural(holding.left(), "reference"),
                  holding.last_retain, origin);
  }

  const std::function<void(const Leak&)> on_double_release_;
  ForkSafeMutex mutex_;
  LiveModel model_;
  CallPlaces places_;
  std::map<ObjectName, ObjectPtr> held_;
  std::multimap<std::pair<ObjectName, void*>, CallRecord> maps_;
  std::multimap<uint64_t, Leak> double_releases_;  // By call.
  std::deque<ObjectPtr> released_;
  std::unordered_map<const void*, ObjectPtr> freed_svm_;
};

std::ostream& operator<<(std::ostream& out, const Leak& leak) { return out << leak.message; }

LeakChecker::LeakChecker(ICL10& next, std::function<void(const Leak&)> on_double_release)
    : Layer(next), impl_(std::make_unique<Impl>(std::move(on_double_release))) {}
LeakChecker::~LeakChecker() = default;

void LeakChecker::Handle(Call& call) { impl_->Handle(next(), call); }
std::vector<Leak> LeakChecker::leaks() const { return impl_->Leaks(); }
bool LeakChecker::holds_any() const { return impl_->HoldsAny(); }
void LeakChecker::ClearLeaks() { impl_->Clear(); }

void LeakChecker::Verify() const {
  if (const std::vector<Leak> all = leaks(); !all.empty()) throw LeakError(all);
}

}  // namespace cltape
