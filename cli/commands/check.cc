// cltape check: reads all of a trace, and says whether it is whole.
#include <iostream>

#include "base/text/text.h"
#include "cli/commands/subcommands.h"
#include "cli/output/trace_json.h"
#include "cltape/trace_reader.h"

namespace cltape::cli {
namespace {

class Check final : public Subcommand {
 public:
  Usage Describe() override {
    return {.name = "check",
            .summary = "Tell whether a trace is complete, cut short or damaged",
            .details = "Exit status: 0 if it is complete, 3 if it is not, 2 if it can't be read as a trace.",
            .options = {{.names = "FILE", .target = &path_, .help = "The trace", .required = true},
                        {.names = "--json", .target = &json_, .help = "Print JSON"}}};
  }

  int Run() override {
    TraceCounts counts;
    const Integrity integrity = TraceReader(path_).Check(&counts);
    if (json_) {
      std::cout << IntegrityJson(integrity, counts) << '\n';
    } else {
      Print(integrity, counts);
    }
    return integrity.state == Integrity::State::kComplete ? kExitOk : kExitFinding;
  }

 private:
  void Print(const Integrity& integrity, const TraceCounts& counts) const {
    std::cout << Format("{} is {}\n", path_, integrity.reason.empty() ? "complete" : integrity.reason);
    if (integrity.offset) std::cout << Format("  intact  up to byte {}\n", *integrity.offset);
    const std::string unfinished =
        counts.unfinished_calls == 0 ? "" : Format(", {} without a result", counts.unfinished_calls);
    std::cout << Format("  calls   {} in {} of {}{}\n", counts.calls, Plural(counts.threads, "thread"),
                        Plural(counts.processes, "process"), unfinished)
              << Format("  data    {} in {}\n", ByteSize(counts.chunk_bytes), Plural(counts.chunks, "chunk"))
              << Format("  file    {}\n", ByteSize(counts.file_bytes));
  }

  std::string path_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Subcommand> NewCheck() { return std::make_unique<Check>(); }

}  // namespace cltape::cli
