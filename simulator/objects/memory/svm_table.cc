#include "simulator/objects/memory/svm_table.h"

#include "simulator/hazards/reporter.h"
#include "simulator/objects/memory/storage.h"

namespace cltape::sim {
namespace {

bool Holds(const Storage& storage, const void* address) {
  return AddressRange(storage.data(), storage.size).Contains(AddressRange(address, 0));
}

}  // namespace

MemoryPtr SvmTable::Find(const void* address, CallSite site) const {
  const auto found = live_.lower_bound(address);
  if (found != live_.end() && Holds(*found->second->storage, address)) return found->second;
  for (const Freed& freed : freed_) {
    if (!Holds(*freed.storage, address)) continue;
    reporter_->Report(HazardKind::kUseAfterRelease, "{} uses {}, which {} freed. Free it later.", site,
                      ToString(freed.storage->owner), freed.site);
    throw Refusal{CL_INVALID_VALUE, Format("{} was freed by {}", ToString(freed.storage->owner), freed.site),
                  Refusal::Kind::kTold};
  }
  return nullptr;
}

std::pair<std::shared_ptr<Storage>, bool> SvmTable::StorageAt(const void* address) const {
  const auto found = live_.lower_bound(address);
  if (found != live_.end() && Holds(*found->second->storage, address)) return {found->second->storage, false};
  for (const Freed& freed : freed_) {
    if (Holds(*freed.storage, address)) return {freed.storage, true};
  }
  return {};
}

void SvmTable::Free(const MemoryPtr& memory, CallSite site) {
  constexpr size_t kKept = 32;
  if (live_.erase(memory->host) == 0) return;
  memory->write_maps = {};
  memory->mappings.clear();
  Storage& storage = *memory->storage;
  storage.Evict();
  if (memory->storage.use_count() == 1 && storage.history.pending().empty()) storage.pages.Discard();
  Freed& freed = freed_.emplace_back(Freed{memory->storage, site});
  if (reporter_->Wants(HazardKind::kUseAfterRelease)) {
    freed.watch = std::make_unique<PageWatch>(
        storage.data(), WholePages(storage.size), [reporter = reporter_, name = memory->name, site](PageWatch::Touch) {
          reporter->Report(HazardKind::kUseAfterRelease, "{} used {} after {} freed it. Free it later.",
                           reporter->kernel_running ? "a kernel" : "the host", ToString(name), site);
        });
  }
  if (freed_.size() > kKept) freed_.pop_front();
}

}  // namespace cltape::sim
