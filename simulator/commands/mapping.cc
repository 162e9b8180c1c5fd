#include "simulator/commands/mapping.h"

#include "engine/run/shadow/poison.h"
#include "simulator/calls/handlers.h"
#include "simulator/calls/state.h"
#include "simulator/commands/enqueue.h"
#include "simulator/commands/transfer_side.h"
#include "simulator/hazards/host_memory.h"
#include "simulator/hazards/reporter.h"
#include "simulator/objects/memory/storage.h"

namespace cltape::sim {
namespace {

using MappingPtr = std::shared_ptr<Mapping>;

cl_map_flags MapFlagsOf(const Request& request, const Memory& memory) {
  constexpr cl_map_flags kReadWrite = CL_MAP_READ | CL_MAP_WRITE;
  const cl_map_flags flags = request.Get(Param::kMapFlags);
  Require((flags & ~kReadWrite) == 0 || flags == CL_MAP_WRITE_INVALIDATE_REGION, CL_INVALID_VALUE,
          "the flags have unknown bits, or CL_MAP_WRITE_INVALIDATE_REGION beside another");
  if ((flags & CL_MAP_READ) != 0) CheckHostAccess(memory, false);
  if ((flags & ~cl_map_flags{CL_MAP_READ}) != 0) CheckHostAccess(memory, true);
  return flags != 0 ? flags : kReadWrite;
}

// The bytes after a mapping that is not in place, from the start of its pages.
Range GuardOf(const Mapping& mapping) {
  constexpr uint64_t kGuardSize = 4096;
  const Region& region = mapping.host.region;
  return {region.offset + region.slice_pitch * region.slices, kGuardSize};
}

// What the host has done to a mapping, up to its unmap.
void CheckHostWrites(const Request& request, const Mapping& mapping, const Memory& memory) {
  Reporter& reporter = *request.state.reporter;
  if (mapping.hash && !mapping.receives && HashOf(mapping.host) != mapping.hash) {
    reporter.Report(HazardKind::kReadMapWrite,
                    "the host wrote to {} through the read-only map of {}, so {} loses the write. Map it with "
                    "CL_MAP_WRITE too.",
                    memory, mapping.mapped, request.site);
    if (mapping.storage->host_copy) mapping.storage->host_copy->Accept(mapping.place, request.site);
  }
  if (!mapping.staging) return;
  const Range guard = GuardOf(mapping);
  const PageWatch::Lift lift(mapping.host.base, guard.end());
  if (!engine::FirstForeignByte(mapping.host.base + guard.offset, guard.size, engine::kPoisonWord)) return;
  reporter.Report(HazardKind::kOutOfBounds,
                  "the host wrote past the {} of {} that {} mapped, and {} loses that. Map all that is used.",
                  Plural(mapping.place.size(), "byte"), memory, mapping.mapped, request.site);
}

// An image's rows are further apart than they need be, as on most GPUs.
void PlaceOnHost(Mapping& mapping, const Memory& memory) {
  mapping.host = {.region = mapping.place, .writes = true, .object = memory.name, .in_place = memory.host != nullptr};
  if (mapping.host.in_place) {
    mapping.host.base = memory.host - memory.offset;
    // What no kernel can change may be a constant table, with other rights and other readers.
    mapping.host.exclusive = !memory.storage->is_svm() && memory.mappings.empty() && !memory.storage->has_mappings() &&
                             (mapping.writable() || (memory.flags & CL_MEM_READ_ONLY) == 0);
    return;
  }
  Region& region = mapping.host.region;
  constexpr uint64_t kRowAlignment = 64;
  region.offset = memory.image ? 0 : region.offset % PageSize();
  if (memory.image) {
    region.row_pitch = (region.width / kRowAlignment + 1) * kRowAlignment;
    region.slice_pitch = region.row_pitch * region.rows;
  }
  mapping.staging = std::make_unique<Pages>(GuardOf(mapping).end(), Pages::OneOfMany());
  Require(mapping.staging->data() != nullptr, CL_MAP_FAILURE, "the host has no room for the mapping");
  mapping.host.base = mapping.staging->data();
  mapping.host.staged = true;
  engine::FillWords(mapping.host.base + GuardOf(mapping).offset, GuardOf(mapping).size, engine::kPoisonWord);
}

void RunMap(const Execution& run, Mapping& mapping, const TransferSide& place) {
  Storage& storage = *mapping.storage;
  if (storage.kind == Storage::Kind::kFineSvm) return;
  const Memory& memory = *place.memory;
  const TransferSide host = {nullptr, mapping.host.base, mapping.host.region};
  if (mapping.flags == CL_MAP_WRITE_INVALIDATE_REGION) {
    place.region.ForEachRun({0, place.region.size()}, [&](uint64_t offset, uint64_t, uint64_t size) {
      storage.Discard(run, memory, {offset, size});
    });
    storage.definedness.Prepare(place.region.span());
  } else if (storage.is_svm()) {
    storage.CheckRaces(run, memory, Footprint(place.region), false);  // Its maps may overlap.
  } else {
    BeginRead(run, place);
  }
  // Pinned memory is mapped while new, and only then filled.
  const bool pinned = (memory.flags & CL_MEM_ALLOC_HOST_PTR) != 0 && storage.definedness.IsUntouched(memory.range());
  if ((mapping.flags & CL_MAP_READ) != 0) storage.CheckDefined(run, memory, place.region, mapping.writable() || pinned);
  if (!storage.is_svm()) CopyBytes(run, place, host);
  storage.Open(mapping);
  EndDownload(run, place, host);
  if (!mapping.writable() && run.state.reporter->Wants(HazardKind::kReadMapWrite)) mapping.hash = HashOf(mapping.host);
}

void RunUnmap(const Execution& run, Mapping& mapping, const TransferSide& place) {
  if (!mapping.open) return;
  Storage& storage = *mapping.storage;
  storage.Close(mapping);
  if (!mapping.writable()) return;
  if (storage.is_svm()) {
    storage.CheckRaces(run, *place.memory, Footprint(place.region), true);
  } else {
    BeginWrite(run, place);
    CopyBytes(run, {nullptr, mapping.host.base, mapping.host.region}, place);
  }
  const PageWatch::Lift lift = storage.Lift(place.region.span());
  place.region.ForEachRun({0, place.region.size()}, [&](uint64_t offset, uint64_t, uint64_t size) {
    storage.definedness.Expose({offset, size});
  });
  EndWrite(run, place);
}

void MapMemory(Request& request) {
  const Operand& operand = RuleOf(request.function()).from;
  const QueuePtr queue = QueueOf(request);
  const MemoryPtr memory = ObjectOf(request, operand, *queue);
  const TransferSide place = SideOf(request, operand, memory);
  if (!memory->image) {
    if (const MappingPtr mapping = Map(request, queue, place)) request.call.Return(mapping->pointer());
    return;
  }
  const ImageLayout& layout = *memory->image;
  Require(request.Get(Param::kImageRowPitch) != 0, CL_INVALID_VALUE, "image_row_pitch is null");
  Require(request.Get(Param::kImageSlicePitch) != 0 || !HasSlices(layout), CL_INVALID_VALUE,
          "image_slice_pitch is null");
  const MappingPtr mapping = Map(request, queue, place);
  if (!mapping) return;
  const Region& region = mapping->host.region;
  const uint64_t slice_pitch = layout.type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? region.row_pitch : region.slice_pitch;
  WriteNumber(request.call, Param::kImageRowPitch, mapping->staging ? region.row_pitch : layout.row_pitch);
  WriteNumber(request.call, Param::kImageSlicePitch, HasSlices(layout) ? slice_pitch : 0);
  request.call.Return(mapping->pointer());
}

void UnmapMemory(Request& request) {
  const QueuePtr queue = QueueOf(request);
  const MemoryPtr memory = request.Object<Memory>(Param::kMemobj);
  CheckUsable(*memory, *queue);
  Unmap(request, queue, memory, request.Get<const void*>(Param::kMappedPtr));
}

}  // namespace

Mapping::~Mapping() {
  if (storage) storage->Close(*this);
  if (keeper != nullptr) keeper->Retire(*this);
}

MappingPtr Map(Request& request, const QueuePtr& queue, const TransferSide& place) {
  Memory& memory = *place.memory;
  Require(place.region.size() != 0, CL_INVALID_VALUE, "the size is 0");
  auto mapping = std::make_shared<Mapping>();
  mapping->mapped = request.site;
  mapping->flags = MapFlagsOf(request, memory);
  mapping->storage = memory.storage;
  mapping->place = place.region;
  const bool sole_writer = mapping->writable() && memory.name.kind != ObjectKind::kSvm;
  if (sole_writer) {
    memory.write_maps.Scan(place.region.span(), [&](Range, const Mapping* other) {
      Require(!FirstCommonByte(other->place, place.region), CL_INVALID_OPERATION,
              "{} has mapped some of these bytes of {} for writing already", other->mapped, memory);
      return false;
    });
  }
  PlaceOnHost(*mapping, memory);
  Work work{{place.memory},
            {mapping->host},
            [mapping, place](Execution& run) { RunMap(run, *mapping, place); },
            place.region.size()};
  if (!Enqueue(request, queue, std::move(work))) return nullptr;
  mapping->keeper = request.state.host.get();
  mapping->keeper->AddMapping(mapping);
  memory.mappings.emplace(mapping->pointer(), mapping);
  if (sole_writer) memory.write_maps.Add(place.region.span(), mapping.get());
  return mapping;
}

void Unmap(Request& request, const QueuePtr& queue, const MemoryPtr& memory, const void* pointer) {
  const auto [first, end] = memory->mappings.equal_range(pointer);
  Require(first != end, CL_INVALID_VALUE, "the pointer is not that of an open map of {}", *memory);
  const auto latest = std::prev(end);
  const MappingPtr mapping =
      latest->second;  // NOLINT(performance-unnecessary-copy-initialization): it outlives its entry.
  CheckHostWrites(request, *mapping, *memory);
  HostUse source = mapping->host;
  source.writes = false;
  source.unmaps = mapping.get();
  const TransferSide place = {memory, memory->storage->data(), mapping->place};
  Work work{{memory}, {source}, [mapping, place](Execution& run) { RunUnmap(run, *mapping, place); }};
  if (mapping->storage->kind == Storage::Kind::kFineSvm) work.host.clear();
  Enqueue(request, queue, std::move(work));
  mapping->unmapped = request.site;
  memory->write_maps.Remove(mapping->place.span(), mapping.get());
  memory->mappings.erase(latest);
}

Handlers MappingHandlers() {
  return {{Function::kEnqueueMapBuffer, MapMemory},
          {Function::kEnqueueMapImage, MapMemory},
          {Function::kEnqueueUnmapMemObject, UnmapMemory}};
}

}  // namespace cltape::sim
