// Finds the data that a trace stores after the call that it belongs to, by reading ahead.
#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "cltape/trace_reader.h"

namespace cltape::plan {

class LateTransfers {
 public:
  explicit LateTransfers(RecordStream records) : records_(std::move(records)) {}

  // None if it was withheld, or never came.
  std::optional<Transfer> Find(uint64_t call, Purpose purpose, uint32_t slot);

  // The transfer itself, or the one that it announces.
  std::optional<Transfer> Settled(uint64_t call, const Transfer& transfer);

  // Nobody will ask about calls before `call`, but for data that was still to come at `tick`.
  void Forget(uint64_t call, uint64_t tick);

 private:
  struct Entry {
    uint64_t tick;
    Transfer transfer;
  };

  RecordStream records_;
  std::multimap<uint64_t, Entry> entries_;
  uint64_t first_call_ = 0;
  uint64_t first_tick_ = 0;
};

}  // namespace cltape::plan
