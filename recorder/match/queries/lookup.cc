#include "recorder/match/queries/lookup.h"

#include "base/bytes/raw.h"

namespace cltape {
namespace {

// Whether an answer shows that the event's command has ended.
bool ShowsEnd(const CallRecord& answer) {
  if (answer.function == Function::kGetEventProfilingInfo) return answer.succeeded();
  return PolledStatus(answer).value_or(CL_QUEUED) <= CL_COMPLETE;
}

RecordedPtr WithStatus(const RecordedCall& answer, cl_int status) {
  auto changed = std::make_shared<RecordedCall>(answer);
  TracedCall& call = changed->call;
  if (call.function == Function::kGetEventProfilingInfo) {
    call.status = CL_PROFILING_INFO_NOT_AVAILABLE;
    call.outputs.clear();
  } else {
    call.outputs[call.info().Position(Role::kAnswer)].bytes = BytesOf(status);
  }
  return changed;
}

// Forms that the specification makes an error can't be answered from a valid one.
bool IsValidForm(const CallRecord& call) {
  if (!call.info().Has(Role::kAnswer)) return false;
  if (call.info().Has(Role::kQuery)) return true;
  return call[Role::kAnswer].null() ? !call[Role::kAnswerSize].null() : call[Role::kCapacity].number != 0;
}

}  // namespace

const Series* Lookup::Find(const CallRecord& call, const Step& step) const {
  RecordedProcess& process = matcher_.process();
  const Answers& answers = process.answers();
  const ObjectName subject = step.uses.empty() ? ObjectName{} : matcher_.RecordedName(*step.uses[0].object);
  const Digest key = QueryKey(call, step);
  const bool changes = AnswerChanges(call);
  if (changes)
    process.ReadUntil([&] { return answers.Find(key, subject, false) != nullptr; }, RecordedProcess::kGlance);
  if (const Series* series = answers.Find(key, subject, true)) return series;

  const Digest in_any_form = QueryKey(call, step, {.form = false});
  const auto whole = [&] { return IsValidForm(call) ? answers.Find(in_any_form, subject, true) : nullptr; };
  process.ReadUntil([&] { return answers.Find(key, subject, true) != nullptr || (!changes && whole() != nullptr); });
  for (const Series* series : {answers.Find(key, subject, true), whole()}) {
    if (series != nullptr) return series;
  }
  return answers.Find(QueryKey(call, step, {.epoch = false}), subject, true);
}

Lookup::Answer Lookup::Next(const Series& series, const CallRecord& call, const Step& step) {
  const auto& runs = series.runs;
  if (runs.size() == 1 && !AnswerChanges(call)) return {runs[0].answer};
  Cursor& kept = (step.uses.empty() ? without_subject_ : step.uses[0].object->Part<Cursors>()).of[series.id];
  Cursor cursor = kept;
  const auto has_more = [&] { return cursor.used < runs[cursor.run].count || cursor.run + 1 < runs.size(); };

  const EventObject* event = As<EventObject>(step.Named(call, Param::kEvent));
  const bool polls =
      event != nullptr && event->command && (IsStatusPoll(call) || call.function == Function::kGetEventProfilingInfo);
  const bool waits_for_end = polls && !ShowsEnd(runs.back().answer->call);
  const bool more = matcher_.process().ReadUntil(has_more, waits_for_end ? RecordedProcess::kWindow
                                                           : polls       ? 0
                                                                         : RecordedProcess::kGlance);
  if (more && cursor.used == runs[cursor.run].count) cursor = {cursor.run + 1, 0};
  if (more) ++cursor.used;
  if (!polls) return {runs[(kept = cursor).run].answer};

  // An event's answers must agree with what this run has done so far, whatever the timing was then.
  const Command& command = *event->command;
  if (command.complete()) {
    while (cursor.run + 1 < runs.size() && !ShowsEnd(runs[cursor.run].answer->call)) cursor = {cursor.run + 1, 1};
  }
  const RecordedPtr& answer = runs[cursor.run].answer;
  if (command.gated() && ShowsEnd(answer->call)) return {WithStatus(*answer, event->parent ? CL_QUEUED : CL_SUBMITTED)};
  kept = cursor;
  const bool running = PolledStatus(answer->call).value_or(CL_COMPLETE) > CL_COMPLETE;
  if (running && command.complete() && !command.failed()) return {WithStatus(*answer, CL_COMPLETE)};
  return {answer, running && !more};
}

}  // namespace cltape
