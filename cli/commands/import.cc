// cltape import: makes a trace from its text.
#include <cerrno>
#include <fstream>
#include <iostream>
#include <string>

#include "analysis/text/trace_text.h"
#include "analysis/walk/record_walk.h"
#include "base/text/text.h"
#include "cli/commands/subcommands.h"
#include "cli/options/input_file.h"
#include "cltape/error.h"
#include "cltape/trace_reader.h"

namespace cltape::cli {

int ImportCommand(CommandLine& command) {
  std::string path;
  std::string output;
  command.Parse({.details = "The exit status is 3 if the text is that of a trace which is cut short.",
                 .options = {{"FILE", "", &path, "The text; - for standard input", kRequired},
                             {"-o,--output", "FILE", &output, "The trace to write", kRequired}}});

  RequireOtherOutput(path, output, "text");
  if (path == "-") {
    ReadTraceText(std::cin, "standard input", output, Readers::Of("/dev/stdin"));
  } else {
    std::ifstream file(path, std::ios::binary);
    if (!file) throw SystemError("read", path, errno);
    ReadTraceText(file, path, output, Readers::Of(path));
  }
  const TraceReader trace(output);
  RequireComplete(trace, trace.integrity());
  return kExitOk;
}

}  // namespace cltape::cli
