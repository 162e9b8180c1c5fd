#include "recorder/record/recording.h"

#include <chrono>

#include "base/os/forks.h"
#include "base/os/process.h"
#include "base/text/text.h"
#include "cltape/own_calls.h"
#include "model/state/call_notes.h"
#include "recorder/data/build_inputs.h"
#include "recorder/record/checkpoint/late_start.h"
#include "recorder/record/device_timer.h"
#include "recorder/record/driver_queries.h"
#include "recorder/record/extension_filter.h"
#include "recorder/record/host/absence.h"
#include "recorder/record/host/native_kernel.h"
#include "recorder/record/host/unawaited_reads.h"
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

// A driver starts its threads in one of these.
bool StartsDriver(const FunctionInfo& info) {
  return info.id == Function::kGetDeviceIDs || info.result_kind == ObjectKind::kContext;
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

// What a call gives or gets of a program's code.
struct Recording::Code {
  std::vector<std::string> pieces;
  std::shared_ptr<const Origin> origin;  // Of its binaries.
  std::vector<std::pair<cl_device_id, std::string>> devices;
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
      notes_.Add(Note::Kind::kRemark, Format("{} was hidden from the program, as cltape can't record it", Quote(name)));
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
  if (closed_ || writer_.failed()) {
    Invoke(*top_, call);
    if (!options_.from_source) return;
    for (const std::string_view binary : AnsweredBinaries(call, driver_)) binaries_.Add(binary);
    return;
  }
  const FunctionInfo& info = call.info();
  ObjectTable& objects = model_.objects();
  TracedCall record;

  const std::chrono::nanoseconds absence = TakeAbsence();
  KernelOutput::Watch output(output_, call, callback_depth != 0);
  std::unique_lock lock(mutex_);
  if (absence.count() != 0) data_.Look(absence);
  if (first_call_ == kNotStarted) StartIfDue(call, lock);
  const bool written = first_call_ != kNotStarted;  // The start waits until no call is under way.
  HeldChunks held;
  const bool makes_code = MakesCode(info);
  const ChunkSink hold = [&](const Digest& digest, std::string_view bytes) {
    held.emplace(digest, bytes);
    if (written) data_.sink()(digest, bytes);
  };
  const ChunkSink& keep = written && !makes_code ? data_.sink() : hold;
  DecodeEntry(call, objects, record);
  if (record[Role::kArgument].bytes.size() == sizeof(void*)) {
    lock.unlock();
    const bool foreign = IsForeignMemoryArgument(driver_, record);
    lock.lock();
    if (foreign) NameForeignArgument(record, objects);
  }
  record.number = ++last_call_;
  record.entry_time = TimeOf(info);
  if (written) writer_.WriteEntry(record);
  const CallNotes notes(record.number, this);
  Step step = model_.Begin(record);
  DataRecorder::Plan plan = written ? data_.Before(record, step) : DataRecorder::Plan();
  const bool takes_snapshots = snapshots_ && written;
  Snapshotter::Plan snapshots;
  if (takes_snapshots) snapshots = snapshots_->Before(record, step, callback_depth != 0);
  if (info.category == Category::kBuild) AddIncludes(record, step, keep, notes_, driver_, lock);
  if (info.id == Function::kSetUserEventStatus) data_.Completed(SetUserEventEarly(record, step));
  std::shared_ptr<Registration> registration;
  const bool native = info.id == Function::kEnqueueNativeKernel && written;
  if (const Callback callback(call); callback || native) {
    registration = std::make_shared<Registration>(
        Registration{callback, record, step, native ? nullptr : Model::PinForCallback(record, step)});
  }
  if (native || UsesSvmAtomics(record)) output_.NoteHostTakesPart();
  if (written) output.Begin(record, step);
  Code code;
  if (record.AnswerInfo().type == AnswerType::kBinaries && step.subject()) {
    code.origin = step.subject()->Part<ProgramMaking>().code;
  }
  lock.unlock();

  ObservedCall observed(call);
  const auto to_driver = [&](Call& passed) {
    if (!registration) return Invoke(*top_, passed);
    native ? InvokeNative(passed, registration) : InvokeWithCallback(passed, registration);
  };
  const auto pass = [&](Call& passed) {
    output.active() ? output.Pass(passed, record, keep, to_driver) : to_driver(passed);
  };
  if (StartsDriver(info)) {
    const LibraryStart starting;
    pass(observed.call());
  } else if (snapshots.snapshots.empty() && snapshots.earlier.empty()) {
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
    for (const auto& [handle, name] : code.devices) {
      const ObjectPtr& device = objects.FindHandle(handle);
      record.descriptions.push_back(
          {device ? device->name : ObjectName{ObjectKind::kDevice}, {{CL_DEVICE_NAME, Value::Bytes(name)}}});
    }
    for (uint32_t slot = 0; native && slot <= record[Param::kMemObjects].items.size(); ++slot) {
      record.transfers.push_back({.purpose = Purpose::kNative, .slot = slot, .state = Transfer::State::kPending});
    }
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
    if (call.Has(Param::kStrings) && !code.pieces.empty() && !step.created.empty()) {
      step.created[0]->Part<ProgramSource>().text = std::move(code.pieces[0]);
    }
    if (makes_code) output_.NoteProgram(FollowMaking(record, step, held, code.origin));
    output.End(step);
    if (written) data_.After(record, step, plan, lock);
    notes_.AddLimitsOf(record, written ? plan.effects.unknown : EffectsOf(record, step).unknown);
  }
  if (takes_snapshots) snapshots_->After(record, step, snapshots, lock);
  written ? writer_.WriteResult(record) : late_start_->Leave(record, step, std::move(held));
  data_.Completed(Model::Learn(record, step));
  if (takes_snapshots) snapshots_->Collect(callback_depth != 0, lock);
  for (const ObjectPtr& object : step.destroyed) ForgetPieceHashes(*object);
  if (!data_.pending().empty()) NoteReturn(info.category >= Category::kBuild);
  // Objects and commands are only ever let go of under the lock.
  step = {};
  plan = {};
}

void Recording::StartIfDue(const Call& call, std::unique_lock<std::mutex>& lock) {
  const bool nested = callback_depth != 0 || CallNotes::NumberIn(this) != 0;
  if (!late_start_->Enter(call, nested, last_call_, lock)) return;
  first_call_ = last_call_ + 1;
  notes_.Release();
}

// What needs neither the lock nor the names of new objects.
void Recording::AskDriver(const Call& call, TracedCall& record, const Step& step, Code& code, const ChunkSink& keep) {
  for (const Use& use : step.uses) {
    if (use.adopts) AddDescription(driver_, use.object->name, use.object->handle, record);
  }
  code.pieces = DecodeCode(call);
  const Purpose purpose = call.Has(Param::kStrings) ? Purpose::kSource : Purpose::kBinary;
  for (uint32_t i = 0; i < code.pieces.size(); ++i) {
    record.transfers.push_back({.purpose = purpose, .slot = i, .data = MakeData(code.pieces[i], keep)});
  }
  if (call.function() == Function::kCreateProgramWithBinary) {
    code.origin = AddOriginOfLoaded(record, code.pieces, keep);
    if (!code.origin && binaries_.IsForeign(call)) {
      notes_.Tell(
          "the program loaded a kernel binary of unknown source, which a replay needs too. If it came from a cache, "
          "empty that and record again");
    }
  }
  const std::vector<std::string_view> binaries = AnsweredBinaries(call, driver_);
  for (uint32_t slot = 0; slot < binaries.size(); ++slot) {
    binaries_.Add(binaries[slot]);
    record.transfers.push_back({.purpose = Purpose::kAnswer, .slot = slot, .data = MakeData(binaries[slot], keep)});
  }
  if (!binaries.empty() && code.origin) AddOriginOfFetched(driver_, record, binaries, *code.origin, keep);
  if (OriginOf(record) != nullptr) {
    void* program = call.Has(Param::kProgram) ? call.Get<void*>(Param::kProgram) : call.result();
    code.devices = DevicesOfProgram(driver_, static_cast<cl_program>(program));
  }
  if (call.info().result_kind != ObjectKind::kContext) return;
  for (const DeviceInfo& device : DescribeDevices(driver_, static_cast<cl_context>(call.result()))) {
    writer_.Write(device);
    const std::lock_guard lock(mutex_);
    data_.NoteDevice(device);
  }
}

void Recording::DescribeResults(TracedCall& record, std::unique_lock<std::mutex>& lock) {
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

// The function may use what earlier commands have brought to the host.
void Recording::InvokeNative(Call& call, const std::shared_ptr<Registration>& registration) {
  const auto around = [self = shared_from_this(), registration, depth = ForkDepth()](const std::vector<char*>& memory,
                                                                                     const std::function<void()>& run) {
    if (depth != ForkDepth() || self->closed_) return run();
    const TracedCall& entry = registration->entry;
    std::unique_lock lock(self->mutex_);
    self->data_.Completed(LearnFromCallback(entry, registration->step, CL_RUNNING, self->data_.pending()));
    self->writer_.Write(LateData{entry.number, {.purpose = Purpose::kNative}});
    const auto capture = [&](uint32_t i) {
      const ObjectPtr& object = registration->step.Find(entry[Param::kMemObjects][i].object);
      const uint64_t size = As<Memory>(object) != nullptr ? As<Memory>(object)->size : 0;
      return Capture({memory[i], Region::Line(0, size), object}, {}, nullptr, self->data_.sink());
    };
    std::vector<Data> before;
    for (uint32_t i = 0; i < memory.size(); ++i) before.push_back(capture(i).data);
    lock.unlock();
    ++callback_depth;
    run();
    --callback_depth;
    lock.lock();
    for (uint32_t i = 0; i < memory.size(); ++i) {
      Transfer after = capture(i);
      after.purpose = Purpose::kNative;
      after.slot = i + 1;
      after.baseline = std::move(before[i]);
      self->writer_.Write(LateData{entry.number, after});
    }
    registration->step = {};
  };
  InvokeNativeKernel(*top_, call, around);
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
  ++callback_depth;
  {
    const OwnCalls programs(false);
    registration.callback(note);
  }
  --callback_depth;
  lock.lock();
  written ? writer_.Write(CallbackEnd{entry.number}) : late_start_->EndCallback();
  if (registration.subject) model_.objects().Unpin(std::exchange(registration.subject, nullptr));
  registration.step = {};
}

void Recording::NoteExit(int status) {
  const uint64_t inside_call = CallNotes::NumberIn(this);
  if (timer_ && inside_call == 0) timer_->Collect();
  std::unique_lock lock(mutex_);
  if (first_call_ == kNotStarted) late_start_->GiveUp(last_call_);
  if (snapshots_ && inside_call == 0) {
    snapshots_->Collect(callback_depth != 0, lock);
    for (const std::string& name : snapshots_->NeverLaunched()) {
      notes_.Tell(Format("no launch of a kernel {} was recorded, so it has no snapshots", Quote(name)));
    }
  }
  if (const size_t reads = inside_call == 0 ? StoreUnawaitedReads(driver_, data_, lock) : 0; reads != 0) {
    notes_.Add(Note::Kind::kLimit,
               Format("the program never waited for {}, and cltape can't tell what arrived", Plural(reads, "read")));
  }
  writer_.Write(Exit{status, inside_call});
}

void Recording::Close() {
  if (closed_.exchange(true)) return;
  NoteExit(0);
  if (snapshots_) {
    std::unique_lock lock(mutex_);
    snapshots_->Drop(lock);
  }
  writer_.Close();
}

}  // namespace cltape
