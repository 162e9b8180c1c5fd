#include "analysis/plan/plan_shared_memory.h"

#include <algorithm>

#include "analysis/plan/plan_contents.h"
#include "analysis/plan/plan_host_memory.h"
#include "api/call/unset_fill.h"

namespace cltape::plan {
namespace {

// Kept with fine-grained SVM.
struct SharedWriters {
  size_t pending = 0;
  std::vector<ObjectPtr> queues;
  std::optional<Check> latest;
};

Place InHostMemory(Memory& memory, Region region) {
  region.offset += memory.offset_in_root;
  return {ContentsOf(memory).host, region};
}

}  // namespace

// Coarse-grained SVM can only be filled through a queue.
void SharedMemory::Mark(const Step& step) {
  Sequence& sequence = context_.sequence;
  for (const Use& use : step.uses) {
    Memory* memory = As<Memory>(use.object);
    if (memory == nullptr || !memory->alive() || std::exchange(ContentsOf(*memory).marked, true)) continue;
    const QueueObject* queue = As<QueueObject>(step.queue);
    if (queue == nullptr || std::ranges::any_of(queue->last, &Command::gated)) continue;
    sequence.Run(MadeUp(sequence.number(), Function::kEnqueueSVMMemFill,
                        {{Param::kCommandQueue, Value::Object(queue->name)},
                         {Param::kSvmPtr, Value::Address(memory->root().name, 0)},
                         {Param::kPattern, Value::Bytes(std::string(1, static_cast<char>(kPoison)))},
                         {Param::kPatternSize, Value::Number(1)},
                         {Param::kSize, Value::Number(memory->root().size)}}));
    sequence.Finish(step.queue);
  }
}

void SharedMemory::Prepare(const TracedCall& recorded, const Step& step, const Effects& effects) {
  Mark(step);
  const std::vector<SharedAccess>& accesses = effects.shared;
  for (const Transfer& announced : recorded.transfers) {
    const bool uploads = announced.purpose == Purpose::kUpload;
    if (announced.slot == 0 || (!uploads && announced.purpose != Purpose::kDownload)) continue;
    const size_t index = announced.slot - 1;
    const auto access = index < accesses.size() && accesses[index].memory->name == announced.object
                            ? accesses.begin() + static_cast<ptrdiff_t>(index)
                            : std::ranges::find(accesses, step.Find(announced.object), &SharedAccess::memory);
    if (access == accesses.end()) continue;
    Memory& memory = *As<Memory>(access->memory);
    const bool fine = IsFineGrained(memory);
    if (!uploads) {
      if (announced.state != Transfer::State::kPending) continue;
      expected_[{recorded.number, announced.slot}] = {access->memory, step.queue, access->region, recorded.function};
      if (fine) ++memory.root().Part<SharedWriters>().pending;
      continue;
    }
    const Transfer* upload = context_.late.Stored(recorded.number, announced);
    // Without a baseline, stale bytes of a host_ptr can't be told from ones that the host wrote.
    if (!upload || upload->baseline == upload->data || (!fine && !upload->baseline)) continue;
    if (fine || (memory.uses_host && memory.root().name.kind != ObjectKind::kSvm)) {
      PutUpload(context_, recorded, *upload, InHostMemory(memory, access->region));
      continue;
    }
    const std::vector<const Mapping*> near = memory.mappings.Meeting(access->place.span());
    const auto mapping = std::ranges::find(near, access->place, &Mapping::place);
    if (mapping != near.end() && (*mapping)->writable() && context_.sequence.Finish(step.queue)) {
      PutUpload(context_, recorded, *upload, PlaceOf(memory, **mapping));
    }
  }
}

void SharedMemory::Arrived(const LateData& late) {
  if (late.transfer.purpose != Purpose::kDownload) return;
  const auto entry = expected_.extract({late.call, late.transfer.slot});
  if (!entry || !entry.mapped().memory->alive()) return;
  const Expected& expected = entry.mapped();
  Sequence& sequence = context_.sequence;
  Memory& memory = *As<Memory>(expected.memory);
  // Other host memory is only sure to be up to date in a map, which has its own check.
  if (!IsFineGrained(memory)) {
    if (late.transfer.state != Transfer::State::kStored || context_.options.isolate) return;
    return sequence.Add(Omission{"of a host_ptr outside a map, where devices may differ", 0, expected.region.size()});
  }
  SharedWriters& writers = memory.root().Part<SharedWriters>();
  if (std::ranges::count(writers.queues, expected.queue) == 0) writers.queues.push_back(expected.queue);
  if (late.transfer.state == Transfer::State::kStored && late.transfer.data.size == expected.region.size()) {
    Check& check = writers.latest.emplace(CheckOf(memory, expected.region, context_.programs));
    check.call = late.call;
    check.function = expected.function;
    check.place = InHostMemory(memory, expected.region);
    check.expected = late.transfer.data;
    check.relocations = late.transfer.relocations;
    AddIgnored(context_.trace, context_.process, late.transfer, check);
  }
  if (--writers.pending != 0) return;
  const std::optional<Check> check = std::exchange(writers.latest, std::nullopt);
  const std::vector<ObjectPtr> queues = std::exchange(writers.queues, {});
  if (!check || !check->expected) return;
  const uint64_t size = check->place.region.size();
  if (!std::ranges::all_of(queues, [&](const ObjectPtr& queue) { return sequence.Finish(queue); })) {
    return sequence.Add(Omission{"of fine-grained SVM behind a user event", 0, size});
  }
  if (!context_.options.isolate) sequence.Add(*check);
  // Later uploads are told by how they differ from these bytes.
  sequence.Add(Put{check->place, *check->expected, check->relocations, {0, size}});
}

}  // namespace cltape::plan
