#include "model/state/command.h"

#include <algorithm>
#include <unordered_set>

namespace cltape {
namespace {

void AddOnce(std::vector<CommandPtr>& commands, const CommandPtr& command) {
  if (std::ranges::find(commands, command) == commands.end()) commands.push_back(command);
}

}  // namespace

CommandPtr Command::UserEvent(uint64_t call) {
  auto command = std::make_shared<Command>();
  command->call_ = call;
  command->user_ = true;
  return command;
}

CommandPtr Command::Enqueued(uint64_t call, std::span<const CommandPtr> implied, std::span<const CommandPtr> waits) {
  auto command = std::make_shared<Command>();
  command->call_ = call;
  for (const auto& list : {implied, waits}) {
    for (const CommandPtr& earlier : list) {
      if (earlier->complete_) continue;
      if (earlier->user_) AddOnce(command->gates_, earlier);
      for (const CommandPtr& gate : earlier->gates_) {
        if (!gate->complete_) AddOnce(command->gates_, gate);
      }
      // Nobody can ask about a command that only its successor holds, so a long run of launches with no
      // wait between them need not pile up.
      std::vector<CommandPtr>& chain = earlier->before_;
      while (chain.size() == 1 && chain[0].use_count() == 1) chain = std::vector(std::move(chain[0]->before_));
      command->before_.push_back(earlier);
    }
  }
  for (const CommandPtr& earlier : waits) {
    command->failed_ |= earlier->failed();
    if (earlier->user_ && !earlier->complete_) AddOnce(command->conditions_, earlier);
    for (const CommandPtr& condition : earlier->conditions_) {
      if (!condition->complete_) AddOnce(command->conditions_, condition);
    }
  }
  return command;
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

bool Command::failed() const {
  return failed_ || std::ranges::any_of(conditions_, [](const CommandPtr& event) { return event->failed_; });
}

bool Command::gated() const {
  if (complete_ || failed()) return false;
  return user_ || std::ranges::any_of(gates_, [](const CommandPtr& event) { return !event->complete_; });
}

bool Command::Precedes(std::span<const CommandPtr> later) const {
  if (complete_) return true;
  std::vector<const Command*> open;
  std::unordered_set<const Command*> seen;
  const auto visit = [&](std::span<const CommandPtr> commands) {
    for (const CommandPtr& command : commands) {
      if (command->call_ >= call_ && seen.insert(command.get()).second) open.push_back(command.get());
    }
  };
  for (visit(later); !open.empty() && !seen.contains(this);) {
    const Command* next = open.back();
    open.pop_back();
    visit(next->before_);
  }
  return seen.contains(this);
}

void Command::Complete(const CommandPtr& command, std::vector<CommandPtr>& newly) {
  const size_t first = newly.size();
  std::vector<CommandPtr> open = {command};
  while (!open.empty()) {
    CommandPtr next = std::move(open.back());
    open.pop_back();
    if (next->complete_ || (next->user_ && next != command)) continue;
    next->complete_ = true;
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
  command->complete_ = command->failed_ = true;
  newly.push_back(command);
}

}  // namespace cltape
