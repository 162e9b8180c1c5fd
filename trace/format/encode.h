// Records to the bytes of trace.proto's messages.
#pragma once

#include <string>
#include <string_view>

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

// Encodes the records of one stream. Ticks, call numbers and times become differences, so that a loop
// gives the same bytes in each round.
class StreamEncoder {
 public:
  void StartThread(uint32_t thread) { new_thread_ = thread; }

  // A Records message with this one record, valid until the next call.
  std::string_view Encode(uint64_t tick, EntryOf entry);
  std::string_view Encode(uint64_t tick, ResultOf result);
  std::string_view Encode(uint64_t tick, const Record::Body& body);  // Any but a call.

  void ReleaseMemory() { buffer_ = {}; }

 private:
  template <typename Fill>
  std::string_view EncodeRecord(uint64_t tick, uint32_t body_field, Fill fill);
  std::optional<uint64_t> SinceLastTime(std::optional<uint64_t> time);

  WireBuffer buffer_;
  uint64_t tick_ = 0;  // The latest of each.
  uint64_t call_ = 0;
  uint64_t time_ = 0;
  uint32_t new_thread_ = 0;
};

}  // namespace cltape::trace
