// Tells when a thread has slept or worked between two of its OpenCL calls. It may then have used the results of a read
// without a wait, and a replay has to deliver those as early.
#pragma once

#include <chrono>

namespace cltape {

// As a call returns while reads are pending. `slept` says that the thread may have slept inside this call.
void NoteReturn(bool slept);

// As its next call begins: how long it was away. Zero if that was brief, or if the system merely ran another thread.
std::chrono::nanoseconds TakeAbsence();

}  // namespace cltape
