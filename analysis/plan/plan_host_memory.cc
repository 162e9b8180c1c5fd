#include "analysis/plan/plan_host_memory.h"

#include "analysis/plan/plan_contents.h"
#include "analysis/walk/transfers.h"
#include "base/text/text.h"
#include "model/effects/imports.h"
#include "model/effects/made_up_calls.h"

namespace cltape::plan {
namespace {

// The largest source that a driver is known to take before its command runs.
constexpr uint64_t kStagingMargin = uint64_t{64} << 10;

// Kept with the command of an open map.
struct MapArea {
  Area area = 0;
  ObjectPtr queue;
};

// A driver may read the padding after the last row too.
uint64_t BlockSize(const Region& region) {
  const uint64_t padding = region.slices > 1 ? region.slice_pitch : region.row_pitch;
  return region.span().end() + (region.span().size == region.size() ? 0 : padding);
}

int BarePointer(const CallRecord& call) {
  for (size_t i = 0; i < call.arguments.size(); ++i) {
    const bool bare = call.arguments[i].type == Value::Type::kPointer;
    if (bare && call.info().parameters[i].role == Role::kMemory) return static_cast<int>(i);
  }
  return -1;
}

}  // namespace

Place PlaceOf(Memory& memory, const Mapping& mapping) {
  if (memory.name.kind == ObjectKind::kSvm) return {ContentsOf(memory).host, mapping.place};
  const Area area = mapping.command->Part<MapArea>().area;
  return {area, mapping.region, memory.image.has_value()};
}

void PutUpload(Context& context, const CallRecord& call, const Transfer& upload, const Place& place,
               const Ranges& skipped) {
  if (upload.data.size != place.region.size()) {
    Contradiction(call, Format("it uploads {}, and has {}", ByteSize(place.region.size()), ByteSize(upload.data.size)));
  }
  const auto put = [&](const Transfer& from, uint64_t offset, Range to) {
    for (const Range part : Subtract({to}, skipped)) {
      context.sequence.Add(
          Put{place, from.data, from.relocations, {offset + part.offset - to.offset, part.size}, part.offset});
    }
  };
  put(upload, 0, {0, upload.data.size});
  for (auto next = upload.feeds.begin(); next != upload.feeds.end();) {
    const Feed& feed = *next++;
    const Transfer* read = context.late.SourceOf(feed);
    if (!read) Unsupported(call, Format("it uploads what call {} reads, and the trace lacks those bytes", feed.call));
    const Range part{feed.source_offset, feed.range.size};
    if (!Range{0, read->data.size}.Contains(part)) Contradiction(call, "it uploads more than the read that feeds it");
    Ranges lost;
    for (const Range range : OverwrittenBytes(*read)) {
      const Range both = Intersection(range, part);
      if (!both.empty()) Append(lost, {both.offset - part.offset + feed.range.offset, both.size});
    }
    for (auto later = next; later != upload.feeds.end() && !lost.empty(); ++later)
      lost = Subtract(lost, {later->range});
    if (!lost.empty()) {
      Unsupported(
          call,
          Format("it uploads what call {} reads, and another read overwrote those bytes before they could be recorded",
                 feed.call));
    }
    put(*read, part.offset, feed.range);
  }
}

void HostMemory::Fill(const TracedCall& recorded, const Place& place) {
  const Transfer* announced = FindTransfer(recorded, Purpose::kUpload);
  if (announced == nullptr) Contradiction(recorded, "it has no data to upload");
  if (const Transfer* upload = context_.late.Stored(recorded.number, *announced)) {
    PutUpload(context_, recorded, *upload, place);
  } else {
    context_.sequence.Add(Omission{"of uploads are not in the trace", 0, place.region.size()});
  }
}

bool HostMemory::ReadsForSnapshots() {
  if (!has_snapshots_) has_snapshots_ = context_.options.snapshots && HasSnapshots(context_.trace, context_.process);
  return *has_snapshots_;
}

HostMemory::Binding HostMemory::Bind(const TracedCall& recorded, const Step& step, const Effects& effects, Call& call) {
  Binding binding;
  const CallRecord& record = call.record;
  const FunctionInfo& info = record.info();
  for (const Use& use : step.uses) {
    if (use.object->name.kind != ObjectKind::kSvm || use.position < 0 || !use.object->alive()) continue;
    const bool sized = info.category == Category::kCommand || info.result_kind == ObjectKind::kBuffer;
    const Range range{record.arguments[use.position].number, sized ? record[Param::kSize].number : 0};
    if (!Range{0, As<Memory>(use.object)->size}.Contains(range)) {
      Contradiction(record, Format("it reaches outside {}", ToString(use.object->name)));
    }
  }
  constexpr cl_mem_flags kHostLimits = CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY;
  if (IsMemory(info.result_kind) && (record[Param::kFlags].number & kHostLimits) != 0 &&
      (context_.options.watch_floats || (record[Param::kFlags].number & CL_MEM_USE_HOST_PTR) != 0 ||
       ReadsForSnapshots())) {
    ArgumentOf(call.record, Param::kFlags).number &= ~kHostLimits;
  }

  if (effects.unknown == kOutsideItsObject) Contradiction(record, effects.unknown);
  // This is a limit of cltape's, and says nothing about the program or the device.
  if (effects.unknown == kUnknownImageFormat)
    throw Error(Format("call {} ({}) can't be made again: {}", record.number, info.name, effects.unknown));
  if (!effects.unknown.empty()) Unsupported(record, effects.unknown);
  if (PassesPlainMemoryAsSvm(record)) Unsupported(record, "it uses plain host memory as SVM");
  SettlePitches(call.record, step);
  FillSharedSource(recorded, step, effects);
  if (effects.kind == EffectKind::kCreate) {
    BindCreation(recorded, effects, call, binding);
  } else if (info.returns == Returns::kMapping || effects.kind == EffectKind::kAllocate) {
    call.opens = binding.area = context_.sequence.NewArea();
  } else if (effects.kind == EffectKind::kUnmap) {
    BindUnmap(recorded, step, call);
  } else if (BarePointer(record) >= 0) {
    BindTransfer(recorded, effects, call, binding);
  }
  return binding;
}

// The source of a write, or of a new object's contents, may be SVM that the host has filled.
void HostMemory::FillSharedSource(const TracedCall& recorded, const Step& step, const Effects& effects) {
  const Transfer* announced = FindTransfer(recorded, Purpose::kUpload);
  if (!effects.upload || effects.kind == EffectKind::kUnmap || announced == nullptr) return;
  const Value& pointer = recorded[effects.kind == EffectKind::kCreate ? Param::kHostPtr : Param::kPtr];
  Memory* svm = pointer.object.kind == ObjectKind::kSvm ? As<Memory>(step.Find(pointer.object)) : nullptr;
  if (svm == nullptr || !svm->alive() || (!IsFineGrained(*svm) && svm->mappings.empty())) return;
  const Transfer* upload = context_.late.Stored(recorded.number, *announced);
  Region region = effects.upload->region;
  region.offset += pointer.number;
  if (upload == nullptr || region.span().end() > svm->size) return;
  PutUpload(context_, recorded, *upload, {ContentsOf(*svm).host, region});
}

void HostMemory::BindCreation(const TracedCall& recorded, const Effects& effects, Call& call, Binding& binding) {
  CallRecord& record = call.record;
  Value& pointer = ArgumentOf(record, Param::kHostPtr);
  if (pointer.type == Value::Type::kAddress) return;
  if (pointer.null()) {
    const Value& desc = record[Role::kImageDesc];
    if (context_.options.simulator_marks() || !desc[kDescMemObject].null() || desc[kDescMipLevels].number != 0) return;
    Memory memory;
    DescribeMemory(memory, record);
    if (memory.size == 0) return;
    pointer.type = Value::Type::kPointer;
    ArgumentOf(record, Param::kFlags).number |= CL_MEM_COPY_HOST_PTR;
    binding = {context_.sequence.NewBlock(memory.size, true), memory.size, true};
  } else {
    const std::optional<HostAccess>& upload = effects.upload;
    if (!upload) Contradiction(record, "it has a host_ptr that its flags leave unused");
    binding.area = context_.sequence.NewBlock(BlockSize(upload->region));
    Fill(recorded, {binding.area, upload->region});
  }
  call.host_position = record.info().Position(Param::kHostPtr);
  call.host = binding.area;
}

void HostMemory::BindTransfer(const TracedCall& recorded, const Effects& effects, Call& call, Binding& binding) {
  const CallRecord& record = call.record;
  if (effects.kind != EffectKind::kCopy) Unsupported(record, "its pointer is not one to SVM");
  const std::optional<HostAccess>& access = effects.upload ? effects.upload : effects.download;
  const bool empty = !access;
  if (access && !access->memory) Contradiction(record, "it has no object");
  call.host_position = BarePointer(record);
  const bool shares = context_.options.shares_staging && !empty && !IsBlocking(record) &&
                      access->region == Region::Line(access->region.offset, access->region.size());
  if (shares && effects.upload && BindToStaging(recorded, access->region, call, binding)) return;
  const bool stages = shares && !effects.upload;
  call.host_offset = stages ? kStagingMargin : 0;
  binding.size = empty ? 1 : BlockSize(access->region);
  call.host = binding.area = context_.sequence.NewBlock(binding.size + 2 * call.host_offset);
  if (empty) return;
  Place place{binding.area, access->region};
  place.region.offset += call.host_offset;
  if (stages) staging_[binding.staged_by = recorded.number] = {binding.area, place.region.offset};
  if (effects.upload) return Fill(recorded, place);
  binding.check = CheckOf(*As<Memory>(access->memory), access->place, context_.programs);
  binding.check->place = place;
}

bool HostMemory::BindToStaging(const TracedCall& recorded, const Region& source, Call& call, Binding& binding) {
  const Transfer* announced = FindTransfer(recorded, Purpose::kUpload);
  const Transfer* upload = announced != nullptr ? context_.late.Stored(recorded.number, *announced) : nullptr;
  if (upload == nullptr || upload->feeds.empty() || source.span().end() > kStagingMargin) return false;
  const Feed& feed = upload->feeds.back();
  const auto found = feed.slot == 0 ? staging_.find(feed.call) : staging_.end();
  const Transfer* read = context_.late.SourceOf(feed);
  if (found == staging_.end() || read == nullptr || feed.source_offset >= read->data.size) return false;
  // The driver spares a source that lies in a mapping or a host_ptr, and a trace has no addresses.
  if (pinned_ != 0) {
    context_.sequence.Add(
        Omission{"that may send a stale source, unless its memory is mapped or a host_ptr", 1, 0, true});
    return false;
  }
  Staging& staging = found->second;
  if (feed.range.size != source.size() && std::exchange(staging.margins_taken, true)) return false;
  const uint64_t start = staging.offset + feed.source_offset - feed.range.offset;
  PutUpload(context_, recorded, *upload, {staging.block, Region::Line(start, source.size())}, {feed.range});
  ++staging.users;
  call.host = binding.area = staging.block;
  call.host_offset = start - source.offset;
  binding.staged_by = feed.call;
  return true;
}

void HostMemory::Release(Area block, uint64_t staged_by) {
  if (staged_by != 0 && --staging_.at(staged_by).users != 0) return;
  staging_.erase(staged_by);
  context_.sequence.Close(block);
}

void HostMemory::BindUnmap(const TracedCall& recorded, const Step& step, Call& call) {
  const Value& pointer = UnmappedPointer(call.record);
  Memory* memory = As<Memory>(step.Find(pointer.object));
  if (memory != nullptr && !memory->alive()) Unsupported(call.record, "its object was released");
  const Mapping* mapping = memory != nullptr ? memory->MappingAt(pointer) : nullptr;
  if (mapping == nullptr) {
    if (memory != nullptr && memory->name.kind == ObjectKind::kSvm) return;
    Unsupported(call.record, "the trace has no map that gave its pointer");
  }
  --pinned_;
  const Place place = PlaceOf(*memory, *mapping);
  // A program that never waited for its map has written nothing there.
  if (mapping->writable() && mapping->region.size() != 0 &&
      (mapping->command->complete() || context_.sequence.Finish(mapping->command->Part<MapArea>().queue))) {
    Fill(recorded, place);
    NoteSet(*memory, mapping->place);
  }
  mapping->command->Part<MapArea>().queue = nullptr;
  if (memory->name.kind == ObjectKind::kSvm) return;
  call.host_position = call.record.info().Position(Role::kMapping);
  call.host = place.area;
}

void HostMemory::Accepted(const TracedCall& recorded, const Step& step, const Binding& binding) {
  Sequence& sequence = context_.sequence;
  if (!step.created.empty() && IsMemory(step.created[0]->name.kind)) {
    Created(recorded, step.created[0], binding);
  } else if (RuleOf(recorded.function).kind == EffectKind::kMap) {
    Mapped(recorded, step, binding.area);
  } else if (binding.area != 0) {
    if (binding.check) Expect(recorded, step.command, *binding.check);
    sequence.After(step.command, binding.size,
                   [this, block = binding.area, read = binding.staged_by] { Release(block, read); });
  }

  for (const Use& use : step.uses) {
    Memory* memory = As<Memory>(use.object);
    const auto lent = memory != nullptr && step.command ? lent_.find(memory->root().name) : lent_.end();
    if (lent == lent_.end() || lent->first.kind == ObjectKind::kSvm) continue;
    std::vector<CommandPtr>& users = lent->second.users;
    if (users.size() == users.capacity()) std::erase_if(users, [](const CommandPtr& user) { return user->complete(); });
    users.push_back(step.command);
  }
  for (const ObjectPtr& object : step.destroyed) {
    if (const Memory* memory = As<Memory>(object)) {
      for (const Mapping* open : memory->mappings.All()) {
        sequence.Close(open->command->Part<MapArea>().area);
        --pinned_;
      }
    }
    const auto lent = lent_.extract(object->name);
    if (!lent) continue;
    if (object->name.kind != ObjectKind::kSvm) --pinned_;
    // A released object lives on in the driver until its commands have ended.
    const auto left = std::make_shared<size_t>(lent.mapped().users.size() + 1);
    const auto count_down = [&sequence, left, area = lent.mapped().block] {
      if (--*left == 0) sequence.Close(area);
    };
    for (const CommandPtr& user : lent.mapped().users) sequence.After(user, 0, count_down);
    count_down();
  }
}

void HostMemory::Created(const TracedCall& recorded, const ObjectPtr& object, const Binding& binding) {
  Memory& memory = *As<Memory>(object);
  if (memory.parent) return;
  Contents& contents = ContentsOf(memory);
  if (binding.marked || recorded[Param::kHostPtr].null()) contents.unset.Set({0, memory.packed().size()}, true);
  if (!memory.uses_host) return context_.sequence.Close(binding.area);
  contents.host = binding.area;
  contents.imported = Imports(recorded);
  lent_[memory.name] = {binding.area, {}};
  if (memory.name.kind != ObjectKind::kSvm) {
    ++pinned_;
    return;
  }
  contents.marked = context_.options.simulator_marks();
  // Fine-grained SVM starts with the litter that the recording found there.
  const Transfer* first = FindTransfer(recorded, Purpose::kDownload);
  if (!IsStored(first)) return;
  PutUpload(context_, recorded, *first, {binding.area, memory.packed()});
  contents.unset = {};
  contents.marked = true;
}

void HostMemory::Mapped(const TracedCall& recorded, const Step& step, Area area) {
  Memory* memory = As<Memory>(step.Find(MappedPointer(recorded).object));
  if (memory == nullptr || memory->mappings.empty()) Contradiction(recorded, "it maps nothing");
  const Mapping& mapping = memory->mappings.back();
  step.command->Part<MapArea>() = {area, step.queue};
  ++pinned_;
  if (mapping.region.size() == 0 || mapping.region.size() != mapping.place.size()) {
    Contradiction(recorded, kOutsideItsObject);
  }
  if ((mapping.flags & CL_MAP_WRITE_INVALIDATE_REGION) != 0) return;
  Check check = CheckOf(*memory, mapping.place, context_.programs);
  // The usual way to fill a new object.
  if (mapping.writable() && check.writer.launch == 0 && TotalSize(check.unset) == mapping.place.size()) return;
  check.place = PlaceOf(*memory, mapping);
  Expect(recorded, step.command, std::move(check));
}

void HostMemory::Expect(const TracedCall& recorded, const CommandPtr& command, Check check) {
  if (context_.options.isolate) return;
  check.call = recorded.number;
  check.function = recorded.function;
  const Transfer* found = FindTransfer(recorded, Purpose::kDownload);
  const Transfer announced = found != nullptr ? *found : Transfer{.state = Transfer::State::kWithheld};
  Context& context = context_;
  const uint64_t size = check.place.region.size();
  context.sequence.Await(command, size, [&context, command, announced, size, check = std::move(check)]() mutable {
    const Transfer* download = context.late.Stored(check.call, announced);
    const bool usable = !command->failed() && context.sequence.IsOpen(check.place.area);
    const auto overwritten = [](uint64_t bytes) {
      return Omission{"of reads that another read overwrote on the host", 0, bytes};
    };
    // The program may have used the bytes all the same.
    const Omission unawaited{"of reads and maps that nothing waited for", 0, size, true};
    const Transfer* seen = context.late.SeenEarly(check.call);
    if (seen != nullptr && (!download || TotalSize(OverwrittenBytes(*download)) == size)) {
      check.unless_equal = download ? overwritten(size) : unawaited;
      download = seen;
    }
    if (usable && !download && announced.state == Transfer::State::kPending) return context.sequence.Add(unawaited);
    if (!usable || !download) return context.sequence.Add(Omission{std::string(kNeverArrived), 0, size});
    if (download->data.size != size) {
      throw Error(Format("call {} ({}) of the trace makes no sense: it reads {}, and has {}", check.call,
                         Info(check.function).name, ByteSize(size), ByteSize(download->data.size)));
    }
    check.ignored = OverwrittenBytes(*download);
    check.overwritten_bytes = TotalSize(check.ignored);
    if (check.overwritten_bytes != 0) {
      context.sequence.Add(overwritten(check.overwritten_bytes));
      if (check.overwritten_bytes == size) return;
    }
    check.expected = download->data;
    check.relocations = download->relocations;
    AddIgnored(context.trace, context.process, *download, check);
    context.sequence.Add(std::move(check));
  });
}

}  // namespace cltape::plan
