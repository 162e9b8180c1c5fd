// Traces that no writer would make, with valid checksums.
#pragma once

#include <string>

#include "trace/format/layout.h"

namespace cltape::test {

class ForgedTrace {
 public:
  // With a header block and one process that has exited.
  ForgedTrace();

  ForgedTrace& Add(trace::BlockKind kind, trace::Owner owner, std::string_view payload);
  ForgedTrace& AddRecords(std::string_view payload, uint32_t stream = 0, uint64_t sequence = 0);
  ForgedTrace& AddChunk(std::string_view bytes);

  trace::FileHeader& header() { return header_; }
  std::string Bytes() const;

 private:
  trace::FileHeader header_{.processes = 1, .run = 1};
  std::string blocks_;
};

// Makes the checksums of the header and of the blocks fit whatever they cover.
std::string WithChecksumsMended(std::string bytes);

// The payloads, unpacked and joined, of the blocks of one kind.
std::string PayloadsOf(const std::string& path, trace::BlockKind kind);

}  // namespace cltape::test
