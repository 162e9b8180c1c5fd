#include "simulator/hazards/host_copy.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <new>

#include "base/bytes/range_index.h"
#include "base/os/memory/page_watch.h"
#include "base/os/memory/readable.h"
#include "base/os/threads.h"
#include "engine/run/shadow/poison.h"
#include "simulator/hazards/reporter.h"

namespace cltape::sim {
namespace {

constexpr uint64_t kBlockSize = 4096;

// A block of poison, as it stands at this address.
const char* PoisonFor(const char* address) {
  static constexpr auto kWords = [] {
    std::array<uint32_t, kBlockSize / sizeof engine::kPoisonWord + 1> words{};
    words.fill(engine::kPoisonWord);
    return words;
  }();
  return reinterpret_cast<const char*>(kWords.data()) +
         reinterpret_cast<uintptr_t>(address) % sizeof engine::kPoisonWord;
}

// The program may have freed the memory, which is no fault of its own.
[[gnu::no_sanitize_address, gnu::no_sanitize_thread]] bool HoldsPoisonWord(const char* base, Range range) {
  const uintptr_t begin = reinterpret_cast<uintptr_t>(base) + range.offset;
  for (uintptr_t at = (begin + 3) / 4 * 4; at + 4 <= begin + range.size; at += 4) {
    if (*reinterpret_cast<const volatile uint32_t*>(at) == engine::kPoisonWord) return true;
  }
  return false;
}

// From the first element to the last that the device has changed and the host doesn't have.
template <size_t kSize>
Range MarkChangedElements(Range block, const char* device, const char* seen, char* host, bool poisons) {
  const char* poison = PoisonFor(host + block.offset);
  Range changed;
  for (uint64_t at = block.offset; at < block.end(); at += kSize) {
    if (std::memcmp(device + at, seen + at, kSize) == 0 || std::memcmp(device + at, host + at, kSize) == 0) continue;
    if (poisons) std::memcpy(host + at, poison + (at - block.offset), kSize);
    if (changed.empty()) changed.offset = at;
    changed.size = at + kSize - changed.offset;
  }
  return changed;
}

}  // namespace

HostCopy::HostCopy(char* host, const char* device, const Region& region, ObjectName owner, CallSite created,
                   std::shared_ptr<Reporter> reporter)
    : host_(host),
      device_(device),
      region_(region),
      owner_(owner),
      reporter_(std::move(reporter)),
      seen_(region.span().end(), Pages::OneOfMany()),
      on_stack_(OwnStack().Contains(AddressRange(host, 1))),
      host_writes_(AddressRange(host, region.span().end())),
      device_writes_(AddressRange(device, region.span().end())) {
  if (seen_.data() == nullptr) throw std::bad_alloc();
  Accept(region, created);
}

// The memory is the program's again, so what becomes of the poison tells nothing from here on.
HostCopy::~HostCopy() { Review(); }

template <typename Visit>
void HostCopy::ForEachBlock(const Ranges& ranges, Visit visit) const {
  auto first = ranges.begin();
  region_.ForEachRun({0, region_.size()}, [&](uint64_t offset, uint64_t, uint64_t size) {
    while (first != ranges.end() && first->end() <= offset) ++first;
    for (auto range = first; range != ranges.end() && range->offset < offset + size; ++range) {
      const Range run = Intersection({offset, size}, *range);
      for (uint64_t at = run.offset; at < run.end(); at += kBlockSize - at % kBlockSize) {
        visit(Intersection({at, kBlockSize - at % kBlockSize}, run));
      }
    }
  });
}

void HostCopy::Accept(const Region& region, CallSite site) {
  const PageWatch::Lift lift(host_ + region.offset, region.span().size);
  if (!HasAddresses(host_ + region.offset, region.span().size)) return;
  region.ForEachRun({0, region.size()}, [&](uint64_t offset, uint64_t, uint64_t size) {
    std::memcpy(seen_.data() + offset, host_ + offset, size);
  });
  accepted = site;
}

void HostCopy::AcceptChanges(const Region& region, CallSite site) {
  const PageWatch::Lift lift(host_ + region.offset, region.span().size);
  if (!HasAddresses(host_ + region.offset, region.span().size)) return;
  ForEachBlock({region.span()}, [&](Range block) {
    if (FirstChange(block)) std::memcpy(seen_.data() + block.offset, host_ + block.offset, block.size);
  });
  accepted = site;
}

std::optional<uint64_t> HostCopy::FirstChange(Range block) const {
  const char* now = host_ + block.offset;
  const char* seen = seen_.data() + block.offset;
  const char* poison = PoisonFor(now);
  if (std::memcmp(now, seen, block.size) == 0 || std::memcmp(now, poison, block.size) == 0) return std::nullopt;
  for (uint64_t at = 0; at < block.size; ++at) {
    if (now[at] != seen[at] && now[at] != poison[at]) return block.offset + at;
  }
  return std::nullopt;
}

std::optional<uint64_t> HostCopy::FindChange(Range range) {
  const PageWatch::Lift lift(host_ + range.offset, range.size);
  std::optional<uint64_t> change;
  if (!HasAddresses(host_ + range.offset, range.size)) change = range.offset;
  // To track the stack's pages would split its mapping, by which the C library finds its size.
  ForEachBlock(on_stack_ ? Ranges{range} : host_writes_.Take(range), [&](Range block) {
    if (!change) change = FirstChange(block);
  });
  if (change) host_writes_.PutBack(range);
  host_changed_it_ |= change.has_value();
  return change;
}

bool HostCopy::NoteDeviceWrite(const Write& write) {
  constexpr uint64_t kUsedByFree = 32;  // The start of a block of the heap.
  const PageWatch::Lift lift(host_ + write.range.offset, write.range.size);
  if (!HasAddresses(host_ + write.range.offset, write.range.size)) return false;
  bool wrote = false;
  ForEachBlock(write.by_kernel ? device_writes_.Take(write.range) : Ranges{write.range}, [&](Range block) {
    char* seen = seen_.data();
    if (std::memcmp(device_ + block.offset, seen + block.offset, block.size) == 0) return;
    const bool poisons = write.may_poison && !host_changed_it_ && !FirstChange(block);
    const uint64_t alignment = write.element_size | block.offset | block.size;
    const auto mark = alignment % 4 == 0   ? MarkChangedElements<4>
                      : alignment % 2 == 0 ? MarkChangedElements<2>
                                           : MarkChangedElements<1>;
    const Range changed = mark(block, device_, seen, host_, poisons);
    std::memcpy(seen + block.offset, (poisons ? device_ : host_) + block.offset, block.size);
    stale_.Set(changed, true);
    wrote |= poisons && !changed.empty();
    has_lasting_poison_ = has_lasting_poison_ ||
                          (!on_stack_ && HoldsPoisonWord(host_, Intersection(changed, {kUsedByFree, changed.end()})));
  });
  if (stale_.empty() || suspicion_ != 0) return wrote;
  suspicion_ = reporter_->Suspect(
      HazardKind::kUnmappedAccess,
      Format(
          "the program failed while the host_ptr of {} was stale: {} changed it on the device, and nothing mapped or "
          "read those bytes. With CL_MEM_USE_HOST_PTR, map the buffer or read it to get the result.",
          ToString(owner_), write.site));
  return wrote;
}

void HostCopy::NoteDownload(Range range) {
  stale_.Erase(range);
  if (!stale_.empty()) return;
  reporter_->DropSuspicion(std::exchange(suspicion_, 0));
  has_lasting_poison_ = false;
}

void HostCopy::NoteUpload(Range range) {
  // The program has sent the poison to the device, so the suspicion stays for good.
  const auto holds_poison = [&](Range part) { return HoldsPoisonWord(device_, part); };
  if (std::ranges::any_of(stale_.Covered(range), holds_poison)) suspicion_ = 0;
  NoteDownload(range);
}

void HostCopy::Review() {
  const Range all = region_.span();
  if (!has_lasting_poison_) return;
  const PageWatch::Lift lift(host_, all.size);
  const auto may_hold_poison = [&](Range part) {
    return !IsStillMapped(host_ + part.offset, part.size) || HoldsPoisonWord(host_, part);
  };
  if (std::ranges::none_of(stale_.Covered(all), may_hold_poison)) NoteDownload(all);
}

}  // namespace cltape::sim
