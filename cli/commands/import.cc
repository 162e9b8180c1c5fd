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
namespace {

class Import final : public Subcommand {
 public:
  Usage Describe() override {
    return {.name = "import",
            .summary = "Make a trace from the text that 'export --to text' wrote",
            .details = "The exit status is 3 if the text is that of a trace which is cut short.",
            .options = {{.names = "FILE", .target = &path_, .help = "The text; - for standard input", .required = true},
                        {.names = "-o,--output",
                         .value = "FILE",
                         .target = &output_,
                         .help = "The trace to write",
                         .required = true}}};
  }

  int Run() override {
    if (output_ == "-") throw Error("a trace can't go to standard output; name a file");
    if (IsSameFile(path_, output_)) {
      throw Error(Format("{} is the text itself; choose another output", output_));
    }
    if (path_ == "-") {
      ReadTraceText(std::cin, "standard input", output_);
    } else {
      std::ifstream file(path_, std::ios::binary);
      if (!file) throw SystemError("read", path_, errno);
      ReadTraceText(file, path_, output_);
    }
    const TraceReader trace(output_);
    RequireComplete(trace, trace.integrity());
    return kExitOk;
  }

 private:
  std::string path_;
  std::string output_;
};

}  // namespace

std::unique_ptr<Subcommand> NewImport() { return std::make_unique<Import>(); }

}  // namespace cltape::cli
