// Calls the functions that no loader exports. Each driver has addresses of its own for them, so this does the loader's
// part, and finds the driver by a call's objects.
#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include "base/os/forks.h"
#include "cltape/call.h"

namespace cltape::internal {

class FetchedFunctions {
 public:
  explicit FetchedFunctions(Backend& driver) : driver_(driver) {}

  // False if the driver lacks the function.
  bool Forward(Call& call);

 private:
  struct Entry {
    cl_platform_id platform = nullptr;
    void* address = nullptr;
    bool early = false;  // See api/call/revisions.h.
  };
  using Entries = std::vector<Entry>;

  const Entries& EntriesOf(Function function);
  const Entry& Choose(const Entries& entries, const Call& call);
  void NoteNewObjects(const Call& call, cl_platform_id platform);

  Backend& driver_;
  ForkSafeMutex mutex_;                  // Never held while the driver runs.
  std::map<Function, Entries> entries_;  // One for each platform.
  std::unordered_map<const void*, cl_platform_id>
      platforms_;  // Of extensions' objects, which may have no dispatch table.
};

}  // namespace cltape::internal
