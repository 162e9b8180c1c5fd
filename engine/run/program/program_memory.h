// Holds the variables that a program has in global memory.
#pragma once

#include "base/os/memory/pages.h"
#include "engine/protocol/messages.h"
#include "engine/run/launch.h"

namespace cltape::engine {

class ProgramMemory {
 public:
  ProgramMemory(const std::vector<ProgramVariable>& variables, uint32_t address_bits);

  // One for each.
  const std::vector<Memory>& variables() const { return variables_; }

 private:
  std::vector<Memory> variables_;
  std::optional<Pages> pages_;
  std::optional<Definedness> storage_;
};

}  // namespace cltape::engine
