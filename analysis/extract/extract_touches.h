// The bytes that a command reads and writes, in the objects that own them.
#pragma once

#include <vector>

#include "analysis/extract/extract_pieces.h"
#include "cltape/records.h"
#include "cltape/trace_reader.h"
#include "model/effects/effects.h"

namespace cltape::extract {

// Memory::packed(), but one byte for an object of unknown size, so that its readers still depend on its writers.
Region WholePlace(const Memory& memory);

// It reads `place`, or overwrites it.
Touch TouchOf(Memory& memory, const Region& place, Access access);

// Notes what later launches need to know: a program's source, and pointers to SVM that reach memory.
void NoteCode(const TraceReader& trace, const TracedCall& call, const Step& step);
void NotePointers(Memory& memory, const Transfer& transfer);

// `checked` says that the bytes which a launch leaves alone matter too. Adds the SVM that it reaches only through
// pointers in memory to `reached`.
std::vector<Touch> TouchesOf(const CallRecord& call, const Step& step, const Effects& effects,
                             const ObjectTable& objects, bool checked, std::vector<ObjectPtr>& reached);

}  // namespace cltape::extract
