// cltape extract: writes the smallest trace that still runs one call with the same inputs.
#include "analysis/extract/extract.h"

#include <iostream>
#include <string>

#include "base/text/text.h"
#include "cli/commands/subcommands.h"
#include "cli/options/input_file.h"
#include "cltape/error.h"
#include "cltape/trace_reader.h"
#include "trace/write/trace_writer.h"

namespace cltape::cli {

int ExtractCommand(CommandLine& command) {
  std::string path;
  std::string output;
  int call = 0;
  int process = 0;
  command.Parse({.details = "With snapshots, that is one launch. The new trace reruns and exports, but can't replay.",
                 .options = {
                     {"FILE", "", &path, "The trace", kRequired},
                     {"--call", "N", &call, "As dump numbers it", kRequired},
                     {"-o,--output", "FILE", &output, "The new trace", kRequired},
                     {"--process", "N", &process, "Which process, from 1"},
                 }});

  RequireOtherOutput(path, output, "trace");
  CheckWritable(output);
  const TraceReader trace(path);
  const Integrity& integrity = trace.integrity();
  if (integrity.state != Integrity::State::kComplete) Warn(path + " is " + integrity.reason);
  const Extraction made = Extract(trace, OnlyProcess(trace, process), call, output);
  std::cout << Format("{}: {}, {}; call {} is now call {}, {}\n", output, Plural(made.calls, "call"),
                      Format("{} launch{}", made.launches, made.launches == 1 ? "" : "es"), call, made.call,
                      made.description);
  if (made.failed) {
    Warn(Format("call {} failed in the recording, so a rerun or a cpp export leaves it out", call));
  } else if (made.unchecked) {
    Warn(Format("the trace doesn't show what call {} wrote, so its result goes unchecked; record with --snapshots",
                call));
  }
  return kExitOk;
}

}  // namespace cltape::cli
