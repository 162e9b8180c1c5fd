// What the driver printed in one process of a trace, and which launches and code that can have come from.
#pragma once

#include <vector>

#include "cltape/trace_reader.h"

namespace cltape {

struct PrintedText {
  struct Piece {
    Transfer transfer;
    size_t first_launch = 0;  // The part of `launches` that may have been running.
    size_t end_launch = 0;
  };
  std::vector<Piece> pieces;
  std::vector<uint64_t> launches;  // Their calls.

  bool recorded = true;   // If not, the lack of pieces says nothing: the trace is an old one or an extract.
  bool all_ended = true;  // If not, the process may have ended before its kernels had printed all.

  std::vector<std::string> code;  // Sources, headers and build options.
  bool has_binary = false;

  bool CodeMayPrint() const;
};

PrintedText ReadPrintedText(const TraceReader& trace, size_t process);

}  // namespace cltape
