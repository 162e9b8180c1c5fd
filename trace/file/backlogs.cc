#include "trace/file/backlogs.h"

#include <algorithm>

#include "trace/file/cursor.h"
#include "trace/format/encode.h"
#include "trace/format/schema.h"

namespace cltape::trace {
namespace {

struct StreamEnd {
  uint64_t tick = 0;
  uint64_t call = 0;
};

StreamEnd EndOf(const File& file, const StreamIndex& stream) {
  Cursor cursor(file, stream);
  while (cursor.Advance()) continue;
  return {cursor.tick(), cursor.call()};
}

bool EndsWithEntry(std::string_view records) {
  Outline last;
  while (TakeRecord(records, last)) continue;
  return last.body_field == kEntryField;
}

}  // namespace

void NumberBacklogs(const File& file, ProcessIndex& process) {
  if (std::ranges::all_of(process.streams, [](const auto& numbered) { return numbered.second.backlog.empty(); }))
    return;
  std::map<uint32_t, StreamEnd> ends;
  StreamEnd last;
  for (const auto& [number, stream] : process.streams) {
    const StreamEnd end = ends[number] = EndOf(file, stream);
    last = {std::max(last.tick, end.tick), std::max(last.call, end.call)};
  }
  // A call that never returned may be what ended the process, and so comes last.
  for (const bool running : {false, true}) {
    for (auto& [number, stream] : process.streams) {
      try {
        if (stream.backlog.empty() || EndsWithEntry(stream.backlog) != running) continue;
        stream.tail +=
            Postponed(std::exchange(stream.backlog, {}), last.tick - ends[number].tick, last.call - ends[number].call);
      } catch (const Malformed& fault) {
        throw Damage(file.name(), stream.journal.offset, fault.what());
      }
      last = EndOf(file, stream);
    }
  }
}

}  // namespace cltape::trace
