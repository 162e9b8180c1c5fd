// The processes that this one starts, directly or not, also after their parents have ended.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/os/children.h"

namespace cltape {

struct Descendant {
  ProcessId pid = 0;
  std::string name;
  bool runnable = false;
  uint64_t cpu_ticks = 0;

  bool HasOpen(const std::string& path) const;
};

// Only those that start after it was made: a shell that replaced itself with this program has left it its own children.
class Descendants {
 public:
  Descendants();

  std::vector<Descendant> List() const;
  void KillAll() const;

  // Clears away the children that have ended, and tells how `wanted` did if it is one of them.
  std::optional<ProcessEnd> Reap(ProcessId wanted);

 private:
  std::set<ProcessId> strangers_;
};

}  // namespace cltape
