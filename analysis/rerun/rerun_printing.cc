#include "analysis/rerun/rerun_printing.h"

#include <mutex>

#include "analysis/rerun/rerun_lines.h"
#include "analysis/walk/printed_text.h"
#include "model/state/model.h"

namespace cltape::rerun {
namespace {

// Text for the descriptor can come in the middle of a line for the stream, so each has its own.
using TextByWay = std::map<uint32_t, std::string>;

std::string WholeLines(const TextByWay& texts) {
  std::string all;
  for (const auto& [way, text] : texts) all.append(text).append(text.empty() || text.ends_with('\n') ? "" : "\n");
  return all;
}

}  // namespace

struct Printing::Heard {
  std::mutex mutex;
  TextByWay texts;
};

Printing::Printing() : heard_(std::make_shared<Heard>()) {}

void Printing::Before(const plan::Call& call) {
  const FunctionInfo& info = call.record.info();
  if (!call.code.empty()) info.Has(Param::kStrings) ? formats_.AddSource(call.code) : formats_.AddBinary();
  if (info.Has(Role::kOptions)) formats_.AddSource(call.record[Role::kOptions].bytes);
  for (const plan::Header& header : call.headers) formats_.AddSource(header.text);
  if (!IsLaunch(info.id)) return;
  DriverOutput::Refresh();
  if (output_) return;
  output_.emplace([heard = heard_](std::string_view text, PrintedBy by) {
    const std::lock_guard lock(heard->mutex);
    heard->texts[static_cast<uint32_t>(by)] += text;
  });
}

void Printing::Judge(const TraceReader& trace, size_t process, bool recorded_any, const RerunOptions& options,
                     RerunReport& report) {
  std::unique_lock lock(heard_->mutex);
  const std::string now = WholeLines(heard_->texts);
  for (const auto& [way, text] : heard_->texts) report.line_open |= !text.empty() && !text.ends_with('\n');
  lock.unlock();
  if (options.on_printed) options.on_printed(process, now);
  if (now.empty() && !recorded_any) return;
  const PrintedText recorded = ReadPrintedText(trace, process);
  // Then it is the driver's own, or from a printf that the user has added to look into a kernel.
  if (!recorded.CodeMayPrint()) return;
  if (!recorded.recorded) return report.Remark("what kernels print was not compared, since the trace doesn't hold it");
  for (const std::string& code : recorded.code) formats_.AddSource(code);
  if (recorded.has_binary && !options.plan.sources.empty()) formats_.AddBinary();
  TextByWay was;
  for (const PrintedText::Piece& piece : recorded.pieces) was[piece.transfer.slot] += trace.Read(piece.transfer.data);

  const PrintedLines lines = CompareLines(WholeLines(was), now, formats_, options.tolerance, !recorded.all_ended);
  PrintedLines& sum = report.printed;
  if (!sum.differ() && lines.differ()) {
    sum.process = process;
    sum.first_missing = lines.first_missing;
    sum.first_added = lines.first_added;
  }
  using Lines = PrintedLines;
  for (const auto count : {&Lines::compared, &Lines::missing, &Lines::added, &Lines::tolerated, &Lines::shuffled,
                           &Lines::of_drivers, &Lines::beyond_recording}) {
    sum.*count += lines.*count;
  }
}

}  // namespace cltape::rerun
