// cltape extract: writes the smallest trace that still runs one call with the same inputs.
#include "analysis/extract/extract.h"

#include <iostream>
#include <memory>
#include <string>

#include "base/text/text.h"
#include "cli/commands/subcommands.h"
#include "cli/options/input_file.h"
#include "cli/options/only_process.h"
#include "cltape/error.h"
#include "cltape/trace_reader.h"

namespace cltape::cli {
namespace {

class ExtractCall final : public Subcommand {
 public:
  Usage Describe() override {
    return {
        .name = "extract",
        .summary = "Write the smallest trace that still runs one call with the same inputs",
        .details = "With snapshots, that is one launch. The new trace reruns and exports, but can't replay.",
        .options = {
            {.names = "FILE", .target = &path_, .help = "The trace", .required = true},
            {.names = "--call", .value = "N", .target = &call_, .help = "As dump numbers it", .required = true},
            {.names = "-o,--output", .value = "FILE", .target = &output_, .help = "The new trace", .required = true},
            {.names = "--process", .value = "N", .target = &process_, .help = "Which process, from 1"},
        }};
  }

  int Run() override {
    if (IsSameFile(path_, output_)) {
      throw Error(Format("{} is the trace itself; choose another output", output_));
    }
    const TraceReader trace(path_);
    const Integrity& integrity = trace.integrity();
    if (integrity.state != Integrity::State::kComplete) Warn(path_ + " is " + integrity.reason);
    const Extraction made = Extract(trace, OnlyProcess(trace, process_), call_, output_);
    std::cout << Format("{}: {}, {}; call {} is now call {}, {}\n", output_, Plural(made.calls, "call"),
                        Format("{} launch{}", made.launches, made.launches == 1 ? "" : "es"), call_, made.call,
                        made.description);
    if (made.failed) {
      Warn(Format("call {} failed in the recording, so a rerun or a cpp export leaves it out", call_));
    } else if (made.unchecked) {
      Warn(Format("the trace doesn't show what call {} wrote, so its result goes unchecked; record with --snapshots",
                  call_));
    }
    return kExitOk;
  }

 private:
  std::string path_;
  std::string output_;
  int call_ = 0;
  int process_ = 0;
};

}  // namespace

std::unique_ptr<Subcommand> NewExtract() { return std::make_unique<ExtractCall>(); }

}  // namespace cltape::cli
