// Tells when a thread has let time pass while its reads were pending: asleep, at work, or in a build or a wait for
// something else. It may then have used their results without a wait, and a replay has to deliver those as early. A
// thread that goes straight on to its wait gets no such excuse, so a replay shows a changed program that looks too
// early the bytes that were there before.
#pragma once

#include <chrono>
#include <optional>

#include "cltape/records.h"

namespace cltape {

// As a call returns while downloads are pending.
void NoteReturn(const TracedCall& call);
void NoteReturn();  // Of a call that takes no time.

// As the thread's next call begins: how much time it has let pass. Zero if the system merely ran another thread, and
// none if no return was noted.
std::optional<std::chrono::nanoseconds> TakeAbsence();

}  // namespace cltape
