// Stores the files that a build reads, and no others.
#pragma once

#include "cltape/interfaces.h"
#include "model/state/model.h"
#include "recorder/record/notes.h"
#include "recorder/record/threads/recording_mutex.h"

namespace cltape {

// Adds them to the call's transfers. Where they depend on the driver's macros, it asks the driver, and lets go of the
// recording's lock meanwhile.
void AddIncludes(TracedCall& record, const Step& step, const ChunkSink& keep, Notes& notes, Backend& driver,
                 RecordingLock& lock);

}  // namespace cltape
