#include "recorder/match/programs/program_code.h"

#include "language/build_files.h"
#include "recorder/match/programs/cached_programs.h"
#include "recorder/match/programs/code.h"
#include "recorder/match/recorded_process.h"

namespace cltape {

Digest CodeBefore(const CallRecord& call, const CodeOfPrograms& programs) {
  Hasher hasher;
  hasher.Add(static_cast<uint64_t>(call.function));
  if (call[Param::kProgram].object) hasher.Add(programs(call[Param::kProgram].object).text);
  for (const Value& header : call[Param::kInputHeaders].items) hasher.Add(programs(header.object).text);
  for (const Value& name : call[Param::kHeaderIncludeNames].items) hasher.Add(name.bytes);
  for (const Value& input : call[Param::kInputPrograms].items) hasher.Add(programs(input.object).code);
  return hasher.Add(call[Param::kSpecId].number).Add(call[Param::kSpecValue].bytes).Finish();
}

ProgramCode CodeAfter(const RecordedCall& recorded, const CodeOfPrograms& programs) {
  const TracedCall& call = recorded.call;
  RecordedProcess& process = *recorded.process;
  if (const Transfer* origin = OriginOf(call); origin != nullptr && !process.chunks()->hashes_only()) {
    return LoadedCode(StepsOf(Content{origin->data, process.chunks()}.Read(), process));
  }
  const ProgramCode was = call[Param::kProgram].object ? programs(call[Param::kProgram].object) : ProgramCode{};
  if (was.from_binary) return {was.text, was.code, true};

  Hasher hasher;
  hasher.Add(CodeBefore(call, programs));
  if (!process.rules().options()) hasher.Add(WithoutIncludePaths(call[Role::kOptions].bytes));
  for (const Transfer& transfer : call.transfers) {
    if (IsInput(transfer.purpose) && !process.rules().source()) AddCode(hasher, transfer, process.chunks());
  }
  const Digest code = hasher.Finish();
  return {call.info().category == Category::kBuild && call[Param::kProgram].object ? was.text : code, code};
}

}  // namespace cltape
