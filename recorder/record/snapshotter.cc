#include "recorder/record/snapshotter.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace cltape {
namespace {

using ReadState = OwnCommands::State;

// What may be on its way at one time.
constexpr size_t kMaxLateLaunches = 1024;
constexpr uint64_t kMaxLateBytes = uint64_t{1} << 30;

bool HasSoundEventList(const CallRecord& call) {
  const Value& list = call[Param::kEventList];
  return call[Param::kNumEvents].number == 0 ? list.null()
                                             : !list.items.empty() && std::ranges::none_of(list.items, &Value::null);
}

std::vector<cl_event> EventListOf(const Call& call) {
  const auto* events = call.Get<const cl_event*>(Param::kEventList);
  return {events, events + call.Get<cl_uint>(Param::kNumEvents)};
}

// Such a kernel may be waiting for what the host does next.
bool HasSvmAtomics(const Use& use) {
  return use.object->name.kind == ObjectKind::kSvm && (As<Memory>(use.object)->flags & CL_MEM_SVM_ATOMICS) != 0;
}

}  // namespace

Snapshotter::Snapshotter(Backend& driver, TraceWriter& writer, DataRecorder& data, std::vector<std::string> kernels,
                         std::function<void(const std::string&)> warn)
    : driver_(driver), writer_(writer), data_(data), kernels_(std::move(kernels)), warn_(std::move(warn)) {}

Snapshotter::Plan Snapshotter::Before(const CallRecord& call, const Step& step, bool in_callback) {
  Plan plan;
  const QueueObject* queue = As<QueueObject>(step.queue);
  if (queue == nullptr || !queue->alive() || !call.info().Has(Param::kEventList) || !HasSoundEventList(call)) {
    return plan;
  }
  for (const Late& late : late_) {
    // A marker that waits for the whole queue would not do so with an event list.
    const bool ordered = late.in_order_queue == queue->name || FollowsWholeQueue(call);
    if (late.launch && !ordered && !late.launch->failed() && step.Follows(*late.launch)) {
      plan.earlier.push_back(late.reads);
    }
  }
  const KernelObject* kernel = IsLaunch(call.function) ? As<KernelObject>(step.Named(call, Param::kKernel)) : nullptr;
  if (kernel == nullptr || !kernel->alive()) return plan;
  if (!kernels_.empty() && std::ranges::count(kernels_, kernel->function_name) == 0) return plan;
  launched_.insert(kernel->function_name);
  plan.in_order = !queue->out_of_order() && queue->origin == Object::Origin::kCreated;
  plan.waits = !in_callback && !step.gated() && std::ranges::none_of(step.uses, HasSvmAtomics) &&
               std::ranges::none_of(late_, &Late::stalled);
  ChooseSnapshots(EffectsOf(call, step), step, plan);
  return plan;
}

void Snapshotter::ChooseSnapshots(const Effects& effects, const Step& step, Plan& plan) {
  uint64_t late_bytes = 0;
  for (const Late& late : late_) {
    for (const Snapshot& snapshot : late.snapshots) late_bytes += snapshot.before.size() + snapshot.after.size();
  }
  const bool crowded = !plan.waits && (late_.size() >= kMaxLateLaunches || late_bytes >= kMaxLateBytes);
  for (const ObjectAccess& access : effects.objects) {
    const Memory* memory = &access.memory();
    const auto same = [&](const Snapshot& other) { return other.target.name == memory->name; };
    if (memory->name.kind == ObjectKind::kPipe || std::ranges::any_of(plan.snapshots, same)) continue;
    // A callback may free or change such memory as soon as the launch is over.
    const bool exposed = !plan.waits && memory->uses_host;
    if (crowded) warn_("too many launches were held back at once, so some have no snapshots");
    if (exposed)
      warn_("a launch behind a user event, in a callback or with SVM atomics has no snapshots of SVM or a host_ptr");
    plan.snapshots.push_back({.target = ReadTargetOf(*memory),
                              .slot = SlotOf(step.uses[access.use]),
                              .wanted = !crowded && !exposed && memory->alive(),
                              .writable = access.writes});
  }
}

void Snapshotter::Pass(Call& call, Plan& plan, const std::function<void(Call&)>& to_driver) const {
  std::vector<cl_event> waits = EventListOf(call);
  for (const auto& reads : plan.earlier) waits.push_back(reads->last());
  Call ordered = call;
  cl_event own_event = nullptr;
  if (std::ranges::any_of(plan.snapshots, &Snapshot::wanted)) {
    plan.reads = std::make_shared<OwnCommands>(driver_, call.Get<cl_command_queue>(Param::kCommandQueue));
    plan.reads->WaitFor(waits);
    for (Snapshot& snapshot : plan.snapshots) {
      if (snapshot.wanted) snapshot.before = plan.reads->Read(snapshot.target);
    }
    if (!plan.in_order && plan.reads->last() != nullptr) waits.push_back(plan.reads->last());
    if (call.Get(Role::kNewEvent) == 0) ordered.Set(Role::kNewEvent, &own_event);
  }
  ordered.Set(Param::kNumEvents, waits.size());
  ordered.Set(Param::kEventList, waits.empty() ? nullptr : waits.data());
  to_driver(ordered);
  call.Return(ordered.result(), ordered.status());
  plan.earlier.clear();
  if (!plan.reads) return;

  if (call.status() == CL_SUCCESS) {
    plan.reads->WaitFor({*ordered.Get<cl_event*>(Role::kNewEvent)});
    for (Snapshot& snapshot : plan.snapshots) {
      if (snapshot.before.empty()) continue;
      snapshot.after = snapshot.writable ? plan.reads->Read(snapshot.target) : snapshot.before;
    }
  }
  if (own_event != nullptr) plan.reads->Hold(own_event);
  plan.reads->Flush();
  plan.state = plan.waits ? plan.reads->Await(OwnCommands::Clock::now() + OwnCommands::kPatience) : ReadState::kRunning;
}

Transfer Snapshotter::ToTransfer(const Snapshot& snapshot, ReadState state, RecordingLock& lock) {
  Transfer transfer;
  if (snapshot.after.empty() || state == ReadState::kFailed) {
    transfer.state = Transfer::State::kWithheld;
  } else if (state == ReadState::kRunning) {
    transfer.state = Transfer::State::kPending;
  } else {
    Transfer before = data_.CaptureUnlocked(snapshot.before, lock);
    transfer = snapshot.writable ? data_.CaptureUnlocked(snapshot.after, lock) : before;
    transfer.baseline = std::move(before.data);
    transfer.baseline_relocations = std::move(before.relocations);
  }
  transfer.purpose = Purpose::kSnapshot;
  transfer.slot = snapshot.slot;
  transfer.object = snapshot.target.name;
  return transfer;
}

void Snapshotter::After(TracedCall& call, const Step& step, Plan& plan, RecordingLock& lock) {
  if (!call.succeeded()) plan.snapshots.clear();
  for (const Snapshot& snapshot : plan.snapshots) {
    if (snapshot.wanted && snapshot.after.empty()) warn_("the driver refused a read, so some snapshots are missing");
    call.transfers.push_back(ToTransfer(snapshot, plan.state, lock));
  }
  if (!plan.reads) return;
  if (plan.state == ReadState::kRunning && plan.reads->last() != nullptr) {
    std::erase_if(plan.snapshots, [](const Snapshot& snapshot) { return snapshot.after.empty(); });
    late_.push_back({call.number, step.command, plan.in_order ? step.queue->name : ObjectName{},
                     std::move(plan.snapshots), std::move(plan.reads), plan.waits});
    return;
  }
  lock.unlock();
  plan.reads = nullptr;
  lock.lock();
}

void Snapshotter::Collect(bool in_callback, RecordingLock& lock) {
  struct Look {
    std::shared_ptr<OwnCommands> reads;
    bool due;
    ReadState state = ReadState::kRunning;
  };
  std::vector<Look> looks;
  for (const Late& late : late_) {
    if (late.launch && late.launch->gated()) continue;
    looks.push_back({late.reads, !in_callback && late.launch && late.launch->complete() && !late.launch->failed()});
  }
  if (looks.empty()) return;
  lock.unlock();
  const auto deadline = OwnCommands::Clock::now() + OwnCommands::kPatience;
  for (Look& look : looks) look.state = look.due ? look.reads->Await(deadline) : look.reads->Await();
  lock.lock();
  for (const Look& look : looks) {
    const auto found =
        look.state != ReadState::kRunning ? std::ranges::find(late_, look.reads, &Late::reads) : late_.end();
    if (found == late_.end()) continue;
    const Late late = std::move(*found);
    late_.erase(found);
    for (const Snapshot& snapshot : late.snapshots) {
      writer_.Write(LateData{late.call, ToTransfer(snapshot, look.state, lock)});
    }
  }
  lock.unlock();
  looks.clear();
  lock.lock();
}

void Snapshotter::Drop(RecordingLock& lock) {
  std::vector<std::shared_ptr<OwnCommands>> reads;
  for (Late& late : std::exchange(late_, {})) reads.push_back(std::move(late.reads));
  lock.unlock();
  reads.clear();
  lock.lock();
}

std::vector<std::string> Snapshotter::NeverLaunched() const {
  std::vector<std::string> names;
  std::ranges::copy_if(kernels_, std::back_inserter(names),
                       [&](const auto& name) { return !launched_.contains(name); });
  return names;
}

}  // namespace cltape
