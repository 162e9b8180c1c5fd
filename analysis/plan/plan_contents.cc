#include "analysis/plan/plan_contents.h"

#include <algorithm>

#include "model/layout/packing.h"
#include "recorder/data/capture.h"

namespace cltape::plan {
namespace {

// Beyond this, the rows of a region are not told apart: a trace could name any number.
constexpr uint64_t kMaxTrackedRows = uint64_t{1} << 22;

std::optional<Region> Tracked(const Memory& memory, const Region& region) {
  return region.rows * region.slices <= kMaxTrackedRows ? memory.InRoot(region) : std::nullopt;
}

Ranges UnsetIn(Memory& memory, const Region& region) {
  const IntervalMap<bool>& unset = ContentsOf(memory).unset;
  if (unset.empty()) return {};
  const std::optional<Region> place = Tracked(memory, region);
  return place ? Packed(unset.Covered(place->span()), *place) : Ranges{{0, region.size()}};
}

// A copy brings along its source's unset bytes, its type and its writer.
void NoteCopy(Memory& from, const Region& source, Memory& to, const Region& target) {
  const Ranges unset = UnsetIn(from, source);
  NoteSet(to, target);
  const Contents& origin = ContentsOf(from);
  Contents& contents = ContentsOf(to);
  if (const std::optional<Region> place = Tracked(to, target); place && !unset.empty()) {
    for (const Range range : Unpacked(unset, *place)) contents.unset.Set(range, true);
    contents.stray = std::max(contents.stray, origin.stray);
  }
  const ElementType type = from.image ? PixelFormat(from.image->format).element : origin.type;
  if (type != ElementType{}) contents.type = type;
  if (origin.writer.launch > contents.writer.launch) contents.writer = origin.writer;
}

}  // namespace

std::vector<Reached> ReachedBy(const Step& step, const Effects& effects, bool alone, Programs& programs) {
  std::vector<Reached> all;
  for (const ObjectAccess& access : effects.objects) {
    const Memory& memory = access.memory();
    if (!memory.alive()) continue;
    const Use& use = step.uses[access.use];
    Reached reached{access.object, SlotOf(use)};
    if (use.kernel != nullptr) {
      reached.argument = programs.TypeOf(*use.kernel, reached.index);
      reached.kernel = use.kernel->function_name;
    }
    if (memory.image) reached.argument.type = PixelFormat(memory.image->format).element;
    // In a command buffer, the use stands for those of other kernels too.
    reached.writable = access.writes && (!reached.argument.read_only || !alone);
    const auto earlier = std::ranges::find(all, access.object, &Reached::object);
    if (earlier == all.end()) {
      all.push_back(std::move(reached));
    } else if (reached.writable && !earlier->writable) {
      *earlier = std::move(reached);
    }
  }
  return all;
}

void NoteLaunch(uint64_t call, const std::vector<Reached>& reached) {
  for (const Reached& one : reached) {
    Contents& contents = ContentsOf(*As<Memory>(one.object));
    if (contents.type == ElementType{} || (one.writable && one.argument.type != ElementType{})) {
      contents.type = one.argument.type;
    }
    if (one.writable) contents.writer = {call, one.kernel, one.index, one.argument.name};
  }
}

void NoteSet(Memory& memory, const Region& region) {
  IntervalMap<bool>& unset = ContentsOf(memory).unset;
  const std::optional<Region> place = unset.empty() ? std::nullopt : Tracked(memory, region);
  for (const Range range : place ? Unpacked(*place) : Ranges{}) unset.Erase(range);
}

void NoteWrites(const Effects& effects) {
  const ObjectAccess* source = effects.upload ? nullptr : effects.source();
  const ObjectAccess* target = effects.target();
  if (target == nullptr || effects.kind == EffectKind::kUnmap) return;
  if (source == nullptr) return NoteSet(target->memory(), target->region);
  NoteCopy(source->memory(), source->region, target->memory(), target->region);
}

Check CheckOf(Memory& memory, const Region& in_object, Programs& programs) {
  const Contents& contents = ContentsOf(memory);
  const ElementType own = memory.image ? PixelFormat(memory.image->format).element : contents.type;
  return {.object = memory.name,
          .type = programs.GivenType(ToString(memory.name)).value_or(own),
          .in_object = in_object,
          .image = memory.image,
          .unset = UnsetIn(memory, in_object),
          .stray = contents.stray,
          .writer = contents.writer};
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
