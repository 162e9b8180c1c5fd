// Every launch on a large buffer of CL_MEM_USE_HOST_PTR may change any of its memory, and so may the host in between.
// Where each changes little, only the pieces with written pages are read again.
#pragma once

#include <functional>
#include <optional>

#include "cltape/data.h"
#include "model/effects/effects.h"

namespace cltape {

// Whether a chunk that was read earlier is still at hand.
using HasChunk = std::function<bool(const Digest&)>;

// The data of all of such a buffer; none for other memory. Only this process's threads may write there.
std::optional<Data> HashChangedPieces(const HostAccess& access, const HasChunk& has_chunk, const ChunkSink& keep);

// For an object that has been destroyed, whose memory is the program's again.
void ForgetPieceHashes(Object& memory);

}  // namespace cltape
