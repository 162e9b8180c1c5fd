#include "recorder/match/programs/cached_programs.h"

#include "recorder/match/recorded_process.h"

namespace cltape {

std::vector<RecordedPtr> StepsOf(std::string_view origin, RecordedProcess& process) {
  std::vector<RecordedPtr> steps;
  std::unordered_map<ObjectName, ProgramCode> codes;
  const CodeOfPrograms programs = [&](ObjectName name) { return codes[name]; };
  for (TracedCall& call : DecodeOrigin(origin)) {
    std::erase_if(call.transfers, [](const Transfer& transfer) { return !IsInput(transfer.purpose); });
    for (Transfer& transfer : call.transfers) {
      if (!transfer.data.bytes.empty()) transfer.data = process.Keep(transfer.data.bytes);
    }
    RecordedCall& step = *steps.emplace_back(std::make_shared<RecordedCall>(std::move(call), &process, 0));
    step.keys.key = CodeBefore(step.call, programs);
    step.code = CodeAfter(step, programs);
    codes[ProgramOf(step.call)] = *step.code;
  }
  return steps;
}

// A compiled object goes into a link as it is.
ProgramCode LoadedCode(const std::vector<RecordedPtr>& steps) {
  const RecordedCall& last = *steps.back();
  const Digest code = last.code.value().code;
  return {Hasher().Add(code).Finish(),
          code,
          true,
          last.call.function != Function::kCompileProgram,
          false,
          last.code->traits};
}

CachedPrograms::CachedPrograms(const TraceReader& trace, RecordedProcess& process) {
  if (process.chunks()->hashes_only()) return;
  std::unordered_map<ObjectName, ObjectName> contexts;  // Of programs.
  RecordStream records = trace.Records(process.index());
  while (const std::optional<Record> record = records.Next()) {
    const auto* call = std::get_if<TracedCall>(&record->body);
    if (call == nullptr || !call->succeeded()) continue;
    if (MakesCode(call->info())) contexts.emplace(ProgramOf(*call), (*call)[Param::kContext].object);
    if (OriginOf(*call) != nullptr) {
      Add(*call, contexts[ProgramOf(*call)], process);
    } else if (call->function == Function::kCreateProgramWithBinary) {
      unknown_binary_ = true;
    }
  }
}

void CachedPrograms::Add(const TracedCall& call, ObjectName context, RecordedProcess& process) {
  std::vector<Data> binaries;
  for (const Transfer& transfer : call.transfers) {
    if (transfer.purpose != Purpose::kOrigin) binaries.push_back(transfer.data);
  }
  std::optional<Digest> first;
  for (const Transfer& origin : call.transfers) {
    if (origin.purpose != Purpose::kOrigin) continue;
    const std::vector<RecordedPtr> steps = StepsOf(Content{origin.data, process.chunks()}.Read(), process);
    for (const RecordedPtr& step : steps) {
      step->call.number = call.number;
      if (codes_.insert(step->code.value().code).second) steps_[step->keys.key].push_back(step);
    }
    // Origins of one binary are one program, which the recorded process knows by the first.
    Digest& code = steps.back()->code.value().code;
    code = *(first = first.value_or(code));
    programs_.push_back({steps, context, origin.data, binaries, call.descriptions});
  }
}

std::span<const RecordedPtr> CachedPrograms::StepsFrom(const Digest& before) const {
  const auto found = steps_.find(before);
  return found != steps_.end() ? std::span(found->second) : std::span<const RecordedPtr>();
}

}  // namespace cltape
