#include "recorder/match/lineage.h"

#include <algorithm>
#include <utility>

#include "recorder/match/recorded_call.h"

namespace cltape {
namespace {

Object& RootOf(const ObjectPtr& object) {
  Memory* memory = As<Memory>(object);
  return memory != nullptr ? memory->root() : *object;
}

// A thread may complete a user event before a command is made to wait for it, or after, to the same effect.
Access AccessOf(const CallRecord& call, const Use& use) {
  if (use.object->name.kind == ObjectKind::kKernel) return Access::kNames;  // Its settings are in each launch's key.
  const bool user_event = use.object->name.kind == ObjectKind::kEvent && !use.object->parent;
  const bool completes =
      call.function == Function::kSetUserEventStatus && call[Param::kExecutionStatus].number == CL_COMPLETE;
  return user_event && (completes || call.info().category == Category::kCommand) ? Access::kReads : use.access;
}

// A program may use a context, a queue or a program that only its children keep alive.
bool IsUsedAfterRelease(const Object& object) {
  const ObjectKind kind = object.name.kind;
  const bool held_by_children = kind == ObjectKind::kContext || kind == ObjectKind::kQueue ||
                                kind == ObjectKind::kProgram || kind == ObjectKind::kDevice ||
                                kind == ObjectKind::kBuffer;
  return held_by_children ? !object.alive() : object.references == 0 && object.pins == 0;
}

void AddValue(Hasher& hasher, const Value& value, const Step& step, bool with_bytes) {
  hasher.Add(static_cast<uint64_t>(value.type) | (value.items.size() + value.bytes.size()) << 8);
  if (value.type == Value::Type::kNumber || value.type == Value::Type::kAddress) hasher.Add(value.number);
  if (value.object) hasher.Add(HistoryOf(*step.Find(value.object)).birth);
  if (with_bytes && !value.bytes.empty()) hasher.Add(value.bytes);
  for (const Value& item : value.items) AddValue(hasher, item, step, with_bytes);
}

bool IsKernelValue(const ParameterInfo& parameter) {
  return parameter.id == Param::kArgValue || parameter.id == Param::kArgSize;
}

// Which uses are of the same object, the same bytes or the same context. Alike objects hide that.
void AddAliasing(Hasher& hasher, std::span<const Use* const> uses, int skipped_position) {
  constexpr size_t kLookBack = 64;
  for (size_t i = 0; i < uses.size(); ++i) {
    const ObjectPtr& object = uses[i]->object;
    if (uses[i]->position == skipped_position) continue;
    uint64_t same = 0;
    uint64_t same_root = 0;
    uint64_t same_context = 0;
    for (size_t j = i - std::min(i, kLookBack); j < i; ++j) {
      const ObjectPtr& other = uses[j]->object;
      if (other == object) same = i - j;
      if (&RootOf(other) == &RootOf(object)) same_root = i - j;
      if (object->context && (other->context == object->context || other == object->context)) same_context = i - j;
    }
    hasher.Add(same | same_root << 8 | same_context << 16 | uint64_t{IsUsedAfterRelease(*object)} << 24);
  }
}

bool HasPlainWaits(const CallRecord& call, const Step& step) {
  if (call.info().category < Category::kCommand) return false;
  const Value& list = call[Param::kEventList];
  const uint64_t count = call[Param::kNumEvents].number;
  const bool needs_one = call.function == Function::kWaitForEvents || call.function == Function::kEnqueueWaitForEvents;
  if (list.null()) return count == 0 && !needs_one;
  const int position = call.info().Position(Param::kEventList);
  const auto is_valid = [&](const Use& use) {
    return use.position == position && !use.adopts && use.object->name.kind == ObjectKind::kEvent &&
           !IsUsedAfterRelease(*use.object) &&
           use.object->context == (step.queue ? step.queue : step.subject())->context;
  };
  return count != 0 && std::cmp_equal(std::ranges::count_if(step.uses, is_valid), count);
}

// A driver refuses a list there, so what follows may be anything.
Value UpToImpossibleName(Value properties) {
  for (size_t i = 0; i < properties.items.size(); i += 2) {
    if (properties[i].type == Value::Type::kNumber && properties[i].number >= UINT32_MAX)
      properties.items.resize(i + 1);
  }
  return properties;
}

bool IsZeroOffset(const ParameterInfo& parameter, const Value& value) {
  return parameter.id == Param::kGlobalWorkOffset && value.type == Value::Type::kList &&
         std::ranges::all_of(value.items, [](const Value& item) { return item.number == 0; });
}

void AddResultObjects(const Value& value, std::vector<ObjectName>& names) {
  if (value.object) names.push_back(value.object);
  for (const Value& item : value.items) AddResultObjects(item, names);
}

void AdvanceLane(History& queue, const RecordedCall& recorded, uint64_t owner) {
  // A thread keeps to its own lane, and takes over another's only to go on with it.
  auto lane = std::ranges::find_if(
      queue.lanes, [&](const Lane& one) { return one.owner == owner && one.tip == recorded.lane_before; });
  if (lane == queue.lanes.end()) lane = std::ranges::find(queue.lanes, recorded.lane_before, &Lane::tip);
  if (lane == queue.lanes.end()) lane = std::ranges::find(queue.lanes, owner, &Lane::owner);
  if (lane == queue.lanes.end()) lane = queue.lanes.emplace(lane);
  *lane = {recorded.identity, recorded.thread, owner};
  queue.shared = recorded.shares_queue;
}

}  // namespace

void Hasher::Condense() {
  const Digest so_far = Finish();
  words_[0] = so_far.low;
  words_[1] = so_far.high;
  size_ = 2;
}

Hasher& Hasher::Add(const Data& data) {
  Add(data.size).Add(data.bytes);
  for (const Digest& chunk : data.chunks) Add(chunk);
  return *this;
}

Digest Hasher::Finish() const { return Hash({reinterpret_cast<const char*>(words_.data()), size_ * sizeof(uint64_t)}); }

History& HistoryOf(Object& object) {
  if (auto* history = object.FindPart<History>()) return *history;
  // Platforms and devices are never alike. Nothing is known to tell foreign objects apart.
  auto& history = object.Part<History>();
  const bool found = object.origin == Object::Origin::kFound;
  history.birth = Hasher().Add(static_cast<uint64_t>(object.name.kind)).Add(found ? object.name.number : 0).Finish();
  history.state = history.birth;
  return history;
}

void SetCode(Object& program, const ProgramCode& code) {
  const Digest context = program.context ? HistoryOf(*program.context).birth : Digest{};
  const Digest state = Hasher().Add(context).Add(code.code).Add(uint64_t{code.awaits_build}).Finish();
  HistoryOf(program) = {.birth = state, .state = state, .code = code, .respaced = HistoryOf(program).respaced};
}

CodeOfPrograms CodeIn(const Step& step) {
  return [&step](ObjectName name) { return name ? HistoryOf(*step.Find(name)).code : ProgramCode{}; };
}

History& ContentHistory(const Use& use) { return HistoryOf(RootOf(use.object)); }

void NoteCommand(Conflicts& conflicts, const Step& step, const RecordedCall& recorded, Access access,
                 const Unordered& unordered) {
  conflicts.Add(
      {step.command, step.queue->name, recorded.id, {recorded.call.number, recorded.call.function}, unordered.none()},
      access, !As<QueueObject>(step.queue)->out_of_order());
}

bool IsOrdered(const CallRecord& call) {
  const Category category = call.info().category;
  // Asking only how many kernels or sub-devices there would be makes none.
  if (category == Category::kCreate && call.info().Has(Role::kAnswer)) return !call[Role::kAnswer].null();
  return category != Category::kQuery && category != Category::kRetain && category != Category::kRelease;
}

bool IsOnlyOrder(const CallRecord& call, const ParameterInfo& parameter, const Keys& keys) {
  return parameter.role == Role::kBlocking ||
         (parameter.role == Role::kNewEvent && call.function != Function::kEnqueueMarker) ||
         (keys.plain_waits && (parameter.id == Param::kEventList || parameter.id == Param::kNumEvents));
}

Keys KeysOf(const CallRecord& call, const Step& step) {
  const FunctionInfo& info = call.info();
  Hasher hasher;
  Hasher value;
  Keys keys{.plain_waits = HasPlainWaits(call, step)};
  hasher.Add(static_cast<uint64_t>(info.id) | uint64_t{keys.plain_waits} << 16);
  for (size_t i = 0; i < call.arguments.size(); ++i) {
    const Role role = info.parameters[i].role;
    if (IsOnlyOrder(call, info.parameters[i], keys)) continue;
    if (IsZeroOffset(info.parameters[i], call.arguments[i])) {
      AddValue(hasher, Value(), step, true);
    } else if (role == Role::kProperties) {
      AddValue(hasher, UpToImpossibleName(call.arguments[i]), step, true);
    } else if (IsKernelValue(info.parameters[i])) {
      AddValue(value, call.arguments[i], step, false);
    } else if (role == Role::kUserData) {
      // It matters to OpenCL only in that it must be null where there is no callback.
      hasher.Add(uint64_t{call[Role::kCallback].null() && !call.arguments[i].null()});
    } else if (role == Role::kCode) {
      hasher.Add(uint64_t{call.arguments[i].null() && info.parameters[i].id != Param::kLengths});
    } else if (role != Role::kOptions && role != Role::kAnswerSize) {
      AddValue(hasher, call.arguments[i], step, true);
    }
  }
  const ObjectPtr& kernel = step.Named(call, Param::kKernel);
  if (kernel && info.category != Category::kSetting) {
    for (const auto& [index, setter] : HistoryOf(*kernel).arguments) hasher.Add(setter->id);
  }
  std::vector<const Use*> uses;
  uses.reserve(step.uses.size());
  for (const Use& use : step.uses) {
    if (!keys.Counts(use)) continue;
    uses.push_back(&use);
    if (use.object->name.kind == ObjectKind::kEvent) hasher.Add(HistoryOf(*use.object).birth);
  }
  keys.shape = hasher.Finish();
  if (info.Has(Param::kArgValue)) keys.value = value.Finish();
  AddAliasing(hasher, uses, info.Has(Param::kArgValue) ? info.Position(Param::kArgValue) : -2);
  for (const Use* use : uses) {
    const Access access = AccessOf(call, *use);
    if (access != Access::kNames) hasher.Add(ContentHistory(*use).state);
    if (access == Access::kWrites) hasher.Add(ContentHistory(*use).readers);
  }
  keys.key = hasher.Finish();
  return keys;
}

bool IsPlainWait(const CallRecord& call, const Step& step, const Keys& keys) {
  const FunctionInfo& info = call.info();
  if (!keys.plain_waits || info.fetched || (info.category != Category::kWait && !OnlyOrders(info.id))) return false;
  if (info.id == Function::kEnqueueMarker && call[Role::kNewEvent].null()) return false;
  if (info.Has(Param::kCommandQueue) && (!step.queue || step.uses[0].adopts || !step.queue->alive())) return false;
  return std::ranges::none_of(step.uses, [&](const Use& use) { return use.object != step.queue && keys.Counts(use); });
}

uint64_t SettingOf(const CallRecord& call) {
  return call.info().Has(Param::kArgIndex) ? call[Param::kArgIndex].number : call[Param::kParamName].number << 32;
}

Digest QueryKey(const CallRecord& call, const Step& step, QueryKeyParts parts) {
  const FunctionInfo& info = call.info();
  Hasher hasher;
  hasher.Add(static_cast<uint64_t>(info.id) | uint64_t{parts.form} << 16 | uint64_t{parts.epoch} << 17);
  for (size_t i = 0; i < call.arguments.size(); ++i) {
    const Role role = info.parameters[i].role;
    const bool is_form = role == Role::kCapacity || role == Role::kAnswer || role == Role::kAnswerSize;
    // The recorder learns the size of each answer, whether or not the program asks for it.
    if (role == Role::kAnswerSize && info.Has(Role::kQuery) && !call[Role::kAnswer].null()) continue;
    if (parts.form || !is_form) AddValue(hasher, call.arguments[i], step, true);
  }
  for (const Use& use : step.uses) {
    const Object& object = *use.object;
    hasher.Add(
        uint64_t{info.category == Category::kQuery ? !object.alive() && object.pins == 0 : object.references == 0});
  }
  if (!parts.epoch || step.uses.empty()) return hasher.Finish();

  const ObjectPtr& subject = step.uses[0].object;
  const ObjectKind kind = subject->name.kind;
  const uint64_t query = call[Role::kQuery].number;
  if (kind == ObjectKind::kProgram || kind == ObjectKind::kQueue || kind == ObjectKind::kCommandBuffer) {
    if (info.category != Category::kRetain && info.category != Category::kRelease)
      hasher.Add(HistoryOf(*subject).state);
  }
  if (const KernelObject* kernel = As<KernelObject>(subject); kernel != nullptr && query == CL_KERNEL_LOCAL_MEM_SIZE) {
    for (const auto& [index, argument] : kernel->settings.arguments) {
      if (argument.value.null()) hasher.Add(index).Add(argument.size);
    }
  }
  if (const Memory* memory = As<Memory>(subject); memory != nullptr && query == CL_MEM_MAP_COUNT) {
    hasher.Add(memory->mappings.size());
  }
  if (info.Has(Role::kQuery) && call.AnswerInfo().changes && call.AnswerInfo().type == AnswerType::kUint) {
    hasher.Add(subject->references);
  }
  return hasher.Finish();
}

void Advance(const CallRecord& call, const Step& step, const RecordedPtr& recorded, uint64_t owner) {
  const FunctionInfo& info = call.info();
  for (size_t i = 0; i < step.created.size(); ++i) {
    History& history = HistoryOf(*step.created[i]);
    history.birth = history.state = Hasher().Add(recorded->identity).Add(i).Finish();
    history.writer = {recorded->call.number, info.id};
    for (const ObjectPtr& device :
         info.id == Function::kCreateContext ? step.AllNamed(call, Param::kDeviceList) : std::vector<ObjectPtr>()) {
      if (std::ranges::count(history.devices, device->handle) == 0) history.devices.push_back(device->handle);
    }
    if (info.id == Function::kCloneKernel && !step.uses.empty())
      history.arguments = HistoryOf(*step.uses[0].object).arguments;
  }
  Object* queue = recorded->in_lane ? LaneQueue(call, step) : nullptr;
  if (queue != nullptr) AdvanceLane(HistoryOf(*queue), *recorded, owner);
  // A build that fails changes the program too.
  if (!call.succeeded() && info.category != Category::kBuild) return;

  for (const Access pass : {Access::kReads, Access::kWrites}) {
    size_t count = 0;
    ForEachPairOfUses(step, *recorded, [&](const Use& use, const RecordedUse& was) {
      ++count;
      if (AccessOf(call, use) != pass) return;
      History& history = ContentHistory(use);
      if (step.command && step.queue && IsMemory(use.object->name.kind))
        NoteCommand(history.conflicts, step, *recorded, pass, was.unordered);
      const Digest mark = Hasher().Add(recorded->id).Add(count).Finish();
      if (pass == Access::kReads) {
        history.readers = {history.readers.low + mark.low, history.readers.high + mark.high};
      } else {
        history.state = mark;
        history.readers = {};
        history.writer = {recorded->call.number, info.id};
      }
    });
  }
  const ObjectPtr& program = step.created.empty() ? step.Named(call, Param::kProgram) : step.created[0];
  if (recorded->code && program) SetCode(*program, *recorded->code);
  const ObjectPtr& kernel = step.Named(call, Param::kKernel);
  if (kernel && SetsKernel(info)) HistoryOf(*kernel).arguments[SettingOf(call)] = recorded;
}

std::vector<ObjectName> ResultObjects(const CallRecord& call) {
  std::vector<ObjectName> names;
  AddResultObjects(call.result, names);
  for (const Value& output : call.outputs) AddResultObjects(output, names);
  return names;
}

}  // namespace cltape
