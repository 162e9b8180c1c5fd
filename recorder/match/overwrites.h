// Inputs can't matter if the recording overwrites or discards them before anything can read them.
#pragma once

#include <set>
#include <unordered_map>

#include "model/effects/effects.h"
#include "recorder/match/recorded_call.h"

namespace cltape {

// Notes where a call's uploads go, and how it is ordered among the commands on the same memory. Its uses and terms
// must be there, and the step must not have ended.
void DescribeOverwrites(RecordedCall& recorded, const Step& step, const Effects& effects);

// Follows uploaded bytes through the calls of one recorded process that are not yet matched.
class Overwrites {
 public:
  Overwrites(RecordedProcess& process, const ObjectTable& objects) : process_(process), objects_(objects) {}

  // Of the bytes `packed` of an upload, those that something may read.
  Ranges MayBeRead(const RecordedCall& upload, const Transfer& transfer, const Ranges& packed);

 private:
  const RecordedCall* NextUse(ObjectName root, uint64_t after, bool reads_on);
  bool IsOver(ObjectName root) const;

  RecordedProcess& process_;
  const ObjectTable& objects_;

  // The calls that name each object that owns memory; under no name, the launches. It grows only when bytes differ.
  std::unordered_map<ObjectName, std::set<uint64_t>> calls_;
  uint64_t last_indexed_ = 0;
};

// Whether no launch ever uses the value of a kernel argument.
bool IsNeverLaunched(const RecordedCall& setter);

}  // namespace cltape
