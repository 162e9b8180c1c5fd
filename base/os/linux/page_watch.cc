#include "base/os/page_watch.h"

#include <semaphore.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <mutex>
#include <tuple>
#include <utility>

#include "base/bytes/range_index.h"
#include "base/os/forks.h"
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
};

constinit std::array<WatchSlot, PageWatch::kMaxWatches> watch_slots{};
constinit std::atomic<int> watch_slots_used = 0;
constinit struct sigaction first_fault_action {};
constinit struct sigaction later_fault_action {};
constinit std::atomic<bool> has_later_fault_action = false;
constinit sem_t touches{};
constinit std::atomic<const std::string*> last_words = nullptr;

void Protect(Range pages, int protection) { mprotect(reinterpret_cast<void*>(pages.offset), pages.size, protection); }

bool IsWriteFault([[maybe_unused]] void* context) {
#ifdef __x86_64__
  return (static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_ERR] & 2) != 0;
#else
  return false;
#endif
}

void PassFaultOn(int signal, siginfo_t* info, void* context) {
  if (const std::string* lines = last_words.exchange(nullptr))
    std::ignore = write(STDERR_FILENO, lines->data(), lines->size());
  // A later handler may hand the fault back to this one, so it gets only one turn, and its place again.
  const bool later = has_later_fault_action.exchange(false);
  const struct sigaction action = later ? later_fault_action : first_fault_action;
  if (later) sigaction(signal, &action, nullptr);
  // As the kernel would have done for it: a handler that resets itself and raises the signal again counts on that.
  const bool is_default = action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN;
  if (is_default || (action.sa_flags & SA_RESETHAND) != 0) std::signal(signal, SIG_DFL);
  if (is_default) {
    if (info->si_code <= 0) raise(signal);  // A fault comes again by itself.
  } else if ((action.sa_flags & SA_SIGINFO) != 0) {
    action.sa_sigaction(signal, info, context);
  } else {
    action.sa_handler(signal);
  }
}

void OnFault(int signal, siginfo_t* info, void* context) {
  const int saved = errno;
  const auto address = reinterpret_cast<uintptr_t>(info->si_addr);
  bool watched = false;
  for (int i = 0; i < watch_slots_used && info->si_code == SEGV_ACCERR; ++i) {
    WatchSlot& slot = watch_slots[i];
    const uintptr_t begin = slot.begin;
    const uintptr_t end = slot.end;
    if (address < begin || address >= end) continue;
    watched = true;
    Protect({begin, end - begin}, PROT_READ | PROT_WRITE);
    if (IsWriteFault(context)) slot.written = true;
    uintptr_t none = 0;
    if (!slot.touched.compare_exchange_strong(none, address) || !slot.has_receiver) continue;
    // The program may abort next. The receiver can't run here, as the fault may be inside malloc.
    slot.unreported = true;
    sem_post(&touches);
    constexpr timespec kMillisecond = {0, 1'000'000};
    for (int waited = 0; waited < 1000 && slot.unreported; ++waited) nanosleep(&kMillisecond, nullptr);
  }
  errno = saved;
  if (!watched) PassFaultOn(signal, info, context);
}

// Returns the action that was there.
struct sigaction HandleFaults() {
  struct sigaction action {};
  struct sigaction earlier {};
  action.sa_sigaction = OnFault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigaction(SIGSEGV, &action, &earlier);
  return earlier;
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
    if (const struct sigaction replaced = HandleFaults(); replaced.sa_sigaction != OnFault) {
      later_fault_action = replaced;
      has_later_fault_action = true;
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
    shared.begin = pages.offset;
    shared.end = pages.end();
    entries_[slot] = {pages, ++last_serial_, 0, std::move(receiver)};
    watch_slots_used = static_cast<int>(entries_.size());
    index_.Add(pages, slot);
    Protect(pages, PROT_NONE);
    return slot;
  }

  void Remove(int slot) {
    Deliver(slot);
    Entry entry;  // Its receiver is destroyed after the lock has gone.
    const std::lock_guard lock(mutex_);
    std::swap(entry, entries_[slot]);
    index_.Remove(entry.pages, slot);
    if (!exiting_ && watch_slots[slot].touched == 0) Protect(entry.pages, PROT_READ | PROT_WRITE);
    watch_slots[slot].end = 0;
    free_.push_back(slot);
    Restore(entry.pages);
  }

  std::vector<std::pair<int, uint64_t>> Lift(Range range) {
    std::vector<std::pair<int, uint64_t>> lifted;
    const std::lock_guard lock(mutex_);
    index_.Scan(range, [&](Range pages, int slot) {
      if (entries_[slot].lifts++ == 0 && IsOn(slot)) Protect(pages, PROT_READ | PROT_WRITE);
      lifted.emplace_back(slot, entries_[slot].serial);
      return false;
    });
    return lifted;
  }

  void Lower(const std::vector<std::pair<int, uint64_t>>& lifted) {
    const std::lock_guard lock(mutex_);
    for (const auto& [slot, serial] : lifted) {
      if (entries_[slot].serial == serial && --entries_[slot].lifts == 0) Restore(entries_[slot].pages);
    }
  }

 private:
  WatchTable() {
    sem_init(&touches, 0, 0);
    first_fault_action = HandleFaults();
    std::atexit([] { Instance().EndAll(); });  // Leak checkers read the whole heap.
  }

  bool IsOn(int slot) const { return !exiting_ && watch_slots[slot].touched == 0; }

  // Protects what is still watched in a range, unless some of it is lifted.
  void Restore(Range range) {
    std::vector<Range> watched;
    bool lifted = false;
    index_.Scan(range, [&](Range pages, int slot) {
      lifted |= entries_[slot].lifts != 0;
      if (IsOn(slot)) watched.push_back(Intersection(pages, range));
      return false;
    });
    if (lifted) return;
    for (const Range pages : watched) Protect(pages, PROT_NONE);
  }

  void EndAll() {
    const std::lock_guard lock(mutex_);
    index_.ScanAll([&](Range pages, int slot) {
      if (IsOn(slot)) Protect(pages, PROT_READ | PROT_WRITE);
      return true;
    });
    exiting_ = true;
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
  const uint64_t first = WholePages(range.offset);
  const uint64_t last = range.end() & -PageSize();
  // A fault in a stack leaves no room to handle it.
  if (first >= last || !Intersection(OwnStack(), range).empty()) return;
  slot_ = WatchTable::Instance().Add({first, last - first}, std::move(receiver));
}

PageWatch::~PageWatch() {
  if (slot_ >= 0) WatchTable::Instance().Remove(slot_);
}

std::optional<PageWatch::Touch> PageWatch::touch() const {
  if (slot_ < 0 || watch_slots[slot_].touched == 0) return std::nullopt;
  return Touch{reinterpret_cast<const char*>(watch_slots[slot_].touched.load()), watch_slots[slot_].written};
}

PageWatch::LastWords::LastWords(const std::string& lines) {
  WatchTable::Instance();
  last_words = &lines;
}

PageWatch::LastWords::~LastWords() { last_words = nullptr; }

PageWatch::Lift::Lift(const void* begin, uint64_t size) {
  if (watch_slots_used != 0) lifted_ = WatchTable::Instance().Lift(AddressRange(begin, size));
}

PageWatch::Lift::~Lift() {
  if (!lifted_.empty()) WatchTable::Instance().Lower(lifted_);
}

}  // namespace cltape
