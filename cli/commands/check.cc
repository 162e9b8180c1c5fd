// cltape check: reads all of a trace, and says whether it is whole.
#include <iostream>

#include "base/text/text.h"
#include "cli/commands/subcommands.h"
#include "cli/output/trace_json.h"
#include "cltape/trace_reader.h"

namespace cltape::cli {

int CheckCommand(CommandLine& command) {
  std::string path;
  bool json = false;
  command.Parse({.details = "Exit status: 0 if it is complete, 3 if it is not, 2 if it can't be read as a trace.",
                 .options = {{"FILE", "", &path, "The trace", kRequired}, {"--json", "", &json, "Print JSON"}}});

  TraceCounts counts;
  const Integrity integrity = TraceReader(path).Check(&counts);
  const int status = integrity.state == Integrity::State::kComplete ? kExitOk : kExitFinding;
  if (json) {
    std::cout << IntegrityJson(integrity, counts) << '\n';
    return status;
  }
  std::cout << Format("{} is {}\n", path, integrity.reason.empty() ? "complete" : integrity.reason);
  if (integrity.offset) std::cout << Format("  intact  up to byte {}\n", *integrity.offset);
  const std::string unfinished =
      counts.unfinished_calls == 0 ? "" : Format(", {} without a result", counts.unfinished_calls);
  std::cout << Format("  calls   {} in {} of {}{}\n", counts.calls, Plural(counts.threads, "thread"),
                      Plural(counts.processes, "process"), unfinished)
            << Format("  data    {} in {}\n", ByteSize(counts.chunk_bytes), Plural(counts.chunks, "chunk"))
            << Format("  file    {}\n", ByteSize(counts.file_bytes));
  return status;
}

}  // namespace cltape::cli
