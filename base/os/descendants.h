// The processes that this one has started, directly or not, as /proc shows them.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <set>
#include <string>
#include <vector>

namespace cltape::cli {

struct Descendant {
  pid_t pid = 0;
  std::string name;
  bool runnable = false;
  uint64_t cpu_ticks = 0;

  bool HasOpen(const std::string& path) const;
};

// Leaves out the processes of `strangers`, and all that descend from them.
std::vector<Descendant> ListDescendants(const std::set<pid_t>& strangers = {});

}  // namespace cltape::cli
