// The recent reads and writes of one storage, to find two commands that touch the same bytes in no order.
#pragma once

#include <optional>
#include <set>
#include <vector>

#include "base/bytes/ranges.h"
#include "simulator/commands/command.h"

namespace cltape::sim {

// The bytes that a command touched: a region, or those of a line that a mask picks.
class Footprint {
 public:
  explicit Footprint(Region region) : region_(region) {}

  // None if there are no ranges.
  static std::optional<Footprint> Of(const Ranges& ranges);

  // The bytes that differ between two copies of a range; none if all are equal.
  static std::optional<Footprint> OfChanges(Range range, const char* before, const char* after);

  Range span() const { return region_.span(); }
  std::optional<uint64_t> NextByte(uint64_t from) const;

  // Drops bytes that `later` has too, where that is cheap. Returns whether none is left.
  bool YieldTo(const Footprint& later);

 private:
  Region region_;
  std::vector<uint64_t> mask_;  // A bit for each byte, from the multiple of 64 before the first.
};

class AccessHistory {
 public:
  struct Conflict {
    CommandPtr other;
    bool other_writes = false;
    uint64_t byte = 0;
  };

  // A command that uses the storage is enqueued, and has ended.
  void Expect(const CommandPtr& command);
  void Ran(const Command& command);

  // Their serial numbers.
  const std::set<uint64_t>& pending() const { return pending_; }

  // Pending commands may be in no order with each other, or with those that ran since they were enqueued.
  bool contested() const { return mixed_ && !pending_.empty(); }

  // False if the running command can't be in a race, so that its accesses need not be found.
  bool Matters(const Execution& run) const {
    return mixed_ || shares_host_ptr_ || !run.awaited || !reads_.empty() || !writes_.empty();
  }

  // Another storage is over the same host memory, so each access matters from now on.
  void ShareHostPtr() { shares_host_ptr_ = true; }
  bool shares_host_ptr() const { return shares_host_ptr_; }

  // Adds an access, and returns one that it races with.
  std::optional<Conflict> Add(const CommandPtr& command, Footprint bytes, bool writes);

 private:
  struct Access {
    CommandPtr command;
    Footprint bytes;
  };

  // It is known to be over since before any pending command was enqueued.
  bool IsSpent(const Access& access) const;

  RangeIndex<Access> reads_;
  RangeIndex<Access> writes_;
  std::set<uint64_t> pending_;
  std::weak_ptr<Command> latest_;
  bool mixed_ = false;  // Since `pending_` was last empty, a command was not ordered after the one before.
  bool shares_host_ptr_ = false;
  size_t added_ = 0;
  size_t prune_at_ = 0;
};

}  // namespace cltape::sim
