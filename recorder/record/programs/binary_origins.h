// Knows which program binaries were made in this run. If all others are refused, a program with a kernel
// cache builds from source whatever its cache holds, so that two runs make the same calls.
#pragma once

#include <mutex>
#include <unordered_set>

#include "cltape/call.h"
#include "cltape/data.h"

namespace cltape {

// The binaries that a successful call for CL_PROGRAM_BINARIES wrote: none for other calls, and an empty
// one for each null pointer. Asks `backend` for their sizes.
std::vector<std::string_view> AnsweredBinaries(const Call& call, Backend& backend);

class BinaryOrigins {
 public:
  void Add(std::string_view binary);

  // Whether the call creates a program from a binary that this run did not build, and so did not Add().
  bool IsForeign(const Call& call) const;

  // Fails such a call as a driver fails a binary that it can't use.
  static void Refuse(Call& call);

 private:
  mutable std::mutex mutex_;
  std::unordered_set<Digest> made_here_;
};

}  // namespace cltape
