#include "trace/file/finish.h"

#include <algorithm>
#include <exception>
#include <map>

#include "base/bytes/raw.h"
#include "trace/file/append.h"
#include "trace/file/index.h"
#include "trace/format/encode.h"
#include "trace/write/trace_writer.h"

namespace cltape {
namespace trace {
namespace {

constexpr uint64_t kQuickToCopy = uint64_t{16} << 20;

// Traces that people keep in a repository are worth a second packing. In others it costs time at the end of the
// recording, and again in each replay.
constexpr uint64_t kWorthRepacking = uint64_t{4} << 20;

bool IsNeeded(const Index& index, const PlacedBlock& block) {
  switch (block.header.kind) {
    case BlockKind::kJournal:
    case BlockKind::kChunkJournal:
      return false;
    case BlockKind::kChunk:
      return index.chunks.Find(block.header.digest())->offset == block.offset;
    case BlockKind::kEnding:
      return block.offset == index.ending_offset;
    default:
      return true;
  }
}

bool IsWorthRewriting(const File& file, const Index& index) {
  uint64_t waste = 0;
  for (size_t i = 0; i < index.chunks.all().size(); ++i) {
    if (index.chunks.IsRepeat(i)) waste += sizeof(BlockHeader) + index.chunks.all()[i].BlockIn(file).header.stored_size;
  }
  for (const PlacedBlock& block : index.blocks) {
    if (!IsNeeded(index, block)) waste += block.end() - block.offset;
  }
  const uint64_t rest = index.file_header.length - waste;
  return waste > 0 && rest <= std::max(kQuickToCopy, 3 * waste);
}

// A journal's records go as early as their stream allows, so that a file which loses its end keeps them.
std::map<uint64_t, const StreamIndex*> JournalsByPlace(const Index& index) {
  std::map<uint64_t, const StreamIndex*> places;
  for (const ProcessIndex& process : index.process_indexes) {
    for (const auto& [number, stream] : process.streams) {
      if (stream.tail.empty()) continue;
      places[std::max(stream.journal.offset, stream.blocks.empty() ? 0 : stream.blocks.back().offset)] = &stream;
    }
  }
  return places;
}

void Rewrite(const Claim& claim, const Index& index) {
  const std::map<uint64_t, const StreamIndex*> journals = JournalsByPlace(index);
  DraftFile replacement(claim.destination().path, claim.destination().name);
  Append append(replacement.file(), index.file_header);
  Compressor compressor;
  std::string blocks;  // Most are small, and a write for each would take longer than the rest.
  const auto add = [&](const Block& block) {
    blocks.append(BytesOf(block.header)).append(block.payload);
    if (blocks.size() < kChunkSize) return;
    append.AddAll(blocks);
    blocks.clear();
  };
  bool has_journal_chunks = false;
  for (const PlacedBlock& block : index.AllBlocks(claim.file())) {
    if (block.header.kind == BlockKind::kChunkJournal && !std::exchange(has_journal_chunks, true)) {
      for (const auto& [digest, bytes] : index.journal_chunks)
        add(compressor.Pack(BlockKind::kChunk, std::bit_cast<Owner>(digest), bytes));
    }
    if (IsNeeded(index, block)) {
      const bool was_hurried =
          index.file_header.length <= kWorthRepacking && IsPackedInAHurry(block.header.kind, block.header.raw_size);
      const std::string bytes = was_hurried ? ReadRaw(claim.file(), block) : ReadStored(claim.file(), block);
      add(was_hurried ? compressor.Pack(block.header.kind, block.header.owner, bytes) : Block{block.header, bytes});
    }
    if (const auto found = journals.find(block.offset); found != journals.end()) {
      const StreamIndex& stream = *found->second;
      Owner owner = stream.journal.header.owner;
      owner.sequence = stream.blocks.size();
      add(compressor.Pack(BlockKind::kRecords, owner, stream.tail));
    }
  }
  append.AddAll(blocks);
  append.Commit();
  replacement.Install();
}

void AddEnding(const File& file, const Ending& ending) {
  Append append(file);
  append.Add(Compressor().Pack(BlockKind::kEnding, {.process = append.header().processes}, Encode(ending)));
  append.Commit();
}

}  // namespace

void Compact(const Claim& claim) {
  if (claim.file().IsMarkedInUse()) return;
  try {
    const Index index = BuildIndex(claim.file());
    if (!index.partial && IsWorthRewriting(claim.file(), index)) Rewrite(claim, index);
  } catch (const FileError&) {
    return;  // The trace is as good as it was, only larger than it need be.
  }
}

}  // namespace trace

void FinishTrace(const std::string& path, const Ending& ending) {
  const trace::Claim claim(trace::Destination(path), trace::Claim::IfMissing::kThrow);
  int error = trace::Identify(claim.file()).header.error();
  try {
    trace::AddEnding(claim.file(), ending);
  } catch (const SystemError& failure) {
    if (error == 0 || error == trace::kSizeLimitReached) error = failure.code();
    trace::WriteFailure(claim.file(), error);
  }
  Compact(claim);
  if (error != 0 && error != trace::kSizeLimitReached) throw SystemError("write", path, error);
}

}  // namespace cltape
