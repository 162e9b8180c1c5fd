// The sources of writes that the device may still be reading, and that the program must therefore leave alone.
#pragma once

#include <unordered_map>

#include "base/bytes/range_index.h"
#include "cltape/data.h"
#include "model/effects/effects.h"

namespace cltape {

struct RecordedCall;

struct PendingSource {
  HostAccess access;
  CommandPtr command;
  Data data;                                    // In a recording: what it held at the call.
  std::shared_ptr<RecordedCall> recorded = {};  // In a replay.
};

class PendingSources {
 public:
  // Whether a call that has been accepted leaves such a source.
  static bool Leaves(const CallRecord& call, const Effects& effects);

  void Add(PendingSource source);
  bool empty() const { return by_command_.empty(); }

  // Each removes and returns some: those of these commands, or those that a call is about to have the device overwrite.
  std::vector<PendingSource> Take(const std::vector<CommandPtr>& commands);
  std::vector<PendingSource> TakeOverwritten(const Effects& effects);

 private:
  // Many writes may have one source.
  using SameSource = std::map<const Command*, PendingSource>;
  using Place = std::pair<uint64_t, uint64_t>;

  std::map<Place, SameSource> sources_;
  RangeIndex<Place> places_;
  std::unordered_map<const Command*, Place> by_command_;
};

}  // namespace cltape
