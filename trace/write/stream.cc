#include "trace/write/stream.h"

#include <algorithm>
#include <stdexcept>

namespace cltape::trace {

void Stream::AddEncoded(Packer& packer, std::string_view record) {
  if (records_in_backlog() != 0) throw std::logic_error("a record comes before earlier calls have their numbers");
  if (record.size() > journal_.room()) Seal(packer);
  if (record.size() <= journal_.room()) return journal_.Add(record);
  AddBlock(packer, record);
  encoder_.ReleaseMemory();
}

bool Stream::AddToBacklog(EntryOf entry) {
  constexpr size_t kForResultAndNumbers = 64;
  const std::string_view record = encoder_.EncodeAhead(entry);
  if (record.size() + kForResultAndNumbers > std::min(journal_.room(), journal_.room_in_backlog())) return false;
  journal_.AddToBacklog(record);
  CountBacklog(records_in_backlog() + 1);
  return true;
}

void Stream::AddToBacklog(ResultOf result) {
  const std::string_view record = encoder_.EncodeAhead(result);
  if (record.size() > std::min(journal_.room(), journal_.room_in_backlog()))
    throw std::logic_error("a result is too long for a backlog");
  journal_.AddToBacklog(record);
  CountBacklog(records_in_backlog() + 1);
}

void Stream::NumberBacklog(uint64_t first_tick, uint64_t first_call) {
  const uint64_t records_between = first_tick - encoder_.tick() - 1;
  const uint64_t calls_between = first_call - encoder_.call() - 1;
  if (records_between == 0 && calls_between == 0) {
    journal_.TakeInBacklog();
  } else {
    journal_.TakeInBacklog(Postponed(journal_.backlog(), records_between, calls_between));
  }
  const uint64_t records = records_in_backlog();
  encoder_.PassTo(first_tick + records - 1, first_call + (records - 1) / 2);
  CountBacklog(0);
}

void Stream::MakeRoomForBacklog(Packer& packer) {
  if (journal_.room() < journal_.room_in_backlog()) Seal(packer);
}

void Stream::Seal(Packer& packer) {
  if (!journal_.records().empty()) AddBlock(packer, journal_.records());
}

void Stream::AddBlock(Packer& packer, std::string_view records) {
  packer.Add(BlockKind::kRecords, {packer.file().process(), number_, journal_.sequence()}, records);
  journal_.StartNext();
}

}  // namespace cltape::trace
