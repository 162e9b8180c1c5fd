#pragma once

#include <cstdint>

namespace cltape::cli {

// Says which call a rerun had reached if the driver or a kernel crashes the process. The signal then takes its course.
void NoteCrashes();
void NoteReachedCall(uint64_t call);

}  // namespace cltape::cli
