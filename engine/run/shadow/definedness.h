// Which bits of some device memory are undefined, and why. A page costs room only while it has both kinds.
#pragma once

#include <atomic>
#include <cstdlib>
#include <memory>
#include <mutex>

#include "base/bytes/interval_map.h"
#include "base/bytes/raw.h"
#include "engine/protocol/abi.h"
#include "engine/run/shadow/origins.h"
#include "engine/run/shadow/poison.h"

namespace cltape::engine {

class Definedness {
 public:
  static constexpr uint64_t kPage = page::kSize;

  // All is undefined, and no page is touched. `data` is page-aligned, and in a private mapping. Any method may read
  // the pages that its range meets.
  Definedness(char* data, uint64_t size);
  Definedness(const Definedness&) = delete;
  Definedness& operator=(const Definedness&) = delete;
  ~Definedness();

  char* data() const { return data_; }
  const uintptr_t* states() const { return states_.get(); }

  // Puts the poison in place, before anything looks at the range.
  void Prepare(Range range);

  void Define(Range range);
  void Undefine(Range range);

  // The host, or a kernel that is not checked, may have written anywhere in a prepared range. What still holds poison
  // is undefined.
  void Expose(Range range);

  // For bytes that have been copied here from a prepared range.
  void CopyFrom(Definedness& source, Range from, uint64_t to);

  // Nothing can have written any byte of it.
  bool IsUntouched(Range range) const { return TotalSize(untouched_.Covered(range)) == range.size; }

  // How many bytes at its start are known to be defined.
  uint64_t DefinedStart(Range range) const;

  // The first run of undefined bytes of each origin, in a prepared region.
  std::map<OriginNumber, Range> UndefinedIn(const Region& region);

  // For a kernel's threads. Read() gives none if all is defined, and then leaves `unset` alone.
  std::optional<OriginNumber> Read(uint64_t at, uint64_t size, char* unset) {
    const uintptr_t state = at % kPage + size <= kPage ? StateOf(at) : kExposed;
    if (state == kUndefined) {
      CopyFewBytes(unset, kAllBits.data(), size);
      return kNeverWritten;
    }
    if (state == kDefined || (state > kExposed && AreZeros(&reinterpret_cast<Mixed*>(state)->unset[at % kPage], size)))
      return {};
    return ReadMixed(at, size, unset);
  }
  // For bytes within one page: sets `bits` to their unset bits, or to null if the whole page is defined. False if the
  // page has no bits yet.
  bool FindBits(uint64_t at, char*& bits) const {
    const uintptr_t state = StateOf(at);
    bits = state > kExposed ? &reinterpret_cast<Mixed*>(state)->unset[at % kPage] : nullptr;
    return state == kDefined || state > kExposed;
  }
  void WriteDefined(uint64_t at, uint64_t size) {
    const uintptr_t state = StateOf(at);
    if (at % kPage + size > kPage || state == kUndefined || state == kExposed)
      return Write(at, size, kNoBits.data(), 0);
    if (state != kDefined) CopyFewBytes(&reinterpret_cast<Mixed*>(state)->unset[at % kPage], kNoBits.data(), size);
  }
  void Write(uint64_t at, uint64_t size, const char* unset, OriginNumber origin);

  // After a kernel has written in the range.
  void Settle(Range range);

 private:
  struct Mixed {
    std::array<char, kPage> unset;  // First, for compiled code.
    std::array<OriginNumber, kPage / 4> origins;
  };

  // A page's state is one of these, or the address of its Mixed.
  static constexpr uintptr_t kUndefined = page::kUndefined, kDefined = page::kDefined, kExposed = page::kExposed;
  static constexpr std::array<char, kPage> kNoBits = {};
  static constexpr std::array<char, kPage> kAllBits = [] {
    std::array<char, kPage> bits = {};
    bits.fill('\xff');
    return bits;
  }();

  uintptr_t StateOf(uint64_t at) const { return std::atomic_ref(states_[at / kPage]).load(std::memory_order_acquire); }
  void SetState(uint64_t at, uintptr_t state);
  Mixed& Mix(uint64_t at);
  bool HoldsPoison(uint64_t word) const;
  std::optional<OriginNumber> ReadMixed(uint64_t at, uint64_t size, char* unset);
  void SettlePage(uint64_t at);
  bool IsWholePage(Range part) const { return part.offset % kPage == 0 && (part.size == kPage || part.end() == size_); }

  char* const data_;
  const uint64_t size_;
  const std::unique_ptr<uintptr_t[], decltype(&std::free)> states_;
  uint64_t open_pages_;  // Those that are not kDefined.
  uint64_t mixed_pages_ = 0;
  std::mutex mutex_;         // For Mix().
  IntervalMap<bool> blank_;  // Without its poison yet.
  IntervalMap<bool> untouched_;
};

}  // namespace cltape::engine
