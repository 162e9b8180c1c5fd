// To pack a small chunk and append it takes longer than its transfer did. So once a process has stored many, each goes
// into one of two journals, where it is on file at once. A background thread packs one while the other fills.
//
// That thread never writes. It runs between the program's calls, when the program may close the trace's descriptor and
// get the same number for a file of its own.
#pragma once

#include <array>
#include <thread>

#include "trace/write/packer.h"

namespace cltape::trace {

// Safe to use from many threads. Its methods throw FileError, and the chunks then stay in their journal.
class ChunkJournals {
 public:
  explicit ChunkJournals(Packer& packer) : packer_(packer) {}

  // False if the chunk needs a block of its own now.
  bool Add(const NamedChunk& chunk);

  // Seals what the journals have, and takes no more. It must be called before this is destroyed.
  void Close();

 private:
  struct Half {
    Journal journal;
    std::vector<NamedChunk> chunks;
    std::string blocks;  // Empty until they are packed.
  };

  bool Reserve();
  void PackInBackground(Half& half);
  void Seal(Half& half);

  Packer& packer_;

  std::mutex mutex_;
  enum class State : uint8_t { kNotYet, kOpen, kClosed } state_ = State::kNotYet;
  uint64_t passed_by_ = 0;  // The cost of the chunks that came before it opened, in bytes.
  std::array<Half, 2> halves_;
  size_t filling_ = 0;
  std::thread packing_;  // The other half. It ends with its work, since it must not keep the process alive.
};

}  // namespace cltape::trace
