// Keeps with each live object the calls that would make it again, so that a checkpoint needs memory for the objects
// and none for the calls that have gone by.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "cltape/records.h"
#include "model/state/model.h"

namespace cltape {

using HeldChunks = std::unordered_map<Digest, std::string>;

struct KeptCall {
  TracedCall call;               // Without callbacks, events or times.
  HeldChunks chunks;             // Of its code.
  std::vector<ObjectPtr> needs;  // What must be made first, even if it has been destroyed since.
  std::vector<ObjectName> makes;
};
using KeptPtr = std::shared_ptr<const KeptCall>;

struct CreationCalls {
  KeptPtr creation;               // One call can make, or find, several objects.
  std::vector<KeptPtr> settings;  // The latest of each kind, in their order; also builds.
};

// Kept with the command of a map, which the model holds while the mapping is open.
struct KeptMap {
  TracedCall call;
};

// Its methods are called with the recording's lock held.
class LiveObjects {
 public:
  // After the step has ended.
  void Follow(const TracedCall& call, const Step& step, HeldChunks chunks);

  const std::map<ObjectName, ObjectPtr>& live() const { return live_; }
  void Clear();

 private:
  std::map<ObjectName, ObjectPtr> live_;
};

}  // namespace cltape
