// Work that has to wait until no user event holds its command back.
#pragma once

#include <algorithm>
#include <unordered_map>
#include <vector>

#include "model/state/command.h"

namespace cltape {

template <typename Work>
class HeldBack {
 public:
  // The command must be gated.
  void Add(const CommandPtr& command, Work work) { held_[command].push_back(std::move(work)); }

  // Removes and returns what is free now that these commands have ended, in the order of the calls.
  std::vector<Work> TakeFree(const std::vector<CommandPtr>& ended) {
    std::vector<Work> free;
    if (held_.empty()) return free;
    for (const CommandPtr& command : Command::Ungated(ended)) {
      if (auto entry = held_.extract(command)) std::ranges::move(entry.mapped(), std::back_inserter(free));
    }
    return free;
  }

 private:
  std::unordered_map<CommandPtr, std::vector<Work>> held_;
};

}  // namespace cltape
