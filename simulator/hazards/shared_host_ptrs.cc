#include "simulator/hazards/shared_host_ptrs.h"

#include <algorithm>

#include "simulator/calls/state.h"
#include "simulator/hazards/reporter.h"
#include "simulator/objects/memory/storage.h"

namespace cltape::sim {
namespace {

uint64_t ReleaseTime(const Registry& objects, const void* handle) {
  const Registry::Entry* entry = objects.Find(handle);
  if (entry == nullptr) return 0;
  return entry->held ? UINT64_MAX : entry->released.number;
}

uint64_t CreationTime(const Memory& memory) {
  return memory.parent ? CreationTime(*memory.parent) : memory.created.number;
}

// An unmap, or a write from the host_ptr itself, leaves the host's bytes as they are on any device.
bool SendsTheHostPtr(const Command& command, uint64_t address) {
  return std::ranges::any_of(command.work.host,
                             [&](const HostUse& use) { return use.in_place || use.span().offset == address; });
}

}  // namespace

std::optional<uint64_t> SharedHostPtrs::Use::NextByte(uint64_t address) const {
  const std::optional<uint64_t> next = bytes.NextByte(address - std::min(address, base));
  return next ? std::optional(base + *next) : std::nullopt;
}

// A write that is still pending when the other object is created counts, since that may copy the bytes too soon.
bool SharedHostPtrs::Use::Concerns(const Use& other, const Registry& objects) const {
  return other.created < (writes ? ran : site.number) && site.number < ReleaseTime(objects, other.handle);
}

void SharedHostPtrs::Add(const std::shared_ptr<Storage>& storage, Range addresses) {
  storages_.Scan(addresses, [&](Range, const std::weak_ptr<Storage>& weak) {
    const std::shared_ptr<Storage> other = weak.lock();
    if (!other) return true;
    other->history.ShareHostPtr();
    storage->history.ShareHostPtr();
    return false;
  });
  storages_.Add(addresses, storage);
}

void SharedHostPtrs::Check(const Execution& run, const Memory& memory, const Footprint& bytes, bool writes) {
  Reporter& reporter = *run.state.reporter;
  if (!reporter.Wants(HazardKind::kSharedHostPtr)) return;
  const Registry& objects = run.state.objects;
  const auto base = reinterpret_cast<uintptr_t>(memory.storage->host_copy->host());
  const Range span = {base + bytes.span().offset, bytes.span().size};
  Use use{.storage = memory.storage->owner,
          .created = CreationTime(memory),
          .object = memory.name,
          .handle = memory.handle,
          .site = run.command->site,
          .ran = run.state.latest.number,
          .writes = writes && !SendsTheHostPtr(*run.command, span.offset),
          .base = base,
          .bytes = bytes};
  bool reported = false;
  uses_.Scan(span, [&](Range, Use& earlier) {
    const bool is_own = earlier.storage == use.storage;
    if (!is_own && !reported && (use.writes || earlier.writes) && use.Concerns(earlier, objects) &&
        earlier.Concerns(use, objects)) {
      if (const std::optional<uint64_t> address = FirstCommonByte(earlier, use)) {
        reporter.Report(HazardKind::kSharedHostPtr,
                        "{} {} {}, and {} {} the same host memory through {}. Both have CL_MEM_USE_HOST_PTR, and a "
                        "device may keep a copy for each. Use one object and sub-buffers of it, or release one "
                        "before the other is created.",
                        use.site, writes ? "writes" : "reads", ByteOf(memory, *address - base), earlier.site,
                        earlier.writes ? "writes" : "uses", ToString(earlier.object));
        reported = true;
      }
    }
    // The new use stands in for those that it covers, of its own storage or from before that was created.
    const bool replaceable = (is_own || earlier.ran < use.created) && (use.writes || !earlier.writes);
    return (replaceable && earlier.base == base && earlier.bytes.YieldTo(bytes)) ||
           (earlier.ran < use.created && ReleaseTime(objects, earlier.handle) < use.created);
  });
  uses_.Add(span, std::move(use));
}

}  // namespace cltape::sim
