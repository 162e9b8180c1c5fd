// Records to the bytes of trace.proto's messages.
#pragma once

#include <string>
#include <string_view>
#include <tuple>
#include <utility>

#include "cltape/records.h"
#include "trace/format/wire_buffer.h"

namespace cltape::trace {

std::string Encode(TraceHeader header);
std::string Encode(const ProcessInfo& process);
std::string Encode(const DeviceInfo& device);
std::string Encode(const Ending& ending);

// The two halves of a call.
struct EntryOf {
  const TracedCall& call;
};
struct ResultOf {
  const TracedCall& call;
};

// What stands before a chunk of this size in a chunk journal.
std::string ChunkHead(size_t size);

// Records that begin with an entry which follows its stream's last one directly, with so many ticks and calls of other
// streams put before them. Throws Malformed.
std::string Postponed(std::string_view records, uint64_t records_between, uint64_t calls_between);

// Encodes the records of one stream. Ticks, call numbers and times become differences, so that a loop
// gives the same bytes in each round.
class StreamEncoder {
 public:
  void StartThread(uint32_t thread) { new_thread_ = thread; }

  // A Records message with this one record, valid until the next call.
  std::string_view Encode(uint64_t tick, EntryOf entry);
  std::string_view Encode(uint64_t tick, ResultOf result);
  std::string_view Encode(uint64_t tick, const Record::Body& body);  // Any but a call.

  // For a backlog: half a call with no times, as if no other stream had a record before it. PassTo() then takes in the
  // last tick and call number that the backlog got.
  std::string_view EncodeAhead(EntryOf entry);
  std::string_view EncodeAhead(ResultOf result);
  void PassTo(uint64_t tick, uint64_t call) { std::tie(tick_, call_) = std::pair(tick, call); }
  uint64_t tick() const { return tick_; }
  uint64_t call() const { return call_; }

  void ReleaseMemory() { buffer_ = {}; }

 private:
  template <typename Fill>
  std::string_view EncodeRecord(uint64_t records_between, uint32_t body_field, Fill fill);
  std::string_view EncodeEntry(uint64_t records_between, uint64_t calls_between, const TracedCall& call);
  std::string_view EncodeResult(uint64_t records_between, const TracedCall& call);
  uint64_t SinceLastTick(uint64_t tick) { return tick - std::exchange(tick_, tick) - 1; }
  std::optional<uint64_t> SinceLastTime(std::optional<uint64_t> time);

  WireBuffer buffer_;
  uint64_t tick_ = 0;  // The latest of each.
  uint64_t call_ = 0;
  uint64_t time_ = 0;
  uint32_t new_thread_ = 0;
};

}  // namespace cltape::trace
