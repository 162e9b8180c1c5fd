// What tables and files take from the message of a finding, which is all that reaches a launcher.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace cltape::cli {

struct FindingFacts {
  struct Place {
    std::string role;  // "call 10 at", "item (1,0,0) writes"
    std::string file;
    uint32_t line = 0;
    std::string quoted = {};  // The text of a kernel's line.
  };

  explicit FindingFacts(std::string_view message);

  std::string kind;           // "kernel-race", "mismatch", "leak"; "failure" if it has none.
  std::string subject;        // The kernel, or else the first function that it names; may be empty.
  std::vector<Place> places;  // In the order of its lines.
};

}  // namespace cltape::cli
