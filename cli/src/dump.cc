// cltape dump: prints a trace, a line for each record.
#include <iostream>
#include <utility>

#include "cltape/internal/text.h"
#include "cltape/model.h"
#include "cltape/narrator.h"
#include "cltape/record_walk.h"
#include "cltape/trace_reader.h"
#include "subcommands.h"
#include "trace_json.h"

namespace cltape::cli {
namespace {

bool HasSeveralThreads(const TraceReader& trace, size_t process) {
  bool several = false;
  ForEachRecord(trace, process, [&](const Record& record) { return !(several = record.thread != 1); });
  return several;
}

void PrintHeader(const TraceReader& trace) {
  const TraceHeader& header = trace.header();
  if (header.writer.empty() && trace.processes().empty()) return;  // Even the header is lost.
  std::cout << Format("program  {}\n", Escaped(header.program));
  for (const DeviceInfo& device : trace.devices()) {
    std::cout << Format("device   {} ({}, driver {})\n", Escaped(device.name), Escaped(device.platform),
                        Escaped(device.driver_version));
  }
  std::cout << Format("trace    format {}, written by {}{}{}{}{}\n", trace.format_version(), Escaped(header.writer),
                      header.from_source ? ", from source" : "", header.passthrough ? ", passthrough" : "",
                      header.timing ? ", with device times" : "", header.no_data ? ", without data" : "");
}

void PrintProcess(const TraceReader& trace, size_t process) {
  const ProcessInfo& info = trace.processes()[process];
  std::cout << Format("\nprocess {}: {}, pid {}\n", process + 1, Escaped(info.program), info.pid);
  const bool show_threads = HasSeveralThreads(trace, process);
  Model model;
  FollowRecords(trace, process, model, [&](const Record& record, const Step&) {
    const auto* call = std::get_if<TracedCall>(&record.body);
    std::cout << Format("{:>6}  {}{}\n", call != nullptr ? std::to_string(call->number) : "",
                        show_threads ? Format("thread {}  ", record.thread) : "", Narrate(record, model));
    return std::cout.good();
  });
}

void PrintEnding(const Ending& ending) {
  std::cout << '\n';
  for (const Unchecked& unchecked : ending.unchecked) {
    uint64_t size = 0;
    for (const Range range : unchecked.ranges) size += range.size;
    std::cout << Format("unchecked: {} of the {} of call {} in process {}\n", ByteSize(size),
                        unchecked.purpose == Purpose::kNone ? "argument" : ToString(unchecked.purpose), unchecked.call,
                        unchecked.process + 1);
  }
  std::cout << (ending.signal != 0 ? Format("killed by signal {}\n", ending.signal)
                                   : Format("ended with status {}\n", ending.status));
}

void PrintText(const TraceReader& trace) {
  PrintHeader(trace);
  for (size_t i = 0; i < trace.processes().size(); ++i) PrintProcess(trace, i);
  if (trace.ending()) PrintEnding(*trace.ending());
}

class Dump final : public Subcommand {
 public:
  Usage Describe() override {
    return {.name = "dump",
            .summary = "Print the calls in a trace",
            .details = "Of a trace that is cut short or damaged, it prints the intact part and exits with status 3.",
            .options = {{.names = "FILE", .target = &path_, .help = "The trace", .required = true},
                        {.names = "--json", .target = &json_, .help = "Print JSON"}}};
  }

  int Run() override {
    const TraceReader trace(path_);
    if (json_) {
      RequireComplete(trace, WriteJson(trace, std::cout));
    } else {
      PrintText(trace);
      std::cout.flush();  // Checking the data can take a while.
      RequireComplete(trace, trace.Check());
    }
    return kExitOk;
  }

 private:
  std::string path_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Subcommand> NewDump() { return std::make_unique<Dump>(); }

}  // namespace cltape::cli
