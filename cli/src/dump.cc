// cltape dump: prints a trace, a line for each record.
#include <iostream>
#include <utility>

#include "cltape/format.h"
#include "cltape/internal/text.h"
#include "cltape/model.h"
#include "cltape/trace_reader.h"
#include "subcommands.h"
#include "trace_json.h"

namespace cltape::cli {
namespace {

constexpr size_t kBytesShown = 16;
constexpr size_t kTextShown = 60;
constexpr size_t kHashDigitsShown = 8;

// Without quotes, but with nothing that could break the line or steer a terminal.
std::string Escaped(std::string_view text) {
  const std::string quoted = Quote(text);
  return quoted == Format("\"{}\"", text) ? std::string(text) : quoted;
}

std::string Contents(const Transfer& transfer) {
  const Data& data = transfer.data;
  if (transfer.state != Transfer::State::kStored) {
    return transfer.state == Transfer::State::kPending ? "pending" : "withheld";
  }
  if (data.size == 0) return ByteSize(0);
  const bool is_text = transfer.purpose == Purpose::kSource || transfer.purpose == Purpose::kHeader;
  if (data.size <= (is_text ? kTextShown : kBytesShown)) {
    return Format("{}, {}", ByteSize(data.size), is_text ? Quote(data.bytes) : Hex(data.bytes));
  }
  const std::string_view digests(reinterpret_cast<const char*>(data.chunks.data()),
                                 data.chunks.size() * sizeof(Digest));
  const Digest digest = data.chunks.size() == 1 ? data.chunks[0] : Hash(digests.empty() ? data.bytes : digests);
  return Format("{}, hash {}", ByteSize(data.size), ToString(digest).substr(0, kHashDigitsShown));
}

std::string TransferText(const Transfer& transfer) {
  std::string text(ToString(transfer.purpose));
  if (!transfer.name.empty()) text += ' ' + Quote(transfer.name);
  if (transfer.object) text += ' ' + ToString(transfer.object);
  text += ": " + Contents(transfer);
  if (!transfer.relocations.empty()) text += ", " + Plural(transfer.relocations.size(), "SVM pointer");
  if (!transfer.feeds.empty()) text += Format(", fed by call {}", transfer.feeds.back().call);
  return '[' + text + ']';
}

std::string Inside(uint64_t call) { return call == 0 ? "" : Format(", inside call {}", call); }

// Gives the records of one process as text. It must see them all, to know the names of the kernels.
class Narrator {
 public:
  std::string operator()(const TracedCall& call) {
    Step step = model_.Begin(call);
    if (call.returned) {
      model_.End(call, step);
      Model::Learn(call, step);  // Lets the model forget the commands that are complete.
    }
    std::string text = FormatCall(call, [this](ObjectName name) { return model_.Label(name); });
    for (const Transfer& transfer : call.transfers) text += ' ' + TransferText(transfer);
    return call.returned ? text : text + "  <- was running: no result";
  }
  std::string operator()(const LateData& data) const {
    return Format("data of call {} {}", data.call, TransferText(data.transfer));
  }
  std::string operator()(const CallbackBegin& callback) const {
    return Format("callback of call {} begins{}{}{}", callback.call, Inside(callback.inside_call),
                  callback.status == 0 ? "" : Format(", status {}", callback.status),
                  callback.error_text.empty() ? "" : ": " + Quote(callback.error_text));
  }
  std::string operator()(const CallbackEnd& callback) const {
    return Format("callback of call {} ends", callback.call);
  }
  std::string operator()(const DeviceTimes& times) const {
    return Format("call {} waited {} ns and ran {} ns on the device", times.call,
                  static_cast<int64_t>(times.started - times.queued),
                  static_cast<int64_t>(times.ended - times.started));
  }
  std::string operator()(const Note& note) const {
    constexpr std::array kKinds = {"note", "warning", "not replayable"};
    return Format("{}{}: {}", kKinds.at(static_cast<size_t>(note.kind)),
                  note.call == 0 ? "" : Format(" (call {})", note.call), Escaped(note.text));
  }
  std::string operator()(const Exit& exit) const { return Format("exit({}){}", exit.status, Inside(exit.inside_call)); }
  std::string operator()(const Checkpoint& checkpoint) const {
    return Format("checkpoint after {} with {} launched, restored by the next {}",
                  Plural(checkpoint.skipped_calls, "call"), Plural(checkpoint.skipped_launches, "kernel"),
                  Plural(checkpoint.calls, "call"));
  }

 private:
  Model model_;
};

// Visits the intact records until `visit` returns false. Check() is what reports the damage.
template <typename Visit>
void ForEachRecord(const TraceReader& trace, size_t process, Visit visit) {
  try {
    RecordStream records = trace.Records(process);
    while (const std::optional<Record> record = records.Next()) {
      if (!visit(*record)) return;
    }
  } catch (const IncompleteTrace&) {
    return;
  }
}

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
  Narrator narrator;
  ForEachRecord(trace, process, [&](const Record& record) {
    const auto* call = std::get_if<TracedCall>(&record.body);
    std::cout << Format("{:>6}  {}{}\n", call != nullptr ? std::to_string(call->number) : "",
                        show_threads ? Format("thread {}  ", record.thread) : "", std::visit(narrator, record.body));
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

// Put together by hand, a record on each line, so that a trace of any length takes little memory.
void PrintJsonProcesses(const TraceReader& trace) {
  for (size_t i = 0; i < trace.processes().size(); ++i) {
    std::cout << (i == 0 ? "\n" : ",\n") << "{\"process\":" << ProcessJson(trace.processes()[i]) << ",\"records\":[";
    Narrator narrator;
    const char* separator = "\n";
    ForEachRecord(trace, i, [&](const Record& record) {
      std::cout << std::exchange(separator, ",\n") << RecordJson(record, std::visit(narrator, record.body));
      return std::cout.good();
    });
    std::cout << "\n]}";
  }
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
      std::cout << "{\"trace\":" << SummaryJson(trace) << ",\n\"processes\":[";
      PrintJsonProcesses(trace);
    } else {
      PrintText(trace);
    }
    std::cout.flush();  // Checking the data can take a while.
    TraceCounts counts;
    const Integrity integrity = trace.Check(&counts);
    if (json_) std::cout << "],\n\"integrity\":" << IntegrityJson(integrity, counts) << "}\n";
    if (integrity.state != Integrity::State::kComplete) throw IncompleteTrace(path_ + " is " + integrity.reason);
    return kExitOk;
  }

 private:
  std::string path_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Subcommand> NewDump() { return std::make_unique<Dump>(); }

}  // namespace cltape::cli
