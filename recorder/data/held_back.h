// Work that has to wait until no user event holds its command back.
#pragma once

#include <vector>

#include "model/state/command.h"

namespace cltape {

template <typename Work>
class HeldBack {
 public:
  void Add(CommandPtr command, Work work) { held_.emplace_back(std::move(command), std::move(work)); }

  // Removes and returns what is free now that these commands have ended, in the order of adding.
  std::vector<Work> TakeFree(const std::vector<CommandPtr>& /*ended*/) {
    std::vector<Work> free;
    std::erase_if(held_, [&](auto& entry) {
      if (entry.first->gated()) return false;
      free.push_back(std::move(entry.second));
      return true;
    });
    return free;
  }

 private:
  std::vector<std::pair<CommandPtr, Work>> held_;
};

}  // namespace cltape
