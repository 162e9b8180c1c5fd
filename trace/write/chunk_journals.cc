#include "trace/write/chunk_journals.h"

#include "base/os/threads.h"
#include "trace/format/encode.h"

namespace cltape::trace {
namespace {

constexpr size_t kChunkJournalSize = size_t{256} << 10;
constexpr size_t kLargestInJournal = size_t{64} << 10;

// A process that stores less doesn't repay the journals' room. Each append counts as so many bytes more.
constexpr uint64_t kWorthJournals = 2 * kChunkJournalSize;
constexpr uint64_t kCostOfAppend = 1 << 10;

}  // namespace

bool ChunkJournals::Add(const NamedChunk& chunk) {
  // Under a limit, a chunk must count with its real size as soon as it is stored.
  if (chunk.bytes.size() > kLargestInJournal || packer_.file().has_limit()) return false;
  const std::lock_guard guard(mutex_);
  passed_by_ += chunk.bytes.size() + kCostOfAppend;
  if (state_ == State::kNotYet && passed_by_ > kWorthJournals) state_ = Reserve() ? State::kOpen : State::kClosed;
  if (state_ != State::kOpen) return false;
  const std::string head = ChunkHead(chunk.bytes.size());
  if (head.size() + chunk.bytes.size() > halves_[filling_].journal.room()) {
    Seal(halves_[1 - filling_]);
    PackInBackground(halves_[std::exchange(filling_, 1 - filling_)]);
  }
  Half& half = halves_[filling_];
  half.journal.Add(head, chunk.bytes);
  const std::string_view records = half.journal.records();
  half.chunks.push_back({chunk.digest, records.substr(records.size() - chunk.bytes.size())});
  return true;
}

// A disk that lacks this room may still have some for blocks.
bool ChunkJournals::Reserve() {
  try {
    for (Half& half : halves_) half.journal = packer_.file().AddChunkJournal(kChunkJournalSize);
    return true;
  } catch (const SystemError&) {
    return false;
  }
}

// If there is no thread or no memory for it, Seal() does the work, and reports what it meets.
void ChunkJournals::PackInBackground(Half& half) {
  try {
    packing_ = StartBackgroundThread([this, &half] {
      try {
        half.blocks = packer_.PackAll(half.chunks);
      } catch (const std::bad_alloc&) {
        return;
      }
    });
  } catch (const std::system_error&) {
    return;
  }
}

void ChunkJournals::Seal(Half& half) {
  if (packing_.joinable()) JoinUncancelled(packing_);
  if (half.chunks.empty()) return;
  if (half.blocks.empty()) half.blocks = packer_.PackAll(half.chunks);
  packer_.file().AddAll(half.blocks);
  half.blocks.clear();
  half.chunks.clear();
  half.journal.StartNext();
}

void ChunkJournals::Close() {
  const std::lock_guard guard(mutex_);
  state_ = State::kClosed;
  std::array<Half, 2> last;
  if (packing_.joinable()) JoinUncancelled(packing_);
  std::swap(last, halves_);  // Their mappings go also if a write fails.
  for (const size_t half : {1 - filling_, filling_}) Seal(last[half]);
}

}  // namespace cltape::trace
