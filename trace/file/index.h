// What a trace holds and where, from one pass over its blocks. Chunks are not read.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "cltape/trace_reader.h"
#include "trace/file/chunk_table.h"

namespace cltape::trace {

struct StreamIndex {
  std::vector<PlacedBlock> blocks;  // By sequence number, with none missing.
  PlacedBlock journal;
  uint64_t journal_sequence = 0;
  std::string tail;     // The records in the journal, if they follow the blocks.
  std::string backlog;  // Empty once the index is built.
};

struct ProcessIndex {
  std::map<uint32_t, StreamIndex> streams;
  bool exited = false;
};

struct Index {
  // With the chunks, in the file's order. Throws Damage.
  std::vector<PlacedBlock> AllBlocks(const File& file) const;

  // None if the trace lacks it.
  std::optional<uint64_t> ChunkSize(const Digest& digest) const;

  FileHeader file_header;
  uint64_t file_size = 0;
  std::vector<PlacedBlock> blocks;  // All but the chunks.
  ChunkTable chunks;
  std::map<Digest, std::string> journal_chunks;  // Those that have no block yet.

  TraceHeader header;
  std::vector<ProcessInfo> processes;
  std::vector<ProcessIndex> process_indexes;
  std::vector<DeviceInfo> devices;

  std::optional<Ending> ending;
  uint64_t ending_offset = 0;
  size_t ended_processes = 0;  // Those that joined later are not covered by the ending.

  Integrity container;   // Complete, truncated or damaged.
  bool partial = false;  // Records or chunks may be missing: the file is not whole, or it grew while it was read.
};

// Throws FileError if the file is not a trace that this version can read.
Index BuildIndex(const File& file);

// Index::header, for which only the first block is read.
TraceHeader ReadHeader(const File& file);

}  // namespace cltape::trace
