#include "simulator/objects/memory/storage.h"

#include <algorithm>

#include "simulator/commands/mapping.h"
#include "simulator/hazards/reporter.h"

namespace cltape::sim {
namespace {

// Where a byte of the storage is, for the program.
std::string ByteOf(const Memory& memory, uint64_t byte) {
  if (!memory.image) return Format("byte {} of {}", byte - memory.offset, memory);
  const ImageLayout& image = *memory.image;
  const uint64_t at = byte - memory.offset;
  const uint64_t x = at % image.slice_pitch % image.row_pitch / image.pixel_size;
  const uint64_t slice = at / image.slice_pitch;
  if (image.type == CL_MEM_OBJECT_IMAGE1D_ARRAY) return Format("pixel ({}, {}, 0) of {}", x, slice, memory);
  return Format("pixel ({}, {}, {}) of {}", x, at % image.slice_pitch / image.row_pitch, slice, memory);
}

}  // namespace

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

std::vector<Range> Storage::Unmapped(const std::vector<Range>& ranges, bool or_revoked) const {
  IntervalMap<bool> left;
  for (const Range range : ranges) left.Set(range, true);
  for (const Mapping* mapping : mappings_) {
    if (!or_revoked || !mapping->revoked) left.Erase(mapping->place.span());
  }
  return left.Covered({0, ~uint64_t{0}});
}

void Storage::BeginUse(const Execution& run, const Memory& memory, const Region& region) {
  definedness.Prepare(region.span());
  if (!host_copy || !reporter_->Wants(HazardKind::kUnmappedAccess)) return;
  for (const Range range : Unmapped({region.span()}, false)) {
    const std::optional<uint64_t> change = host_copy->FindChange(range);
    if (!change) continue;
    reporter_->Report(HazardKind::kUnmappedAccess,
                      "the host changed {} through its host_ptr without a map, between {} and {}, and the device "
                      "doesn't see that. Write between a map and an unmap, or with clEnqueueWriteBuffer.",
                      ByteOf(memory, *change), host_copy->accepted, run.command->site);
    return host_copy->Accept(region, run.command->site);
  }
}

void Storage::CheckMappings(const Execution& run, const Memory& memory, const Footprint& bytes, bool writes) const {
  if (kind == Kind::kFineSvm) return;
  for (const Mapping* mapping : mappings_) {
    if ((!writes && !mapping->writable()) || !FirstCommonByte(mapping->place, bytes)) continue;
    reporter_->Report(
        HazardKind::kStillMapped, "{} uses {} while {} has it mapped for {}. {}", run.command->site, memory,
        mapping->mapped, mapping->writable() ? "writing" : "reading",
        mapping->unmapped.number == 0 ? "Unmap it first." : Format("Order it after the unmap, {}.", mapping->unmapped));
  }
}

void Storage::CheckRaces(const Execution& run, const Memory& memory, Footprint bytes, bool writes) {
  if (!history.Matters(run) || !reporter_->Wants(HazardKind::kRace)) return;
  const auto conflict = history.Add(run.command, std::move(bytes), writes);
  if (!conflict) return;
  bool assumed = false;
  const auto describe = [&](const Command& command, bool wrote) {
    const bool launch = command.work.type == CL_COMMAND_NDRANGE_KERNEL || command.work.type == CL_COMMAND_TASK;
    assumed |= launch && !wrote;
    return Format("{} {}", command.site, wrote ? "writes" : launch ? "may read" : "reads");
  };
  std::string first = describe(*run.command, writes);
  std::string second = describe(*conflict->other, conflict->other_writes);
  if (conflict->other->serial < run.command->serial) std::swap(first, second);
  reporter_->Report(HazardKind::kRace,
                    "{} and {} {}, with no order between them. Put the first one's event in the second one's wait "
                    "list, or wait in between.{}",
                    first, second, ByteOf(memory, conflict->byte),
                    assumed ? " If the kernel reads only other bytes, give it a sub-buffer of those." : "");
}

void Storage::Discard(const Execution& run, const Memory& memory, Range range) {
  CheckRaces(run, memory, Footprint(Region::Line(range.offset, range.size)), true);
  definedness.Undefine(range);
  if (is_svm()) PrepareSvm(range);
}

// The host, and a kernel that follows a pointer, can write SVM with no call to say so.
void Storage::PrepareSvm(Range range) {
  const PageWatch::Lift lift = Lift();
  definedness.Prepare(range);
  definedness.Expose(range, kind == Kind::kFineSvm ? Definedness::Layout::kPadded : Definedness::Layout::kPlain);
}

void Storage::CheckDefined(const Execution& run, const Memory& memory, const Region& region) const {
  if (!reporter_->Wants(HazardKind::kUndefinedRead)) return;
  const PageWatch::Lift lift = Lift();
  const std::optional<Range> undefined = definedness.FirstUndefined(region);
  if (!undefined) return;
  reporter_->Report(HazardKind::kUndefinedRead,
                    "{} gives the host {} from {} on, undefined since {}. New memory is not zero: write or fill it "
                    "first, or read only what was written. If the host never uses them: --ignore undefined-read.",
                    run.command->site, Plural(undefined->size, "byte"), ByteOf(memory, undefined->offset),
                    memory.created);
}

void Storage::NoteDeviceWrite(const Execution& run, Range range) {
  if (!host_copy || !reporter_->Wants(HazardKind::kUnmappedAccess)) return;
  const bool news = host_copy->NoteDeviceWrite(range, data(), run.command->site);
  if (news || std::ranges::any_of(watches_, [](const PageWatch& watch) { return watch.touch().has_value(); })) {
    Watch(run.command->site);
  }
}

void Storage::NoteDownload(Range range) {
  if (!host_copy || host_copy->stale.Within(range).empty()) return;
  host_copy->stale.Erase(range);
  Watch(host_copy->device_writer);
}

void Storage::Open(Mapping& mapping) {
  mappings_.push_back(&mapping);
  if (kind == Kind::kCoarseSvm) Watch(mapping.mapped);
}

void Storage::Close(const Mapping& mapping) {
  if (std::erase(mappings_, &mapping) != 0 && kind == Kind::kCoarseSvm) {
    Watch(mapping.unmapped.number != 0 ? mapping.unmapped : mapping.mapped);
  }
}

void Storage::Watch(CallSite since) {
  constexpr size_t kMaxWatches = 64;
  watches_.clear();
  if (kind == Kind::kFineSvm || !reporter_->Wants(HazardKind::kUnmappedAccess)) return;
  const Ranges ranges = host_copy ? host_copy->stale.Covered({0, size}) : Ranges{{0, WholePages(size)}};
  const char* base = host_copy ? host_copy->host() : data();
  const auto receiver = [reporter = reporter_, owner = owner, svm = is_svm(), base, since](PageWatch::Touch touch) {
    constexpr HazardKind kKind = HazardKind::kUnmappedAccess;
    const std::string byte = Format("byte {} of {}", touch.address - base, ToString(owner));
    if (svm && reporter->kernel_running) {
      reporter->Report(kKind,
                       "a kernel followed a pointer to {}, which is not among its arguments. Name it in "
                       "clSetKernelExecInfo(CL_KERNEL_EXEC_INFO_SVM_PTRS).",
                       byte);
    } else if (svm) {
      reporter->Report(kKind,
                       "the host used {}, coarse-grained SVM, without a map, after {}. Call clEnqueueSVMMap first, "
                       "and wait for it.",
                       byte, since);
    } else if (!touch.write) {  // A write may be free()'s. One that matters shows at the next use.
      reporter->Report(kKind,
                       "the host read {} through its host_ptr without a map, after {} changed it on the device. "
                       "With CL_MEM_USE_HOST_PTR, map the buffer or read it to get the result.",
                       byte, since);
    }
  };
  for (const Range range : Unmapped(ranges, true)) {
    if (watches_.size() < kMaxWatches) watches_.emplace_back(base + range.offset, range.size, receiver);
  }
}

}  // namespace cltape::sim
