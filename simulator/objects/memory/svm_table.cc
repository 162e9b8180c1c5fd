#include "simulator/objects/memory/svm_table.h"

#include "simulator/hazards/reporter.h"
#include "simulator/objects/memory/storage.h"

namespace cltape::sim {
namespace {

bool Holds(const Storage& storage, const void* address) {
  return AddressRange(storage.data(), storage.size).Contains(AddressRange(address, 0));
}

}  // namespace

MemoryPtr SvmTable::FindLive(const void* address) const {
  const auto found = live_.lower_bound(address);
  return found != live_.end() && Holds(*found->second->storage, address) ? found->second : nullptr;
}

MemoryPtr SvmTable::Find(const void* address, CallSite site) const {
  if (MemoryPtr memory = FindLive(address)) return memory;
  for (const Freed& freed : freed_) {
    if (!Holds(*freed.storage, address)) continue;
    reporter_->Report(HazardKind::kUseAfterRelease, "{} uses {}, which {} freed. Free it later.", site,
                      ToString(freed.storage->owner), freed.site);
    throw Refusal{CL_INVALID_VALUE, Format("{} was freed by {}", ToString(freed.storage->owner), freed.site),
                  Refusal::Kind::kTold};
  }
  return nullptr;
}

// Earlier buffers that lay in its place are gone.
void SvmTable::AddBuffer(const MemoryPtr& buffer) {
  const char* start = buffer->storage->data();
  buffers_.erase(buffers_.lower_bound(start + buffer->size), buffers_.upper_bound(start));
  buffers_[start] = buffer;
}

MemoryPtr SvmTable::BufferAt(const void* address) const {
  const auto found = buffers_.lower_bound(address);
  MemoryPtr buffer = found != buffers_.end() ? found->second.lock() : nullptr;
  return buffer && Holds(*buffer->storage, address) ? buffer : nullptr;
}

MemoryPtr SvmTable::FindForKernel(const void* address, CallSite site) const {
  MemoryPtr svm = Find(address, site);
  return svm ? svm : BufferAt(address);
}

std::pair<std::shared_ptr<Storage>, bool> SvmTable::StorageAt(const void* address) const {
  if (const MemoryPtr buffer = BufferAt(address)) return {buffer->storage, false};
  if (const MemoryPtr svm = FindLive(address)) return {svm->storage, false};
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
