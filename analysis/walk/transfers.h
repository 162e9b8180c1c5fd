// Finds the data of a call, also where a trace stores it after the call.
#pragma once

#include <map>

#include "base/bytes/ranges.h"
#include "cltape/trace_reader.h"

namespace cltape {

// Null if the call has none.
const Transfer* FindTransfer(const TracedCall& call, Purpose purpose, uint32_t slot = 0);

inline bool IsStored(const Transfer* transfer) {
  return transfer != nullptr && transfer->state == Transfer::State::kStored;
}

// The bytes of a download that another read overwrote in the host's memory. They say nothing about the device.
Ranges OverwrittenBytes(const Transfer& transfer);

// The same for equal data, without reading its chunks.
Digest IdentityOf(const Data& data);

// Reads ahead in a process, as far as it must and the trace is intact. What it gives stays valid until Forget().
class LateTransfers {
 public:
  LateTransfers(const TraceReader& trace, size_t process) : records_(trace.Records(process)) {}

  // What a pending transfer announces, if that came; otherwise the transfer itself.
  const Transfer& Settled(uint64_t call, const Transfer& transfer);
  void Settle(TracedCall& call);

  // The settled transfer, and the read that feeds an upload. Null if it was withheld, or never came.
  const Transfer* Stored(uint64_t call, const Transfer& transfer);
  const Transfer* SourceOf(const Feed& feed);

  // What the program could see of a read without a wait, when another read was about to overwrite it. The bytes may
  // not have arrived yet, or may have been changed. Ask after Settled(). Null if there is none.
  const Transfer* SeenEarly(uint64_t call) const;

  // Nobody will ask about calls before `call`, but for data that was still to come at `tick`.
  void Forget(uint64_t call, uint64_t tick);

 private:
  struct Entry {
    uint64_t tick;
    Transfer transfer;
  };

  std::optional<RecordStream> records_;  // None after its end.
  std::multimap<uint64_t, Entry> entries_;
  uint64_t last_return_ = 0;  // The latest tick at which a call that was read returns.
  uint64_t first_call_ = 0;
  uint64_t first_tick_ = 0;
};

}  // namespace cltape
