#include "recorder/record/checkpoint/creation_calls.h"

#include <algorithm>
#include <array>
#include <iterator>

#include "model/effects/effects.h"
#include "model/effects/made_up_calls.h"

namespace cltape {
namespace {

std::shared_ptr<KeptCall> KeepCall(const TracedCall& call, const Step& step, const Object* subject) {
  auto kept = std::make_shared<KeptCall>(KeptCall{call});
  kept->call.entry_time = kept->call.result_time = std::nullopt;
  SetArgument(kept->call, Role::kCallback, {});
  SetArgument(kept->call, Role::kUserData, {});
  // A checkpoint gives a memory object its present contents, and so needs nothing that it was copied from.
  const int copied =
      (call[Param::kFlags].number & CL_MEM_COPY_HOST_PTR) != 0 ? call.info().Position(Param::kHostPtr) : -1;
  for (const Use& use : step.uses) {
    if (use.object.get() != subject && use.position != copied) kept->needs.push_back(use.object);
  }
  return kept;
}

// A clone's original may be gone, and of the kernels that were made all at once, some.
void KeepKernel(const CallRecord& call, const Step& step, KernelObject& kernel) {
  if (!kernel.parent) return;
  TracedCall creation{MadeUpCall(Function::kCreateKernel, {{Param::kProgram, Value::Object(kernel.parent->name)},
                                                           {Param::kKernelName, Value::Bytes(kernel.function_name)}})};
  creation.result = Value::Object(kernel.name);
  auto& made_by = kernel.Part<CreationCalls>();
  made_by.creation = std::make_shared<KeptCall>(KeptCall{creation, {}, {kernel.parent}, {kernel.name}});
  if (const ObjectPtr& original = step.Named(call, Param::kKernel))
    made_by.settings = original->Part<CreationCalls>().settings;
}

void KeepCreation(const TracedCall& call, const Step& step, HeldChunks chunks) {
  std::shared_ptr<KeptCall> kept;
  for (const ObjectPtr& object : step.created) {
    if (object->name.kind == ObjectKind::kEvent) continue;
    if (KernelObject* kernel = As<KernelObject>(object)) {
      KeepKernel(call, step, *kernel);
      continue;
    }
    if (!kept) kept = KeepCall(call, step, nullptr);
    if (object->origin == Object::Origin::kCreated && object->references != 0) kept->makes.push_back(object->name);
    object->Part<CreationCalls>().creation = kept;
  }
  if (kept) kept->chunks = std::move(chunks);
}

bool Replaces(const CallRecord& later, const CallRecord& earlier) {
  if (later.info().category == Category::kBuild) {
    return earlier.info().category == Category::kBuild &&
           (later[Param::kDeviceList].null() || later[Param::kDeviceList] == earlier[Param::kDeviceList]);
  }
  if (later.info().Has(Param::kArgIndex)) return later[Param::kArgIndex] == earlier[Param::kArgIndex];
  return later.function == earlier.function &&
         std::ranges::all_of(std::array{Param::kParamName, Param::kSpecId, Param::kProperties},
                             [&](Param key) { return later[key] == earlier[key]; });
}

void KeepSetting(const TracedCall& call, const Step& step, HeldChunks chunks) {
  const ObjectPtr& queue = step.Named(call, Param::kCommandQueue);
  const ObjectPtr& subject = queue ? queue : step.subject();
  if (!subject || subject->name.kind == ObjectKind::kEvent) return;
  std::vector<KeptPtr>& settings = subject->Part<CreationCalls>().settings;
  std::erase_if(settings, [&](const KeptPtr& earlier) { return Replaces(call, earlier->call); });
  const std::shared_ptr<KeptCall> kept = KeepCall(call, step, subject.get());
  kept->chunks = std::move(chunks);
  settings.push_back(kept);
}

// A command takes the arguments that its kernel has at that moment.
void KeepRecording(const TracedCall& call, const Step& step) {
  const ObjectPtr& buffer = step.subject();
  std::vector<KeptPtr>& settings = buffer->Part<CreationCalls>().settings;
  if (const ObjectPtr& kernel = step.Named(call, Param::kKernel)) {
    for (const KeptPtr& setting : kernel->Part<CreationCalls>().settings) {
      auto own = std::make_shared<KeptCall>(*setting);
      SetArgument(own->call, Param::kKernel, Value::Object(kernel->name));
      own->needs.push_back(kernel);
      settings.push_back(std::move(own));
    }
  }
  settings.push_back(KeepCall(call, step, buffer.get()));
}

void KeepMap(const TracedCall& call, const Step& step) {
  TracedCall& kept = step.command->Part<KeptMap>().call = call;
  kept.entry_time = kept.result_time = std::nullopt;
  SetArgument(kept, Param::kBlocking, Value::Number(1));
  SetArgument(kept, Param::kNumEvents, Value::Number(0));
  SetArgument(kept, Param::kEventList, {});
  SetArgument(kept, Param::kEvent, {});
  if (!kept.outputs.empty()) kept.outputs[call.info().Position(Param::kEvent)] = {};
}

}  // namespace

void LiveObjects::Follow(const TracedCall& call, const Step& step, HeldChunks chunks) {
  const FunctionInfo& info = call.info();
  for (const ObjectPtr& object : step.created) live_.emplace(object->name, object);
  for (const ObjectPtr& object : step.destroyed) live_.erase(object->name);
  for (const Use& use : step.uses) {
    if (use.adopts && call.succeeded()) live_.emplace(use.object->name, use.object);
  }
  if (info.category == Category::kRecord) return call.succeeded() ? KeepRecording(call, step) : void();
  if (!step.created.empty() && info.category != Category::kCommand) return KeepCreation(call, step, std::move(chunks));
  // A build that fails takes the place of the one before all the same.
  const bool built = info.category == Category::kBuild && info.returns == Returns::kStatus &&
                     (call.succeeded() || call.status == CL_BUILD_PROGRAM_FAILURE);
  const bool sets = info.category == Category::kSetting && call.succeeded() && !info.Has(Role::kCallback);
  if (built || sets) return KeepSetting(call, step, std::move(chunks));
  if (step.command && RuleOf(call.function).kind == EffectKind::kMap) KeepMap(call, step);
}

void LiveObjects::Clear() {
  for (const auto& [name, object] : live_) {
    if (CreationCalls* made_by = object->FindPart<CreationCalls>()) *made_by = {};
  }
  live_.clear();
}

}  // namespace cltape
