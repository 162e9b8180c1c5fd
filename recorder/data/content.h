// Data together with the place where its chunks can be read.
#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>

#include "cltape/records.h"
#include "cltape/trace_reader.h"

namespace cltape {

// The chunks of a trace, and those of a live program that the trace lacks.
class Chunks {
 public:
  explicit Chunks(std::shared_ptr<const TraceReader> trace, bool hashes_only = false)
      : trace_(std::move(trace)), hashes_only_(hashes_only) {}

  bool hashes_only() const { return hashes_only_; }

  // Keeps the chunks that it is given, by any threads. It must not outlive this.
  ChunkSink sink() {
    return [this](const Digest& digest, std::string_view bytes) {
      if (trace_->HasChunk(digest)) return;
      const std::lock_guard lock(keeping_);
      held_.emplace(digest, bytes);
    };
  }

  std::string Read(const Digest& digest) const {
    const auto found = held_.find(digest);
    return found != held_.end() ? found->second : trace_->ReadChunk(digest);
  }

 private:
  std::shared_ptr<const TraceReader> trace_;
  bool hashes_only_;
  std::mutex keeping_;
  std::unordered_map<Digest, std::string> held_;
};

struct Content {
  Data data;
  std::shared_ptr<const Chunks> chunks;  // Null while recording, when nothing is read back.

  // Its bytes can't be read, and only its pieces compared.
  bool hashed() const { return chunks && chunks->hashes_only(); }

  // Small data counts as one piece.
  size_t pieces() const { return (data.size + kChunkSize - 1) / kChunkSize; }
  Range PieceRange(size_t index) const { return Intersection({index * kChunkSize, kChunkSize}, {0, data.size}); }
  bool SamePiece(const Content& other, size_t index) const;

  std::string Piece(size_t index) const;
  std::string Read(Range range) const;
  std::string Read() const { return Read({0, data.size}); }
};

}  // namespace cltape
