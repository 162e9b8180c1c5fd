// What a plan knows of the contents of memory: which bytes were never set, their type, and who wrote them last.
#pragma once

#include <string>

#include "analysis/plan/plan.h"
#include "analysis/plan/programs/plan_programs.h"
#include "base/bytes/interval_map.h"
#include "model/effects/effects.h"

namespace cltape::plan {

// Kept with the object that owns the bytes.
struct Contents {
  IntervalMap<bool> unset;
  Area host = 0;       // SVM, or the block of CL_MEM_USE_HOST_PTR.
  bool marked = true;  // The unset bytes hold the mark, as far as they ever will.
  Stray stray = Stray::kLitter;
  ElementType type;
  Writer writer;          // The last.
  bool imported = false;  // The device sees what the host writes there, with no map.
};

inline Contents& ContentsOf(Memory& memory) { return memory.root().Part<Contents>(); }

// A memory object that a launch can reach.
struct Reached {
  ObjectPtr object;
  uint32_t index = 0;
  ArgumentType argument;
  bool writable = false;
  std::string kernel = {};
};

// Each once, under its first argument that can be written, if there is one.
std::vector<Reached> ReachedBy(const Step& step, const Effects& effects, bool alone, Programs& programs);

void NoteLaunch(uint64_t call, const std::vector<Reached>& reached);

// For a copy or a fill.
void NoteWrites(const Effects& effects);
void NoteSet(Memory& memory, const Region& region);

// A check of `in_object`, without its call, place and data.
Check CheckOf(Memory& memory, const Region& in_object, Programs& programs);

// Adds the ranges that the trace's ending lists for a transfer.
void AddIgnored(const TraceReader& trace, size_t process, const Transfer& transfer, Check& check);

}  // namespace cltape::plan
