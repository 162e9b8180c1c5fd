#include "analysis/plan/plan_launches.h"

#include <algorithm>

#include "analysis/walk/record_walk.h"
#include "base/text/text.h"
#include "cltape/device_description.h"
#include "model/effects/made_up_calls.h"

namespace cltape::plan {
namespace {

// PoCL's CPU devices take their memory from the program's heap.
bool StartsZeroed(const TraceReader& trace) {
  return trace.header().zeroed_heap && std::ranges::all_of(trace.devices(), [](const DeviceInfo& device) {
           return device.platform == "Portable Computing Language" &&
                  (DeviceDescription{device.answers}.Number(CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0;
         });
}

}  // namespace

bool HasSnapshots(const TraceReader& trace, size_t process) {
  return AnyCall(trace, process, [](const TracedCall& call) {
    return std::ranges::count(call.transfers, Purpose::kSnapshot, &Transfer::purpose) != 0;
  });
}

LaunchProbe::LaunchProbe(Context& context, const TracedCall& launch, const Step& step, const Effects& effects)
    : context_(context), launch_(launch), queue_(step.queue) {
  const PlanOptions& options = context.options;
  Sequence& sequence = context.sequence;
  if (const auto* kernel = As<KernelObject>(step.Named(launch, Param::kKernel))) kernel_ = kernel->function_name;
  const std::vector<Reached> reached = ReachedBy(step, effects, launch.info().Has(Param::kKernel), context.programs);
  NoteLaunch(launch_.number, reached);
  for (const Reached& one : reached) subjects_.push_back({one});
  if (options.snapshots) AddSnapshots();
  const auto in_parts = [](const Subject& one) { return !IsOneTransfer(*As<Memory>(one.reached.object)); };
  if (std::erase_if(subjects_, in_parts) != 0 && (options.watch_floats || FindTransfer(launch, Purpose::kSnapshot))) {
    sequence.Add(Omission{"that launched a kernel on a mipmapped or planar image, which was not fetched", 1, 0,
                          options.isolate || options.watch_floats});
  }

  const bool has_snapshots = std::ranges::any_of(subjects_, &Subject::snapshot);
  const QueueObject* queue = As<QueueObject>(queue_);
  const bool fetchable = queue != nullptr && !step.gated() && std::ranges::none_of(queue->last, &Command::gated);
  NoteUnseenWrites(fetchable);
  if (!has_snapshots && !options.watch_floats) return;
  if (!fetchable) {
    sequence.Add(Omission{"that launched a kernel behind a user event, where its output can't be fetched", 1, 0,
                          options.isolate || options.watch_floats});
    subjects_.clear();
    return;
  }
  if (!options.isolate && !options.watch_floats) return;

  for (const Value& event : launch[Param::kEventList].items) sequence.WaitFor(event.object);
  sequence.Finish(queue_);
  for (const Subject& subject : subjects_) {
    if (options.isolate && subject.snapshot) Restore(*As<Memory>(subject.reached.object), *subject.snapshot);
  }
  for (Subject& subject : subjects_) {
    Memory& memory = *As<Memory>(subject.reached.object);
    const Region region = memory.packed();
    if (options.watch_floats && subject.reached.writable && region.size() != 0) {
      const ElementType type =
          context.programs.GivenType(ToString(memory.name)).value_or(subject.reached.argument.type);
      if (type.kind == ElementType::Kind::kFloat) subject.before = Fetch(memory);
      if (type == ElementType{}) {
        sequence.Add(Omission{"of unknown type were not searched for NaN; --type gives it", 0, region.size(), true});
      }
    }
  }
}

void LaunchProbe::AddSnapshots() {
  bool whole = true;
  for (const Transfer& announced : launch_.transfers) {
    if (announced.purpose != Purpose::kSnapshot) continue;
    const Transfer* snapshot = context_.late.Stored(launch_.number, announced);
    const auto subject = std::ranges::find_if(
        subjects_, [&](const Subject& one) { return one.reached.object->name == announced.object; });
    if (!snapshot) {
      whole = false;
    } else if (subject == subjects_.end()) {
      // SVM that the kernel reaches through pointers in its data.
      const ObjectPtr& object = context_.sequence.model().objects().Find(announced.object);
      if (As<Memory>(object) == nullptr || !object->alive()) {
        Contradiction(launch_, Format("it has a snapshot of {}, which does not exist", ToString(announced.object)));
      }
      subjects_.push_back({{.object = object, .index = announced.slot, .writable = true}, snapshot});
    } else {
      subject->snapshot = snapshot;
    }
  }
  if (!whole) context_.sequence.Add(Omission{"that launched a kernel, with snapshots missing", 1});
  for (const Subject& subject : subjects_) {
    const Memory& memory = *As<Memory>(subject.reached.object);
    if (subject.snapshot && (subject.snapshot->data.size != memory.packed().size() || memory.size == 0)) {
      Contradiction(launch_, Format("its snapshot of {} has another size than that object", ToString(memory.name)));
    }
  }
}

void LaunchProbe::NoteUnseenWrites(bool fetchable) {
  bool lacks_snapshot = false;
  for (const Subject& subject : subjects_) {
    if (!subject.reached.writable || (subject.snapshot && fetchable)) continue;
    lacks_snapshot |= !subject.snapshot;
    ContentsOf(*As<Memory>(subject.reached.object)).stray =
        StartsZeroed(context_.trace) ? Stray::kWritten : Stray::kUnknown;
  }
  if (context_.options.isolate && lacks_snapshot) {
    context_.sequence.Add(Omission{"that launched a kernel without snapshots", 1, 0, true});
  }
}

Area LaunchProbe::Fetch(const Memory& memory) {
  const Area block = context_.sequence.NewBlock(memory.packed().size());
  context_.sequence.Run(OwnTransfer(launch_.number, queue_->name, memory, memory.packed(), block, false));
  return block;
}

void LaunchProbe::Restore(Memory& memory, const Transfer& snapshot) {
  Sequence& sequence = context_.sequence;
  if (!snapshot.baseline)
    throw Error(Format("call {} has a snapshot without the contents before the launch", launch_.number));
  const uint64_t size = snapshot.baseline->size;
  const Area block = sequence.NewBlock(size);
  sequence.Add(Put{{block, Region::Line(0, size)}, *snapshot.baseline, snapshot.baseline_relocations, {0, size}});
  sequence.Run(OwnTransfer(launch_.number, queue_->name, memory, memory.packed(), block, true));
  sequence.Close(block);
  NoteSet(memory, memory.packed());
}

void LaunchProbe::Conclude() {
  std::erase_if(subjects_, [](const Subject& one) {
    const bool changed = one.snapshot && one.snapshot->baseline != one.snapshot->data;
    return one.before == 0 && !changed && !(one.snapshot && one.reached.writable);
  });
  if (subjects_.empty()) return;
  context_.sequence.Finish(queue_);
  for (const Subject& subject : subjects_) CheckOutput(subject);
}

void LaunchProbe::CheckOutput(const Subject& subject) {
  Sequence& sequence = context_.sequence;
  Memory& memory = *As<Memory>(subject.reached.object);
  const Region region = memory.packed();
  Check check = CheckOf(memory, region, context_.programs);
  check.call = launch_.number;
  check.function = launch_.function;
  check.writer = {launch_.number, subject.reached.kernel.empty() ? kernel_ : subject.reached.kernel,
                  subject.reached.index, subject.reached.argument.name};
  check.type = context_.programs.GivenType(ToString(memory.name)).value_or(subject.reached.argument.type);
  check.before = subject.before;
  check.place = {Fetch(memory), Region::Line(0, region.size())};
  if (subject.snapshot) {
    check.expected = subject.snapshot->data;
    check.baseline = subject.snapshot->baseline;
    check.baseline_relocations = subject.snapshot->baseline_relocations;
    check.relocations = subject.snapshot->relocations;
    AddIgnored(context_.trace, context_.process, *subject.snapshot, check);
  }
  const Area after = check.place.area;
  sequence.Add(std::move(check));
  sequence.Close(after);
  sequence.Close(subject.before);
}

}  // namespace cltape::plan
