#include "recorder/replay/recorded_outcome.h"

#include "api/call/addresses.h"
#include "api/call/icd.h"
#include "base/bytes/raw.h"
#include "cltape/handles.h"
#include "model/device/answer.h"
#include "model/effects/effects.h"

namespace cltape {
namespace {

Digest BirthOf(const RecordedCall& recorded, ObjectName name) {
  const auto found = std::ranges::find(recorded.results, name, [](const auto& result) { return result.first; });
  return found != recorded.results.end() ? found->second : Digest{};
}

}  // namespace

void ServeOwnEvent(Call& call, CallRecord& record, ObjectTable& objects) {
  if (!call.Has(Role::kNewEvent) || call.Get(Role::kNewEvent) == 0 || !record.Output(Role::kNewEvent).null()) return;
  record.outputs.resize(record.arguments.size());
  Value& event = record.outputs[record.info().Position(Role::kNewEvent)];
  event = Value::Object(objects.NextName(ObjectKind::kEvent), NewHandle());
  *call.Get<void**>(Role::kNewEvent) = event.pointer;
}

// The live object for a recorded one. Several may be alike, so try parents first: CL_KERNEL_PROGRAM must be its own.
Value RecordedOutcome::Known(ObjectName recorded) {
  const Digest birth = BirthOf(recorded_, recorded);
  for (ObjectPtr object = step_.subject(); object; object = object->parent) {
    for (const ObjectPtr& relative : {object->parent, object->context}) {
      if (relative && HistoryOf(*relative).birth == birth) return Value::Object(relative->name, relative->handle);
    }
  }
  const ObjectPtr object = matcher_.Counterpart(recorded);
  return object ? Value::Object(object->name, object->handle) : Value{};
}

Value RecordedOutcome::Translate(const Value& value) {
  Value result = value;
  for (Value& item : result.items) item = Translate(item);
  const bool tells_place = AsksForDeviceAddress(record_) || record_.info().Has(Param::kSvmPtr);
  if (Memory* memory =
          tells_place && value.type == Value::Type::kAddress ? As<Memory>(step_.uses.back().object) : nullptr) {
    return Value::Address(memory->root().name, value.number, DeviceAddress(memory->root()) + value.number);
  }
  if (value.type != Value::Type::kObject) return result;
  if (record_.info().category == Category::kQuery) result = Known(value.object);
  if (record_.info().category == Category::kQuery && !result.null()) return result;
  void* handle = nullptr;
  if (record_.info().result_kind == ObjectKind::kSvm) {
    svm_ = Reserve(record_[Param::kSize].number, PropertyOf(record_[Role::kProperties], CL_SVM_ALLOC_ALIGNMENT_KHR,
                                                            record_[Param::kAlignment].number));
    handle = svm_->data();
  } else {
    handle = NewHandle();
  }
  made_.emplace_back(objects_.NextName(value.object.kind), value.object);
  return Value::Object(made_.back().first, handle);
}

void RecordedOutcome::ServeResult() {
  const Value& result = recorded_.call.result;
  if (result.null()) return;
  const Returns returns = record_.info().returns;
  if (returns == Returns::kObject && result.type == Value::Type::kObject) record_.result = Translate(result);
  if (returns == Returns::kFunction) {
    const FunctionInfo* function = FunctionAtAddress(record_[Param::kFuncName].bytes);
    record_.result = Value::Pointer(function != nullptr ? StrayEntry(function->id) : nullptr);
  }
  if (returns != Returns::kMapping) return;
  Memory* memory = As<Memory>(step_.Find(MappedObject(record_).object));
  if (memory != nullptr)
    record_.result = Value::Address(memory->name, MapOffset(record_, *memory), MapPointer(record_, *memory));
}

std::string RecordedOutcome::AnswerBytes(const Value& answer, const QueryInfo& query) const {
  if (query.type == AnswerType::kCode) {
    const std::optional<Input> code = RecordedInput(recorded_, Purpose::kAnswer, 0);
    return code ? code->content.Read() : "";
  }
  std::string bytes = answer.bytes;
  const ObjectPtr& subject = step_.subject();
  for (size_t i = 0; i < answer.items.size(); ++i) {
    const Value& item = answer[i];
    const void* pointer = query.type == AnswerType::kTextPointer ? LastingText(item.bytes) : item.pointer;
    if (query.name == CL_MEM_HOST_PTR && !item.null() && As<Memory>(subject) != nullptr)
      pointer = BufferPointer(*As<Memory>(subject));
    if (query.type == AnswerType::kProperties && item.type == Value::Type::kPointer && subject)
      pointer = subject->properties[i].pointer;
    const uint64_t word = item.type == Value::Type::kNumber ? item.number : reinterpret_cast<uintptr_t>(pointer);
    bytes += BytesOf(word);
  }
  return bytes;
}

void RecordedOutcome::ServeAnswer(size_t position, BinaryOrigins& binaries) {
  const QueryInfo query = record_.AnswerInfo();
  const uint64_t room = call_.Get(Role::kCapacity) * record_.info().parameters[position].element_size;
  if (query.type != AnswerType::kBinaries) {
    AnswerBytes(record_.outputs[position], query).copy(call_.At<char*>(position), room);
    return;
  }
  for (uint32_t slot = 0; slot < std::min(room / sizeof(void*), recorded_.call.transfers.size()); ++slot) {
    char* to = call_.At<char**>(position)[slot];
    const std::optional<Input> binary = RecordedInput(recorded_, Purpose::kAnswer, slot);
    if (to == nullptr || !binary) continue;
    const std::string bytes = binary->content.Read();
    bytes.copy(to, bytes.size());
    binaries.Add(bytes);
  }
}

void RecordedOutcome::Serve(BinaryOrigins& binaries) {
  const CallRecord& was = recorded_.call;
  const auto& parameters = record_.info().parameters;
  record_.returned = true;
  record_.status = was.status;
  const bool too_small =
      was.succeeded() && call_.Has(Role::kQuery) && call_.Get(Role::kAnswer) != 0 &&
      call_.Get(Role::kCapacity) < std::min(was.Output(Role::kAnswerSize).number, was[Role::kCapacity].number);
  if (too_small) record_.status = CL_INVALID_VALUE;

  record_.outputs.resize(too_small ? 0 : was.outputs.size());
  for (size_t i = 0; i < record_.outputs.size(); ++i) {
    if (parameters[i].role == Role::kOutNumber) record_.outputs[i] = was.outputs[i];
  }
  ServeResult();
  for (size_t i = 0; i < record_.outputs.size(); ++i) {
    void* to = call_.At<void*>(i);
    if (parameters[i].role < Role::kAnswer || was.outputs[i].null() || to == nullptr) continue;
    const Value& output = record_.outputs[i] = Translate(was.outputs[i]);
    if (parameters[i].role == Role::kAnswer) {
      ServeAnswer(i, binaries);
    } else if (parameters[i].role == Role::kNewEvent) {
      *static_cast<void**>(to) = output.pointer;
    } else if (parameters[i].role == Role::kOutNumbers || parameters[i].role == Role::kNewHandles) {
      for (size_t k = 0; k < std::min(output.items.size(), call_.Length(parameters[i])); ++k) {
        static_cast<uint64_t*>(to)[k] =
            output[k].object ? reinterpret_cast<uintptr_t>(output[k].pointer) : output[k].number;
      }
    } else if (parameters[i].role == Role::kOutStatuses) {
      for (size_t k = 0; k < std::min(output.items.size(), call_.At(parameters[i].length_from)); ++k) {
        static_cast<cl_int*>(to)[k] = static_cast<cl_int>(output[k].number);
      }
    } else {
      WriteNumber(call_, parameters[i].id, output.number);
    }
  }
  if (record_.succeeded() && record_.Output(Role::kNewEvent).null()) {
    ServeOwnEvent(call_, record_, objects_);
    if (const ObjectName event = record_.Output(Role::kNewEvent).object) made_.emplace_back(event, ObjectName{});
  }
  call_.Return(record_.result.pointer, record_.status);
}

void RecordedOutcome::Settle() {
  for (const auto& [live, recorded] : made_) {
    const ObjectPtr& object = objects_.Find(live);
    svm_ ? OwnPages(*object, svm_) : OwnHandle(*object);
    const auto& descriptions = recorded_.call.descriptions;
    const auto description = std::ranges::find(descriptions, recorded, &Description::object);
    if (description != descriptions.end()) Describe(*object, *description);
    if (object->origin != Object::Origin::kFound) continue;
    History& history = HistoryOf(*object);
    history.birth = history.state = BirthOf(recorded_, recorded);
    matcher_.Bind(object, recorded);
  }
}

}  // namespace cltape
