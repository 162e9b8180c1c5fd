// What some memory held before a row changed it, so that it can be put back.
#pragma once

#include <atomic>
#include <cstring>
#include <memory>
#include <utility>
#include <vector>

#include "base/bytes/raw.h"
#include "engine/protocol/abi.h"

namespace cltape::engine {

class UndoLog {
 public:
  // `room` is where compiled code finds it.
  explicit UndoLog(UndoRoom& room) : room_(room) { room = {log_.get(), &log_[kSize - kForOneAccess]}; }

  // For bytes that no other thread changes meanwhile. False if the log is full.
  bool Save(void* place, size_t size) {
    const UndoEntry entry = {place, size};
    if (room_.next >= room_.full) return false;
    char* const copy = std::exchange(room_.next, room_.next + size + sizeof entry);
    std::memcpy(copy + size, &entry, sizeof entry);
    CopyFewBytes(copy, place, size);
    return true;
  }

  // For a cell in a shared page, which other threads then wait for. False if it no longer holds `found`.
  bool Lock(uint64_t& cell, uint64_t found, uint64_t next) {
    if (!std::atomic_ref(cell).compare_exchange_strong(found, found | cell::kLocked)) return false;
    locks_.push_back({&cell, found, next});
    return true;
  }

  void Keep() {
    room_.next = log_.get();
    Unlock(&Locked::after);
  }

  void Undo() {
    while (room_.next != log_.get()) {
      const auto entry = ValueIn<UndoEntry>({room_.next - sizeof(UndoEntry), sizeof(UndoEntry)});
      room_.next -= entry.size + sizeof entry;
      Restore(entry, room_.next);
    }
    Unlock(&Locked::before);
  }

 private:
  struct Locked {
    uint64_t* cell;
    uint64_t before;
    uint64_t after;
  };

  // Other threads may look at a cell even in a page that this one holds, so each word changes at once.
  static void Restore(const UndoEntry& entry, const char* copy) {
    constexpr size_t kWord = sizeof(uint64_t);
    if ((reinterpret_cast<uintptr_t>(entry.place) | entry.size) % kWord != 0)
      return void(std::memcpy(entry.place, copy, entry.size));
    auto* const words = static_cast<uint64_t*>(entry.place);
    for (size_t i = 0; i < entry.size / kWord; ++i)
      std::atomic_ref(words[i]).store(ValueIn<uint64_t>({copy + i * kWord, kWord}), std::memory_order_relaxed);
  }

  void Unlock(uint64_t Locked::*value) {
    for (const Locked& one : locks_) std::atomic_ref(*one.cell).store(one.*value, std::memory_order_release);
    locks_.clear();
  }

  static constexpr size_t kSize = size_t{2} << 20;
  static constexpr size_t kForOneAccess = 2 * kLargestValue * kRow * sizeof(uint64_t);

  const std::unique_ptr<char[]> log_ = std::make_unique_for_overwrite<char[]>(kSize);
  UndoRoom& room_;
  std::vector<Locked> locks_;
};

}  // namespace cltape::engine
