#include "trace/file/cursor.h"

#include "base/text/text.h"
#include "trace/format/schema.h"

namespace cltape::trace {

bool Cursor::Advance() {
  try {
    do {
      if (TakeRecord(rest_, record_)) {
        Follow();
        return true;
      }
    } while (LoadBlock());
    return false;
  } catch (const Malformed& fault) {
    throw Damage(file_->name(), offset_, fault.what());
  }
}

bool Cursor::AdvanceToResult() {
  const uint32_t thread = thread_;
  const uint32_t depth = depth_;
  while (Advance() && thread_ == thread) {
    if (depth_ < depth) return true;
  }
  return false;
}

bool Cursor::LoadBlock() {
  block_.reset();
  if (next_block_ > stream_->blocks.size()) return false;
  if (next_block_ == stream_->blocks.size()) {
    offset_ = stream_->journal.offset;
    rest_ = stream_->tail;
  } else {
    const PlacedBlock& block = stream_->blocks[next_block_];
    offset_ = block.offset;
    block_ = std::make_shared<const std::string>(ReadRaw(*file_, block));
    rest_ = *block_;
  }
  loaded_ += rest_.size();
  ++next_block_;
  return true;
}

void Cursor::Follow() {
  if (record_.records_between >= UINT64_MAX - tick_) throw Malformed("a record's number is beyond 2^64");
  tick_ += record_.records_between + 1;
  if (record_.thread != 0 && record_.thread != thread_) {
    abandoned_ = inside_call();
    depth_ = 0;
    thread_ = record_.thread;
  }
  if (thread_ == 0) throw Malformed("a record belongs to no thread");
  time_ += record_.time.value_or(0);
  if (record_.body_field == kEntryField) {
    call_ += record_.calls_between + 1;
    if (call_ == 0) throw Malformed("a call has the number 0");
    if (++depth_ > kMaxCallDepth) throw Malformed(Format("calls are nested more than {} deep", kMaxCallDepth));
  } else if (record_.body_field == kResultField) {
    if (depth_ == 0) throw Malformed("a result belongs to no call");
    --depth_;
  }
}

}  // namespace cltape::trace
