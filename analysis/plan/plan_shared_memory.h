// Memory that host and device use at once, where bytes cross with no call that says so.
#pragma once

#include <map>
#include <optional>
#include <utility>

#include "analysis/plan/plan_context.h"
#include "model/effects/effects.h"

namespace cltape::plan {

class SharedMemory {
 public:
  explicit SharedMemory(Context& context) : context_(context) {}

  // Before a command: adds what the host has written.
  void Prepare(const TracedCall& recorded, const Step& step, const Effects& effects);

  // Fine-grained SVM and a host_ptr are compared when the recording stored it, and no other command was to write it.
  void Arrived(const LateData& late);

 private:
  void Mark(const Step& step);
  void WriteImported(const TracedCall& recorded, const Transfer& upload, const SharedAccess& access,
                     const ObjectPtr& queue);
  void CheckHostPointer(Memory& memory, const ObjectPtr& queue, Function function, const LateData& late);

  struct Expected {
    ObjectPtr memory;
    ObjectPtr queue;
    Region region;
    Function function;
  };

  Context& context_;
  std::map<std::pair<uint64_t, uint32_t>, Expected> expected_;  // By call and slot.
};

}  // namespace cltape::plan
