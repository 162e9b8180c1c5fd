#include "recorder/match/programs/program_code.h"

#include "language/build_files.h"
#include "recorder/data/build_inputs.h"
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
  if (was.from_binary) return {was.text, was.code, true, false, true, was.traits};

  Hasher hasher;
  hasher.Add(CodeBefore(call, programs));
  if (!process.rules().options()) hasher.Add(WithoutIncludePaths(call[Role::kOptions].bytes));
  for (const Transfer& transfer : call.transfers) {
    if (IsInput(transfer.purpose) && !process.rules().source()) AddCode(hasher, transfer, process.chunks());
  }
  SourceTraits traits = was.traits;
  traits.sees_layout |= TraitsOf(call[Role::kOptions].bytes).sees_layout;
  for (const Param param : {Param::kInputHeaders, Param::kInputPrograms}) {
    for (const Value& input : call[param].items) traits |= programs(input.object).traits;
  }
  for (const Transfer& transfer : call.transfers) {
    if (!IsInput(transfer.purpose) || HoldsAnswers(transfer)) continue;
    const bool readable = transfer.purpose != Purpose::kBinary && !process.chunks()->hashes_only();
    traits |= readable ? TraitsOf(Content{transfer.data, process.chunks()}.Read()) : kUnknownTraits;
  }
  const Digest code = hasher.Finish();
  const bool builds = call.info().category == Category::kBuild;
  return {builds && call[Param::kProgram].object ? was.text : code, code, false, false, builds, traits};
}

}  // namespace cltape
