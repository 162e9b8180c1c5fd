// Decides when commands run: as late as allowed, on the thread whose call needs them, under the simulator's lock.
#pragma once

#include <atomic>
#include <condition_variable>
#include <map>
#include <random>
#include <span>
#include <thread>

#include "simulator/objects/queue.h"
#include "simulator/schedule/stall.h"

namespace cltape::sim {

class Scheduler {
 public:
  // At so many pending commands, or bytes of released memory that they hold, all run, to bound the memory use.
  static constexpr size_t kMaxPending = 65536;
  static constexpr uint64_t kMaxReleasedBytes = uint64_t{256} << 20;

  explicit Scheduler(State& state);
  ~Scheduler();

  // `command` has its site, work, queue and wait list.
  void Add(const CommandPtr& command, bool blocking);

  CommandPtr NewUserEvent(CallSite site);
  void SetUserEvent(const CommandPtr& event, cl_int status);

  // For a wait that was enqueued before its signal: sets a user event of the simulator's own once that has run.
  void OpenAfter(const CommandPtr& gate, const CommandPtr& signal);

  void Listen(const CommandPtr& command, EventListener listener);
  void Flush(Queue& queue);

  // Runs the commands, and counts them as waited for. Releases the lock while one waits for an unset user event.
  // The call's own command is not counted if it outlasts that call: the host only gets its memory back.
  void Wait(Request& request, const std::vector<CommandPtr>& commands);

  void WaitForUsers(Request& request, const Storage& storage);

  // The status that a query sees.
  cl_int Poll(Request& request, const CommandPtr& command);

  // These run the commands that are ready, but are no wait: using the results afterwards is still a hazard.
  void RunQueue(Queue& queue);
  void RunAll();
  void RunLeftovers();                         // At the end. Skips commands that write host memory, which may be gone.
  void RunObserved(bool flushed_only = true);  // Those whose effects the program can see with no wait.
  void NoteRelease(const Memory& memory);

  // A pending command that needs the contents of a storage; null if there is none.
  const Command* PendingUser(const Storage& storage) const;

  // Whether this thread is running a command, so that the caller is a kernel.
  bool IsRunningOnThisThread() const {
    return running_on_.load(std::memory_order_relaxed) == std::this_thread::get_id();
  }

 private:
  void Free(const CommandPtr& command, bool blocking);
  void Observe(const CommandPtr& command);
  void RunThrough(std::vector<CommandPtr> commands, bool awaited);
  void RunRivals();
  void Execute(const CommandPtr& command, bool awaited);
  void Notify(const CommandPtr& command);
  void Learn(const Command& command);
  void AwaitGates(Request& request, const CommandPtr& command);
  void BreakGate(const Request& request, const CommandPtr& command);

  State& state_;
  uint64_t now_ = 0;
  std::map<uint64_t, CommandPtr> pending_;                       // By serial number. Also the unset user events.
  std::map<uint64_t, CommandPtr> observed_;                      // Run at a flush: their effects are visible.
  std::map<std::pair<uint64_t, uint64_t>, CommandPtr> unknown_;  // Ended, but not yet waited for; by lane.
  std::vector<std::pair<std::shared_ptr<Storage>, CommandPtr>> contested_;
  std::multimap<uint64_t, CommandPtr> late_signals_;  // The gates that each opens, by its serial number.
  uint64_t released_bytes_ = 0;
  std::mt19937_64 random_;
  std::condition_variable gate_opened_;
  Stall polling_;
  bool polls_flush_ = false;
  std::atomic<std::thread::id> running_on_;
};

}  // namespace cltape::sim
