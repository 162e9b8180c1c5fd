#include "simulator/objects/memory/storage.h"

#include <algorithm>

#include "engine/run/engine.h"
#include "simulator/calls/state.h"
#include "simulator/commands/mapping.h"
#include "simulator/hazards/host_memory.h"
#include "simulator/hazards/reporter.h"

namespace cltape::sim {
namespace {

Ranges Unmapped(Range range, RangeIndex<const Mapping*>& mappings) {
  Ranges mapped;
  mappings.Scan(range, [&](Range span, const Mapping*) {
    mapped.push_back(span);
    return false;
  });
  return Subtract({range}, Normalized(std::move(mapped)));
}

}  // namespace

std::string ByteOf(const Memory& memory, uint64_t byte) {
  if (!memory.image) return Format("byte {} of {}", byte - memory.offset, memory);
  const ImageLayout& image = *memory.image;
  const uint64_t at = byte - memory.offset;
  const uint64_t x = at % image.slice_pitch % image.row_pitch / image.pixel_size;
  const uint64_t slice = at / image.slice_pitch;
  if (image.type == CL_MEM_OBJECT_IMAGE1D_ARRAY) return Format("pixel ({}, {}, 0) of {}", x, slice, memory);
  return Format("pixel ({}, {}, {}) of {}", x, at % image.slice_pitch / image.row_pitch, slice, memory);
}

Storage::Storage(ObjectName owner, uint64_t size, Kind kind, std::shared_ptr<Reporter> reporter)
    : owner(owner),
      size(size),
      kind(kind),
      pages(size, std::hash<ObjectName>()(owner)),
      definedness(pages.data(), size),
      reporter_(std::move(reporter)) {
  if (is_svm()) PrepareSvm({0, size});
}

Storage::~Storage() { Evict(); }

void Storage::Evict() {
  for (const DevicePtr& device : std::exchange(resident_, {})) device->used_memory -= size;
  watches_.clear();
}

bool Storage::MakeResident(Device& device) {
  Device& root = device.root();
  if (std::ranges::find(resident_, &root, &DevicePtr::get) != resident_.end()) return true;
  if (size > root.profile.global_mem_size - root.used_memory) return false;
  root.used_memory += size;
  resident_.push_back(std::static_pointer_cast<Device>(root.shared_from_this()));
  return true;
}

PageWatch::Lift Storage::Lift(Range range) const {
  const uint64_t begin = range.offset / PageSize() * PageSize();
  return {data() + begin, is_svm() ? WholePages(range.end()) - begin : 0};
}

bool Storage::HostHasChanged(Range range) {
  return host_copy && reporter_->Wants(HazardKind::kUnmappedAccess) &&
         std::ranges::any_of(Unmapped(range, mappings_),
                             [&](Range part) { return host_copy->FindChange(part).has_value(); });
}

void Storage::FollowHost(Range range) {
  if (kind == Kind::kFineSvm) definedness.Expose(range);
}

void Storage::BeginUse(const Execution& run, const Memory& memory, const Region& region) {
  definedness.Prepare(region.span());
  FollowHost(region.span());
  if (!host_copy || !reporter_->Wants(HazardKind::kUnmappedAccess)) return;
  for (const Range range : Unmapped(region.span(), mappings_)) {
    const std::optional<uint64_t> change = host_copy->FindChange(range);
    if (!change) continue;
    reporter_->Report(HazardKind::kUnmappedAccess,
                      "the host changed {} through its host_ptr without a map, between {} and {}, and the device "
                      "doesn't see that. Write between a map and an unmap, or with clEnqueueWriteBuffer.",
                      ByteOf(memory, *change), host_copy->accepted, run.command->site);
    return host_copy->Accept(region, run.command->site);
  }
}

void Storage::CheckMappings(const Execution& run, const Memory& memory, const Footprint& bytes, bool writes) {
  if (kind == Kind::kFineSvm) return;
  mappings_.Scan(bytes.span(), [&](Range, const Mapping* mapping) {
    if ((!writes && !mapping->writable()) || !FirstCommonByte(mapping->place, bytes)) return false;
    reporter_->Report(
        HazardKind::kStillMapped, "{} uses {} while {} has it mapped for {}. {}", run.command->site, memory,
        mapping->mapped, mapping->writable() ? "writing" : "reading",
        mapping->unmapped.number == 0 ? "Unmap it first." : Format("Order it after the unmap, {}.", mapping->unmapped));
    return false;
  });
}

void Storage::CheckRaces(const Execution& run, const Memory& memory, Footprint bytes, bool writes) {
  if (history.shares_host_ptr()) run.state.host->shared_host_ptrs().Check(run, memory, bytes, writes);
  if (!history.Matters(run) || !reporter_->Wants(HazardKind::kRace)) return;
  const auto conflict = history.Add(run.command, std::move(bytes), writes);
  if (!conflict) return;
  const auto describe = [](const Command& command, bool wrote) {
    return Format("{} {}", command.site, wrote ? "writes" : "reads");
  };
  std::string first = describe(*run.command, writes);
  std::string second = describe(*conflict->other, conflict->other_writes);
  const bool other_is_first = conflict->other->serial < run.command->serial;
  if (other_is_first) std::swap(first, second);
  const std::string_view reason = (other_is_first ? conflict->other : run.command)->outlasts_call
                                      ? " On a device of OpenCL 1.x, a blocking write may return before it is complete."
                                      : "";
  reporter_->Report(HazardKind::kRace,
                    "{} and {} {}, with no order between them.{} Put the first one's event in the second one's wait "
                    "list, or wait in between.",
                    first, second, ByteOf(memory, conflict->byte), reason);
}

void Storage::Discard(const Execution& run, const Memory& memory, Range range) {
  CheckRaces(run, memory, Footprint(Region::Line(range.offset, range.size)), true);
  const PageWatch::Lift lift = Lift(range);
  definedness.Undefine(range);
  if (is_svm()) PrepareSvm(range);
}

// The host, and a kernel that follows a pointer, can write SVM with no call to say so.
void Storage::PrepareSvm(Range range) {
  const PageWatch::Lift lift = Lift(range);
  definedness.Prepare(range);
  definedness.Expose(range);
}

void Storage::CheckDefined(const Execution& run, const Memory& memory, const Region& region, bool fills) {
  if (!reporter_->Wants(HazardKind::kUndefinedRead) || (fills && !run.state.engine)) return;
  const PageWatch::Lift lift = Lift(region.span());
  for (const auto& [number, bytes] : definedness.UndefinedIn(region)) {
    const std::string fact = Format("{} gave the host {} from {} on", run.command->site, Plural(bytes.size, "byte"),
                                    ByteOf(memory, bytes.offset));
    const engine::Origin* origin = number != engine::kNeverWritten ? &run.state.Engine().origins()[number] : nullptr;
    if (origin != nullptr && origin->IsTainted()) {
      const engine::Finding finding = origin->Explain();
      reporter_->ReportInKernel(
          finding, Format("{}: an undefined value of kernel {}, that {}", fact, Quote(finding.kernel), finding.fact));
    } else if (!fills && (origin == nullptr || !origin->excused)) {
      reporter_->Remember(
          Format("{}: {}, which were never written: they are undefined since {}. If the program used "
                 "them, write or fill them first. New memory is not zero.",
                 ToString(HazardKind::kUndefinedRead), fact, memory.created));
    }
  }
}

void Storage::NoteDeviceWrite(const Execution& run, const Memory& memory, HostCopy::Write write) {
  if (!host_copy || !reporter_->Wants(HazardKind::kUnmappedAccess)) return;
  write.site = run.command->site;
  write.may_poison = memory.references != 0 && !run.state.ending && (memory.flags & CL_MEM_READ_ONLY) == 0;
  for (const Range part : Unmapped(write.range, mappings_)) {
    write.range = part;
    if (!host_copy->NoteDeviceWrite(write)) continue;
    run.state.host->NoteOwnWrite(AddressRange(host_copy->host() + part.offset, part.size));
  }
}

void Storage::Open(Mapping& mapping) {
  mappings_.Add(mapping.place.span(), &mapping);
  mapping.open = true;
  if (mapping.revoked) return;
  usable_.Add(mapping.place.span(), &mapping);
  Watch(mapping.place.span(), mapping.mapped);
}

void Storage::Revoke(const Mapping& mapping) {
  if (!mapping.open || mapping.revoked) return;
  usable_.Remove(mapping.place.span(), &mapping);
  Watch(mapping.place.span(), mapping.unmapped.number != 0 ? mapping.unmapped : mapping.mapped);
}

void Storage::Close(Mapping& mapping) {
  Revoke(mapping);
  if (std::exchange(mapping.open, false)) mappings_.Remove(mapping.place.span(), &mapping);
}

void Storage::Watch(Range range, CallSite since) {
  if (kind != Kind::kCoarseSvm || !reporter_->Wants(HazardKind::kUnmappedAccess)) return;
  // To end a watch costs as much as it has pages, so small maps cut it along a grid, and then change only their cells.
  const uint64_t step = std::max(64 * PageSize(), WholePages(size / 256));
  const uint64_t low = range.offset / step * step;
  const uint64_t high = (range.end() + step - 1) / step * step;
  uint64_t begin = range.offset;
  uint64_t end = range.end();
  const uint64_t last_start = std::min(end, high - 1);
  auto next = watches_.lower_bound(std::max(begin, low + 1));
  for (; next != watches_.end() && next->second.range.offset <= last_start; next = watches_.erase(next)) {
    begin = std::min(begin, next->second.range.offset);
    end = std::max(end, next->first);
  }
  const auto receiver = [reporter = reporter_, owner = owner, base = data(), since,
                         unified = unified](PageWatch::Touch touch) {
    constexpr HazardKind kKind = HazardKind::kUnmappedAccess;
    const std::string byte = Format("byte {} of {}", touch.address - base, ToString(owner));
    if (reporter->kernel_running) {
      reporter->Report(kKind,
                       "a kernel followed a pointer to {}, which is not among its arguments. Name it in "
                       "clSetKernelExecInfo(CL_KERNEL_EXEC_INFO_SVM_PTRS).",
                       byte);
    } else if (unified == Unified::kDevice) {
      reporter->Report(kKind,
                       "the host used {}, which is on the device. Copy it with clEnqueueMemcpyINTEL, or allocate it "
                       "with clSharedMemAllocINTEL.",
                       byte);
    } else {
      reporter->Report(kKind,
                       "the host used {}, coarse-grained SVM, without a map, after {}. Call clEnqueueSVMMap first, "
                       "and wait for it.",
                       byte, since);
    }
  };
  for (const Range unmapped : Unmapped({begin, end - begin}, usable_)) {
    for (const Range zone : {Range{0, low}, Range{low, high - low}, Range{high, end}}) {
      const Range part = Intersection(unmapped, zone);
      if (!part.empty())
        watches_[part.end()] = {part, std::make_unique<PageWatch>(data() + part.offset, part.size, receiver)};
    }
  }
}

}  // namespace cltape::sim
