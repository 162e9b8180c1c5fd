// A place in one stream of records.
#pragma once

#include <memory>

#include "base/os/file.h"
#include "trace/file/index.h"
#include "trace/format/decode.h"

namespace cltape::trace {

inline constexpr uint32_t kMaxCallDepth = 1024;

// Cheap to copy, which is how to look ahead. It starts before the first record.
class Cursor {
 public:
  Cursor(const File& file, const StreamIndex& stream) : file_(&file), stream_(&stream) {}

  // False at the end. Throws Damage.
  bool Advance();

  // From an entry, moves to its result. False if it has none.
  bool AdvanceToResult();

  const Outline& record() const { return record_; }
  uint64_t offset() const { return offset_; }  // Of the block.
  uint64_t bytes_passed() const { return loaded_ - rest_.size(); }
  uint64_t tick() const { return tick_; }
  uint32_t thread() const { return thread_; }
  uint64_t call() const { return call_; }  // The number of the latest entry.
  std::optional<uint64_t> time() const { return record_.time ? std::optional(time_) : std::nullopt; }

  // Whether any entry up to here is still without its result.
  bool inside_call() const { return depth_ > 0 || abandoned_; }

 private:
  bool LoadBlock();
  void Follow();

  const File* file_;
  const StreamIndex* stream_;
  size_t next_block_ = 0;
  std::shared_ptr<const std::string> block_;
  std::string_view rest_;
  uint64_t offset_ = 0;
  uint64_t loaded_ = 0;

  Outline record_;
  uint64_t tick_ = 0;
  uint64_t call_ = 0;
  uint64_t time_ = 0;
  uint32_t thread_ = 0;
  uint32_t depth_ = 0;
  bool abandoned_ = false;  // An earlier thread of the stream ended inside a call.
};

}  // namespace cltape::trace
