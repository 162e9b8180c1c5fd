// A program can end without a wait for a read, and still have used its results after a sleep.
#pragma once

#include "cltape/interfaces.h"
#include "recorder/record/data_recorder.h"
#include "recorder/record/threads/recording_mutex.h"

namespace cltape {

// At the end of a recording. Stores each such read whose memory still holds what the device has, and returns how many
// other downloads the program may have used. Lets go of the lock meanwhile.
size_t StoreUnawaitedReads(Backend& driver, DataRecorder& data, RecordingLock& lock);

}  // namespace cltape
