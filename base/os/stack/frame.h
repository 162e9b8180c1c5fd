// One function on a thread's stack, in whatever language.
#pragma once

#include <cstdint>
#include <string>

namespace cltape {

struct Frame {
  std::string function;
  std::string file;  // Of its source; with no `line`, the program or library.
  uint32_t line = 0;
};

}  // namespace cltape
