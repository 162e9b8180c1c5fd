#include "base/os/memory/page_watch.h"

#include <semaphore.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <mutex>
#include <span>
#include <utility>

#include "base/bytes/range_index.h"
#include "base/os/forks.h"
#include "base/os/memory/faults.h"
#include "base/os/memory/io_calls.h"
#include "base/os/shared_library.h"
#include "base/os/threads.h"
#include "base/text/text.h"
#include "cltape/error.h"

namespace cltape {
namespace {

// What the signal handler reads and writes. It can take no lock.
struct WatchSlot {
  std::atomic<uintptr_t> begin;
  std::atomic<uintptr_t> end;
  std::atomic<uintptr_t> touched;  // The address; 0 while the watch is on.
  std::atomic<bool> written;
  std::atomic<bool> has_receiver;
  std::atomic<bool> unreported;
  std::atomic<bool> lifted;
};

constinit std::array<WatchSlot, PageWatch::kMaxWatches> watch_slots{};
constinit std::atomic<int> watch_slots_used = 0;
constinit sem_t touches{};

// AddressSanitizer's functions, if the process has it and allows poisoning.
struct Sanitizer {
  static const Sanitizer* Find() {
    static const Sanitizer sanitizer;
    return sanitizer.works ? &sanitizer : nullptr;
  }

  Sanitizer() {
    if (poison == nullptr) return;
    static uint64_t trial = 0;
    poison(&trial, sizeof trial);
    works = Named<int(void*)>("__asan_address_is_poisoned")(&trial) != 0;
    unpoison(&trial, sizeof trial);
  }

  template <typename Signature>
  static Signature* Named(const char* name) {
    return reinterpret_cast<Signature*>(FindGlobalSymbol(name));
  }

  void (*poison)(void*, size_t) = Named<void(void*, size_t)>("__asan_poison_memory_region");
  void (*unpoison)(void*, size_t) = Named<void(void*, size_t)>("__asan_unpoison_memory_region");
  void (*on_report)(void (*)(const char*)) = Named<void(void (*)(const char*))>("__asan_set_error_report_callback");
  void* (*report_address)() = Named<void*()>("__asan_get_report_address");
  int (*report_is_write)() = Named<int()>("__asan_get_report_access_type");
  bool works = false;
};

// Null unless a watch has used it.
constinit std::atomic<const Sanitizer*> sanitizer_in_use = nullptr;

void Forbid(const WatchSlot& slot, Range range, bool forbidden) {
  auto* begin = reinterpret_cast<void*>(range.offset);
  if (const Sanitizer* sanitizer = slot.has_receiver ? sanitizer_in_use.load() : nullptr) {
    (forbidden ? sanitizer->poison : sanitizer->unpoison)(begin, range.size);
  } else {
    mprotect(begin, range.size, forbidden ? PROT_NONE : PROT_READ | PROT_WRITE);
  }
}

// Ends the watches that an access meets, and returns whether there is one. Safe in a signal handler.
bool NoteTouch(Range access, bool write, bool is_fault) {
  bool watched = false;
  for (WatchSlot& slot : std::span(watch_slots).first(watch_slots_used)) {
    const uintptr_t end = slot.end;
    const uintptr_t begin = slot.begin;
    const uintptr_t address = std::max(begin, access.offset);
    if (address >= std::min(end, access.end())) continue;
    if (!is_fault && (slot.lifted || slot.touched != 0 || !slot.has_receiver)) continue;
    watched = true;
    Forbid(slot, {begin, end - begin}, false);
    if (write) slot.written = true;
    uintptr_t none = 0;
    if (!slot.touched.compare_exchange_strong(none, address) || !slot.has_receiver) continue;
    // The program may abort next. The receiver can't run here, as the fault may be inside malloc.
    slot.unreported = true;
    sem_post(&touches);
    constexpr timespec kMillisecond = {0, 1'000'000};
    for (int waited = 0; waited < 1000 && slot.unreported; ++waited) nanosleep(&kMillisecond, nullptr);
  }
  return watched;
}

void OnSanitizerReport(const char* /*text*/) {
  const Sanitizer& sanitizer = *sanitizer_in_use;
  NoteTouch(AddressRange(sanitizer.report_address(), 1), sanitizer.report_is_write() != 0, false);
}

// Never destroyed, like the handler.
class WatchTable {
 public:
  struct Entry {
    Range pages;
    uint64_t serial = 0;
    int lifts = 0;
    PageWatch::Receiver receiver;
  };

  static WatchTable& Instance() {
    static auto* const table = new WatchTable;
    return *table;
  }

  int Add(Range pages, PageWatch::Receiver receiver) {
    const std::lock_guard lock(mutex_);
    if (exiting_) return -1;
    if (free_.empty() && entries_.size() == PageWatch::kMaxWatches) {
      if (!std::exchange(was_full_, true)) {
        Warn(Format("warning: {} ranges of memory are being watched; a stray use of any further one is not noticed",
                    entries_.size()));
      }
      return -1;
    }
    if (receiver && listener_ != getpid()) StartListener();
    if (free_.empty()) {
      free_.push_back(static_cast<int>(entries_.size()));
      entries_.emplace_back();
    }
    const int slot = free_.back();
    free_.pop_back();
    WatchSlot& shared = watch_slots[slot];
    shared.touched = 0;
    shared.written = false;
    shared.has_receiver = receiver != nullptr;
    shared.lifted = false;
    shared.begin = pages.offset;
    shared.end = pages.end();
    entries_[slot] = {pages, ++last_serial_, 0, std::move(receiver)};
    watch_slots_used = static_cast<int>(entries_.size());
    index_.Add(pages, slot);
    Forbid(shared, pages, true);
    return slot;
  }

  void Remove(int slot) {
    Deliver(slot);
    Entry entry;  // Its receiver is destroyed after the lock has gone.
    const std::lock_guard lock(mutex_);
    std::swap(entry, entries_[slot]);
    index_.Remove(entry.pages, slot);
    if (IsOn(slot)) Forbid(watch_slots[slot], entry.pages, false);
    watch_slots[slot].end = 0;
    free_.push_back(slot);
    Restore(entry.pages);
  }

  std::vector<std::pair<int, uint64_t>> Lift(Range range) {
    std::vector<std::pair<int, uint64_t>> lifted;
    const std::lock_guard lock(mutex_);
    index_.Scan(range, [&](Range pages, int slot) {
      if (entries_[slot].lifts++ == 0 && IsOn(slot)) Forbid(watch_slots[slot], pages, false);
      watch_slots[slot].lifted = true;
      lifted.emplace_back(slot, entries_[slot].serial);
      return false;
    });
    return lifted;
  }

  void Lower(const std::vector<std::pair<int, uint64_t>>& lifted) {
    const std::lock_guard lock(mutex_);
    for (const auto& [slot, serial] : lifted) {
      if (entries_[slot].serial != serial || --entries_[slot].lifts != 0) continue;
      watch_slots[slot].lifted = false;
      Restore(entries_[slot].pages);
    }
  }

 private:
  WatchTable() {
    sem_init(&touches, 0, 0);
    SetFaultRepair([](uintptr_t address, bool write) { return NoteTouch({address, 1}, write, true); });
    std::atexit([] { Instance().EndAll(); });  // Leak checkers read the whole heap.
    CallInEachChild([] {
      if (watch_slots_used != 0) Instance().EndInherited();
    });
  }

  bool IsOn(int slot) const { return !exiting_ && watch_slots[slot].touched == 0; }

  // Protects what is still watched in a range, unless some of it is lifted.
  void Restore(Range range) {
    std::vector<std::pair<int, Range>> watched;
    bool lifted = false;
    index_.Scan(range, [&](Range pages, int slot) {
      lifted |= entries_[slot].lifts != 0;
      if (IsOn(slot)) watched.emplace_back(slot, Intersection(pages, range));
      return false;
    });
    if (lifted) return;
    for (const auto& [slot, pages] : watched) Forbid(watch_slots[slot], pages, true);
  }

  void EndAll() {
    const std::lock_guard lock(mutex_);
    index_.ScanAll([&](Range pages, int slot) {
      if (IsOn(slot)) Forbid(watch_slots[slot], pages, false);
      watch_slots[slot].lifted = true;
      return true;
    });
    exiting_ = true;
  }

  void EndInherited() {
    const std::lock_guard lock(mutex_);
    index_.ScanAll([&](Range pages, int slot) {
      WatchSlot& shared = watch_slots[slot];
      if (!shared.has_receiver) return false;
      if (IsOn(slot)) Forbid(shared, pages, false);
      shared.end = 0;
      shared.unreported = false;
      entries_[slot].pages = {};
      return true;
    });
  }

  void StartListener() {
    listener_ = getpid();
    StartBackgroundThread([this] {
      while (sem_wait(&touches) == 0 || errno == EINTR) {
        for (int slot = 0; slot < watch_slots_used; ++slot) Deliver(slot);
      }
    }).detach();
  }

  void Deliver(int slot) {
    WatchSlot& shared = watch_slots[slot];
    if (!shared.unreported) return;
    std::unique_lock lock(mutex_);
    const PageWatch::Receiver receiver = std::exchange(entries_[slot].receiver, nullptr);
    const PageWatch::Touch touch = {reinterpret_cast<const char*>(shared.touched.load()), shared.written};
    lock.unlock();
    if (receiver) receiver(touch);
    shared.unreported = false;
  }

  GlobalMutex mutex_;
  std::vector<Entry> entries_;
  std::vector<int> free_;
  RangeIndex<int> index_;
  uint64_t last_serial_ = 0;
  pid_t listener_ = 0;
  bool exiting_ = false;
  bool was_full_ = false;
};

}  // namespace

PageWatch::PageWatch(const void* begin, uint64_t size, Receiver receiver) {
  const Range range = AddressRange(begin, size);
  if (const Sanitizer* sanitizer = receiver ? Sanitizer::Find() : nullptr) {
    if (sanitizer_in_use.exchange(sanitizer) == nullptr) sanitizer->on_report(OnSanitizerReport);
    if (size != 0) slot_ = WatchTable::Instance().Add(range, std::move(receiver));
    return;
  }
  const uint64_t first = WholePages(range.offset);
  const uint64_t last = range.end() & -PageSize();
  // A fault in a stack leaves no room to handle it.
  if (first >= last || !Intersection(OwnStack(), range).empty() || !TakeFaults()) return;
  if (receiver) ObserveIoCalls([](Range memory, bool fills) { NoteTouch(memory, fills, false); });
  slot_ = WatchTable::Instance().Add({first, last - first}, std::move(receiver));
}

PageWatch::~PageWatch() {
  if (slot_ >= 0) WatchTable::Instance().Remove(slot_);
}

std::optional<PageWatch::Touch> PageWatch::touch() const {
  if (slot_ < 0 || watch_slots[slot_].touched == 0) return std::nullopt;
  return Touch{reinterpret_cast<const char*>(watch_slots[slot_].touched.load()), watch_slots[slot_].written};
}

PageWatch::Lift::Lift(const void* begin, uint64_t size) {
  if (watch_slots_used != 0) lifted_ = WatchTable::Instance().Lift(AddressRange(begin, size));
}

PageWatch::Lift::~Lift() {
  if (!lifted_.empty()) WatchTable::Instance().Lower(lifted_);
}

}  // namespace cltape
