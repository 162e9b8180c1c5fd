#include <algorithm>
#include <cstring>

#include "base/os/memory/readable.h"
#include "model/decode/decode.h"
#include "model/decode/value_reader.h"
#include "model/effects/effects.h"

namespace cltape {
namespace {

// Drivers leave the bytes after a name's terminator as they find them.
std::string WithoutPadding(std::string_view answer) {
  std::string bytes(answer);
  for (size_t at = 0; at + sizeof(cl_name_version) <= bytes.size(); at += sizeof(cl_name_version)) {
    char* name = bytes.data() + at + offsetof(cl_name_version, name);
    std::fill(name + strnlen(name, CL_NAME_VERSION_MAX_NAME_SIZE), name + CL_NAME_VERSION_MAX_NAME_SIZE, '\0');
  }
  return bytes;
}

Value AnsweredPointer(void* pointer, const CallRecord& record, ObjectTable& objects) {
  if (record.info().Has(Param::kSvmPtr)) return ValueReader(objects).Pointer(pointer);
  Memory* memory = As<Memory>(objects.Find(record[Param::kMemobj].object));
  if (memory == nullptr || pointer == nullptr) return Value::Pointer(pointer);
  if (AsksForDeviceAddress(record)) return Value::Address(memory->root().name, memory->offset_in_root, pointer);
  return pointer == memory->host ? Value::Address(memory->name, 0, pointer) : Value::Pointer(pointer);
}

Value DecodeAnswer(std::string_view answer, const CallRecord& record, ObjectTable& objects) {
  const QueryInfo query = record.AnswerInfo();
  const size_t words = answer.size() / sizeof(uint64_t);
  ValueReader reader(objects);
  Value list = Value::List({});
  switch (query.type) {
    case AnswerType::kObject:
      for (size_t i = 0; i < words; ++i) {
        auto* handle = reinterpret_cast<void*>(WordAt(answer.data(), i));
        const bool is_new = record.info().category == Category::kCreate;
        list.items.push_back(is_new ? reader.NewHandle(handle, query.kind) : reader.Handle(handle, query.kind));
      }
      return list;
    case AnswerType::kProperties:
      list = reader.Properties(answer.data(), words);
      while (list.items.size() < words) list.items.push_back(Value::Number(WordAt(answer.data(), list.items.size())));
      return list;
    case AnswerType::kPointer:
      for (size_t i = 0; i < words; ++i) {
        list.items.push_back(AnsweredPointer(reinterpret_cast<void*>(WordAt(answer.data(), i)), record, objects));
      }
      return list;
    case AnswerType::kTextPointer:
      for (size_t i = 0; i < words; ++i)
        list.items.push_back(ReadText(reinterpret_cast<const char*>(WordAt(answer.data(), i)), kMaxArgumentBytes));
      return list;
    case AnswerType::kCode:
    case AnswerType::kBinaries:
      return Value::Pointer(answer.data());
    case AnswerType::kNameVersion:
      return Value::Bytes(WithoutPadding(answer));
    default:
      return Value::Bytes(std::string(answer));
  }
}

Value DecodeOutput(const ObservedCall& observed, size_t position, const CallRecord& record, ObjectTable& objects) {
  const Call& call = observed.call();
  const ParameterInfo& parameter = call.info().parameters[position];
  const void* pointer = call.At<const void*>(position);
  if (pointer == nullptr) return {};
  if (parameter.role == Role::kNewEvent) return ValueReader(objects).NewHandle(observed.event(), ObjectKind::kEvent);
  if (parameter.role == Role::kAnswerSize) {
    const std::optional<uint64_t> size = observed.answer_size();
    return size ? Value::Number(*size) : Value{};
  }
  if (parameter.role == Role::kOutStatuses) {
    const uint64_t count = call.At(parameter.length_from);
    const bool written = call.status() == CL_SUCCESS || call.status() == CL_INVALID_BINARY;
    if (!written || !IsReadable(pointer, count * sizeof(cl_int))) return {};
    Value list = Value::List({});
    for (size_t i = 0; i < count; ++i) list.items.push_back(Value::Number(static_cast<const cl_int*>(pointer)[i]));
    return list;
  }
  if (call.status() != CL_SUCCESS) return {};
  if (parameter.role == Role::kOutNumbers || parameter.role == Role::kNewHandles) {
    Value list = Value::List({});
    for (size_t i = 0; i < call.Length(parameter) && IsReadable(pointer, (i + 1) * sizeof(void*)); ++i) {
      const uint64_t word = WordAt(pointer, i);
      list.items.push_back(parameter.role == Role::kOutNumbers
                               ? Value::Number(word)
                               : ValueReader(objects).NewHandle(reinterpret_cast<void*>(word), parameter.kind));
    }
    return list;
  }
  if (parameter.role == Role::kAnswer) return DecodeAnswer(observed.answer(), record, objects);
  return Value::Number(parameter.element_size == sizeof(cl_uint) ? *static_cast<const cl_uint*>(pointer)
                                                                 : WordAt(pointer, 0));
}

Value DecodeResult(const Call& call, const CallRecord& record, ObjectTable& objects) {
  if (call.result() == nullptr) return {};
  if (call.info().returns == Returns::kObject) {
    return ValueReader(objects).NewHandle(call.result(), call.info().result_kind);
  }
  if (call.info().returns != Returns::kMapping) return Value::Pointer(call.result());
  const ObjectName name = MappedObject(record).object;
  Memory foreign;
  for (const Description& description : record.descriptions) {
    foreign.name = name;
    if (description.object == name && IsMemory(name.kind)) Describe(foreign, description);
  }
  const Memory* memory = As<Memory>(objects.Find(name));
  if (!name) return Value::Pointer(call.result());
  return Value::Address(name, MapOffset(record, memory != nullptr ? *memory : foreign), call.result());
}

}  // namespace

ObservedCall::ObservedCall(Call& original) : original_(original), call_(original) {
  if (call_.Has(Role::kNewEvent) && call_.Get(Role::kNewEvent) != 0) call_.Set(Role::kNewEvent, &event_);
  // With neither an answer nor its size asked for, some calls are invalid, and must stay so.
  if (!call_.Has(Role::kAnswerSize) || (call_.Get(Role::kAnswer) == 0 && call_.Get(Role::kAnswerSize) == 0)) return;
  const bool counts = call_.info().Parameter(Role::kAnswerSize).element_size == sizeof count_;
  call_.Set(Role::kAnswerSize, counts ? static_cast<void*>(&count_) : &size_);
}

void ObservedCall::Finish() {
  original_.Return(call_.result(), call_.status());
  if (event_ != nullptr) *original_.Get<cl_event*>(Role::kNewEvent) = event_;
  if (!answer_size() || original_.Get(Role::kAnswerSize) == 0) return;
  std::memcpy(original_.Get<void*>(Role::kAnswerSize), call_.Get<void*>(Role::kAnswerSize),
              call_.info().Parameter(Role::kAnswerSize).element_size);
}

std::optional<uint64_t> ObservedCall::answer_size() const {
  if (size_ != kUnwritten) return size_;
  if (count_ != static_cast<cl_uint>(kUnwritten)) return count_;
  return std::nullopt;
}

std::string_view ObservedCall::answer() const {
  const auto* data = call_.Get<const char*>(Role::kAnswer);
  const uint64_t capacity = call_.Get(Role::kCapacity);
  const uint64_t size =
      std::min(capacity, answer_size().value_or(capacity)) * call_.info().Parameter(Role::kAnswer).element_size;
  return {data, IsReadable(data, size) ? size : 0};
}

void DecodeOutcome(const ObservedCall& observed, ObjectTable& objects, CallRecord& record) {
  const Call& call = observed.call();
  record.returned = true;
  record.status = call.status();
  if (record.result.pointer != call.result()) record.result = DecodeResult(call, record, objects);
  record.outputs.clear();
  for (size_t i = 0; i < record.arguments.size(); ++i) {
    const Role role = call.info().parameters[i].role;
    if (role < Role::kAnswer || role == Role::kStatus) continue;
    Value output = DecodeOutput(observed, i, record, objects);
    if (output.null()) continue;
    record.outputs.resize(record.arguments.size());
    record.outputs[i] = std::move(output);
  }
}

}  // namespace cltape
