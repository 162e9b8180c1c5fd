#include "trace/origin/origin.h"

#include <algorithm>

#include "base/os/file.h"
#include "base/os/temporary_folder.h"
#include "base/os/user_files.h"
#include "cltape/trace_reader.h"
#include "trace/write/trace_builder.h"

namespace cltape {

std::string EncodeOrigin(const Origin& origin) {
  constexpr uint64_t kRun = 1;  // Equal origins have equal bytes.
  const TemporaryFolder folder;
  const std::string path = folder.path() / "origin";
  TraceBuilder builder(path, {}, kRun);
  builder.BeginProcess({});
  uint64_t number = 0;
  for (TracedCall call : origin) {
    call.number = ++number;
    for (Transfer& transfer : call.transfers) {
      if (!transfer.data.bytes.empty()) transfer.data = builder.Store(transfer.data.bytes);
    }
    builder.Add(Record{.body = std::move(call)});
  }
  builder.Finish(Ending{});
  return ReadWholeFile(path);
}

Origin DecodeOrigin(std::string_view bytes) {
  const File file = File::InMemory("the origin of a binary");
  file.WriteAt(0, bytes);
  const TraceReader trace(file.OwnPath());
  Origin origin;
  RecordStream records = trace.Records(0);
  while (std::optional<Record> record = records.Next()) {
    auto* call = std::get_if<TracedCall>(&record->body);
    if (call == nullptr || !MakesCode(call->info())) continue;
    for (Transfer& transfer : call->transfers) {
      if (transfer.state == Transfer::State::kStored) transfer.data = {transfer.data.size, trace.Read(transfer.data)};
    }
    origin.push_back(std::move(*call));
  }
  if (origin.empty() || trace.integrity().state != Integrity::State::kComplete) {
    throw IncompleteTraceError("the origin of a binary is damaged");
  }
  return origin;
}

bool MakesCode(const FunctionInfo& info) {
  return info.category == Category::kBuild || info.Has(Role::kCode) ||
         info.id == Function::kSetProgramSpecializationConstant;
}

ObjectName ProgramOf(const CallRecord& call) {
  return call.info().Has(Param::kProgram) ? call[Param::kProgram].object : call.result.object;
}

const Transfer* OriginOf(const TracedCall& call) {
  const auto found = std::ranges::find(call.transfers, Purpose::kOrigin, &Transfer::purpose);
  return found != call.transfers.end() ? &*found : nullptr;
}

}  // namespace cltape
