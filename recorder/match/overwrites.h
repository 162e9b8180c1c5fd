// Inputs can't matter if the recording overwrites them before anything can read them.
#pragma once

#include "recorder/match/recorded_call.h"

namespace cltape {

// Of the bytes `packed` of a call's own upload, those that may be read before later calls overwrite them. `place` is
// where the upload goes in its object.
Ranges NotOverwritten(const RecordedCall& upload, const Region& place, const Ranges& packed);

// Whether no launch ever uses the value of a kernel argument.
bool IsNeverLaunched(const RecordedCall& setter);

}  // namespace cltape
