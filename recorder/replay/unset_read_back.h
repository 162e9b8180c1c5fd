// Bytes that the program never set differ from the recording. If it reads them back before the device has
// written there, it gets its own, and not the recorded ones.
#pragma once

#include "model/effects/effects.h"
#include "recorder/match/inputs.h"

namespace cltape {

// For each matched call: forgets the bytes that it may overwrite.
void ForgetUnsetBytes(const Effects& effects);

// Keeps the packed bytes `ranges` of an upload.
void KeepUnsetBytes(const HostAccess& upload, const Input& input, const Ranges& ranges);

// What a read or a map would bring back of those, as offsets into its packed bytes.
using UnsetBytes = std::vector<std::pair<uint64_t, std::string>>;
UnsetBytes UnsetBytesOf(const HostAccess& download);

void WriteUnsetBytes(const HostAccess& download, const UnsetBytes& unset_bytes,
                     const std::shared_ptr<const TraceReader>& trace);

// For a matched copy or fill into shared memory. A trace has only the bytes that the device changed there, so those
// that the command overwrites must first be the recorded ones.
void AlignSharedTarget(const Effects& effects, const RecordedCall& recorded, InputSource& inputs);

}  // namespace cltape
