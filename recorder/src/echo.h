// Bytes that the program never set differ from the recording. If it reads them back before the device has
// written there, it gets its own, and not the recorded ones.
#pragma once

#include "cltape/internal/host_access.h"
#include "inputs.h"

namespace cltape {

// For each matched call: forgets the bytes that it may overwrite.
void ForgetEchoes(const CallRecord& call, const Step& step);

// Keeps the packed bytes `ranges` of an upload to a buffer.
void KeepEcho(const HostAccess& upload, const Input& input, const Ranges& ranges);

// What a read would bring back of those, as offsets into its packed bytes.
using Echoes = std::vector<std::pair<uint64_t, std::string>>;
Echoes EchoesFor(const HostAccess& download);

void WriteEchoes(const HostAccess& download, const Echoes& echoes);

}  // namespace cltape
