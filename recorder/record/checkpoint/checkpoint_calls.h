// Makes up the calls that bring a new process to where the program is.
#pragma once

#include <map>
#include <vector>

#include "recorder/data/content.h"
#include "recorder/record/checkpoint/creation_calls.h"

namespace cltape {

// What each object that owns its bytes holds, as an upload; one for each level of an image.
using MemoryContents = std::map<ObjectName, std::vector<Transfer>>;

// The program's commands must have ended. The calls have no numbers yet; `keep` is given their code.
std::vector<TracedCall> CheckpointCalls(const LiveObjects& live_objects, const MemoryContents& contents,
                                        const ChunkSink& keep);

// Not one on the device, and not one that the program has let go of.
bool IsUsableQueue(const Object& object);

}  // namespace cltape
