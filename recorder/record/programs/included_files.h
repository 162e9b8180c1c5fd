// Stores the files that a build reads.
#pragma once

#include "cltape/recorder.h"
#include "model/state/model.h"
#include "recorder/record/notes.h"

namespace cltape {

// Adds them to the call's transfers.
void AddIncludes(TracedCall& record, const Step& step, const ChunkSink& keep, const RecordOptions& options,
                 Notes& notes);

}  // namespace cltape
