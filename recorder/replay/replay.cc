#include "recorder/replay/replay.h"

#include <atomic>
#include <csignal>
#include <cstdlib>

#include "base/bytes/raw.h"
#include "base/os/driver_output.h"
#include "base/os/memory/zeroed_heap.h"
#include "base/os/process.h"
#include "base/os/signals.h"
#include "base/text/text.h"
#include "cltape/error.h"
#include "cltape/own_calls.h"
#include "model/decode/decode.h"
#include "model/device/answer.h"
#include "recorder/match/queries/known_answers.h"
#include "recorder/replay/host/handed_over.h"

namespace cltape {
namespace {

// Of the call that this thread is in.
constinit thread_local const CallPlace* present_call = nullptr;

class InCall {
 public:
  explicit InCall(Function function) : place_(CallPlace::Here(function)) {}
  InCall(const InCall&) = delete;
  InCall& operator=(const InCall&) = delete;
  ~InCall() { present_call = outer_; }

 private:
  const CallPlace place_;
  const CallPlace* outer_ = std::exchange(present_call, &place_);
};

uint64_t ThisThread() {
  static std::atomic<uint64_t> last = 0;
  thread_local const uint64_t number = ++last;
  return number;
}

// The recorded processes that this one may be, likeliest first. A program under another name may be any.
std::vector<uint32_t> Candidates(const TraceReader& trace, const ProgressFile& progress) {
  std::vector<uint32_t> all;
  std::vector<uint32_t> named;
  for (uint32_t i = 0; i < trace.processes().size(); ++i) {
    all.push_back(i);
    if (trace.processes()[i].program == ProgramName()) named.push_back(i);
  }
  std::vector<uint32_t> candidates = named.empty() ? all : named;
  // Processes of one name claim them in order.
  const auto first =
      std::ranges::partition_point(candidates, [&](uint32_t process) { return progress.IsClaimed(process); });
  const auto unclaimed =
      std::find_if(first, candidates.end(), [&](uint32_t process) { return progress.Claim(process); });
  std::ranges::rotate(candidates, unclaimed);
  return candidates;
}

// Fails a call that comes after a mismatch. An event's status is an error too, so that a loop which polls it ends.
void Refuse(Call& call) {
  if (cl_int* status = PlaceOfPolledStatus(call)) *status = CL_COMPLETE;
  call.Fail(call.info().category == Category::kRelease ? CL_SUCCESS : CL_INVALID_OPERATION);
}

// A trace has the name of each kernel, whether or not the program asked for it.
bool ServeKernelName(Call& call, const CallRecord& record, const Step& step) {
  if (call.function() != Function::kGetKernelInfo || call.Get(Role::kQuery) != CL_KERNEL_FUNCTION_NAME) return false;
  const KernelObject* kernel = As<KernelObject>(step.Named(record, Param::kKernel));
  if (kernel == nullptr || kernel->function_name.empty()) return false;
  Answer::Text(kernel->function_name).WriteTo(call, record.AnswerInfo());
  return true;
}

}  // namespace

std::shared_ptr<const TraceReader> OpenForMatching(const std::string& path) {
  auto trace = std::make_shared<const TraceReader>(path);
  const Integrity& integrity = trace->integrity();
  if (integrity.state == Integrity::State::kTruncated || integrity.state == Integrity::State::kDamaged) {
    throw IncompleteTraceError(Format("{} is {}", Quote(path), integrity.reason));
  }
  return trace;
}

Explanation ExplainLeftOut(const RecordedCall& owed) {
  return ExplainCall(owed, " was left out: the program ended without it");
}

std::optional<Explanation> ExplainUnawaited(const std::shared_ptr<const TraceReader>& trace, const Progress& progress,
                                            const IgnoreRules& rules) {
  if (progress.unawaited != 0) {
    RecordedProcess process(trace, progress.process, rules);
    const RecordedPtr read = process.FirstOwed(progress.unawaited);
    if (read && process.Await(*read, Purpose::kDownload, 0) != nullptr)
      return ExplainCall(*read, " was never waited for, so its bytes did not arrive; in the recording it was");
  }
  if (progress.unfinished == 0) return std::nullopt;
  RecordedProcess process(trace, progress.process, rules);
  const RecordedPtr command = process.FirstOwed(progress.unfinished);
  return command ? std::optional(
                       ExplainCall(*command, " was never waited for, or with one wait fewer than in the recording"))
                 : std::nullopt;
}

Replay::Replay(std::shared_ptr<const TraceReader> trace, ReplayOptions options)
    : trace_(std::move(trace)),
      options_(std::move(options)),
      rules_(options_),
      break_point_(*trace_, options_.break_at),
      progress_(options_.progress_folder),
      candidates_(Candidates(*trace_, progress_)),
      matcher_(OpenProcess(candidates_.front())),
      explainer_(matcher_, model_.objects()),
      lookup_(matcher_),
      data_(trace_, model_.objects(), matcher_, mutex_,
            {std::bind_front(&Replay::CompareLate, this), std::bind_front(&Replay::Throw, this),
             std::bind_front(&Replay::NoteLimit, this)}),
      callbacks_(mutex_, model_.objects(), [this](const CallRecord& call, const Step& step, cl_int status) {
        try {
          if (!failure_) Completed(LearnFromCallback(call, step, status, data_.pending()));
        } catch (const Error&) {
          Fail();
        }
      }) {
  if (candidates_.size() > 1) matcher_.KeepLog();
  NoteProgress();
}

RecordedProcess& Replay::OpenProcess(uint32_t process) {
  return *processes_.emplace_back(std::make_unique<RecordedProcess>(trace_, process, rules_));
}

bool Replay::TryOtherProcesses(const std::function<bool()>& accept) {
  const uint32_t current = matcher_.process().index();
  for (const uint32_t process : candidates_) {
    if (process == current) continue;
    if (matcher_.Switch(OpenProcess(process), accept)) return true;
    processes_.pop_back();
  }
  return false;
}

void Replay::Handle(Call& call) {
  if (trace_->header().from_source && binaries_.IsForeign(call)) return BinaryOrigins::Refuse(call);
  // A recorder's probe of the driver's macros is not the program's, and so is no mismatch.
  if (OwnCalls::active() && call.Has(Param::kStrings)) return call.Fail(CL_INVALID_OPERATION);
  const InCall in_call(call.function());
  Lock lock(mutex_);
  if (first_thread_ == 0) first_thread_ = ThisThread();
  many_threads_ |= first_thread_ != ThisThread();
  try {
    if (failure_) return Refuse(call);
    return Play(call, lock);
  } catch (const Error&) {
    Fail();
  }
  Refuse(call);
}

void Replay::Play(Call& call, Lock& lock) {
  const EffectRule& rule = RuleOf(call.function());
  const bool reads =
      rule.kind == EffectKind::kMap || (rule.kind == EffectKind::kCopy && rule.to.where == Operand::Where::kHost);
  const Category category = call.info().category;
  if (!reads && (category == Category::kCommand || category == Category::kCreate || category == Category::kRelease))
    data_.EndWatches();
  CallRecord record;
  DecodeEntry(call, model_.objects(), record);
  if (!IsOrdered(record) && break_point_.ReachedByLookup(record.function)) Break(record);
  if (!data_.natives().idle() && RuleOf(record.function).kind == EffectKind::kCopy)
    data_.natives().AwaitEarlier(model_.Begin(record));
  const auto attempt = IsOrdered(record) ? &Replay::TryOrdered : &Replay::TryLookup;
  // A search in vain can be long, and holds the lock. So the other threads get as much time before the next.
  for (bool last_try = false;;) {
    const Clock::time_point start = Clock::now();
    if ((this->*attempt)(call, record, last_try, lock)) return;
    last_try = !WaitForProgress(lock, Clock::now() - start);
  }
}

bool Replay::OthersMayHelp() const { return many_threads_ || matcher_.process().threads() > 1; }

bool Replay::TryOrdered(Call& call, CallRecord& record, bool last_try, Lock& lock) {
  record.number = ++calls_;
  Step step = model_.Begin(record);
  LiveInputs inputs(data_, call, record, step);
  const Attempt attempt{record, step, inputs, ThisThread()};
  Match match = matcher_.Find(attempt);
  if (match.outcome == Match::Outcome::kUnrecorded) return ServeWait(call, record, step, lock), true;
  if (match.outcome != Match::Outcome::kMatched) {
    if (TryCache(call, record, step, attempt, match, lock)) return true;
    const bool may_come = match.outcome == Match::Outcome::kNotYet && OthersMayHelp();
    if (may_come && !last_try) return false;
    const auto has_it = [&] {
      const Match there = matcher_.Find(attempt);
      return there.outcome == Match::Outcome::kMatched || cache_.Find(call, attempt, there).has_value();
    };
    if (TryOtherProcesses(has_it)) return TryOrdered(call, record, false, lock);
    Explanation explanation = explainer_.Unmatched(attempt, match);
    cache_.Explain(attempt, match, explainer_, explanation);
    if (may_come)
      explanation.Add("waited", Format("{} ms for another thread to make the call", options_.stall_time.count()));
    Throw(explanation);
  }
  if (match.recorded->call[Role::kArgument].object && !record[Role::kArgument].object &&
      !match.recorded->call.descriptions.empty() && record[Role::kArgument].bytes.size() == sizeof(void*)) {
    NameForeignArgument(record, model_.objects());
    step = model_.Begin(record);
    ApplyDescriptions(record, step, match.recorded->call);
  }
  if (!match.recorded->consumed && break_point_.ReachedByMatch(match.recorded->call.number)) Break(record);
  places_.Note(match.recorded->call.number, *present_call);
  CountUnchecked(match.inputs.unchecked);
  if (MakesCode(record.info()) && !match.inputs.exact) cache_.NoteChangedCode();
  Apply(call, record, step, inputs, match, lock);
  return true;
}

void Replay::ServeWait(Call& call, CallRecord& record, Step& step, Lock& lock) {
  record.returned = true;
  ServeOwnEvent(call, record, model_.objects());
  call.Return(nullptr);
  model_.End(record, step);
  for (const ObjectPtr& event : step.created) OwnHandle(*event);
  matcher_.Commit(record, step, {}, ThisThread());
  AwaitUserEvents(record, step, nullptr, lock);
  Completed(Learn(record, step), true);
  if (!IsBlocking(record)) return;
  for (const RecordedPtr& passed : matcher_.PassWaits(ThisThread())) Pass(*passed, lock);
}

bool Replay::TryCache(Call& call, CallRecord& record, Step& step, const Attempt& attempt, const Match& match,
                      Lock& lock) {
  const std::optional<CachePlayer::Outcome> outcome = cache_.Find(call, attempt, match);
  if (!outcome) return false;
  CountUnchecked(outcome->unchecked);
  const ObjectPtr program = cache_.Serve(call, record, step, *outcome);
  if (const Callback callback(call); callback) {
    lock.unlock();
    callback({.handle = program->handle});
    lock.lock();
  }
  return true;
}

void Replay::Apply(Call& call, CallRecord& record, Step& step, LiveInputs& inputs, const Match& match, Lock& lock) {
  const RecordedPtr& recorded = match.recorded;
  // The thread that a user event wakes can end the process before the call that set it has returned.
  const bool took_effect =
      call.function() == Function::kSetUserEventStatus && trace_->integrity().state == Integrity::State::kComplete;
  if (!recorded->call.returned && !took_effect) {
    matcher_.Commit(record, step, match, ThisThread());
    NoteProgress();
    return NeverReturn(*recorded, lock);
  }
  RecordedOutcome outcome(call, record, step, *recorded, model_.objects(), matcher_);
  outcome.Serve(binaries_);
  const DataPlayer::Plan plan = data_.Before(*recorded, record, step, inputs);
  model_.End(record, step);
  outcome.Settle();
  const std::vector<RecordedPtr> passed = matcher_.Commit(record, step, match, ThisThread());
  data_.After(recorded, step, inputs, plan);
  callbacks_.Register(call, record, step, recorded);
  NoteProgress();
  for (const RecordedPtr& wait : passed) Pass(*wait, lock);
  AwaitUserEvents(record, step, recorded, lock);
  const bool blocks_only_now = IsBlocking(record) && !IsBlocking(recorded->call);
  Completed(Learn(record, step), blocks_only_now);
  Pass(*recorded, lock);
  if (!blocks_only_now) return;
  for (const RecordedPtr& wait : matcher_.PassWaits(ThisThread())) Pass(*wait, lock);
}

void Replay::AwaitUserEvents(const CallRecord& record, const Step& step, const RecordedPtr& recorded, Lock& lock) {
  // A wait that failed in the recording may have done so because a user event was set to an error.
  const bool waits =
      IsBlocking(record) && (record.succeeded() || record.status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  const auto failed = [&] { return !record.succeeded() && std::ranges::any_of(step.waits, &Command::failed); };
  while (waits && step.gated() && !failed()) {
    if (WaitForProgress(lock)) continue;
    const auto& pending = matcher_.process().pending();
    const auto setter = std::ranges::find(pending, Function::kSetUserEventStatus,
                                          [](const auto& entry) { return entry.second->call.function; });
    const std::string why = Format("did not come within {} ms", options_.stall_time.count());
    const std::string waiter = recorded ? Format("call {}", recorded->call.number) : explainer_.Now(record);
    Throw(setter != pending.end() ? ExplainCall(*setter->second, Format(" {}, and {} waits for it", why, waiter))
                                  : explainer_.NeverRecorded(record, " waits for a user event, whose status " + why));
  }
}

// What happened on the host during a recorded call happens, also if the program has left that call out.
void Replay::Pass(const RecordedCall& recorded, Lock& lock) {
  for (const Transfer& printed : recorded.process->TakePrinted(recorded.call.number)) {
    PrintAsDriver(trace_->Read(printed.data), static_cast<PrintedBy>(printed.slot));
  }
  callbacks_.AfterCall(recorded, lock);
}

bool Replay::TryKnownAnswer(Call& call, CallRecord& record, Step& step, Lock& lock) {
  if (const std::optional<Answer> answer = KnownAnswer(record, step, matcher_))
    return answer->WriteTo(call, record.AnswerInfo()), true;
  const std::optional<cl_int> status = KnownStatus(record, step);
  if (!status) return false;
  Answer::Number(*status).WriteTo(call, record.AnswerInfo());
  if (call.status() != CL_SUCCESS || call.Get(Role::kAnswer) == 0) return true;
  if (*status != CL_COMPLETE)
    return LimitPolling(record, " goes on polling a command that is not flushed, or waits for a user event"), true;
  record.returned = true;
  record.outputs.resize(record.arguments.size());
  record.outputs[record.info().Position(Role::kAnswer)] = Value::Bytes(std::string(BytesOf(*status)));
  Completed(Learn(record, step), true);
  for (const RecordedPtr& passed : matcher_.PassWaits(ThisThread())) Pass(*passed, lock);
  return true;
}

void Replay::LimitPolling(const CallRecord& record, std::string_view why) {
  if (!polling_since_) polling_since_ = Clock::now();
  if (Clock::now() - *polling_since_ > options_.stall_time) Throw(explainer_.NeverRecorded(record, why));
}

bool Replay::TryLookup(Call& call, CallRecord& record, bool last_try, Lock& lock) {
  Step step = model_.Begin(record);
  // A query that one of cltape's layers makes is not the program's, and so is never a mismatch.
  const bool layer_asks = OwnCalls::active() && call.Has(Role::kAnswer);
  if (layer_asks && ServeKernelName(call, record, step)) return true;
  if (CachePlayer::OwesAnswer(record, step) && cache_.Answer(call, record, step)) return true;
  const bool own_source = record.function == Function::kGetProgramInfo &&
                          record[Role::kQuery].number == CL_PROGRAM_SOURCE && step.subject() &&
                          HistoryOf(*step.subject()).respaced;
  if (own_source && TryKnownAnswer(call, record, step, lock)) return true;
  const bool plain = IsPlainReferenceChange(record, step);
  // Retains and releases are not matched in order. One is looked up only to learn whether it failed in the recording.
  const Series* series =
      plain ? matcher_.process().answers().Find(QueryKey(record, step), {}, true) : lookup_.Find(record, step);
  if (series == nullptr && plain) {
    record.returned = true;
    call.Return(nullptr);
    model_.End(record, step);
    Ended(record, step, lock);
    return true;
  }
  if (series == nullptr) {
    if (cache_.Answer(call, record, step)) return true;
    if (layer_asks) {
      const std::optional<Answer> known = KnownAnswer(record, step, matcher_);
      return known ? known->WriteTo(call, record.AnswerInfo()) : call.Fail(CL_INVALID_OPERATION), true;
    }
    const bool may_come = !matcher_.process().ended() && OthersMayHelp() && !last_try;
    if ((may_come || candidates_.size() == 1) && TryKnownAnswer(call, record, step, lock)) return true;
    if (may_come) return false;
    if (!TryOtherProcesses([&] { return (series = lookup_.Find(record, step)) != nullptr; })) {
      if (TryKnownAnswer(call, record, step, lock)) return true;
      Throw(explainer_.NeverRecorded(record));
    }
    NoteProgress();
  }
  const Lookup::Answer answer = lookup_.Next(*series, record, step);
  if (!answer.recorded->call.returned) return NeverReturn(*answer.recorded, lock), true;
  if (const std::string lack = RunOrder::LackOfQuery(step, *answer.recorded, ThisThread()); !lack.empty())
    Throw(explainer_.NeverRecorded(record, lack));
  if (answer.never_ends)
    LimitPolling(record, " goes on polling, but the recorded program never polled until the command was complete");
  ApplyDescriptions(record, step, answer.recorded->call);
  RecordedOutcome outcome(call, record, step, *answer.recorded, model_.objects(), matcher_);
  outcome.Serve(binaries_);
  cache_.Answered(call, *answer.recorded);
  model_.End(record, step);
  outcome.Settle();
  for (size_t i = 0; i < std::min(step.uses.size(), answer.recorded->uses.size()); ++i) {
    if (step.uses[i].adopts) matcher_.Bind(step.uses[i].object, answer.recorded->uses[i].name);
  }
  Ended(record, step, lock);
  return true;
}

void Replay::Ended(const CallRecord& record, Step& step, Lock& lock) {
  if (const std::vector<CommandPtr> known = Learn(record, step); !known.empty()) Completed(known);
  for (const ObjectPtr& object : step.destroyed) {
    DiscardPages(*object);
    ForgetSharedMemory(*object);
    if (object->name.kind == ObjectKind::kEvent) matcher_.Forget(*object);
    matcher_.process().ForgetAnswers([&](ObjectName name) {
      const ObjectPtr counterpart = matcher_.Counterpart(name);
      return counterpart && counterpart->alive();
    });
  }
  if (record.info().category == Category::kRelease) callbacks_.AfterRelease(step, lock);
}

void Replay::NeverReturn(const RecordedCall& recorded, Lock& lock) {
  if (const std::optional<int> status = recorded.process->ExitInside(recorded)) {
    Warn(Format("the driver called exit({}) inside call {}, {}; so does the replay", *status, recorded.call.number,
                FormatRecorded(recorded)));
    lock.unlock();
    std::exit(*status);
  }
  // If the trace is complete, the call never returned because another thread ended the process. Give that one time.
  const Integrity& integrity = trace_->integrity();
  while (integrity.state == Integrity::State::kComplete && WaitForProgress(lock)) {
  }
  Explanation explanation = ExplainCall(recorded, " never returned in the recording");
  if (!integrity.reason.empty()) explanation.Add("trace", integrity.reason);
  Throw(explanation);
}

void Replay::CompareLate(const RecordedCall& recorded, uint32_t slot, InputSource& inputs, bool again) {
  InputComparison comparison;
  CompareUpload(recorded, slot, inputs, comparison);
  if (comparison.differences.empty()) return CountUnchecked(again ? 0 : comparison.unchecked);
  Explanation explanation = explainer_.Differs(recorded, recorded.call, inputs, comparison.differences[0]);
  if (again) explanation.headline += ": its source was changed or freed before the write was known to be complete";
  Throw(explanation);
}

void Replay::NoteLimit(const std::string& cause) {
  if (warned_.insert(cause).second) Warn("warning: the replay may differ from the device: " + cause);
  auto& first = progress_->limit;
  if (first[0] == '\0' && !rules_.unreplayable()) cause.copy(first.data(), first.size() - 1);
}

std::vector<CommandPtr> Replay::Learn(const CallRecord& record, const Step& step) {
  RunOrder::Learned learned = matcher_.Learn(record, step, ThisThread());
  if (!learned.lack.empty()) Throw(explainer_.NeverRecorded(record, learned.lack));
  if (const RecordedPtr owed = matcher_.process().FirstOwed(); progress_->owed != (owed ? owed->call.number : 0))
    NoteProgress();
  return std::move(learned.commands);
}

void Replay::Completed(const std::vector<CommandPtr>& commands, bool unrecorded) {
  data_.Completed(commands, unrecorded);
  progress_->unawaited = data_.pending().FirstRead();
  progress_->unfinished = matcher_.FirstUnawaited();
  if (commands.empty()) return;
  ++matches_;
  progressed_.notify_all();
}

bool Replay::WaitForProgress(Lock& lock, Clock::duration at_least) {
  const uint64_t before = matches_;
  if (at_least != Clock::duration()) progressed_.wait_for(lock, at_least, [&] { return failure_ != nullptr; });
  const bool progressed =
      progressed_.wait_for(lock, options_.stall_time, [&] { return matches_ != before || failure_; });
  if (failure_) std::rethrow_exception(failure_);
  return progressed;
}

void Replay::Break(const CallRecord& record) const {
  options_.on_break ? options_.on_break(std::string(record.info().name))
                    : static_cast<void>(std::raise(kDebuggerSignal));
}

void Replay::NoteProgress() {
  RecordedProcess& process = matcher_.process();
  const RecordedPtr owed = process.FirstOwed();
  progress_->process = process.index();
  progress_->work = matcher_.work();
  progress_->owed = owed ? owed->call.number : 0;
  for (const Note& note : process.TakeNotes()) NoteLimit(note.text);
  polling_since_.reset();
  ++matches_;
  progressed_.notify_all();
}

void Replay::CountUnchecked(uint64_t bytes) {
  progress_->unchecked_bytes += bytes;
  progress_->unchecked_calls += bytes != 0 ? 1 : 0;
}

void Replay::Throw(Explanation explanation) const {
  const auto& pending = matcher_.process().pending();
  const TracedCall* next = pending.empty() ? nullptr : &pending.begin()->second->call;
  if (next != nullptr && next->function == Function::kCreateProgramWithBinary && OriginOf(*next) == nullptr) {
    explanation.Add("cache", Format("call {} loads a binary of unknown source; if that came from the program's kernel "
                                    "cache, empty the cache and record again",
                                    next->number));
  }
  const std::string calls = places_.LinesFor(explanation.Text(""));
  explanation.places =
      (present_call != nullptr ? PlaceLines("called", present_call->Text()) : "") + calls + explanation.places;
  throw MismatchError(explanation.Report(options_, trace_->header().zeroed_heap && !HeapIsZeroed()));
}

// Call it from a catch block: the current exception becomes the failure of the replay.
void Replay::Fail() {
  if (failure_) return;
  failure_ = std::current_exception();
  progress_->failed = 1;
  progressed_.notify_all();
  callbacks_.Abandon();
  data_.Abandon();
  try {
    throw;
  } catch (const Error& error) {
    options_.on_mismatch ? options_.on_mismatch(error.what()) : Warn(error.what());
  }
}

void Replay::Settle() {
  Lock lock(mutex_);
  try {
    callbacks_.Settle(lock);
    data_.Settle();
  } catch (const Error&) {
    Fail();
  }
}

void Replay::Verify() {
  Settle();
  const Lock lock(mutex_);
  RefuseLimit(*progress_, trace_->path());
  if (failure_) std::rethrow_exception(failure_);
  RecordedProcess& process = matcher_.process();
  const RecordedPtr owed = process.FirstOwed();
  if (owed && !TryOtherProcesses([&] { return !matcher_.process().FirstOwed(); })) Throw(ExplainLeftOut(*owed));
  if (const auto unawaited = ExplainUnawaited(trace_, *progress_, rules_)) Throw(*unawaited);
  if (first_thread_ == 0 && process.tick() > 1) throw MismatchError("mismatch: the program made no OpenCL call");
  if (trace_->integrity().state != Integrity::State::kComplete) {
    throw IncompleteTraceError(Format("{} is {}", Quote(trace_->path()), trace_->integrity().reason));
  }
  if (progress_->unchecked_bytes != 0) Warn(UncheckedRemark(progress_->unchecked_bytes, progress_->unchecked_calls));
}

uint64_t Replay::unchecked_bytes() {
  const Lock lock(mutex_);
  return progress_->unchecked_bytes;
}

}  // namespace cltape
