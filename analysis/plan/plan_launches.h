// The calls around a launch that give it its recorded inputs, and fetch its outputs for checking.
#pragma once

#include <vector>

#include "analysis/plan/plan_contents.h"
#include "analysis/plan/plan_context.h"

namespace cltape::plan {

class LaunchProbe {
 public:
  // Adds what comes before the launch.
  LaunchProbe(Context& context, const TracedCall& launch, const Step& step, const Effects& effects);

  // Adds what follows it.
  void Conclude();

 private:
  struct Subject {
    Reached reached;
    const Transfer* snapshot = nullptr;
    Area before = 0;
  };

  void AddSnapshots();
  void NoteUnseenWrites(bool fetchable);
  Area Fetch(const Memory& memory);
  void Restore(Memory& memory, const Transfer& snapshot);
  void CheckOutput(const Subject& subject);

  Context& context_;
  const TracedCall& launch_;
  ObjectPtr queue_;
  std::string kernel_;
  std::vector<Subject> subjects_;
};

}  // namespace cltape::plan
