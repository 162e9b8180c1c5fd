// Compares a call's source, headers or binaries with the recorded ones.
#pragma once

#include "recorder/match/inputs.h"

namespace cltape {

void CompareCode(const RecordedCall& recorded, Purpose purpose, InputSource& inputs, InputComparison& result);

// Adds what that comparison looks at.
void AddCode(Hasher& hasher, const Transfer& code, const std::shared_ptr<const Chunks>& chunks);

}  // namespace cltape
