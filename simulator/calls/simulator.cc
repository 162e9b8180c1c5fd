// The way of a call: lock, find its handler, turn a refusal into an error, then run the callbacks that are due.
#include <array>
#include <filesystem>
#include <new>

#include "cltape/basic_simulator.h"
#include "cltape/own_calls.h"
#include "engine/run/engine.h"
#include "engine/run/program/coverage.h"
#include "model/device/version_text.h"
#include "model/state/call_notes.h"
#include "model/state/stale_handles.h"
#include "simulator/calls/handlers.h"
#include "simulator/calls/state.h"
#include "simulator/hazards/host_memory.h"
#include "simulator/hazards/reporter.h"
#include "simulator/objects/memory/svm_table.h"
#include "simulator/profiles/driver_rules.h"
#include "simulator/schedule/notifier.h"
#include "simulator/schedule/scheduler.h"

namespace cltape {
namespace sim {
namespace {

void CountReference(Request& request) {
  const ObjectKind kind = request.call.info().parameters[0].kind;
  if (request.call.At<void*>(0) == nullptr && request.call.info().category == Category::kRelease) {
    throw Refusal{InvalidHandleError(kind), "the handle is null", Refusal::Kind::kHarmless};
  }
  const std::shared_ptr<Object> object = request.LookupKind(request.call.At<void*>(0), kind, InvalidHandleError(kind));
  if (kind == ObjectKind::kDevice && !static_cast<Device&>(*object).parent) return;
  Registry& objects = request.state.objects;
  if (request.call.info().category == Category::kRetain) return objects.Retain(*object);
  if (object->references == 0) {
    request.ReportUseAfterRelease(*objects.Find(object->handle));
    Refuse(InvalidHandleError(kind), "the program has no reference to {} left", *object);
  }
  if (kind == ObjectKind::kQueue) request.state.scheduler->Flush(static_cast<Queue&>(*object));
  objects.Release(*object, request.site);
  if (object->references == 0) object->Released(request);
}

using HandlerTable = std::array<void (*)(Request&), kFunctionCount + 1>;

HandlerTable MakeHandlerTable() {
  HandlerTable table{};
  for (const FunctionInfo& info : kFunctions) {
    const bool counts = info.category == Category::kRetain || info.category == Category::kRelease;
    table[static_cast<size_t>(info.id)] = counts && !FreesSvm(info) ? CountReference : RefuseExtension;
  }
  for (const auto part :
       {PlatformHandlers,       DeviceHandlers, ContextHandlers,       QueueHandlers,         EventHandlers,
        MemoryHandlers,         BufferHandlers, ImageHandlers,         SamplerHandlers,       TransferHandlers,
        MappingHandlers,        SvmHandlers,    ProgramHandlers,       ProgramBuildHandlers,  KernelHandlers,
        KernelArgumentHandlers, LaunchHandlers, UnifiedMemoryHandlers, CommandBufferHandlers, MutableCommandHandlers,
        SemaphoreHandlers,      ImportHandlers, UnsimulatedHandlers}) {
    for (const Handler& handler : part()) table[static_cast<size_t>(handler.function)] = handler.run;
  }
  for (const FunctionInfo& info : kFunctions) {
    auto& handler = table[static_cast<size_t>(info.id)];
    if (handler == RefuseExtension) handler = table[static_cast<size_t>(info.like)];
  }
  return table;
}

// A real driver has no entry for a function that is newer than its platform, so the loader would crash.
void CheckVersion(const Request& request) {
  const FunctionInfo& info = request.call.info();
  const int version = request.state.platform->version;
  RequireWithinLimit(info.version <= version || info.extension || info.returns == Returns::kFunction,
                     CL_INVALID_OPERATION,
                     "it is a function of OpenCL {}, and the platform has {}. Check CL_PLATFORM_VERSION first",
                     VersionText(info.version), VersionText(version));
  RequireWithinLimit(!info.fetched || HasExtensionOf(request.state, info), CL_INVALID_OPERATION,
                     "it is a function of {}, which no device has. Check CL_DEVICE_EXTENSIONS first",
                     info.extension_name);
}

void Dispatch(Request& request) {
  try {
    CheckVersion(request);
    CheckDriverRules(request);
    RunHandler(request);
  } catch (const Refusal& refusal) {
    request.Fail(refusal.status, refusal.rule, refusal.kind);
  } catch (const std::bad_alloc&) {
    request.Fail(CL_OUT_OF_HOST_MEMORY, "the host has no memory left");
  } catch (const std::exception& error) {
    request.Fail(CL_OUT_OF_RESOURCES, error.what());
  }
}

// The program may change its working folder.
SimulatorOptions WithAbsolutePaths(SimulatorOptions options) {
  if (!options.coverage.empty()) options.coverage = std::filesystem::absolute(options.coverage);
  return options;
}

}  // namespace

void RunHandler(Request& request) {
  static const HandlerTable kHandlers = MakeHandlerTable();
  kHandlers[static_cast<size_t>(request.function())](request);
}

State::State(SimulatorOptions settings)
    : options(WithAbsolutePaths(std::move(settings))),
      reporter(std::make_shared<Reporter>(options)),
      host(std::make_unique<HostMemory>(reporter)),
      svm(std::make_unique<SvmTable>(reporter)),
      scheduler(std::make_unique<Scheduler>(*this)),
      notifier(std::make_unique<Notifier>(*this)) {}

// Objects that the program never released are destroyed without running their destructor callbacks.
State::~State() {
  notifier.reset();
  scheduler.reset();
  svm.reset();
  objects.ReleaseAll();
  objects.TakeDeferred();
}

engine::Engine& State::Engine() {
  if (!engine) engine = std::make_unique<engine::Engine>(options.compiler);
  return *engine;
}

void State::RunLeftoversUnlessBusy() {
  if (scheduler->IsRunningOnThisThread()) return;
  const std::unique_lock lock(mutex, std::try_to_lock);
  if (lock) RunLeftovers();
}

void State::RunLeftovers() {
  ending = true;
  scheduler->RunLeftovers();
  ending = false;
}

}  // namespace sim

BasicSimulator::BasicSimulator(std::vector<DeviceProfile> devices, SimulatorOptions options)
    : state_(std::make_shared<sim::State>(std::move(options))) {
  const SimulatorOptions& given = state_->options;
  if (!given.coverage.empty() && given.kernels != KernelRunner::kChecked)
    throw Error("only checked kernels have coverage");
  if (!given.coverage.empty()) engine::SumUpCoverage(given.coverage);
  AddPlatform(*state_, std::move(devices));
}

BasicSimulator::~BasicSimulator() { state_->notifier->Stop(); }

void BasicSimulator::Handle(Call& call) {
  if (RefuseStaleHandles(call)) return;
  sim::State& state = *state_;
  call.Return(nullptr);
  if (state.scheduler->IsRunningOnThisThread()) {
    state.reporter->NotSimulated(Format("a call of {} from inside a kernel", call.info().name));
    return call.Fail(CL_INVALID_OPERATION);
  }
  const CallPlace place = CallPlace::Here(call.function());
  const uint64_t number = CallNotes::Number();
  std::unique_lock lock(state.mutex);
  state.latest = {number != 0 ? number : state.latest.number + 1, call.function()};
  if (!OwnCalls::active()) state.reporter->NotePlace(state.latest.number, place);
  if (call.info().category != Category::kQuery) ++state.activity;
  sim::Request request(state, call, state.latest, lock);
  sim::Dispatch(request);
  state.notifier->Settle(lock);
}

void BasicSimulator::Define(const std::string& name, sim::KernelDefinition definition) {
  const std::lock_guard lock(state_->mutex);
  state_->definitions[name] = std::make_shared<const sim::KernelDefinition>(std::move(definition));
}

std::vector<Hazard> BasicSimulator::hazards() const { return state_->reporter->hazards(); }
void BasicSimulator::ClearHazards() { state_->reporter->Clear(); }

void BasicSimulator::CheckUnfinished() {
  if (state_->scheduler->IsRunningOnThisThread()) return;
  const std::lock_guard lock(state_->mutex);
  if (state_->engine && state_->options.kernels == KernelRunner::kChecked) state_->RunLeftovers();
  if (state_->engine && !state_->options.coverage.empty()) engine::SumUpCoverage(state_->options.coverage);
  state_->host->ReportUnawaited();
  state_->host->ReviewHostCopies();
}

Suspicions BasicSimulator::suspicions() {
  if (!state_->scheduler->IsRunningOnThisThread()) {
    const std::lock_guard lock(state_->mutex);
    state_->host->ReviewHostCopies();
  }
  return state_->reporter->suspicions();
}

void BasicSimulator::Verify() {
  if (!state_->scheduler->IsRunningOnThisThread()) {
    std::unique_lock lock(state_->mutex);
    state_->RunLeftovers();
    state_->notifier->Settle(lock);
  }
  CheckUnfinished();
  state_->reporter->JudgeBuilds();
  state_->reporter->ThrowFindings();
}

}  // namespace cltape
