#include "analysis/walk/printed_text.h"

#include <algorithm>
#include <deque>
#include <unordered_set>

#include "analysis/walk/record_walk.h"
#include "analysis/walk/transfers.h"

namespace cltape {

bool PrintedText::CodeMayPrint() const {
  return has_binary ||
         std::ranges::any_of(code, [](const std::string& text) { return text.find("printf") != std::string::npos; });
}

PrintedText ReadPrintedText(const TraceReader& trace, size_t process) {
  PrintedText text;
  Model model;
  std::deque<CommandPtr> running;
  std::vector<uint64_t> end_ticks;  // Of the launches before those.
  size_t first = 0;
  bool starts_late = false;
  std::unordered_set<Digest> known;
  const auto add_call = [&](const TracedCall& call, const Step& step) {
    if (IsLaunch(call.function) && step.command && (call.succeeded() || !call.returned)) {
      text.launches.push_back(call.number);
      running.push_back(step.command);
    }
    for (; !running.empty() && running.front()->complete(); running.pop_front()) end_ticks.push_back(call.result_tick);
    if (call.info().Has(Role::kOptions)) text.code.push_back(call[Role::kOptions].bytes);
    for (const Transfer& transfer : call.transfers) {
      text.has_binary |= transfer.purpose == Purpose::kBinary;
      const bool is_code = transfer.purpose == Purpose::kSource || transfer.purpose == Purpose::kHeader;
      if (is_code && known.insert(IdentityOf(transfer.data)).second) text.code.push_back(trace.Read(transfer.data));
    }
  };
  FollowRecords(trace, process, model, [&](const Record& record, const Step& step) {
    if (const auto* call = std::get_if<TracedCall>(&record.body)) add_call(*call, step);
    starts_late |= std::holds_alternative<Checkpoint>(record.body);
    const auto* late = std::get_if<LateData>(&record.body);
    if (late == nullptr || late->transfer.purpose != Purpose::kPrinted || late->transfer.data.size == 0) return true;
    while (first < end_ticks.size() && end_ticks[first] < record.tick) ++first;
    // With none running, the driver has held the text back, and it can be from any.
    text.pieces.push_back({late->transfer, first < text.launches.size() ? first : 0, text.launches.size()});
    return true;
  });
  text.all_ended = std::ranges::all_of(running, &Command::complete);
  const bool from_format_1_0 = trace.header().unevaluated_includes;  // It stays set through an export and an import.
  text.recorded = !text.pieces.empty() || (!starts_late && !from_format_1_0);
  return text;
}

}  // namespace cltape
