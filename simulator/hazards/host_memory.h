// The program's own memory, as far as commands use it, and the hazards there.
#pragma once

#include <deque>
#include <map>

#include "simulator/commands/command.h"
#include "simulator/commands/mapping.h"
#include "simulator/hazards/shared_host_ptrs.h"

namespace cltape::sim {

class HostCopy;
class Reporter;

uint64_t HashOf(const HostUse& use);

class HostMemory {
 public:
  explicit HostMemory(std::shared_ptr<Reporter> reporter) : reporter_(std::move(reporter)) {}

  // A command owns its host memory from when no user event holds it back until the program knows that it has ended.
  // A source is hashed; a target is poisoned and watched.
  void Claim(const CommandPtr& command, bool blocking);
  void CheckClaims(const Execution& run);
  void Return(const Command& command, CallSite now);
  void ReturnThrough(const Command& last, CallSite now);  // For it and all commands before it, which have run.

  // A native kernel, or one on system SVM, may have written anywhere.
  void NoteUnknownWrites() { ++epoch_; }

  // The simulator has written these addresses, which the host must not be blamed for.
  void NoteOwnWrite(Range span);

  // Reports the reads and maps that are still claimed.
  void ReportUnawaited();

  // Memory that has a meaning to the simulator already.
  void AddHostCopy(const std::shared_ptr<HostCopy>& copy, uint64_t size);
  void AddMapping(const std::shared_ptr<Mapping>& mapping);
  bool IsInsideAnObject(Range span);
  void ReviewHostCopies();

  // Keeps the memory of a closed mapping for a while, so that a late use is a report and not a crash.
  void Retire(Mapping& mapping);

  // From now on, the program must not touch the memory of a mapping that is not in place.
  void Revoke(Mapping& mapping);

  SharedHostPtrs& shared_host_ptrs() { return shared_host_ptrs_; }

 private:
  struct Claimed {
    CommandPtr command;
    HostUse use;
    std::optional<uint64_t> hash;
    uint64_t epoch = 0;
    bool poisoned = false;
    bool overwritten = false;  // A later command writes it, or unmaps it.
    std::unique_ptr<PageWatch> watch;

    bool touched() const { return watch && watch->touch(); }
  };
  struct Retired {
    std::unique_ptr<Pages> pages;
    std::unique_ptr<PageWatch> watch;
  };

  // Reports a race with another claim. Returns the latest call that overlaps, if any.
  std::optional<CallSite> Meets(const Claimed& claim, RangeIndex<Claimed*>& others);
  void WatchTarget(Claimed& claim);
  void ReportStaleSource(const Claimed& claim, CallSite filler);
  void CheckSource(const Claimed& claim, CallSite now);
  bool IsHostCopy(Range span);

  std::shared_ptr<Reporter> reporter_;
  std::multimap<uint64_t, Claimed> claims_;  // By their commands' serial numbers.
  RangeIndex<Claimed*> sources_;
  RangeIndex<Claimed*> targets_;
  uint64_t epoch_ = 0;
  RangeIndex<std::weak_ptr<HostCopy>> host_copies_;
  RangeIndex<std::weak_ptr<Mapping>> mappings_;
  std::deque<Retired> retired_;
  SharedHostPtrs shared_host_ptrs_;
};

}  // namespace cltape::sim
