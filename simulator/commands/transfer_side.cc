#include "simulator/commands/transfer_side.h"

#include <bit>
#include <cstring>

#include "cltape/own_calls.h"
#include "engine/run/shadow/poison.h"
#include "simulator/calls/state.h"
#include "simulator/commands/enqueue.h"
#include "simulator/hazards/reporter.h"
#include "simulator/objects/memory/storage.h"
#include "simulator/objects/memory/svm_table.h"
#include "simulator/profiles/driver_rules.h"

namespace cltape::sim {
namespace {

// Calls visit(offset in a, offset in b, size) for each run that is unbroken in both.
template <typename Visit>
void ForEachCommonRun(const Region& a, const Region& b, Visit visit) {
  a.ForEachRun({0, a.size()}, [&](uint64_t in_a, uint64_t start, uint64_t size) {
    b.ForEachRun({start, size}, [&](uint64_t in_b, uint64_t at, uint64_t run) { visit(in_a + at - start, in_b, run); });
  });
}

void CheckStillThere(const Execution& run, const TransferSide& end) {
  if (end.memory || HasAddresses(end.base + end.region.offset, end.region.span().size)) return;
  run.state.reporter->Report(HazardKind::kUseAfterRelease,
                             "the {} of host memory that {} was given are not all there when it runs, in {}. Check "
                             "the pointer and the size, and wait for the command before the memory is freed.",
                             Plural(end.region.span().size, "byte"), run.command->site, run.state.latest);
  Refuse(CL_OUT_OF_RESOURCES, "its host memory is gone");
}

void AddSide(Work& work, const TransferSide& end, bool writes, const TransferSide& other) {
  work.amount = end.region.size();
  if (end.memory) return work.memory.push_back(end.memory);
  if (work.amount != 0)
    work.host.push_back({end.base, end.region, writes, other.memory ? other.memory->name : ObjectName{}});
}

TransferSide InImage(const MemoryPtr& image, Triple origin, Triple extent) {
  const ImageLayout& layout = *image->image;
  const Triple whole = layout.Extent();
  Require(std::ranges::min(extent) != 0 && layout.Contains(origin, extent), CL_INVALID_VALUE,
          "the region {}x{}x{} at ({}, {}, {}) is empty, or not inside {}, which is {}x{}x{}", extent[0], extent[1],
          extent[2], origin[0], origin[1], origin[2], *image, whole[0], whole[1], whole[2]);
  return InMemory(image, *layout.Pixels(origin, extent, layout.row_pitch, layout.slice_pitch));
}

TransferSide AtPointer(const Request& request, Param pointer, Region region) {
  char* base = request.Get<char*>(pointer);
  Require(base != nullptr, CL_INVALID_VALUE, "the pointer is null");
  const MemoryPtr svm = request.state.svm->Find(base, request.site);
  if (!svm) return {nullptr, base, region};
  region.offset += base - svm->host;
  TransferSide end = InMemory(svm, region);
  if (svm->storage->kind == Storage::Kind::kCoarseSvm && !svm->mappings.empty()) end.memory = nullptr;
  return end;
}

Region RectOf(const Request& request, const Operand& operand) {
  const Triple extent = request.Sizes(Param::kRegion);
  const std::optional<Region> box = Region::Box(request.Sizes(*operand.origin), extent, request.Get(*operand.row_pitch),
                                                request.Get(*operand.slice_pitch));
  Require(box.has_value(), CL_INVALID_VALUE, "the region is empty or far too large, or a pitch is too small for it");
  Require(box->row_pitch >= extent[0], CL_INVALID_VALUE, "a row pitch of {} is less than the region's width",
          box->row_pitch);
  Require(box->slice_pitch / box->row_pitch >= extent[1] && box->slice_pitch % box->row_pitch == 0, CL_INVALID_VALUE,
          "a slice pitch of {} is less than the region's rows, or no multiple of the row pitch", box->slice_pitch);
  return *box;
}

Region HostPixels(const Request& request, const Operand& operand, const Memory& image) {
  const uint64_t slice_pitch = request.Get(*operand.slice_pitch);
  Require(slice_pitch == 0 || HasSlices(*image.image), CL_INVALID_VALUE, "the slice pitch must be 0 for {}", image);
  const std::optional<Region> pixels =
      image.image->Pixels({}, request.Sizes(Param::kRegion), request.Get(*operand.row_pitch), slice_pitch);
  Require(pixels && pixels->row_pitch >= pixels->width, CL_INVALID_VALUE, "a pitch is too small for the region");
  return *pixels;
}

}  // namespace

TransferSide InMemory(const MemoryPtr& memory, Region region) {
  CheckInside(*memory, region.span());
  region.offset += memory->offset;
  return {memory, memory->storage->data(), region};
}

MemoryPtr ObjectOf(const Request& request, const Operand& operand, const Queue& queue) {
  if (operand.where != Operand::Where::kObject) return nullptr;
  MemoryPtr memory = request.Object<Memory>(*operand.base);
  const bool image = operand.shape == Operand::Shape::kPixels;
  Require(memory->image.has_value() == image, CL_INVALID_MEM_OBJECT, "{} is no {}", *memory,
          image ? "image" : "buffer");
  CheckUsable(*memory, queue);
  return memory;
}

TransferSide SideOf(const Request& request, const Operand& operand, const MemoryPtr& memory,
                    const TransferSide* other) {
  Region region;
  if (operand.shape == Operand::Shape::kPixels) {
    if (memory) return InImage(memory, request.Sizes(*operand.origin), request.Sizes(Param::kRegion));
    region = HostPixels(request, operand, *other->memory);
  } else if (operand.shape == Operand::Shape::kRect) {
    region = RectOf(request, operand);
  } else {
    region = Region::Line(operand.origin ? request.Get(*operand.origin) : 0,
                          operand.shape == Operand::Shape::kLine ? request.Get(Param::kSize) : other->region.size());
  }
  return memory ? InMemory(memory, region) : AtPointer(request, *operand.base, region);
}

std::string_view PatternOf(const Request& request, uint64_t start, uint64_t size) {
  const auto* pattern = request.Get<const char*>(Param::kPattern);
  const uint64_t length = request.Get(Param::kPatternSize);
  Require(pattern != nullptr, CL_INVALID_VALUE, "the pattern is null");
  Require(std::has_single_bit(length) && length <= 128, CL_INVALID_VALUE,
          "the pattern's size is not 1, 2, 4 ... or 128");
  Require(start % length == 0 && size % length == 0, CL_INVALID_VALUE,
          "the start or the size is no multiple of the pattern's {} bytes", length);
  return {pattern, length};
}

void BeginRead(const Execution& run, const TransferSide& from) {
  if (!from.memory) return;
  Storage& storage = *from.memory->storage;
  storage.BeginUse(run, *from.memory, from.region);
  storage.CheckMappings(run, *from.memory, Footprint(from.region), false);
  storage.CheckRaces(run, *from.memory, Footprint(from.region), false);
}

void BeginWrite(const Execution& run, const TransferSide& to) {
  if (!to.memory) return;
  to.memory->storage->CheckMappings(run, *to.memory, Footprint(to.region), true);
  to.memory->storage->CheckRaces(run, *to.memory, Footprint(to.region), true);
}

// What the host did to those bytes of a host_ptr no longer matters.
void EndWrite(const Execution& run, const TransferSide& to) {
  if (!to.memory || !to.memory->storage->host_copy) return;
  Storage& storage = *to.memory->storage;
  storage.host_copy->NoteUpload(to.region.span());
  storage.NoteDeviceWrite(run, *to.memory, {.range = to.region.span(), .element_size = sizeof engine::kPoisonWord});
  storage.host_copy->AcceptChanges(to.region, run.command->site);
}

void EndDownload(const Execution& run, const TransferSide& from, const TransferSide& to) {
  Storage& storage = *from.memory->storage;
  if (!storage.host_copy) return;
  if (to.base + to.region.offset == storage.host_copy->host() + from.region.offset) {
    storage.host_copy->Accept(from.region, run.command->site);
  }
  storage.host_copy->NoteDownload(from.region.span());
}

void CopyBytes(const Execution& run, const TransferSide& from, const TransferSide& to) {
  const PageWatch::Lift source = from.Lift();
  const PageWatch::Lift target = to.Lift();
  CheckStillThere(run, from);
  CheckStillThere(run, to);
  const bool may_be_constant = from.memory && from.memory->storage->host_copy;  // A host_ptr in read-only pages.
  ForEachCommonRun(from.region, to.region, [&](uint64_t in_source, uint64_t in_target, uint64_t size) {
    if (may_be_constant && std::memcmp(to.base + in_target, from.base + in_source, size) == 0) return;
    std::memmove(to.base + in_target, from.base + in_source, size);
  });
}

void EnqueueCopy(Request& request, const QueuePtr& queue, const TransferSide& from, const TransferSide& to) {
  Work work;
  // A layer only looks on: its copy is in no hazard, and settles nothing for the program.
  if (OwnCalls::active()) {
    work.run = [from, to](Execution& run) {
      for (const TransferSide* end : {&from, &to}) {
        if (end->memory) end->memory->storage->definedness.Prepare(end->region.span());
      }
      CopyBytes(run, from, to);
    };
    Enqueue(request, queue, std::move(work));
    return;
  }
  AddSide(work, from, false, to);
  if (TakesSourceEarly(request, from, to)) work.host.back().taken_early = true;
  AddSide(work, to, true, from);
  if (work.amount != 0)
    work.run = [from, to](Execution& run) {
      BeginRead(run, from);
      BeginWrite(run, to);
      if (from.memory && !to.memory) from.memory->storage->CheckDefined(run, *from.memory, from.region);
      CopyBytes(run, from, to);
      if (from.memory && !to.memory) EndDownload(run, from, to);
      if (!to.memory) return;
      Storage& target = *to.memory->storage;
      const PageWatch::Lift target_pages = target.Lift(to.region.span());
      const PageWatch::Lift source_pages =
          from.memory ? from.memory->storage->Lift(from.region.span()) : PageWatch::Lift(nullptr, 0);
      ForEachCommonRun(from.region, to.region, [&](uint64_t in_source, uint64_t in_target, uint64_t size) {
        if (!from.memory) return target.definedness.Define({in_target, size});
        target.definedness.CopyFrom(from.memory->storage->definedness, {in_source, size}, in_target);
      });
      EndWrite(run, to);
    };
  Enqueue(request, queue, std::move(work));
}

void EnqueueFill(Request& request, const QueuePtr& queue, const TransferSide& to, std::string_view pattern) {
  Work work;
  AddSide(work, to, true, {});
  if (work.amount != 0)
    work.run = [to, pattern = std::string(pattern)](Execution& run) {
      const PageWatch::Lift lift = to.memory ? to.memory->storage->Lift(to.region.span()) : to.Lift();
      CheckStillThere(run, to);
      BeginWrite(run, to);
      to.region.ForEachRun({0, to.region.size()}, [&](uint64_t offset, uint64_t, uint64_t size) {
        engine::Repeat(to.base + offset, size, pattern);
        if (to.memory) to.memory->storage->definedness.Define({offset, size});
      });
      EndWrite(run, to);
    };
  Enqueue(request, queue, std::move(work));
}

}  // namespace cltape::sim
