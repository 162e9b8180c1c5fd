// Inputs can't matter if the recording overwrites them before anything can read them.
#pragma once

#include "recorder/match/recorded_call.h"

namespace cltape {

// Those of the packed bytes `packed` of a call's own upload, at `place` in its object, for which the calls
// that follow don't prove that.
Ranges NotOverwritten(const RecordedCall& upload, const Region& place, const Ranges& packed);

// Whether no launch ever uses the value of a kernel argument.
bool IsNeverLaunched(const RecordedCall& setter);

}  // namespace cltape
