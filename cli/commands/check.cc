// cltape check: reads all of a trace, and says whether it is whole.
#include <algorithm>
#include <iostream>

#include "analysis/reports/narrator.h"
#include "base/text/text.h"
#include "cli/commands/subcommands.h"
#include "cli/output/trace_json.h"
#include "cltape/trace_reader.h"

namespace cltape::cli {
namespace {

std::vector<std::string> LimitsIn(const TraceReader& trace) {
  std::vector<std::string> limits;
  for (size_t process = 0; process < trace.processes().size(); ++process) {
    RecordStream records = trace.Records(process);
    while (const std::optional<Record> record = records.Next()) {
      const auto* note = std::get_if<Note>(&record->body);
      if (note != nullptr && IsLimit(*note) && std::ranges::count(limits, note->text) == 0)
        limits.push_back(note->text);
    }
  }
  return limits;
}

}  // namespace

int CheckCommand(CommandLine& command) {
  std::string path;
  bool json = false;
  command.Parse({.details = "Exit status: 0 if it is complete, 3 if it is not, 2 if it can't be read as a trace.",
                 .options = {{"FILE", "", &path, "The trace", kRequired}, {"--json", "", &json, "Print JSON"}}});

  TraceCounts counts;
  const TraceReader trace(path);
  const Integrity integrity = trace.Check(&counts);
  const int status = integrity.state == Integrity::State::kComplete ? kExitOk : kExitFinding;
  if (json) {
    std::cout << IntegrityJson(integrity, counts) << '\n';
    return status;
  }
  const std::vector<std::string> limits = status == kExitOk ? LimitsIn(trace) : std::vector<std::string>();
  const char* whole = limits.empty() ? "complete" : "whole as a file, but lacks what a replay needs";
  std::cout << Format("{} is {}\n", path, integrity.reason.empty() ? whole : integrity.reason);
  for (const std::string& limit : limits) std::cout << Format("  limit   {}\n", Escaped(limit));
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
