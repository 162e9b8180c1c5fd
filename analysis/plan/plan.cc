#include "analysis/plan/plan.h"

#include <algorithm>
#include <map>

#include "analysis/plan/plan_arguments.h"
#include "analysis/plan/plan_context.h"
#include "analysis/plan/plan_host_memory.h"
#include "analysis/plan/plan_launches.h"
#include "analysis/plan/plan_shared_memory.h"
#include "base/text/text.h"
#include "model/effects/made_up_calls.h"

namespace cltape {
namespace {

// A program can enqueue many transfers of one array, and a plan needs a block for each.
constexpr uint64_t kMaxHeldBytes = uint64_t{256} << 20;

// A hang or a crash is in one of these. The others lack their data until they return.
bool RunsWithoutResult(const CallRecord& call) {
  return IsLaunch(call.function) || call.info().category == Category::kWait || call.function == Function::kBuildProgram;
}

// For a command that has no effect here, but has a place in the order.
plan::Call MarkerFor(const plan::Call& command) {
  const CallRecord& record = command.record;
  plan::Call marker = plan::MadeUp(record.number, Function::kEnqueueMarkerWithWaitList,
                                   {{Param::kCommandQueue, record[Param::kCommandQueue]},
                                    {Param::kNumEvents, Value::Number(record[Param::kEventList].items.size())},
                                    {Param::kEventList, record[Param::kEventList]},
                                    {Param::kEvent, record[Role::kNewEvent]}});
  marker.record.outputs.resize(marker.record.arguments.size());
  marker.record.outputs.back() = record.Output(Role::kNewEvent);
  return marker;
}

// A plan has ordinary objects in their place.
bool HandsOverImports(Function function) {
  return function == Function::kEnqueueAcquireExternalMemObjectsKHR ||
         function == Function::kEnqueueReleaseExternalMemObjectsKHR;
}

}  // namespace

// Calls come in the order of their entries, which keeps every order that the program's threads agreed on.
class Plan::Impl {
 public:
  Impl(const TraceReader& trace, size_t process, PlanOptions options)
      : context_{trace, process, std::move(options)}, records_(trace.Records(process)) {}

  std::optional<plan::Action> Next() {
    for (;;) {
      if (std::optional<plan::Action> action = sequence_.Take()) return action;
      if (ended_) return std::nullopt;
      const std::optional<Record> record = records_.Next();
      if (!record) {
        ended_ = true;
        sequence_.FinishAll();
        sequence_.Abandon();
      } else if (const auto* call = std::get_if<TracedCall>(&record->body)) {
        sequence_.Serve(call->number);
        context_.late.Forget(sequence_.OldestPending(), record->tick);
        AddRecorded(*call);
      } else if (const auto* late = std::get_if<LateData>(&record->body)) {
        printed_ |= late->transfer.purpose == Purpose::kPrinted;
        shared_.Arrived(*late);
      } else if (const auto* callback = std::get_if<CallbackBegin>(&record->body)) {
        CalledBack(*callback);
      }
    }
  }

  const std::set<std::string>& used_edits() const { return context_.programs.used_edits(); }
  bool printed() const { return printed_; }

 private:
  const ObjectPtr& Find(ObjectName name) const { return sequence_.model().objects().Find(name); }

  void AddRecorded(const TracedCall& call) {
    const FunctionInfo& info = call.info();
    if (info.category == Category::kQuery) return Asked(call);
    if (info.parameters[0].kind == ObjectKind::kDevice) return;  // All devices are one here.
    if (!call.returned && !RunsWithoutResult(call)) return sequence_.Add(plan::Omission{"that never returned", 1});
    if (call.returned && !call.succeeded()) return sequence_.Add(plan::Omission{"that failed in the recording", 1});
    if (info.returns == Returns::kObject && call.result.null()) return;  // clSVMAlloc has no status.
    if (info.category == Category::kSetting && info.Has(Role::kCallback)) return Registered(call);
    if (call.function == Function::kCreateKernelsInProgram) return CreateKernels(call);
    plan::Call portable = plan::Portable(call);
    const Step step = sequence_.model().Begin(portable.record);
    if (!HasItsObjects(portable.record, step)) return;
    if (info.category == Category::kWait && IsBlocking(call) && step.gated()) return WaitLater(portable);
    const Effects effects = EffectsOf(call, step);
    if (info.category == Category::kCommand) return Enqueue(call, step, effects, std::move(portable));

    const ObjectPtr& queue = step.Named(call, Param::kCommandQueue);
    if (call.function == Function::kReleaseCommandQueue && queue && queue->references == 1) sequence_.Finish(queue);
    const auto code = context_.programs.Prepare(call, step, portable);
    const plan::HostMemory::Binding binding = host_.Bind(call, step, effects, portable);
    sequence_.Run(std::move(portable), [&](const Step& done) {
      plan::Programs::Remember(code, call, done);
      host_.Accepted(call, done, binding);
    });
    if (call.function == Function::kSetUserEventStatus) sequence_.ResumeWaits();
  }

  // False for a call that does no harm by its absence.
  bool HasItsObjects(const CallRecord& call, const Step& step) const {
    const Category category = call.info().category;
    for (const Use& use : step.uses) {
      const bool stale = !use.object->alive() || (category == Category::kRelease && use.object->references <= 0 &&
                                                  use.object->name.kind != ObjectKind::kContext);
      if (!use.adopts && (!stale || context_.options.simulated)) continue;
      if (category == Category::kRetain || category == Category::kRelease) return false;
      const std::string name = ToString(use.object->name);
      plan::Unsupported(call, use.adopts ? Format("no recorded call made {}, or it was released long before", name)
                                         : Format("it uses {} after its release; --sim says more", name));
    }
    for (const Value& made : {call.result, call.Output(Role::kNewEvent)}) {
      if (made.type == Value::Type::kObject && Find(made.object)) {
        plan::Contradiction(call, Format("{} exists already", ToString(made.object)));
      }
    }
    return true;
  }

  // Answers describe the recorded device. Only what they told the program about its commands matters.
  void Asked(const TracedCall& query) {
    if (!query.succeeded()) return;
    const bool timed = query.function == Function::kGetEventProfilingInfo && !query.Output(Role::kAnswer).null() &&
                       query[Role::kQuery].number >= CL_PROFILING_COMMAND_END;
    if (timed || PolledStatus(query) == CL_COMPLETE) sequence_.WaitFor(query[Param::kEvent].object);
    // The simulator lets a program use an object that it has released only if another object has told it the handle.
    const ObjectPtr& told = Find(query.Output(Role::kAnswer)[0].object);
    if (context_.options.simulated && told && told->references <= 0 && Find(query.arguments[0].object)) {
      sequence_.Run(plan::MadeUp(
          query.number, query.function,
          {{query.info().parameters[0].id, query.arguments[0]}, {Param::kParamName, query[Role::kQuery]}}));
    }
    if (query.function == Function::kGetProgramInfo) {
      context_.programs.NoteBinaries(query, Find(query[Param::kProgram].object));
    }
  }

  void Registered(const TracedCall& call) {
    const ObjectPtr& event = Find(call[Param::kEvent].object);
    if (As<EventObject>(event) == nullptr || event->references <= 0) return;
    sequence_.Retain(event->name);
    callbacks_[call.number] = event->name;
  }

  void CalledBack(const CallbackBegin& callback) {
    const auto event = callbacks_.extract(callback.call);
    if (!event) return;
    if (callback.status == CL_COMPLETE) sequence_.WaitFor(event.mapped());
    sequence_.Release(event.mapped());
  }

  // Each driver has its own order for them.
  void CreateKernels(const TracedCall& call) {
    for (const Value& kernel : call.Output(Role::kAnswer).items) {
      const auto description = std::ranges::find(call.descriptions, kernel.object, &Description::object);
      if (description == call.descriptions.end()) plan::Contradiction(call, "one of its kernels has no name");
      const Value name = Value::Bytes((*description)[CL_KERNEL_FUNCTION_NAME].bytes);
      TracedCall single{
          MadeUpCall(Function::kCreateKernel, {{Param::kProgram, call[Param::kProgram]}, {Param::kKernelName, name}})};
      single.number = call.number;
      single.result = kernel;
      AddRecorded(single);
    }
  }

  // In the recording, another thread set the user event.
  void WaitLater(const plan::Call& wait) {
    for (const Value& event : wait.record[Param::kEventList].items) sequence_.WaitFor(event.object);
    if (wait.record.function != Function::kFinish) return;
    plan::Call marker = MarkerFor(wait);
    const ObjectName event = sequence_.AskForEvent(marker);
    sequence_.Run(std::move(marker));
    sequence_.WaitFor(event);
    sequence_.Release(event);
  }

  void Enqueue(const TracedCall& call, const Step& step, const Effects& effects, plan::Call command) {
    const bool frees_in_callback = effects.kind == EffectKind::kFree && !call[Role::kCallback].null();
    const bool host_to_host = effects.kind == EffectKind::kCopy && effects.objects.empty();
    const bool replaced = frees_in_callback || host_to_host;
    const bool waits_later = IsBlocking(call) && (step.gated() || replaced);
    if (replaced) command = MarkerFor(command);
    if (waits_later && !replaced) plan::ArgumentOf(command.record, Role::kBlocking) = Value::Number(0);
    ObjectName event = command.record.Output(Role::kNewEvent).object;
    const bool own_event = !event && (waits_later || frees_in_callback);
    if (own_event) event = sequence_.AskForEvent(command);

    std::optional<plan::LaunchProbe> probe;
    plan::HostMemory::Binding binding;
    if (!replaced) {
      shared_.Prepare(call, step, effects);
      if (effects.kind == EffectKind::kLaunch) probe.emplace(context_, call, step, effects);
      binding = host_.Bind(call, step, effects, command);
    }
    if (const auto* kernel = As<KernelObject>(step.Named(call, Param::kKernel))) command.kernel = kernel->function_name;
    if (HandsOverImports(call.function)) command = MarkerFor(command);
    const plan::Area unmapped = effects.kind == EffectKind::kUnmap ? command.host : 0;
    const ObjectPtr queue = sequence_
                                .Run(std::move(command),
                                     [&](const Step& done) {
                                       sequence_.Close(unmapped);
                                       if (replaced) return;
                                       host_.Accepted(call, done, binding);
                                       plan::NoteWrites(effects);
                                     })
                                .queue;
    if (probe) probe->Conclude();

    if (frees_in_callback) {
      sequence_.Retain(event);
      callbacks_[call.number] = event;
    }
    if (waits_later) sequence_.WaitFor(event);
    if (own_event) sequence_.Release(event);
    if (context_.options.finish_each || sequence_.held_bytes() > kMaxHeldBytes) sequence_.Finish(queue);
  }

  plan::Context context_;
  plan::Sequence& sequence_ = context_.sequence;
  plan::HostMemory host_{context_};
  plan::SharedMemory shared_{context_};
  RecordStream records_;
  std::map<uint64_t, ObjectName> callbacks_;  // The event that each registration waits for, retained.
  bool ended_ = false;
  bool printed_ = false;
};

Plan::Plan(const TraceReader& trace, size_t process, PlanOptions options) {
  if (trace.header().no_data) {
    throw Error(Format("{} was recorded with --no-data, so it has neither kernels nor data to run", trace.path()));
  }
  impl_ = std::make_unique<Impl>(trace, process, std::move(options));
}

Plan::~Plan() = default;

void plan::Omission::AddTo(std::map<std::string, Omission>& sums) const {
  Omission& sum = sums[reason];
  sum = {reason, sum.calls + calls, sum.bytes + bytes, may_hide_fault};
}

std::string plan::Omission::Text() const {
  return (calls != 0 ? Plural(calls, "call") : ByteSize(bytes)) + ' ' + reason;
}

std::optional<plan::Action> Plan::Next() { return impl_->Next(); }

const std::set<std::string>& Plan::used_edits() const { return impl_->used_edits(); }

bool Plan::printed() const { return impl_->printed(); }

}  // namespace cltape
