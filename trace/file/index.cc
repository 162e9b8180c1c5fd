#include "trace/file/index.h"

#include <algorithm>
#include <unordered_set>

#include "base/bytes/raw.h"
#include "base/text/text.h"
#include "trace/file/backlogs.h"
#include "trace/file/journal.h"
#include "trace/format/decode.h"
#include "trace/format/encode.h"

namespace cltape::trace {
namespace {

class Indexer {
 public:
  explicit Indexer(const File& file) : file_(file) {}

  Index Run() && {
    const Identity identity = Identify(file_);
    if (identity.kind == Identity::Kind::kEmpty || identity.kind == Identity::Kind::kUnreadable) {
      throw FileError(identity.problem);
    }
    index_.file_header = identity.header;
    index_.file_size = file_.Size();
    if (index_.file_size < sizeof(FileHeader)) {
      Note({Integrity::State::kTruncated, "cut short: the file ends in its header", 0});
    } else if (identity.kind == Identity::Kind::kBroken) {
      NoteDamage(0, "the header fails its checksum");
      Scan(index_.file_size);
      TakeChunkJournals();
    } else {
      Scan(identity.header.length);
      TakeChunkJournals();
      if (index_.blocks.empty()) NoteDamage(sizeof(FileHeader), "the trace has no blocks");
      if (index_.processes.size() != identity.header.processes) NoteDamage(0, "the count of processes is wrong");
      if (Identify(file_).header.length != identity.header.length) index_.partial = true;
    }
    DropJournalsOutOfTurn();
    TakeBacklogs();
    index_.chunks.Sort();
    std::erase_if(index_.journal_chunks, [&](const auto& chunk) { return index_.chunks.Find(chunk.first) != nullptr; });
    return std::move(index_);
  }

  TraceHeader Header() && {
    index_.file_header = Identify(file_).header;
    index_.file_size = file_.Size();
    Scan(index_.file_header.length, 1);
    return std::move(index_.header);
  }

 private:
  void Scan(uint64_t length, size_t max_blocks = SIZE_MAX) {
    for (uint64_t offset = sizeof(FileHeader); offset < length && index_.blocks.size() < max_blocks;) {
      PlacedBlock block{.offset = offset};
      if (block.end() > length) return NoteDamage(offset, "a block runs past the end of the trace");
      const std::string_view header = Bytes(offset, sizeof block.header);
      if (header.size() != sizeof block.header) return NoteCut(offset);
      block.header = ValueIn<BlockHeader>(header);
      if (block.header.checksum != block.header.ExpectedChecksum()) {
        return NoteDamage(offset, "a block's header fails its checksum");
      }
      if (block.end() > length) return NoteDamage(offset, "a block runs past the end of the trace");
      if (block.end() > index_.file_size) return NoteCut(offset);
      if (!Add(block)) return;
      if (block.header.kind != BlockKind::kChunk) index_.blocks.push_back(block);
      offset = block.end();
    }
  }

  // Each process of a replay scans the blocks of all, which are mostly small. Fewer bytes only at the file's end.
  std::string_view Bytes(uint64_t offset, size_t size) {
    constexpr size_t kReadAhead = 8 << 10;
    if (!Range{window_start_, window_.size()}.Contains({offset, size})) {
      window_start_ = offset;
      window_.resize(std::max(size, kReadAhead));
      window_.resize(file_.ReadAt(offset, window_.data(), window_.size()));
    }
    return std::string_view(window_).substr(offset - window_start_, size);
  }

  std::string_view Stored(const PlacedBlock& block) {
    const std::string_view stored = Bytes(block.payload_offset(), block.header.stored_size);
    CheckStored(file_, block, stored);
    return stored;
  }

  std::string Raw(const PlacedBlock& block) { return Unpack(file_, block, std::string(Stored(block))); }

  // Returns whether the blocks after this one can still be understood.
  bool Add(const PlacedBlock& block) {
    return !NoteIfFaulty(block.offset, [&] { Take(block); }) || block.header.kind == BlockKind::kRecords ||
           block.header.kind == BlockKind::kJournal;
  }

  template <typename Read>
  bool NoteIfFaulty(uint64_t offset, Read read) {
    try {
      read();
      return false;
    } catch (const Damage& damage) {
      Note(damage.integrity());
    } catch (const Malformed& fault) {
      NoteDamage(offset, fault.what());
    }
    return true;
  }

  void Take(const PlacedBlock& block) {
    const BlockHeader& header = block.header;
    if (header.stored_size > kMaxPayload || header.raw_size > kMaxPayload) throw Malformed("a block is too large");
    if (index_.blocks.empty() != (header.kind == BlockKind::kHeader)) throw Malformed("a block is out of place");
    switch (header.kind) {
      case BlockKind::kHeader:
        index_.header = DecodeHeader(Raw(block));
        index_.header.unevaluated_includes |= index_.file_header.minor == 0;
        return;
      case BlockKind::kProcess:
        if (header.owner.process != index_.processes.size()) throw Malformed("a process is out of order");
        index_.processes.push_back(DecodeProcess(Raw(block)));
        index_.process_indexes.emplace_back();
        return;
      case BlockKind::kDevice:
        return TakeDevice(block);
      case BlockKind::kRecords:
        return TakeRecords(block);
      case BlockKind::kJournal:
        return TakeJournal(block);
      case BlockKind::kChunk:
        return index_.chunks.Add(block);
      case BlockKind::kChunkJournal:
        return;
      case BlockKind::kExit:
        ProcessOf(block).exited = true;
        return;
      case BlockKind::kEnding:
        index_.ending = DecodeEnding(Raw(block), index_.processes.size());
        index_.ending_offset = block.offset;
        index_.ended_processes = header.owner.process;
        return;
    }
  }

  // Each process stores the devices that it uses.
  void TakeDevice(const PlacedBlock& block) {
    if (!stored_devices_.insert(block.header.payload_checksum).second) return;
    DeviceInfo device = DecodeDevice(Raw(block));
    if (devices_.insert(Hash(Encode(device))).second) index_.devices.push_back(std::move(device));
  }

  void TakeRecords(const PlacedBlock& block) {
    StreamIndex& stream = ProcessOf(block).streams[block.header.owner.stream];
    if (block.header.owner.sequence != stream.blocks.size()) throw Malformed("a block of records is out of order");
    Stored(block);
    stream.blocks.push_back(block);
  }

  void TakeJournal(const PlacedBlock& block) {
    StreamIndex& stream = ProcessOf(block).streams[block.header.owner.stream];
    if (stream.journal.offset != 0) throw Malformed("a stream has two journals");
    JournalContents contents = ReadJournal(file_, block);
    stream.journal = block;
    stream.journal_sequence = contents.sequence;
    stream.tail = std::move(contents.records);
    stream.backlog = std::move(contents.backlog);
  }

  // After the journals of records: a writer that is alive may have added a chunk, and then a record that names it.
  void TakeChunkJournals() {
    for (const PlacedBlock& block : index_.blocks) {
      if (block.header.kind != BlockKind::kChunkJournal) continue;
      NoteIfFaulty(block.offset, [&] {
        for (std::string& chunk : DecodeChunks(ReadJournal(file_, block).records))
          index_.journal_chunks[Hash(chunk)] = std::move(chunk);
      });
    }
  }

  void TakeBacklogs() {
    for (ProcessIndex& process : index_.process_indexes) {
      if (!index_.partial) NoteIfFaulty(0, [&] { NumberBacklogs(file_, process); });
      for (auto& [number, stream] : process.streams) stream.backlog.clear();
    }
  }

  ProcessIndex& ProcessOf(const PlacedBlock& block) {
    if (block.header.owner.process >= index_.processes.size()) throw Malformed("a block belongs to no process");
    return index_.process_indexes[block.header.owner.process];
  }

  // A journal is behind if its writer was killed just after sealing it, and ahead if blocks are missing.
  void DropJournalsOutOfTurn() {
    for (ProcessIndex& process : index_.process_indexes) {
      for (auto& [number, stream] : process.streams) {
        if (stream.journal_sequence == stream.blocks.size()) continue;
        stream.backlog.clear();
        if (stream.tail.empty()) continue;
        if (stream.journal_sequence > stream.blocks.size() && !index_.partial) {
          NoteDamage(stream.journal.offset, "a block of records is missing");
        }
        stream.tail.clear();
      }
    }
  }

  void Note(Integrity fault) {
    if (index_.container.state == Integrity::State::kComplete) index_.container = std::move(fault);
    index_.partial = true;
  }
  void NoteDamage(uint64_t offset, const std::string& fault) { Note(Damage(file_.name(), offset, fault).integrity()); }
  void NoteCut(uint64_t offset) {
    Note({Integrity::State::kTruncated,
          Format("cut short: the file has {} of its {} bytes", index_.file_size, index_.file_header.length), offset});
  }

  const File& file_;
  Index index_;
  std::unordered_set<uint64_t> stored_devices_;
  std::unordered_set<Digest> devices_;
  std::string window_;
  uint64_t window_start_ = 0;
};

}  // namespace

std::vector<PlacedBlock> Index::AllBlocks(const File& file) const {
  std::vector<PlacedBlock> all = blocks;
  for (const ChunkPlace& chunk : chunks.all()) all.push_back(chunk.BlockIn(file));
  std::ranges::sort(all, {}, &PlacedBlock::offset);
  return all;
}

std::optional<uint64_t> Index::ChunkSize(const Digest& digest) const {
  if (const ChunkPlace* chunk = chunks.Find(digest)) return uint64_t{chunk->raw_size};
  const auto found = journal_chunks.find(digest);
  return found != journal_chunks.end() ? std::optional(found->second.size()) : std::nullopt;
}

Index BuildIndex(const File& file) { return Indexer(file).Run(); }

TraceHeader ReadHeader(const File& file) { return Indexer(file).Header(); }

}  // namespace cltape::trace
