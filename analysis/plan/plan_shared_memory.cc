#include "analysis/plan/plan_shared_memory.h"

#include <algorithm>

#include "analysis/plan/plan_contents.h"
#include "analysis/plan/plan_host_memory.h"
#include "model/layout/packing.h"

namespace cltape::plan {
namespace {

// Kept with fine-grained SVM, and with the owner of a host_ptr.
struct SharedWriters {
  size_t pending = 0;
  std::vector<ObjectPtr> queues;
  std::optional<Check> latest;  // Of fine-grained SVM.
  // In what was last put there, whose bytes have only their offsets. None before the first upload: what a checkpoint
  // has of imported memory may be older than that one's baseline.
  std::optional<std::vector<Relocation>> pointers;

  // Of a host_ptr: what was last stored of each object. Up to the call `outdated`, the host's bytes may have changed
  // by other means than the device's work.
  std::map<ObjectName, std::pair<Function, LateData>> stored;
  uint64_t outdated = 0;
};

void Outdate(Memory& memory, uint64_t call) {
  SharedWriters& writers = memory.root().Part<SharedWriters>();
  writers.outdated = call;
  writers.stored.clear();
}

struct Change {
  uint64_t offset = 0;
  Data data;
};

// The part of a transfer that holds all its changes. None if they are only the simulator's poison.
std::optional<Change> ChangeIn(const TraceReader& trace, const Data& before, const Data& after) {
  if (before.size != after.size || before.chunks.size() != after.chunks.size() || before == after) return std::nullopt;
  const auto first = std::ranges::mismatch(after.chunks, before.chunks).in1;
  const auto end = std::mismatch(after.chunks.rbegin(), after.chunks.rend(), before.chunks.rbegin()).first.base();
  const auto index = static_cast<size_t>(first - after.chunks.begin());
  const std::string was = after.chunks.empty() ? before.bytes : trace.ReadChunk(before.chunks.at(index));
  const std::string is = after.chunks.empty() ? after.bytes : trace.ReadChunk(*first);
  if (is.size() != was.size() || is == was) return std::nullopt;
  constexpr size_t kStep = 1024;  // A multiple of every element's size.
  size_t from = 0;
  size_t to = (is.size() - 1) / kStep * kStep;
  while (is.compare(from, kStep, was, from, kStep) == 0) from += kStep;
  while (is.compare(to, kStep, was, to, kStep) == 0) to -= kStep;
  const std::string bytes = is.substr(from, to + kStep - from);
  const auto is_poison = [](char now, char old) { return now == old || IsMarkByte(now); };
  if (std::equal(bytes.begin(), bytes.end(), &was[from], is_poison)) return std::nullopt;
  const uint64_t offset = index * kChunkSize;
  if (end - first <= 1) return Change{offset + from, {bytes.size(), bytes}};
  return Change{offset, {std::min<uint64_t>((end - first) * kChunkSize, after.size - offset), {}, {first, end}}};
}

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
    sequence.Run(
        MadeUp(sequence.number(),
               memory->root().unified != Unified::kNo ? Function::kEnqueueMemFillINTEL : Function::kEnqueueSVMMemFill,
               {{Param::kCommandQueue, Value::Object(queue->name)},
                {Param::kSvmPtr, Value::Address(memory->root().name, 0)},
                {Param::kPattern, Value::Bytes(std::string(1, static_cast<char>(context_.options.mark)))},
                {Param::kPatternSize, Value::Number(1)},
                {Param::kSize, Value::Number(memory->root().size)}}));
    sequence.Finish(step.queue);
  }
}

void SharedMemory::Prepare(const TracedCall& recorded, const Step& step, const Effects& effects) {
  Mark(step);
  for (const ObjectAccess& access : effects.objects) {
    const bool shows = effects.download || effects.kind == EffectKind::kMap || effects.kind == EffectKind::kUnmap;
    if (shows && access.memory().uses_host) Outdate(access.memory(), recorded.number);
  }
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
      ++memory.root().Part<SharedWriters>().pending;
      continue;
    }
    const Transfer* upload = context_.late.Stored(recorded.number, announced);
    if (!upload) continue;
    auto earlier = std::exchange(memory.root().Part<SharedWriters>().pointers, upload->relocations);
    if (!earlier && !ContentsOf(memory).imported) earlier.emplace();
    if (upload->baseline == upload->data && earlier == upload->relocations) continue;
    // Without a baseline, stale bytes of a host_ptr can't be told from ones that the host wrote.
    if (!fine && !ContentsOf(memory).imported && !upload->baseline) continue;
    if (ContentsOf(memory).imported) {
      Outdate(memory, recorded.number - 1);
      WriteImported(recorded, *upload, *access, step.queue);
      continue;
    }
    if (fine || (memory.uses_host && memory.root().name.kind != ObjectKind::kSvm)) {
      Outdate(memory, recorded.number - 1);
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

// The plan's object is an ordinary one, whose device would not see a change in its host_ptr.
void SharedMemory::WriteImported(const TracedCall& recorded, const Transfer& upload, const SharedAccess& access,
                                 const ObjectPtr& queue) {
  Sequence& sequence = context_.sequence;
  if (!sequence.Finish(queue)) Unsupported(recorded, "the host changes imported memory behind a user event");
  const Memory& memory = *As<Memory>(access.memory);
  const Area block = sequence.NewBlock(access.place.size());
  PutUpload(context_, recorded, upload, {block, Region::Line(0, access.place.size())});
  sequence.Run(
      OwnTransfer(recorded.number, queue->name, memory, memory.image ? memory.packed() : access.place, block, true));
  sequence.Close(block);
}

void SharedMemory::CheckHostPointer(Memory& memory, const ObjectPtr& queue, Function function, const LateData& late) {
  Sequence& sequence = context_.sequence;
  const Transfer& transfer = late.transfer;
  const bool comparable = transfer.baseline && transfer.feeds.empty() && transfer.data.size == memory.packed().size();
  std::optional<Change> change =
      comparable ? ChangeIn(context_.trace, *transfer.baseline, transfer.data) : std::nullopt;
  if (!change || queue->references <= 0 || !sequence.Finish(queue)) {
    return sequence.Add(Omission{"of a host_ptr outside a map, where devices may differ", 0, transfer.data.size});
  }
  if (memory.image) change = {0, transfer.data};
  const uint64_t size = change->data.size;
  const Region place = memory.image ? memory.packed() : Region::Line(change->offset, size);
  Check check = CheckOf(memory, place, context_.programs);
  check.call = late.call;
  check.function = function;
  check.place = {sequence.NewBlock(size), Region::Line(0, size)};
  check.expected = std::move(change->data);
  AddIgnored(context_.trace, context_.process, transfer, check);
  check.ignored = Packed(check.ignored, Region::Line(change->offset, size));
  const Area block = check.place.area;
  sequence.Run(OwnTransfer(late.call, queue->name, memory, place, block, false));
  sequence.Add(std::move(check));
  sequence.Close(block);
}

void SharedMemory::Arrived(const LateData& late) {
  if (late.transfer.purpose != Purpose::kDownload) return;
  const auto entry = expected_.extract({late.call, late.transfer.slot});
  if (!entry) return;
  const Expected& expected = entry.mapped();
  Sequence& sequence = context_.sequence;
  Memory& memory = *As<Memory>(expected.memory);
  SharedWriters& writers = memory.root().Part<SharedWriters>();
  --writers.pending;
  if (!memory.alive()) return;
  // A map or a read has its own check. Without one, a host_ptr changes only if the device works in it.
  if (!IsFineGrained(memory)) {
    if (context_.options.isolate || !memory.uses_host) return;
    if (IsStored(&late.transfer) && late.call > writers.outdated)
      writers.stored[memory.name] = {expected.function, late};
    if (writers.pending != 0 || !memory.mappings.empty()) return;
    for (const auto& [name, stored] : std::exchange(writers.stored, {})) {
      Memory* part = As<Memory>(sequence.model().objects().Find(name));
      if (part != nullptr && part->alive()) CheckHostPointer(*part, expected.queue, stored.first, stored.second);
    }
    return;
  }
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
  if (writers.pending != 0) return;
  const std::optional<Check> check = std::exchange(writers.latest, std::nullopt);
  const std::vector<ObjectPtr> queues = std::exchange(writers.queues, {});
  if (!check || !check->expected) return;
  const uint64_t size = check->place.region.size();
  if (!std::ranges::all_of(queues, [&](const ObjectPtr& queue) { return sequence.Finish(queue); })) {
    return sequence.Add(Omission{"of fine-grained SVM behind a user event", 0, size, true});
  }
  if (!context_.options.isolate) sequence.Add(*check);
  // Later uploads are told by how they differ from these bytes.
  writers.pointers = check->relocations;
  sequence.Add(Put{check->place, *check->expected, check->relocations, {0, size}});
}

}  // namespace cltape::plan
