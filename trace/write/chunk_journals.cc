#include "trace/write/chunk_journals.h"

#include "base/os/threads.h"
#include "trace/format/encode.h"

namespace cltape::trace {
namespace {

constexpr size_t kChunkJournalSize = size_t{512} << 10;
constexpr size_t kLargestInJournal = size_t{64} << 10;
constexpr uint64_t kChunksBeforeJournals = 64;  // Fewer don't repay the room.

}  // namespace

bool ChunkJournals::Add(const NamedChunk& chunk) {
  // Under a limit, a chunk must count with its real size as soon as it is stored.
  if (chunk.bytes.size() > kLargestInJournal || packer_.file().has_limit()) return false;
  const std::lock_guard guard(mutex_);
  if (closed_ || ++offered_ < kChunksBeforeJournals) return false;
  if (offered_ == kChunksBeforeJournals) {
    for (Half& half : halves_) half.journal = packer_.file().AddChunkJournal(kChunkJournalSize);
  }
  const std::string head = ChunkHead(chunk.bytes.size());
  const auto fits = [&] { return head.size() + chunk.bytes.size() <= halves_[filling_].journal.room(); };
  if (!fits()) {
    AwaitSealing();
    Half& full = halves_[std::exchange(filling_, 1 - filling_)];
    try {
      sealing_ = StartBackgroundThread([this, &full] { Seal(full); });
    } catch (const std::system_error&) {
      Seal(full);
    }
    if (!fits()) return false;
  }
  Half& half = halves_[filling_];
  half.journal.Add(head, chunk.bytes);
  half.chunks.push_back(
      {chunk.digest, half.journal.records().substr(half.journal.records().size() - chunk.bytes.size())});
  return true;
}

void ChunkJournals::Seal(Half& half) {
  if (half.chunks.empty()) return;
  try {
    packer_.AddAll(half.chunks);
    half.chunks.clear();
    half.journal.StartNext();
  } catch (const std::exception& error) {
    on_failure_(error);
  }
}

void ChunkJournals::AwaitSealing() {
  if (sealing_.joinable()) JoinUncancelled(sealing_);
}

void ChunkJournals::Close() {
  const std::lock_guard guard(mutex_);
  closed_ = true;
  AwaitSealing();
  Seal(halves_[filling_]);
  halves_ = {};
}

}  // namespace cltape::trace
