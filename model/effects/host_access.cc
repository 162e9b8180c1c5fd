#include "model/effects/host_access.h"

#include <algorithm>

namespace cltape {
namespace {

char* PointerOf(const Value& value) { return static_cast<char*>(value.pointer); }

std::optional<Region> Line(uint64_t offset, uint64_t size) { return Region::Box({offset}, {size, 1, 1}, 0, 0); }

std::optional<Region> Rect(const CallRecord& call, Param origin, Param row_pitch, Param slice_pitch) {
  return Region::Box(ToTriple(call[origin]), ToTriple(call[Param::kRegion]), call[row_pitch].number,
                     call[slice_pitch].number);
}

std::optional<Region> ImageRegion(const CallRecord& call, const ImageLayout& image, bool source) {
  const Param copy_origin = source ? Param::kSrcOrigin : Param::kDstOrigin;
  const Triple origin = ToTriple(call[call.info().Has(Param::kOrigin) ? Param::kOrigin : copy_origin]);
  const Triple extent = ToTriple(call[Param::kRegion]);
  const std::optional<Region> whole = image.Pixels({}, image.Extent(), 0, 0);
  if (!whole || !image.Contains(origin, extent)) return std::nullopt;
  return image.Pixels(origin, extent, whole->row_pitch,
                      image.type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? 0 : whole->slice_pitch);
}

std::optional<Region> BufferRegion(const CallRecord& call, const Use& use, bool source) {
  const FunctionInfo& info = call.info();
  const Value& argument = call.arguments[use.position];
  if (info.Has(Param::kBufferOrigin)) {
    return Rect(call, Param::kBufferOrigin, Param::kBufferRowPitch, Param::kBufferSlicePitch);
  }
  if (call.function == Function::kEnqueueCopyBufferRect) {
    return source ? Rect(call, Param::kSrcOrigin, Param::kSrcRowPitch, Param::kSrcSlicePitch)
                  : Rect(call, Param::kDstOrigin, Param::kDstRowPitch, Param::kDstSlicePitch);
  }
  if (!info.Has(Param::kSize)) return std::nullopt;
  const Param offset = info.Has(Param::kOffset) ? Param::kOffset : source ? Param::kSrcOffset : Param::kDstOffset;
  return Line(argument.type == Value::Type::kAddress ? argument.number : call[offset].number,
              call[Param::kSize].number);
}

const Use* DeviceSide(const Step& step, Access access) {
  const auto use = std::ranges::find(step.uses, access, &Use::access);
  return use != step.uses.end() && IsMemory(use->object->name.kind) ? &*use : nullptr;
}

// The `ptr` of a read or a write.
std::optional<HostAccess> Transfer(const CallRecord& call, const Step& step, Access access) {
  const Use* use = DeviceSide(step, access);
  const std::optional<Region> place = use != nullptr ? TouchedRegion(call, *use) : std::nullopt;
  if (!place || call[Param::kPtr].null()) return std::nullopt;
  std::optional<Region> region;
  if (const std::optional<ImageLayout>& image = As<Memory>(use->object)->image) {
    region = image->Pixels({}, ToTriple(call[Param::kRegion]), call[Param::kRowPitch].number,
                           call[Param::kSlicePitch].number);
  } else if (call.info().Has(Param::kHostOrigin)) {
    region = Rect(call, Param::kHostOrigin, Param::kHostRowPitch, Param::kHostSlicePitch);
  } else {
    region = Line(0, call[Param::kSize].number);
  }
  if (!region) return std::nullopt;
  return HostAccess{PointerOf(call[Param::kPtr]), *region, use->object, false, *place};
}

// The end of clEnqueueSVMMemcpy that is plain host memory.
std::optional<HostAccess> Memcpy(const CallRecord& call, const Step& step, Param host, Param other) {
  const std::optional<Region> region = Line(0, call[Param::kSize].number);
  if (call[host].type != Value::Type::kPointer || !region) return std::nullopt;
  const Memory* memory = As<Memory>(step.Named(call, other));
  if (memory != nullptr && !Range{0, memory->size}.Contains({call[other].number, region->size()})) return std::nullopt;
  return HostAccess{PointerOf(call[host]), *region, step.Named(call, other), false,
                    Region::Line(call[other].number, region->size())};
}

std::optional<Region> WholeRegion(const Memory& memory) {
  return memory.image ? memory.image->Whole() : Line(0, memory.size);
}

std::optional<HostAccess> InitialContents(const CallRecord& call) {
  const cl_mem_flags flags = call[Param::kFlags].number;
  const Value& pointer = call[Param::kHostPtr];
  const bool uses_host = (flags & CL_MEM_USE_HOST_PTR) != 0 && pointer.type == Value::Type::kPointer;
  if (pointer.null() || (!uses_host && (flags & CL_MEM_COPY_HOST_PTR) == 0)) return std::nullopt;
  Memory memory;
  DescribeMemory(memory, call);
  const std::optional<Region> region = WholeRegion(memory);
  if (!region) return std::nullopt;
  return HostAccess{PointerOf(pointer), *region, nullptr, uses_host, Region::Line(0, region->size())};
}

std::optional<HostAccess> Unmapped(const Value& pointer, const Step& step) {
  const ObjectPtr& object = step.Find(pointer.object);
  const Memory* memory = As<Memory>(object);
  const Mapping* mapping = memory != nullptr ? memory->MappingAt(pointer) : nullptr;
  if (mapping == nullptr || !mapping->writable() || mapping->region.size() == 0) return std::nullopt;
  return HostAccess{PointerOf(pointer), mapping->region, object, true, mapping->place};
}

bool IsShared(Memory& memory) {
  const Memory& root = memory.root();
  return memory.uses_host && (root.name.kind != ObjectKind::kSvm || (root.flags & CL_MEM_SVM_FINE_GRAIN_BUFFER) != 0);
}

void AddShared(const CallRecord& call, const Use& use, std::vector<SharedAccess>& shared) {
  Memory& memory = *As<Memory>(use.object);
  const std::optional<Region> touched = memory.image ? std::nullopt : TouchedRegion(call, use);
  const bool device_writes = use.access == Access::kWrites || call.function == Function::kEnqueueMigrateMemObjects;
  const auto add = [&](void* base, const Region& region, const Region& place, bool host_writes) {
    for (SharedAccess& earlier : shared) {
      if (earlier.memory != use.object || earlier.base != base || earlier.region != region) continue;
      earlier.device_writes |= device_writes;
      return;
    }
    shared.push_back({{static_cast<char*>(base), region, use.object, true, place}, host_writes, device_writes});
  };
  if (IsShared(memory)) {
    const std::optional<Region> region = touched ? touched : WholeRegion(memory);
    if (region) add(memory.host, *region, touched.value_or(Region::Line(0, region->size())), true);
    return;
  }
  if (call.info().Has(Param::kMapFlags)) return;
  for (const Mapping& mapping : memory.mappings) {
    const bool apart = touched && Intersection(touched->span(), mapping.place.span()).empty();
    if (!apart && mapping.region.size() != 0) add(mapping.pointer, mapping.region, mapping.place, mapping.writable());
  }
}

}  // namespace

std::optional<HostAccess> Upload(const CallRecord& call, const Step& step) {
  if (call.info().Has(Param::kHostPtr)) return InitialContents(call);
  if (call.info().Has(Param::kPtr)) return Transfer(call, step, Access::kWrites);
  switch (call.function) {
    case Function::kEnqueueSVMMemcpy:
      return Memcpy(call, step, Param::kSrcPtr, Param::kDstPtr);
    case Function::kEnqueueUnmapMemObject:
      return Unmapped(call[Role::kMapping], step);
    case Function::kEnqueueSVMUnmap:
      return Unmapped(call[Param::kSvmPtr], step);
    default:
      return std::nullopt;
  }
}

std::optional<HostAccess> Download(const CallRecord& call, const Step& step) {
  if (call.info().Has(Param::kPtr)) return Transfer(call, step, Access::kReads);
  if (call.function == Function::kEnqueueSVMMemcpy) return Memcpy(call, step, Param::kDstPtr, Param::kSrcPtr);
  if (call.function == Function::kSVMAlloc && (call[Param::kFlags].number & CL_MEM_SVM_FINE_GRAIN_BUFFER) != 0) {
    const std::optional<Region> region = Line(0, call[Param::kSize].number);
    if (!region || call.result.null()) return std::nullopt;
    return HostAccess{PointerOf(call.result), *region, nullptr, true};
  }
  if (!call.info().Has(Param::kMapFlags)) return std::nullopt;
  const Value& pointer = MappedPointer(call);
  const ObjectPtr& object = step.Find(pointer.object);
  const std::optional<Region> region =
      As<Memory>(object) != nullptr ? MappedRegion(call, *As<Memory>(object)) : std::nullopt;
  if (!region) return std::nullopt;
  return HostAccess{PointerOf(pointer), *region, object, true};
}

std::vector<SharedAccess> SharedAccesses(const CallRecord& call, const Step& step) {
  std::vector<SharedAccess> shared;
  if (call.info().category != Category::kCommand || call.function == Function::kEnqueueUnmapMemObject ||
      call.function == Function::kEnqueueSVMUnmap || call.function == Function::kEnqueueSVMFree) {
    return shared;
  }
  for (const Use& use : step.uses) {
    // The program may have freed the host memory of an object that it has released.
    if (use.access != Access::kNames && IsMemory(use.object->name.kind) && use.object->references > 0) {
      AddShared(call, use, shared);
    }
  }
  return shared;
}

std::optional<Region> TouchedRegion(const CallRecord& call, const Use& use) {
  const Memory* memory = As<Memory>(use.object);
  if (memory == nullptr || use.position < 0 || use.access == Access::kNames) return std::nullopt;
  const bool source = use.access == Access::kReads;
  if (memory->image) return call.info().Has(Param::kRegion) ? ImageRegion(call, *memory->image, source) : std::nullopt;
  const std::optional<Region> region = BufferRegion(call, use, source);
  return region && Range{0, memory->size}.Contains(region->span()) ? region : std::nullopt;
}

uint64_t MapOffset(const CallRecord& call, const Memory& memory) {
  if (!memory.image) return call[Param::kOffset].number;
  const ImageLayout& image = *memory.image;
  const std::optional<Region> whole = image.Whole();
  if (!whole) return 0;
  const Triple origin = ToTriple(call[Param::kOrigin]);
  return origin[0] * image.pixel_size + origin[1] * whole->row_pitch + origin[2] * whole->slice_pitch;
}

std::optional<Region> MappedRegion(const CallRecord& call, const Memory& memory) {
  if (!memory.image) {
    const Range range{call[Param::kOffset].number + call[Param::kSvmPtr].number, call[Param::kSize].number};
    return Range{0, memory.size}.Contains(range) ? Line(0, range.size) : std::nullopt;
  }
  const Triple extent = ToTriple(call[Param::kRegion]);
  if (!memory.image->Contains(ToTriple(call[Param::kOrigin]), extent)) return std::nullopt;
  return memory.image->Pixels({}, extent, call.Output(Param::kImageRowPitch).number,
                              call.Output(Param::kImageSlicePitch).number);
}

}  // namespace cltape
