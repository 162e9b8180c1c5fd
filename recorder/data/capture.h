// Reads host memory into the form that a trace stores. The recorder stores it; the replayer compares it.
#pragma once

#include <optional>

#include "base/bytes/ranges.h"
#include "model/effects/effects.h"
#include "recorder/data/content.h"
#include "recorder/data/piece_hashes.h"

namespace cltape {

// A call's own upload or download has slot 0, and its shared accesses follow.
inline constexpr uint32_t kFirstSharedSlot = 1;

// What a driver prints is stored with the latest call of these kinds, which every replay makes.
inline bool CanPrint(const FunctionInfo& info) {
  return (info.category >= Category::kCommand && info.id != Function::kFlush) ||
         info.id == Function::kSetUserEventStatus;
}

// The slot of the snapshot of a kernel's argument.
inline uint32_t SlotOf(const Use& use) { return (use.indirect ? kFirstIndirectSlot : 0) + use.argument; }

// The bytes of `access`, with `feeds` as zeros and pointers to SVM as relocations. `objects` may be null
// where there is no SVM. Withheld if the memory is no longer there. With `has_chunk`, it may use HashChangedPieces().
// Several threads may call `keep` at once.
Transfer Capture(const HostAccess& access, std::vector<Feed> feeds, const ObjectTable* objects, const ChunkSink& keep,
                 const HasChunk& has_chunk = {});

// The hashes of the bytes as they are, for memory that the program may have let go of. None if it can't be read.
std::optional<Data> Glance(const HostAccess& access);
// The same for the source of an upload with no feeds that has just been captured, without a second read if that can be.
inline Data GlanceAtUpload(const HostAccess& access, const Transfer& upload) {
  return upload.relocations.empty() ? upload.data : Glance(access).value_or(Data{});
}

// The bytes that these feeds fill.
Ranges FedRanges(const std::vector<Feed>& feeds);

// What mapped or shared memory held when bytes last crossed there, kept with the object.
std::optional<Content> FindBaseline(const HostAccess& access);
void SetBaseline(const HostAccess& access, std::optional<Content> content);

}  // namespace cltape
