#include "simulator/hazards/host_memory.h"

#include "base/bytes/hash.h"
#include "engine/run/shadow/poison.h"
#include "simulator/calls/state.h"
#include "simulator/hazards/host_copy.h"
#include "simulator/hazards/reporter.h"
#include "simulator/objects/memory/storage.h"

namespace cltape::sim {
namespace {

Region Absolute(const HostUse& use) {
  Region region = use.region;
  region.offset += reinterpret_cast<uintptr_t>(use.base);
  return region;
}

bool IsThere(const HostUse& use) { return HasAddresses(use.base + use.region.offset, use.span().size); }

bool IsStillPoison(const HostUse& use) {
  const PageWatch::Lift lift = use.Lift();
  bool intact = true;
  if (!IsThere(use)) return intact;  // The copy reports that.
  use.region.ForEachRun({0, use.region.size()}, [&](uint64_t offset, uint64_t, uint64_t size) {
    intact = intact && !engine::FirstForeignByte(use.base + offset, size, engine::kPoisonWord);
  });
  return intact;
}

}  // namespace

uint64_t HashOf(const HostUse& use) {
  const PageWatch::Lift lift = use.Lift();
  uint64_t hash = 0;
  if (!IsThere(use)) return hash;
  use.region.ForEachRun({0, use.region.size()}, [&](uint64_t offset, uint64_t, uint64_t size) {
    hash = Checksum({use.base + offset, size}, hash);
  });
  return hash;
}

std::optional<CallSite> HostMemory::Meets(const Claimed& claim, RangeIndex<Claimed*>& others) {
  std::optional<CallSite> meets;
  others.Scan(claim.use.span(), [&](Range, Claimed* other) {
    if (other->command == claim.command || !FirstCommonByte(Absolute(claim.use), Absolute(other->use))) return false;
    if (!meets || meets->number < other->command->site.number) meets = other->command->site;
    other->overwritten |= claim.use.writes;
    if (other->command->order.Precedes(claim.command->order)) {
      return claim.use.writes && !claim.use.in_place && Absolute(other->use) == Absolute(claim.use);  // It stands in.
    }
    if (claim.use.in_place || other->use.in_place) return false;
    other->poisoned = false;
    reporter_->Report(HazardKind::kRace,
                      "{} of {} and {} of {} use the same host memory, with no order between them. Put the first "
                      "one's event in the second one's wait list, or give each its own memory.",
                      other->command->site, ToString(other->use.object), claim.command->site,
                      ToString(claim.use.object));
    return false;
  });
  return meets;
}

bool HostMemory::IsHostCopy(Range span) {
  bool found = false;
  host_copies_.Scan(span, [&](Range, const std::weak_ptr<HostCopy>& copy) {
    found |= !copy.expired();
    return copy.expired();
  });
  return found;
}

bool HostMemory::IsInsideAnObject(Range span) {
  bool inside = false;
  const auto visit = [&](Range range, const auto& owner) {
    inside |= !owner.expired() && range.Contains(span);
    return owner.expired();
  };
  mappings_.Scan(span, visit);
  host_copies_.Scan(span, visit);
  return inside;
}

void HostMemory::Claim(const CommandPtr& command, bool blocking) {
  for (const HostUse& use : command->work.host) {
    if (use.unmaps != nullptr) {
      use.unmaps->unmapped = command->site;
      use.unmaps->storage->Revoke(*use.unmaps);
      Revoke(*use.unmaps);
      sources_.Scan(use.span(), [](Range, Claimed* source) {
        source->overwritten = true;
        return false;
      });
      if (!use.unmaps->writable()) continue;
    }
    Claimed& claim = claims_.emplace(command->serial, Claimed{command, use, std::nullopt, epoch_})->second;
    const std::optional<CallSite> fed = Meets(claim, targets_);
    if (!use.writes) {
      sources_.Add(use.span(), &claim);
      if (fed && use.taken_early) ReportStaleSource(claim, *fed);
      if (!fed && !blocking && reporter_->Wants(HazardKind::kChangedSource)) claim.hash = HashOf(use);
      continue;
    }
    const bool feeds = Meets(claim, sources_).has_value();
    targets_.Add(use.span(), &claim);
    mappings_.Scan(use.span(), [&](Range, const std::weak_ptr<Mapping>& weak) {
      const std::shared_ptr<Mapping> mapping = weak.lock();
      if (mapping && mapping->mapped.number != command->site.number) mapping->receives = true;
      return !mapping;
    });
    if (blocking || !use.exclusive) continue;
    if (!fed && !feeds && !use.in_place && !IsHostCopy(use.span())) {
      const PageWatch::Lift lift = use.Lift();
      claim.poisoned = IsThere(use);
      if (claim.poisoned) engine::Poison(use.base, use.region);
    }
    if (reporter_->Wants(HazardKind::kMissingWait)) WatchTarget(claim);
  }
}

void HostMemory::NoteOwnWrite(Range span) {
  sources_.Scan(span, [](Range, Claimed* source) {
    source->hash.reset();
    return false;
  });
}

void HostMemory::WatchTarget(Claimed& claim) {
  const HostUse& use = claim.use;
  if (!use.staged && use.region.size() != use.span().size) return;  // The gaps are the program's.
  const char* begin = use.base + use.region.offset;
  claim.watch = std::make_unique<PageWatch>(
      use.staged ? use.base : begin, use.staged ? WholePages(use.region.span().end()) : use.span().size,
      [reporter = reporter_, site = claim.command->site, object = use.object, begin](PageWatch::Touch touch) {
        reporter->Report(HazardKind::kMissingWait,
                         "the host used byte {} of the memory that the non-blocking {} fills from {}, before any "
                         "wait for it. Wait for its event, call clFinish, or make it blocking.",
                         touch.address - begin, site, ToString(object));
      });
}

void HostMemory::ReportStaleSource(const Claimed& claim, CallSite filler) {
  reporter_->Report(HazardKind::kStaleSource,
                    "{} writes {} from host memory that {} has yet to fill. NVIDIA's driver takes a source of up to "
                    "64 KiB at once, and so sends stale bytes. Wait for the earlier call first.",
                    claim.command->site, ToString(claim.use.object), filler);
}

void HostMemory::CheckSource(const Claimed& claim, CallSite now) {
  if (!claim.hash || claim.epoch != epoch_ || HashOf(claim.use) == claim.hash) return;
  if (claim.use.unmaps != nullptr && claim.use.in_place && claim.use.object.kind != ObjectKind::kSvm) {
    reporter_->Report(HazardKind::kUnmappedAccess,
                      "the host changed or freed the host_ptr of {} while its unmap, {}, was pending. Wait for the "
                      "unmap, by its event or with clFinish, before the memory is freed. To change it, map it again.",
                      ToString(claim.use.object), claim.command->site);
  } else if (claim.use.unmaps != nullptr) {
    reporter_->Report(HazardKind::kUnmappedAccess,
                      "the host changed the mapped memory of {} after its unmap, {}. Unmap it later.",
                      ToString(claim.use.object), claim.command->site);
  } else {
    reporter_->Report(HazardKind::kChangedSource,
                      "the host changed or freed the memory that {} sends to {}, before that was over in {}. Wait "
                      "for the command before the memory is used again, or make it blocking.",
                      claim.command->site, ToString(claim.use.object), now);
  }
}

void HostMemory::CheckClaims(const Execution& run) {
  for (auto [entry, end] = claims_.equal_range(run.command->serial); entry != end; ++entry) {
    Claimed& claim = entry->second;
    CheckSource(claim, run.state.latest);
    if (run.awaited || claim.use.unmaps != nullptr) claim.hash.reset();
    if (!claim.poisoned || claim.epoch != epoch_ || claim.touched() || IsStillPoison(claim.use)) continue;
    reporter_->Report(HazardKind::kMissingWait,
                      "the host changed or freed the memory that the non-blocking {} fills from {}, before that ran "
                      "in {}. Wait for its event first, or make it blocking.",
                      run.command->site, ToString(claim.use.object), run.state.latest);
  }
}

// A source whose command ran early had to stay as it was until now all the same.
void HostMemory::Return(const Command& command, CallSite now) {
  for (auto [entry, end] = claims_.equal_range(command.serial); entry != end; entry = claims_.erase(entry)) {
    Claimed& claim = entry->second;
    if (!claim.overwritten && command.status == CL_COMPLETE) CheckSource(claim, now);
    (claim.use.writes ? targets_ : sources_).Remove(claim.use.span(), &claim);
  }
}

void HostMemory::ReturnThrough(const Command& last, CallSite now) {
  for (auto entry = claims_.begin(); entry != claims_.end();) {
    const CommandPtr command = entry->second.command;
    entry = claims_.upper_bound(command->serial);
    if (command->ended() && command->order.Precedes(last.order)) Return(*command, now);
  }
}

void HostMemory::ReportUnawaited() {
  for (const auto& [serial, claim] : claims_) {
    const bool any_use_shows = claim.use.staged && claim.watch;
    if (!claim.use.writes || claim.touched() || any_use_shows || claim.command->status < 0) continue;
    reporter_->Report(HazardKind::kMissingWait,
                      "nothing ever waited for the non-blocking {}, so the host did not get the bytes of {}. Wait "
                      "for its event, call clFinish, or make it blocking.",
                      claim.command->site, ToString(claim.use.object));
  }
}

void HostMemory::ReviewHostCopies() {
  host_copies_.ScanAll([](Range, const std::weak_ptr<HostCopy>& weak) {
    const std::shared_ptr<HostCopy> copy = weak.lock();
    if (copy) copy->Review();
    return !copy;
  });
}

void HostMemory::AddHostCopy(const std::shared_ptr<HostCopy>& copy, uint64_t size) {
  IsHostCopy(AddressRange(copy->host(), size));  // Drops those that lived there before.
  host_copies_.Add(AddressRange(copy->host(), size), copy);
}

void HostMemory::AddMapping(const std::shared_ptr<Mapping>& mapping) {
  mappings_.Scan(mapping->host.span(), [](Range, const std::weak_ptr<Mapping>& old) { return old.expired(); });
  mappings_.Add(mapping->host.span(), mapping);
}

void HostMemory::Revoke(Mapping& mapping) {
  mapping.revoked = true;
  const bool unmapped = mapping.unmapped.number != 0;
  const HazardKind kind = unmapped ? HazardKind::kUnmappedAccess : HazardKind::kUseAfterRelease;
  if (!mapping.staging || mapping.watch || !reporter_->Wants(kind)) return;
  const uint64_t size = mapping.host.region.span().end();
  mapping.watch = std::make_unique<PageWatch>(
      mapping.staging->data(), WholePages(size),
      [reporter = reporter_, kind, object = mapping.host.object, map = mapping.mapped,
       unmap = mapping.unmapped](PageWatch::Touch) {
        reporter->Report(kind, "the host used the pointer that {} gave for {}, after {}. It is valid only until then.",
                         map, ToString(object), unmap.number != 0 ? unmap.Label() : "that was released");
      });
}

void HostMemory::Retire(Mapping& mapping) {
  constexpr size_t kKept = 32;
  constexpr uint64_t kLargestKeptWhole = uint64_t{4} << 20;
  if (!mapping.staging) return;
  targets_.Scan(mapping.host.span(), [](Range, Claimed* claim) {
    if (!claim->touched()) claim->watch.reset();  // It must not outlast the pages.
    return false;
  });
  Revoke(mapping);
  if (mapping.host.span().size > kLargestKeptWhole) mapping.staging->Discard();
  retired_.push_back({std::move(mapping.staging), std::move(mapping.watch)});
  if (retired_.size() > kKept) retired_.pop_front();
}

}  // namespace cltape::sim
