// Keeps account of where a kernel's undefined values have come from.
#include <algorithm>

#include "base/text/text.h"
#include "engine/run/worker/worker.h"

namespace cltape::engine {
namespace {

uint64_t Listed(OriginNumber number) { return origin::kListed | uint64_t{number} << origin::kNumberShift; }

}  // namespace

Origin Worker::OriginOfUnwritten(const View& view, uint32_t site, bool from_copy) const {
  return {.kernel = scene_->kernel.name,
          .bug = UndefinedBug(*scene_, &view, nullptr),
          .what = NameOf(*scene_, &view, nullptr, false),
          .from_global = view.space != Space::kLocal && !from_copy,
          .from_copy = from_copy,
          .read = scene_->kernel.LineOf(site)};
}

uint64_t Worker::OriginOfCopy(const View& view, uint32_t site) {
  return Listed(known_origins_.Get({view.number, uint64_t{site} << 1},
                                   [&] { return scene_->origins.Add(OriginOfUnwritten(view, site, true)); }));
}

uint64_t Worker::OriginOfAbsentItem(uint32_t site) {
  return Listed(known_origins_.Get({UINT64_MAX, uint64_t{site} << 1}, [&] {
    const Kernel& kernel = scene_->kernel;
    const SourceLine line = kernel.LineOf(site);
    return scene_->origins.Add({.kernel = kernel.name,
                                .bug = Format("absent {} {}:{}", kernel.program.identity(), line.file, line.number),
                                .what = "a shuffle or a broadcast",
                                .from_absent_item = true,
                                .read = line});
  }));
}

// As compiled code chooses it.
[[gnu::noinline]] uint64_t Worker::OriginOfPrivate(Target target, uint64_t size, uint32_t site) {
  const Object& object = *target.object;
  uint64_t least = UINT64_MAX;
  for (uint64_t at = target.offset; at < target.offset + size; ++at) {
    if (object.unset[at] != 0) least = std::min(least, object.cells[at >> object.slot_shift]);
  }
  if (least == 0) least = uint64_t{object.private_number} << origin::kVariableShift;
  return least | (static_cast<uint32_t>(least) == 0 ? site << origin::kNumberShift : 0);
}

Origin Worker::Unfold(uint64_t origin) const {
  const uint32_t number = static_cast<uint32_t>(origin) >> origin::kNumberShift;
  if ((origin & origin::kListed) != 0) return scene_->origins[number];
  if ((origin & origin::kOfObject) != 0)
    return OriginOfUnwritten(scene_->views[(origin - origin::kOfObject) >> origin::kVariableShift], number, false);
  const Kernel& kernel = scene_->kernel;
  const Variable& variable = kernel.facts.privates[(origin >> origin::kVariableShift) - 1];
  Origin whence = {kernel.name, UndefinedBug(*scene_, nullptr, &variable), NameOf(*scene_, nullptr, &variable, false)};
  if (!variable.name.empty()) whence.declared = kernel.program.LineAt(variable.declared, kernel.name);
  if (number != 0) whence.read = kernel.LineOf(number);
  return whence;
}

OriginNumber Worker::List(uint64_t origin, uint32_t stored_at, bool excused) {
  const bool computed = (origin & origin::kComputed) != 0;
  if ((origin & ~origin::kComputed) == Listed(kReported)) return kReported;
  return known_origins_.Get({origin, uint64_t{stored_at} << 1 | (excused ? 1 : 0)}, [&] {
    Origin whence = Unfold(origin);
    whence.excused = excused || (whence.excused && !computed);  // A copy of what was excused still is.
    whence.computed |= computed;
    if (stored_at != 0) whence.stored = scene_->kernel.LineOf(stored_at);
    return scene_->origins.Add(whence);
  });
}

// For a store to global memory.
OriginNumber Worker::ListStored(uint64_t origin, uint32_t site, const char* bits, uint64_t size) {
  const Site& store = sites_[site];
  const uint64_t lane = store.operation == Operation::kWritePixel ? 1 : store.lane;
  bool excused = store.padding;
  for (uint64_t at = 0; lane != 0 && at < size && !excused; at += lane) excused = AreZeros(bits + at, lane);
  return List(origin, site, excused);
}

[[gnu::noinline]] void Worker::WriteUndefined(Target target, uint64_t size, uint32_t site, const char* bits,
                                              uint64_t origin) {
  Object& object = *target.object;
  if (object.unset != nullptr) std::memcpy(object.unset + target.offset, bits, size);
  if (object.space == Space::kPrivate) {
    for (uint64_t byte = 0; byte < size; ++byte) {
      if (bits[byte] != 0) object.cells[(target.offset + byte) >> object.slot_shift] = origin;
    }
    return;
  }
  const auto& view = static_cast<View&>(object);
  if (view.storage != nullptr)
    return view.storage->Write(view.at + target.offset, size, bits, ListStored(origin, site, bits, size));
  if (view.origins == nullptr) return;
  has_local_origins_ = true;
  const OriginNumber number = List(origin);
  for (uint64_t byte = 0; byte < size; ++byte) {
    if (bits[byte] != 0) view.origins[(target.offset + byte) / 4] = number;
  }
}

void Worker::UseUndefined(uint32_t site, uint64_t origin) {
  const OriginNumber number = List(origin);
  if (number != kReported) Note({.kind = FindingKind::kUndefined, .by = Self(site), .origin = number});
}

}  // namespace cltape::engine
