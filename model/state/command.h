// Which command is ordered after which, and what the program can know to be complete.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "cltape/opencl.h"
#include "model/state/attachments.h"

namespace cltape {

class Command;
using CommandPtr = std::shared_ptr<Command>;

// An enqueued command, or a user event.
class Command : public Attachments {
 public:
  static CommandPtr UserEvent(uint64_t call);

  // `implied` are the commands that its queue puts before it, and `waits` those of its wait list.
  static CommandPtr Enqueued(uint64_t call, std::span<const CommandPtr> implied, std::span<const CommandPtr> waits);

  Command() = default;
  Command(const Command&) = delete;
  Command& operator=(const Command&) = delete;
  ~Command();

  uint64_t call() const { return call_; }

  // The program can know that it has ended.
  bool complete() const { return complete_; }

  // It is known to have ended in an error, or waits for a user event that was set to one.
  bool failed() const;

  // It can't run, because a user event before it has not been set.
  bool gated() const;

  // Whether it is complete, one of `later`, or ordered before one of them.
  bool Precedes(std::span<const CommandPtr> later) const;

  // Marks it complete, and all before it. Adds those that were not yet to `newly`, earliest first.
  static void Complete(const CommandPtr& command, std::vector<CommandPtr>& newly);

  // An error says nothing about the commands before it.
  static void Fail(const CommandPtr& command, std::vector<CommandPtr>& newly);
  // Does either, or nothing, as an execution status says. Returns `newly`.
  static std::vector<CommandPtr> SetStatus(const CommandPtr& command, cl_int status);

  // The commands for which gated() turned false when `newly`, a result of the three functions above or of
  // Model::Learn(), came about. Earliest first; some may have failed. It costs only as much as there are.
  static std::vector<CommandPtr> Ungated(std::span<const CommandPtr> newly);

 private:
  struct Gate;

  void Follow(const CommandPtr& self, const Command& earlier, bool waits);
  void End(bool failed);

  uint64_t call_ = 0;
  bool user_ = false;
  bool complete_ = false;
  bool failed_ = false;
  std::vector<CommandPtr> before_;
  // The last command that Precedes() was asked about, with its call, since each next one tends to follow that.
  mutable std::pair<const Command*, uint64_t> asked_ = {};
  mutable bool precedes_asked_ = false;
  std::shared_ptr<Gate> gate_;                   // Null if no user event ever held it back.
  std::vector<std::weak_ptr<Command>> ungated_;  // By its end.
};

}  // namespace cltape
