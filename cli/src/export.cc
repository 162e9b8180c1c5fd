// cltape export: writes a trace, or a part of it, in another form.
#include <algorithm>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "cltape/cpp_export.h"
#include "cltape/error.h"
#include "cltape/internal/text.h"
#include "cltape/output_file.h"
#include "cltape/record_walk.h"
#include "cltape/trace_reader.h"
#include "only_process.h"
#include "subcommands.h"
#include "trace_json.h"

namespace cltape::cli {
namespace {

struct ExportRequest {
  std::string output;
  int process = 0;  // From 1, or 0 if it was not given.
};

struct ExportFormat {
  std::string_view name;
  std::string_view help;
  std::vector<std::string_view> options;  // Those that it takes, besides --to and -o.
  void (*write)(const TraceReader& trace, const ExportRequest& request);
};

void ExportJson(const TraceReader& trace, const ExportRequest& request) {
  OutputFile file(request.output);
  const Integrity integrity = WriteJson(trace, file.stream());
  file.Commit();
  RequireComplete(trace, integrity);
}

void ExportReproducer(const TraceReader& trace, const ExportRequest& request) {
  const CppExport made = ExportCpp(trace, OnlyProcess(trace, request.process), request.output);
  for (const std::string& omission : made.omissions) Warn("left out: " + omission);
  if (made.checks == 0) Warn("the trace has no results, so the program checks only that its calls succeed");
}

std::vector<ExportFormat> ExportFormats() {
  return {
      {"cpp",
       "A folder with a C++ program that makes the calls and checks the results",
       {"--process"},
       ExportReproducer},
      {"json", "Every record, for scripts", {}, ExportJson},
  };
}

class Export final : public Subcommand {
 public:
  Usage Describe() override {
    std::string details = "Formats:\n";
    for (const ExportFormat& format : ExportFormats()) details += Format("  {:<10}{}\n", format.name, format.help);
    return {.name = "export",
            .summary = "Write a trace, or a part of it, in another form",
            .details = details + "\nOf a trace that is cut short, it writes the intact part and exits with status 3.",
            .options = {
                {.names = "FILE", .target = &path_, .help = "The trace", .required = true},
                {.names = "--to", .value = "FORMAT", .target = &format_, .help = "See below", .required = true},
                {.names = "-o,--output",
                 .value = "PATH",
                 .target = &request_.output,
                 .help = "Where to write; - for standard output",
                 .required = true},
                {.names = "--process", .value = "N", .target = &request_.process, .help = "Which process, from 1"},
            }};
  }

  int Run() override {
    const ExportFormat format = ChosenFormat();
    const auto refuse_unless_taken = [&](std::string_view option, bool given) {
      if (given && std::ranges::find(format.options, option) == format.options.end()) {
        throw Error(Format("--to {} takes no {}", format.name, option));
      }
    };
    refuse_unless_taken("--process", request_.process != 0);
    if (std::error_code missing; std::filesystem::equivalent(path_, request_.output, missing)) {
      throw Error(Format("{} is the trace itself; choose another output", request_.output));
    }
    const TraceReader trace(path_);
    format.write(trace, request_);
    RequireComplete(trace, trace.integrity());
    return kExitOk;
  }

 private:
  ExportFormat ChosenFormat() const {
    std::vector<std::string> names;
    for (const ExportFormat& format : ExportFormats()) {
      if (format.name == format_) return format;
      names.emplace_back(format.name);
    }
    throw Error(Format("{} is not a format; choose one of {}", Quote(format_), Join(names, ", ")));
  }

  std::string path_;
  std::string format_;
  ExportRequest request_;
};

}  // namespace

std::unique_ptr<Subcommand> NewExport() { return std::make_unique<Export>(); }

}  // namespace cltape::cli
