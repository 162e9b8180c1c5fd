#include "recorder/record/recording.h"

#include <chrono>

#include "base/os/forks.h"
#include "base/os/process.h"
#include "base/text/text.h"
#include "cltape/own_calls.h"
#include "model/places/call_place.h"
#include "model/state/call_notes.h"
#include "recorder/record/checkpoint/late_start.h"
#include "recorder/record/device_timer.h"
#include "recorder/record/driver_queries.h"
#include "recorder/record/extension_filter.h"
#include "recorder/record/host/absence.h"
#include "recorder/record/host/unawaited_reads.h"
#include "recorder/record/programs/code_call.h"
#include "recorder/record/programs/included_files.h"
#include "recorder/record/programs/version_suffix.h"
#include "recorder/record/snapshotter.h"
#include "recorder/record/trace_header.h"

namespace cltape {
namespace {

constexpr uint64_t kNotStarted = UINT64_MAX;

// How many of the program's callbacks this thread is in.
thread_local constinit int callback_depth = 0;

// A clock read costs more than most calls.
std::optional<uint64_t> TimeOf(const FunctionInfo& info) {
  if (info.category < Category::kBuild) return std::nullopt;
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void AsCallback(const std::function<void()>& function) {
  ++callback_depth;
  {
    const OwnCalls programs(false);
    function();
  }
  --callback_depth;
}

// The event's commands may start, and their callbacks run, before the driver returns.
std::vector<CommandPtr> SetUserEventEarly(const CallRecord& record, const Step& step) {
  const EventObject* event = As<EventObject>(step.Named(record, Param::kEvent));
  if (event == nullptr || event->parent || !event->command) return {};
  return Command::SetStatus(event->command, static_cast<cl_int>(record[Param::kExecutionStatus].number));
}

}  // namespace

struct Recording::Registration {
  Callback callback;
  TracedCall entry;
  Step step;
  ObjectPtr subject;  // The object whose handle the callback gets.
  bool returned = false;
};

Recording::Recording(Backend& driver, const std::string& path, uint64_t run, const RecordOptions& options)
    : driver_(driver),
      options_(options),
      writer_(path, run, HeaderOfRecording(ProgramName(), options),
              {ProgramName(), static_cast<uint64_t>(ThisProcessId()), static_cast<uint64_t>(ParentProcessId())},
              options.on_failure, options.max_size.value_or(UINT64_MAX)),
      data_(writer_, model_.objects()),
      first_call_(options.start_at_launch != 0 || options.start_at_signal != 0 ? kNotStarted : 0),
      notes_(
          writer_, [this] { return CallNotes::NumberIn(this); }, first_call_ == kNotStarted) {
  suffix_ = std::make_unique<VersionSuffix>(driver);
  top_ = suffix_.get();
  if (!options.passthrough) {
    filter_ = std::make_unique<ExtensionFilter>(*top_, [this](const std::string& name) {
      const std::string text = Format("{} was hidden from the program, as cltape can't record it", Quote(name));
      // System SVM is a device's ability, which few programs use and most ask about.
      name.starts_with("CL_") ? notes_.Add(Note::Kind::kRemark, text) : notes_.Tell(text);
    });
    top_ = filter_.get();
  }
  if (options.timing) {
    timer_ = std::make_unique<DeviceTimer>(
        *top_, [this] { return CallNotes::NumberIn(this); },
        [this](const DeviceTimes& times) {
          if (times.call >= first_call_) writer_.Write(times);
        });
    top_ = timer_.get();
  }
  if (options.snapshots || !options.snapshot_kernels.empty()) {
    snapshots_ = std::make_unique<Snapshotter>(driver_, writer_, data_, options.snapshot_kernels,
                                               [this](const std::string& text) { notes_.Tell(text); });
  }
  if (first_call_ == kNotStarted) {
    late_start_ = std::make_unique<LateStart>(driver_, writer_, data_, model_.objects(), options);
  }
}

Recording::~Recording() = default;

void Recording::Handle(Call& call) {
  if (options_.from_source && binaries_.IsForeign(call)) return BinaryOrigins::Refuse(call);
  if (closed_ || writer_.failed() || RecordingMutex::HeldHere()) {
    Invoke(*top_, call);
    if (!options_.from_source) return;
    for (const std::string_view binary : AnsweredBinaries(call, driver_)) binaries_.Add(binary);
    return;
  }
  const std::optional<std::chrono::nanoseconds> absence = TakeAbsence();
  const bool may_log = call.function() == Function::kSetKernelArg && first_call_ != kNotStarted && !options_.stacks &&
                       (!absence || absence->count() == 0);
  if (!may_log || !arguments_.Record(call, driver_))
    return HandleWithLock(call, absence.value_or(std::chrono::nanoseconds()));
  if (absence) NoteReturn();
}

// Without the timer, the layers beneath change only what platforms and devices say of themselves.
Backend& Recording::Beneath(const Call& call) const {
  const bool describes = call.function() == Function::kGetPlatformInfo || call.function() == Function::kGetDeviceInfo ||
                         call.info().returns == Returns::kFunction;
  return describes || timer_ ? *top_ : driver_;
}

void Recording::HandleWithLock(Call& call, std::chrono::nanoseconds absence) {
  const FunctionInfo& info = call.info();
  ObjectTable& objects = model_.objects();
  TracedCall record;
  if (options_.stacks) record.place = CallPlace::Here(info.id).Text();

  const bool launches = IsLaunch(info.id);
  if (launches) DriverOutput::Refresh();
  std::unique_lock lock(mutex_);  // Before the step, since objects and commands are only ever let go of under it.
  if (launches && !output_) ListenToDriver();
  if (absence.count() != 0) data_.Look(absence);
  if (first_call_ == kNotStarted) StartIfDue(call, lock);
  const bool written = first_call_ != kNotStarted;  // The start waits until no call is under way.
  HeldChunks held;
  const ChunkSink hold = [&](const Digest& digest, std::string_view bytes) {
    held.emplace(digest, bytes);
    if (written) data_.sink()(digest, bytes);
  };
  const ChunkSink& keep = written && !MakesCode(info) ? data_.sink() : hold;
  DecodeEntry(call, objects, record);
  if (MayBeHandle(record[Role::kArgument].bytes)) {
    lock.unlock();
    const bool foreign = IsForeignMemoryArgument(driver_, record);
    lock.lock();
    if (foreign) NameForeignArgument(record, objects);
  }
  record.number = ++last_call_;
  record.entry_time = TimeOf(info);
  if (written) writer_.WriteEntry(record);
  if (written && CanPrint(info)) last_work_ = record.number;
  const CallNotes notes(record.number, this);
  Step step = model_.Begin(record);
  if (RuleOf(info.id).kind == EffectKind::kCopy) natives_.AwaitEarlier(driver_, step, lock);
  DataRecorder::Plan plan = written ? data_.Before(record, step) : DataRecorder::Plan();
  const bool takes_snapshots = snapshots_ && written;
  Snapshotter::Plan snapshots;
  if (takes_snapshots) snapshots = snapshots_->Before(record, step, callback_depth != 0);
  if (info.category == Category::kBuild) AddIncludes(record, step, keep, notes_, driver_, lock);
  if (info.id == Function::kSetUserEventStatus) data_.Completed(SetUserEventEarly(record, step));
  std::shared_ptr<Registration> registration;
  if (const Callback callback(call); callback) {
    registration =
        std::make_shared<Registration>(Registration{callback, record, step, Model::PinForCallback(record, step)});
  }
  NativeRecorder::KernelPtr native;
  if (info.id == Function::kEnqueueNativeKernel && written)
    native = std::make_shared<NativeRecorder::Kernel>(NativeRecorder::Kernel{record, step});
  CodeCall code(record, step);
  lock.unlock();

  ObservedCall observed(call);
  const auto pass = [&](Call& passed) {
    if (native) return natives_.Pass(*top_, passed, native, shared_from_this(), AsCallback);
    registration ? InvokeWithCallback(passed, registration) : Invoke(Beneath(passed), passed);
  };
  if (snapshots.snapshots.empty() && snapshots.earlier.empty()) {
    pass(observed.call());
  } else {
    snapshots_->Pass(observed.call(), snapshots, pass);
  }
  observed.Finish();
  record.result_time = TimeOf(info);
  if (call.status() == CL_SUCCESS) AskDriver(observed.call(), record, step, code, keep);

  lock.lock();
  if (registration) {
    record.result = registration->entry.result;
    registration->returned = true;
  }
  DecodeOutcome(observed, objects, record);
  if (record.succeeded()) {
    DescribeResults(record, lock);
    code.DescribeDevices(record, objects);
    for (const Description& description : record.descriptions) {
      if (const ObjectPtr& object = step.Find(description.object)) Describe(*object, description);
    }
    if (record.Output(Role::kAnswer).type == Value::Type::kPointer && record.AnswerInfo().type == AnswerType::kCode) {
      record.transfers.push_back({.purpose = Purpose::kAnswer, .data = MakeData(observed.answer(), keep)});
    }
    if (written) data_.Accepted(record, step, plan, lock);
  } else if (info.category != Category::kBuild) {
    record.transfers.clear();
  }
  model_.End(record, step);
  if (record.succeeded()) {
    code.End(record, step, held);
    if (written) data_.After(record, step, plan, lock);
    if (native) natives_.Enqueued(record, step, native);
    notes_.AddLimitsOf(record, step, written ? plan.effects.unknown : EffectsOf(record, step).unknown);
  }
  if (takes_snapshots) snapshots_->After(record, step, snapshots, lock);
  written ? writer_.WriteResult(record) : late_start_->Leave(record, step, std::move(held));
  data_.Completed(Model::Learn(record, step));
  if (takes_snapshots) snapshots_->Collect(callback_depth != 0, lock);
  for (const ObjectPtr& object : step.destroyed) ForgetPieceHashes(*object);
  if (!data_.pending().empty()) NoteReturn(record);
}

void Recording::ListenToDriver() {
  output_.emplace([weak = weak_from_this(), depth = ForkDepth()](std::string_view text, PrintedBy by) {
    const std::shared_ptr<Recording> self = depth == ForkDepth() ? weak.lock() : nullptr;
    if (!self) return;
    const std::lock_guard lock(self->mutex_);
    if (self->last_work_ == 0) return;
    self->writer_.Write(LateData{
        self->last_work_,
        {.purpose = Purpose::kPrinted, .slot = static_cast<uint32_t>(by), .data = MakeData(text, self->data_.sink())}});
  });
}

void Recording::StartIfDue(const Call& call, RecordingLock& lock) {
  const bool nested = callback_depth != 0 || CallNotes::NumberIn(this) != 0;
  if (!late_start_->Enter(call, nested, last_call_, lock)) return;
  first_call_ = last_call_ + 1;
  notes_.Release();
}

// What needs neither the lock nor the names of new objects.
void Recording::AskDriver(const Call& call, TracedCall& record, const Step& step, CodeCall& code,
                          const ChunkSink& keep) {
  for (const Use& use : step.uses) {
    if (use.adopts) AddDescription(driver_, use.object->name, use.object->handle, record);
  }
  code.AskDriver(driver_, call, record, keep, binaries_, notes_);
  if (call.info().result_kind != ObjectKind::kContext) return;
  for (const DeviceInfo& device : DescribeDevices(driver_, static_cast<cl_context>(call.result()))) {
    writer_.Write(device);
    const std::lock_guard lock(mutex_);
    data_.NoteDevice(device);
  }
}

void Recording::DescribeResults(TracedCall& record, RecordingLock& lock) {
  const std::vector<Value> objects = ResultsToDescribe(record);
  if (objects.empty()) return;
  lock.unlock();
  for (const Value& object : objects) AddDescription(driver_, object.object, object.pointer, record);
  lock.lock();
}

void Recording::InvokeWithCallback(Call& call, const std::shared_ptr<Registration>& registration) {
  InvokeIntercepted(*top_, call,
                    [self = shared_from_this(), registration, depth = ForkDepth()](const Notification& note) {
                      if (depth != ForkDepth() || self->closed_) return registration->callback(note);
                      self->Notify(*registration, note);
                    });
}

void Recording::Notify(Registration& registration, const Notification& note) {
  TracedCall& entry = registration.entry;
  std::unique_lock lock(mutex_);
  if (!registration.returned) model_.NameLinkedProgram(entry, registration.step, note.handle);
  data_.Completed(LearnFromCallback(entry, registration.step, note.status, data_.pending()));
  CallbackBegin begin{entry.number, note.status, note.error_text != nullptr ? note.error_text : ""};
  if (note.private_info != nullptr)
    begin.private_info.assign(static_cast<const char*>(note.private_info), note.private_size);
  begin.inside_call = CallNotes::NumberIn(this);
  const bool written = entry.number >= first_call_;
  written ? writer_.Write(begin) : late_start_->BeginCallback();
  lock.unlock();
  AsCallback([&] { registration.callback(note); });
  lock.lock();
  written ? writer_.Write(CallbackEnd{entry.number}) : late_start_->EndCallback();
  if (registration.subject) model_.objects().Unpin(std::exchange(registration.subject, nullptr));
  registration.step = {};
}

void Recording::NoteExit(int status) {
  if (RecordingMutex::HeldHere()) return;
  const uint64_t inside_call = CallNotes::NumberIn(this);
  std::unique_lock lock(mutex_);
  if (timer_ && inside_call == 0) {
    lock.unlock();
    timer_->Collect();
    lock.lock();
  }
  if (first_call_ == kNotStarted) late_start_->GiveUp(last_call_);
  if (snapshots_ && inside_call == 0) {
    snapshots_->Collect(callback_depth != 0, lock);
    for (const std::string& name : snapshots_->NeverLaunched()) {
      notes_.Tell(Format("no launch of a kernel {} was recorded, so it has no snapshots", Quote(name)));
    }
  }
  if (const auto absence = TakeAbsence(); absence && absence->count() != 0) data_.Look(*absence);
  if (const size_t count = inside_call == 0 ? StoreUnawaitedReads(driver_, data_, lock) : 0; count != 0) {
    notes_.Add(
        Note::Kind::kLimit,
        Format("the program never waited for {} whose results it may have used, and cltape can't tell what arrived",
               Plural(count, "command")));
  }
  writer_.Write(Exit{status, inside_call});
}

void Recording::Close() {
  if (RecordingMutex::HeldHere() || closed_.exchange(true)) return;
  NoteExit(0);
  std::unique_lock lock(mutex_);
  arguments_.Close();
  if (snapshots_) snapshots_->Drop(lock);
  lock.unlock();
  writer_.Close();
}

}  // namespace cltape
