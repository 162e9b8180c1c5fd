// Compresses blocks and adds them to a trace, for many threads at once.
#pragma once

#include <mutex>
#include <span>
#include <vector>

#include "trace/file/trace_file.h"

namespace cltape::trace {

struct NamedChunk {
  Digest digest;
  std::string_view bytes;
};

// Its methods throw FileError.
class Packer {
 public:
  explicit Packer(TraceFile& file) : file_(file) {}

  TraceFile& file() const { return file_; }

  void Add(BlockKind kind, Owner owner, std::string_view raw);

  // The blocks of these, for TraceFile::AddAll(). It doesn't touch the file.
  std::string PackAll(std::span<const NamedChunk> chunks);

 private:
  Compressor Take();
  void GiveBack(Compressor compressor);

  TraceFile& file_;
  std::mutex mutex_;
  std::vector<Compressor> idle_;
};

}  // namespace cltape::trace
