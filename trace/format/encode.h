// Records to the bytes of trace.proto's messages.
#pragma once

#include <string>
#include <string_view>

#include "cltape/records.h"
#include "trace/format/wire_buffer.h"

namespace cltape::trace {

std::string Encode(const TraceHeader& header);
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

  // A Records message with this one record, valid until the next call. `body` is a half of a call, or any
  // other body of a Record.
  template <typename Body>
  std::string_view Encode(uint64_t tick, const Body& body);

  void ReleaseMemory() { buffer_ = {}; }

  struct Latest {
    uint64_t tick = 0;
    uint64_t call = 0;
    uint64_t time = 0;
  };

 private:
  WireBuffer buffer_;
  Latest latest_;
  uint32_t new_thread_ = 0;
};

}  // namespace cltape::trace
