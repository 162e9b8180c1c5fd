#include "analysis/plan/plan_sequence.h"

#include <algorithm>

#include "base/text/text.h"
#include "model/effects/made_up_calls.h"
#include "model/effects/rules.h"

namespace cltape::plan {

void Contradiction(const CallRecord& call, std::string_view what) {
  throw Error(Format("call {} ({}) of the trace makes no sense: {}", call.number, call.info().name, what));
}

void Unsupported(const CallRecord& call, std::string_view why) {
  throw CannotRerun(Format("call {} ({}) can't be made again: {}", call.number, call.info().name, why));
}

Call MadeUp(uint64_t number, Function function, std::initializer_list<std::pair<Param, Value>> arguments) {
  Call call{.origin = Call::Origin::kMadeUp};
  call.record = MadeUpCall(function, arguments);
  call.record.number = number;
  return call;
}

Call OwnTransfer(uint64_t number, ObjectName queue, const Memory& memory, const Region& place, Area block,
                 bool writes) {
  Call call{writes ? Call::Origin::kMadeUp : Call::Origin::kProbe, MadeUpTransfer(queue, memory, place, writes)};
  call.record.number = number;
  const EffectRule& rule = RuleOf(call.record.function);
  call.host_position = call.record.info().Position(*(writes ? rule.from : rule.to).base);
  call.host = block;
  return call;
}

Sequence::Sequence() {
  model_.objects().Add(NewObject(kPlatform, Object::Origin::kFound));
  model_.objects().Add(NewObject(kDevice, Object::Origin::kFound));
}

std::optional<Action> Sequence::Take() {
  if (actions_.empty()) return std::nullopt;
  std::optional<Action> action = std::move(actions_.front());
  actions_.pop_front();
  return action;
}

Step Sequence::Run(Call call, const std::function<void(const Step&)>& accepted) {
  Step step = model_.Begin(call.record);
  model_.End(call.record, step);
  for (const ObjectPtr& object : step.created) {
    if (object->name.kind == ObjectKind::kQueue) queues_[object->name] = object;
  }
  for (const ObjectPtr& object : step.destroyed) queues_.erase(object->name);
  const CallRecord record = call.record;
  Add(std::move(call));
  if (accepted) accepted(step);
  for (const CommandPtr& command : Model::Learn(record, step)) {
    for (auto entry = pending_.lower_bound(command->call());
         entry != pending_.end() && entry->first == command->call();) {
      if (entry->second.command != command) {
        ++entry;
        continue;
      }
      entry->second.then();
      held_bytes_ -= entry->second.bytes;
      entry = pending_.erase(entry);
    }
  }
  return step;
}

Area Sequence::NewBlock(uint64_t size, bool marked) {
  const Area area = NewArea();
  Add(Allocate{area, size, marked});
  return area;
}

void Sequence::Close(Area area) {
  if (areas_.erase(area) != 0) Add(Free{area});
}

void Sequence::After(const CommandPtr& command, uint64_t bytes, std::function<void()> then) {
  if (!command || command->complete()) return then();
  held_bytes_ += bytes;
  pending_.emplace(command->call(), Pending{command, bytes, std::move(then)});
}

void Sequence::Await(const CommandPtr& command, uint64_t bytes, std::function<void()> check) {
  awaited_bytes_ += bytes;
  After(command, 0, [this, bytes, check = std::move(check)] {
    awaited_bytes_ -= bytes;
    check();
  });
}

void Sequence::Abandon() {
  pending_.clear();
  if (awaited_bytes_ != 0) Add(Omission{std::string(kNeverArrived), 0, std::exchange(awaited_bytes_, 0)});
}

ObjectName Sequence::AskForEvent(Call& command) {
  CallRecord& record = command.record;
  const ObjectName event{ObjectKind::kEvent, ++last_event_};
  ArgumentOf(record, Role::kNewEvent).type = Value::Type::kPointer;
  record.outputs.resize(record.arguments.size());
  record.outputs[record.info().Position(Role::kNewEvent)] = Value::Object(event);
  return event;
}

void Sequence::Retain(ObjectName event) {
  Run(MadeUp(number_, Function::kRetainEvent, {{Param::kEvent, Value::Object(event)}}));
}

void Sequence::Release(ObjectName event) {
  const ObjectPtr& object = model_.objects().Find(event);
  if (object && object->references > 0) {
    Run(MadeUp(number_, Function::kReleaseEvent, {{Param::kEvent, Value::Object(event)}}));
  }
}

void Sequence::WaitFor(ObjectName event) {
  const EventObject* object = As<EventObject>(model_.objects().Find(event));
  if (object == nullptr || object->references <= 0 || !object->command || object->command->complete() ||
      object->command->failed()) {
    return;
  }
  if (object->command->gated()) {
    Retain(event);
    gated_waits_.push_back(event);
    return;
  }
  Run(MadeUp(number_, Function::kWaitForEvents,
             {{Param::kNumEvents, Value::Number(1)}, {Param::kEventList, Value::List({Value::Object(event)})}}));
}

void Sequence::ResumeWaits() {
  for (const ObjectName event : std::exchange(gated_waits_, {})) {
    const EventObject* object = As<EventObject>(model_.objects().Find(event));
    if (object != nullptr && object->command && object->command->gated()) {
      gated_waits_.push_back(event);
    } else {
      WaitFor(event);
      Release(event);
    }
  }
}

bool Sequence::Finish(const ObjectPtr& queue) {
  const QueueObject* object = As<QueueObject>(queue);
  if (object == nullptr) return false;
  const auto ended = [](const CommandPtr& command) { return command->complete() && !command->failed(); };
  if (std::ranges::all_of(object->last, ended)) return true;
  if (object->references <= 0 || std::ranges::any_of(object->last, &Command::gated)) return false;
  // The model can't see past a failed command, to a user event that those before it still wait for.
  if (std::ranges::any_of(object->last, &Command::failed)) return false;
  Run(MadeUp(number_, Function::kFinish, {{Param::kCommandQueue, Value::Object(queue->name)}}));
  return true;
}

void Sequence::FinishAll() {
  for (const auto& [name, queue] : std::map(queues_)) Finish(queue);
}

}  // namespace cltape::plan
