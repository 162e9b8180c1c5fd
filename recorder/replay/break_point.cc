#include "recorder/replay/break_point.h"

#include <algorithm>
#include <utility>

#include "base/text/text.h"
#include "recorder/match/lineage.h"

namespace cltape {

BreakPoint::BreakPoint(const TraceReader& trace, uint64_t number) : number_(number) {
  if (number == 0) return;
  uint64_t highest = 0;
  for (size_t process = 0; process < trace.processes().size(); ++process) {
    RecordStream records = trace.Records(process);
    while (const std::optional<Record> record = records.Next()) {
      const auto* call = std::get_if<TracedCall>(&record->body);
      if (call == nullptr) continue;
      highest = std::max(highest, call->number);
      if (call->number == number && !IsOrdered(*call)) unordered_.push_back(call->function);
      if (call->number >= number) break;
    }
  }
  if (highest < number) {
    throw Error(Format("there is no call {} to break at: the last of {} is {}", number, Quote(trace.path()), highest));
  }
}

bool BreakPoint::ReachedByMatch(uint64_t recorded_number) {
  position_ = recorded_number;
  return position_ == number_ && std::exchange(number_, 0) != 0;
}

bool BreakPoint::ReachedByLookup(Function function) {
  return ++position_ >= number_ && std::ranges::count(unordered_, function) > 0 && std::exchange(number_, 0) != 0;
}

}  // namespace cltape
