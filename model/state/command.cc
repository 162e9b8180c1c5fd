#include "model/state/command.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

namespace cltape {

// What holds a command back. It is apart from the command, and owned by the gates before it, because the setting of a
// user event must reach through commands that have been forgotten.
struct Command::Gate {
  struct Link {
    std::shared_ptr<Gate> gate;
    bool waits = false;  // Through a wait list, which passes an error on.
  };

  explicit Gate(const CommandPtr& owner) : command(owner) {}
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;

  // Without recursion: the chain can be millions long.
  ~Gate() {
    while (!later.empty()) {
      const std::shared_ptr<Gate> next = std::move(later.back().gate);
      later.pop_back();
      if (next.use_count() != 1) continue;
      later.insert(later.end(), next->later.begin(), next->later.end());
      next->later.clear();
    }
  }

  std::weak_ptr<Command> command;
  size_t closed = 0;    // How many gates directly before it are closed; 1 for an unset user event.
  bool failed = false;  // Wait lists lead from it to a user event that was set to an error.
  std::vector<Link> later;
};

CommandPtr Command::UserEvent(uint64_t call) {
  auto command = std::make_shared<Command>();
  command->call_ = call;
  command->user_ = true;
  command->gate_ = std::make_shared<Gate>(command);
  command->gate_->closed = 1;
  return command;
}

CommandPtr Command::Enqueued(uint64_t call, std::span<const CommandPtr> implied, std::span<const CommandPtr> waits) {
  auto command = std::make_shared<Command>();
  command->call_ = call;
  command->before_.reserve(implied.size() + waits.size());
  for (const auto& list : {implied, waits}) {
    for (const CommandPtr& earlier : list) {
      if (earlier->complete_) continue;
      // Nobody can ask about a command that only its successor holds, so a long run of launches with no
      // wait between them need not pile up.
      std::vector<CommandPtr>& chain = earlier->before_;
      while (chain.size() == 1 && chain[0].use_count() == 1) chain = std::vector(std::move(chain[0]->before_));
      command->before_.push_back(earlier);
    }
  }
  for (const CommandPtr& earlier : implied) command->Follow(command, *earlier, false);
  for (const CommandPtr& earlier : waits) command->Follow(command, *earlier, true);
  return command;
}

void Command::Follow(const CommandPtr& self, const Command& earlier, bool waits) {
  failed_ |= waits && earlier.failed();
  if (earlier.complete_ || !earlier.gate_ || earlier.gate_->closed == 0) return;
  if (!gate_) gate_ = std::make_shared<Gate>(self);
  ++gate_->closed;
  earlier.gate_->later.push_back({gate_, waits});
}

// Without recursion: the chain can be millions long.
Command::~Command() {
  std::vector<CommandPtr> open = std::move(before_);
  while (!open.empty()) {
    const CommandPtr next = std::move(open.back());
    open.pop_back();
    if (next.use_count() != 1) continue;
    open.insert(open.end(), next->before_.begin(), next->before_.end());
    next->before_.clear();
  }
}

bool Command::failed() const { return failed_ || (gate_ && gate_->failed); }

bool Command::gated() const { return gate_ && gate_->closed != 0 && !complete_ && !failed(); }

void Command::End(bool failed) {
  const auto change = [&](Gate& gate, const auto& how) {
    const CommandPtr command = gate.command.lock();
    const bool was_gated = command && command->gated();
    how();
    if (was_gated && !command->gated()) ungated_.push_back(command);
  };
  if (gated()) ungated_.push_back(gate_->command);
  complete_ = true;
  failed_ |= failed;
  if (!user_) return;

  std::vector<std::shared_ptr<Gate>> open;
  if (failed) open.push_back(gate_);
  while (!open.empty()) {
    const std::shared_ptr<Gate> gate = std::move(open.back());
    open.pop_back();
    for (const Gate::Link& link : gate->later) {
      if (!link.waits || link.gate->failed) continue;
      change(*link.gate, [&] { link.gate->failed = true; });
      open.push_back(link.gate);
    }
  }
  for (open.push_back(gate_); !open.empty();) {
    const std::shared_ptr<Gate> gate = std::move(open.back());
    open.pop_back();
    change(*gate, [&] { --gate->closed; });
    if (gate->closed != 0) continue;
    for (Gate::Link& link : std::exchange(gate->later, {})) open.push_back(std::move(link.gate));
  }
}

std::vector<CommandPtr> Command::Ungated(std::span<const CommandPtr> newly) {
  std::vector<CommandPtr> commands;
  for (const CommandPtr& ended : newly) {
    for (const std::weak_ptr<Command>& weak : ended->ungated_) {
      if (CommandPtr command = weak.lock()) commands.push_back(std::move(command));
    }
  }
  std::ranges::sort(commands, {}, &Command::call_);
  return commands;
}

bool Command::Precedes(std::span<const CommandPtr> later) const {
  if (complete_) return true;
  std::vector<const Command*> open;
  std::unordered_set<const Command*> seen;
  bool found = false;
  const auto visit = [&](std::span<const CommandPtr> commands) {
    for (const CommandPtr& command : commands) {
      const bool known = asked_.first == command.get() && asked_.second == command->call_;
      found = command.get() == this || (known && precedes_asked_);
      if (found) return;
      if (!known && command->call_ >= call_ && seen.insert(command.get()).second) open.push_back(command.get());
    }
  };
  for (visit(later); !open.empty() && !found;) {
    const Command* next = open.back();
    open.pop_back();
    visit(next->before_);
  }
  if (later.size() == 1) {
    asked_ = {later[0].get(), later[0]->call_};
    precedes_asked_ = found;
  }
  return found;
}

void Command::Complete(const CommandPtr& command, std::vector<CommandPtr>& newly) {
  if (command->complete_) return;
  const size_t first = newly.size();
  std::vector<CommandPtr> open = {command};
  while (!open.empty()) {
    CommandPtr next = std::move(open.back());
    open.pop_back();
    if (next->complete_ || (next->user_ && next != command)) continue;
    next->End(false);
    if (!next->failed()) open.insert(open.end(), next->before_.begin(), next->before_.end());
    next->before_.clear();
    newly.push_back(std::move(next));
  }
  std::ranges::sort(newly.begin() + static_cast<ptrdiff_t>(first), newly.end(), {}, &Command::call_);
}

std::vector<CommandPtr> Command::SetStatus(const CommandPtr& command, cl_int status) {
  std::vector<CommandPtr> newly;
  if (status == CL_COMPLETE) Complete(command, newly);
  if (status < 0) Fail(command, newly);
  return newly;
}

void Command::Fail(const CommandPtr& command, std::vector<CommandPtr>& newly) {
  if (command->complete_) return;
  command->End(true);
  newly.push_back(command);
}

}  // namespace cltape
