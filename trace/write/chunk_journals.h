// To pack a small chunk and append it takes longer than its transfer did. So once a process has stored many, each goes
// into one of two journals, where it is on file at once, and a background thread seals one while the other fills.
#pragma once

#include <array>
#include <functional>
#include <thread>

#include "trace/write/packer.h"

namespace cltape::trace {

// Safe to use from many threads.
class ChunkJournals {
 public:
  // `on_failure` may be called on the background thread. The chunks then stay in their journal.
  ChunkJournals(Packer& packer, std::function<void(const std::exception&)> on_failure)
      : packer_(packer), on_failure_(std::move(on_failure)) {}

  // False if the chunk needs a block of its own now. Throws FileError.
  bool Add(const NamedChunk& chunk);

  // Seals what the journals have, and takes no more. It must be called before this is destroyed.
  void Close();

 private:
  struct Half {
    Journal journal;
    std::vector<NamedChunk> chunks;
  };

  void Seal(Half& half);
  void AwaitSealing();

  Packer& packer_;
  const std::function<void(const std::exception&)> on_failure_;

  std::mutex mutex_;
  uint64_t offered_ = 0;
  bool closed_ = false;
  std::array<Half, 2> halves_;
  size_t filling_ = 0;
  std::thread sealing_;  // Of the other half. It ends with its work, since it must not keep the process alive.
};

}  // namespace cltape::trace
