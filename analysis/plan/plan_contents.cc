#include "analysis/plan/plan_contents.h"

#include <algorithm>

#include "model/effects/host_access.h"

namespace cltape::plan {
namespace {

// Beyond this, the rows of a region are not told apart: a trace could name any number.
constexpr uint64_t kMaxTrackedRows = uint64_t{1} << 22;

// None for an image that lies in a buffer, with pitches of its own.
std::optional<Region> InRoot(const Memory& memory, Region region) {
  if ((memory.image && memory.parent) || region.size() == 0 || region.rows * region.slices > kMaxTrackedRows) {
    return std::nullopt;
  }
  region.offset += memory.offset_in_root;
  return region;
}

Ranges UnsetIn(Memory& memory, const Region& region) {
  const Ranges& unset = ContentsOf(memory).unset;
  if (unset.empty()) return {};
  const std::optional<Region> place = InRoot(memory, region);
  if (!place) return {{0, region.size()}};
  Ranges packed;
  auto first = unset.begin();
  place->ForEachRun({0, place->size()}, [&](uint64_t offset, uint64_t at, uint64_t size) {
    while (first != unset.end() && first->end() <= offset) ++first;
    for (auto range = first; range != unset.end() && range->offset < offset + size; ++range) {
      const Range part = Intersection(*range, {offset, size});
      Append(packed, {at + part.offset - offset, part.size});
    }
  });
  return packed;
}

// A copy brings along its source's unset bytes, its type and its writer.
void NoteCopy(Memory& from, const Region& source, Memory& to, const Region& target) {
  const Ranges unset = UnsetIn(from, source);
  NoteSet(to, target);
  const Contents& origin = ContentsOf(from);
  Contents& contents = ContentsOf(to);
  if (const std::optional<Region> place = InRoot(to, target); place && !unset.empty()) {
    std::ranges::copy(Unpacked(unset, *place), std::back_inserter(contents.unset));
    contents.unset = Normalized(std::move(contents.unset));
  }
  const ElementType type = from.image ? ElementTypeOf(from.image->format) : origin.type;
  if (type != ElementType{}) contents.type = type;
  if (origin.launch <= contents.launch) return;
  contents.launch = origin.launch;
  contents.kernel = origin.kernel;
  contents.argument = origin.argument;
  contents.argument_name = origin.argument_name;
}

}  // namespace

Region PackedRegion(const Memory& memory) {
  if (!memory.image) return Region::Line(0, memory.size);
  return memory.image->Pixels({}, memory.image->Extent(), 0, 0).value_or(Region{});
}

std::vector<Reached> ReachedBy(const KernelObject& kernel, Programs& programs) {
  std::vector<Reached> all;
  const auto add = [&](const ObjectPtr& object, uint32_t index) {
    const Memory* memory = As<Memory>(object);
    if (memory == nullptr || !memory->alive()) return;
    Reached reached{object, index, programs.TypeOf(kernel, index)};
    if (memory->image) reached.argument.type = ElementTypeOf(memory->image->format);
    reached.writable = !reached.argument.read_only && (memory->flags & CL_MEM_READ_ONLY) == 0;
    const auto earlier = std::ranges::find(all, object, &Reached::object);
    if (earlier == all.end()) {
      all.push_back(std::move(reached));
    } else if (reached.writable && !earlier->writable) {
      *earlier = std::move(reached);
    }
  };
  for (const auto& [index, argument] : kernel.arguments) {
    for (const ObjectPtr& object : argument.objects) add(object, index);
  }
  for (uint32_t i = 0; i < kernel.indirect.size(); ++i) add(kernel.indirect[i], kFirstIndirectSlot + i);
  return all;
}

void NoteLaunch(uint64_t call, const KernelObject& kernel, const std::vector<Reached>& reached) {
  for (const Reached& one : reached) {
    Contents& contents = ContentsOf(*As<Memory>(one.object));
    if (contents.type == ElementType{} || (one.writable && one.argument.type != ElementType{})) {
      contents.type = one.argument.type;
    }
    if (!one.writable) continue;
    contents.launch = call;
    contents.kernel = kernel.function_name;
    contents.argument = one.index;
    contents.argument_name = one.argument.name;
  }
}

void NoteSet(Memory& memory, const Region& region) {
  Ranges& unset = ContentsOf(memory).unset;
  const std::optional<Region> place = InRoot(memory, region);
  if (place && !unset.empty()) unset = Subtract(unset, Unpacked({{0, place->size()}}, *place));
}

void NoteWrites(const CallRecord& call, const Step& step) {
  const auto find = [&](Access access) {
    return std::ranges::find_if(
        step.uses, [&](const Use& use) { return use.access == access && IsMemory(use.object->name.kind); });
  };
  const auto written = find(Access::kWrites);
  if (written == step.uses.end()) return;
  const auto read = find(Access::kReads);
  std::optional<Region> target = TouchedRegion(call, *written);
  std::optional<Region> source = read != step.uses.end() ? TouchedRegion(call, *read) : std::nullopt;
  if (call.function == Function::kEnqueueCopyImageToBuffer && source) {
    target = Region::Line(call[Param::kDstOffset].number, source->size());
  } else if (call.function == Function::kEnqueueCopyBufferToImage && target) {
    source = Region::Line(call[Param::kSrcOffset].number, target->size());
  }
  if (target && source) {
    NoteCopy(*As<Memory>(read->object), *source, *As<Memory>(written->object), *target);
  } else if (target) {
    NoteSet(*As<Memory>(written->object), *target);
  }
}

Check CheckOf(Memory& memory, const Region& in_object, Programs& programs) {
  const Contents& contents = ContentsOf(memory);
  const ElementType own = memory.image ? ElementTypeOf(memory.image->format) : contents.type;
  return {.object = memory.name,
          .type = programs.GivenType(ToString(memory.name)).value_or(own),
          .in_object = in_object,
          .image = memory.image,
          .unset = UnsetIn(memory, in_object),
          .launch = contents.launch,
          .kernel = contents.kernel,
          .argument = contents.argument,
          .argument_name = contents.argument_name};
}

void AddIgnored(const TraceReader& trace, size_t process, const Transfer& transfer, Check& check) {
  const std::optional<Ending>& ending = trace.ending();
  if (!ending) return;
  for (const Unchecked& unchecked : ending->unchecked) {
    if (unchecked.process != process || unchecked.call != check.call || unchecked.purpose != transfer.purpose ||
        unchecked.slot != transfer.slot) {
      continue;
    }
    for (const Range range : unchecked.ranges) check.ignored.push_back(Intersection(range, {0, transfer.data.size}));
  }
  check.ignored = Normalized(std::move(check.ignored));
}

}  // namespace cltape::plan
