// Compares a call's source, headers or binaries with the recorded ones.
#pragma once

#include "recorder/match/inputs.h"

namespace cltape {

// What the recording's driver said of its macros, from a build's transfers. FindIncludes() needs it to find the same
// files.
DriverAnswers AnswersAmong(const std::vector<Transfer>& transfers, const std::shared_ptr<const Chunks>& chunks);

void CompareCode(const RecordedCall& recorded, Purpose purpose, InputSource& inputs, InputComparison& result);

// Adds what that comparison looks at.
void AddCode(Hasher& hasher, const Transfer& code, const std::shared_ptr<const Chunks>& chunks);

}  // namespace cltape
