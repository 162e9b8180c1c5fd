#include "trace/read/merge.h"

#include <algorithm>
#include <utility>

#include "base/text/text.h"
#include "base/text/work_done.h"
#include "trace/format/schema.h"

namespace cltape::trace {
namespace {

constexpr uint64_t kMaxOpenBytes = uint64_t{1} << 30;

bool Later(const Cursor* a, const Cursor* b) { return a->tick() > b->tick(); }

}  // namespace

Merge::Merge(const File& file, const Index& index, size_t process, MissingChunks missing_chunks)
    : file_(file), index_(index), process_(index.process_indexes.at(process)), missing_chunks_(missing_chunks) {}

std::optional<Record> Merge::Next() {
  if (std::exchange(ended_, true)) return std::nullopt;
  if (!std::exchange(started_, true)) Start();
  // A result is read with its entry, and a body of a later version is skipped.
  Cursor* cursor = Step();
  while (cursor != nullptr && (cursor->record().body_field == 0 || cursor->record().body_field == kResultField))
    cursor = Step();
  std::optional<Record> record = cursor != nullptr ? Decode(*cursor) : std::nullopt;
  ended_ = !record;
  return record;
}

void Merge::Start() {
  uint64_t open_bytes = 0;
  cursors_.reserve(process_.streams.size());
  for (const auto& [number, stream] : process_.streams) {
    cursors_.emplace_back(file_, stream);
    bytes_ += stream.tail.size();
    for (const PlacedBlock& block : stream.blocks) bytes_ += block.header.raw_size;
    if (stream.blocks.empty()) continue;
    const PlacedBlock& largest =
        *std::ranges::max_element(stream.blocks, {}, [](const PlacedBlock& block) { return block.header.raw_size; });
    open_bytes += largest.header.raw_size;
    if (open_bytes > kMaxOpenBytes) {
      throw Damage(file_.name(), largest.offset,
                   Format("its threads need more than {} to read", ByteSize(kMaxOpenBytes)));
    }
  }
  for (Cursor& cursor : cursors_) {
    if (Advance(cursor)) waiting_.push_back(&cursor);
  }
  std::ranges::make_heap(waiting_, Later);
}

bool Merge::Advance(Cursor& cursor) {
  bytes_passed_ -= cursor.bytes_passed();
  const bool advanced = cursor.Advance();
  bytes_passed_ += cursor.bytes_passed();
  WorkDone::Note(bytes_passed_, bytes_);
  return advanced;
}

Cursor* Merge::Step() {
  if (current_ != nullptr && Advance(*current_)) {
    waiting_.push_back(current_);
    std::ranges::push_heap(waiting_, Later);
  }
  if (waiting_.empty()) return nullptr;
  std::ranges::pop_heap(waiting_, Later);
  current_ = waiting_.back();
  waiting_.pop_back();
  if (current_->tick() == tick_) throw Damage(file_.name(), current_->offset(), "two records have the same number");
  // In a whole file, a gap is a record that its thread did not live to write. Otherwise it is where the
  // intact part ends.
  if (index_.partial && current_->tick() != tick_ + 1) return nullptr;
  tick_ = current_->tick();
  return current_;
}

std::optional<Record> Merge::Decode(Cursor& cursor) {
  std::optional<Record> record(std::in_place);
  record->tick = cursor.tick();
  record->thread = cursor.thread();
  uint64_t offset = cursor.offset();
  try {
    if (cursor.record().body_field != kEntryField) {
      DecodeBody(cursor.record(), *record);
      const auto* late = std::get_if<LateData>(&record->body);
      if (late != nullptr && !HasChunks(late->transfer)) record.reset();
      return record;
    }
    auto& call = std::get<TracedCall>(record->body);
    DecodeEntry(cursor.record().body, call);
    call.number = cursor.call();
    call.entry_time = cursor.time();
    // Looking ahead keeps nothing in memory, however many calls the callbacks inside this one make.
    if (Cursor result = cursor; result.AdvanceToResult()) {
      offset = result.offset();
      DecodeResult(result.record().body, call);
      call.result_time = result.time();
      call.result_tick = result.tick();
      if (result.tick() == tick_ + 1) {  // It is next, and need not be read again.
        bytes_passed_ += result.bytes_passed() - cursor.bytes_passed();
        cursor = std::move(result);
        ++tick_;
      }
    }
    if (!std::ranges::all_of(call.transfers, [&](const Transfer& transfer) { return HasChunks(transfer); })) {
      record.reset();
    }
    return record;
  } catch (const Malformed& fault) {
    throw Damage(file_.name(), offset, fault.what());
  }
}

bool Merge::HasChunks(const Transfer& transfer) const {
  return HasChunks(transfer.data) && (!transfer.baseline || HasChunks(*transfer.baseline));
}

// False if a chunk was in the part of the file that is lost.
bool Merge::HasChunks(const Data& data) const {
  if (data.size <= kInlineLimit && !data.chunks.empty() && !index_.header.no_data) {
    throw Malformed("data does not have the size that it states");
  }
  for (size_t i = 0; i < data.chunks.size(); ++i) {
    if (const std::optional<uint64_t> size = index_.ChunkSize(data.chunks[i])) {
      if (*size != std::min<uint64_t>(kChunkSize, data.size - i * kChunkSize)) {
        throw Malformed("a chunk does not have the size that its data states");
      }
    } else if (!index_.header.no_data) {
      if (index_.partial) return false;
      if (missing_chunks_ == MissingChunks::kRefuse) throw Malformed("a record names a chunk that the trace lacks");
    }
  }
  return true;
}

}  // namespace cltape::trace
