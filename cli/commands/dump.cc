// cltape dump: prints a trace, a line for each record.
#include <iostream>
#include <string>

#include "analysis/reports/launch_arguments.h"
#include "analysis/reports/narrator.h"
#include "analysis/reports/stable_dump.h"
#include "analysis/walk/record_filter.h"
#include "analysis/walk/record_walk.h"
#include "base/bytes/ranges.h"
#include "base/text/text.h"
#include "cli/commands/subcommands.h"
#include "cli/options/input_file.h"
#include "cli/output/trace_json.h"
#include "cltape/error.h"
#include "cltape/trace_reader.h"
#include "model/state/model.h"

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

void PrintProcess(const TraceReader& trace, size_t process, RecordFilter& filter, bool arguments) {
  const ProcessInfo& info = trace.processes()[process];
  std::cout << Format("\nprocess {}: {}, pid {}\n", process + 1, Escaped(info.program), info.pid);
  const bool show_threads = HasSeveralThreads(trace, process);
  Model model;
  FollowRecords(trace, process, model, [&](const Record& record, const Step& step) {
    if (!filter.Keeps(record, step)) return true;
    const auto* call = std::get_if<TracedCall>(&record.body);
    std::cout << Format("{:>6}  {}{}\n", call != nullptr ? std::to_string(call->number) : "",
                        show_threads ? Format("thread {}  ", record.thread) : "", Narrate(record, model));
    if (!arguments) return std::cout.good();
    for (const std::string& line : ArgumentLines(record, step, model)) std::cout << Format("{:10}{}\n", "", line);
    return std::cout.good();
  });
}

void PrintEnding(const Ending& ending) {
  std::cout << '\n';
  for (const Unchecked& unchecked : ending.unchecked) {
    std::cout << Format("unchecked: {} of the {} of call {} in process {}\n", ByteSize(TotalSize(unchecked.ranges)),
                        unchecked.purpose == Purpose::kNone ? "argument" : ToString(unchecked.purpose), unchecked.call,
                        unchecked.process + 1);
  }
  std::cout << (ending.signal != 0 ? Format("killed by signal {}\n", ending.signal)
                                   : Format("ended with status {}\n", ending.status));
}

void PrintText(const TraceReader& trace, RecordFilter& filter, bool arguments) {
  PrintHeader(trace);
  for (size_t i = 0; i < trace.processes().size(); ++i) {
    if (filter.BeginProcess(i)) PrintProcess(trace, i, filter, arguments);
  }
  if (trace.ending() && !filter.narrows()) PrintEnding(*trace.ending());
}

// git shows no diff at all if its text conversion fails, so here an incomplete trace is only a line of the text.
void PrintStable(const TraceReader& trace) {
  const Integrity integrity = trace.Check();
  PrintHeader(trace);
  WriteStableDump(trace, std::cout);
  if (trace.ending()) std::cout << Format("\nended with status {}\n", trace.ending()->status);
  if (integrity.state != Integrity::State::kComplete) std::cout << "the trace is " << integrity.reason << '\n';
}

}  // namespace

int DumpCommand(CommandLine& command) {
  std::string path;
  FilterWords words;
  bool stable = false;
  bool json = false;
  bool arguments = false;
  command.Parse(
      {.details =
           "A call is printed if it meets every kind of filter that is given. A filter can be repeated, and then "
           "one\nof its values must fit. A PATTERN is a name, or has * and ? as in a shell.\n\n"
           "Of a trace that is cut short or damaged, it prints the intact part and exits with status 3.",
       .options = {{"FILE", "", &path, "The trace", kRequired},
                   {"--calls", "RANGE", &words.calls, "14, 10-20, or 10- for the rest"},
                   {"--function", "PATTERN", &words.functions, "Calls of a function"},
                   {"--kernel", "PATTERN", &words.kernels, "Calls on a kernel"},
                   {"--object", "NAME", &words.objects, "Calls that use buffer#3, say"},
                   {"--thread", "N", &words.threads, "Calls of a thread"},
                   {"--process", "N", &words.process, "Calls of a process"},
                   {"--arguments", "", &arguments, "List each launch's arguments, as any filter but --process does"},
                   {"--stable", "", &stable, "Only what is the same in each run, for git diff"},
                   {"--json", "", &json, "Print JSON"}}});

  RecordFilter filter(words);
  if (stable && (json || arguments || filter.narrows() || words.process != 0))
    throw Error("--stable takes no other option");
  const TraceReader trace(path);
  if (words.process != 0) OnlyProcess(trace, words.process);
  if (stable) {
    PrintStable(trace);
  } else if (json) {
    RequireComplete(trace, WriteJson(trace, filter, std::cout));
  } else {
    PrintText(trace, filter, arguments || filter.narrows());
    std::cout.flush();  // Checking the data can take a while.
    RequireComplete(trace, trace.Check());
  }
  if (filter.narrows() && !filter.kept_any()) Warn("no call meets the filters");
  return kExitOk;
}

}  // namespace cltape::cli
