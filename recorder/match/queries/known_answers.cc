#include "recorder/match/queries/known_answers.h"

#include "recorder/data/build_inputs.h"

namespace cltape {
namespace {

std::optional<Answer> HandleOf(const ObjectPtr& object) {
  return object ? std::optional(Answer::Pointer(object->handle)) : std::nullopt;
}

std::optional<Answer> Described(const CallRecord& query, const Object& subject, const Matcher& matcher) {
  RecordedProcess& process = matcher.process();
  if (query.function == Function::kGetDeviceInfo && query[Role::kQuery].number == CL_DEVICE_PLATFORM)
    return HandleOf(matcher.Counterpart(process.devices().OnlyPlatform()));
  if (query.function == Function::kGetDeviceInfo && query[Role::kQuery].number == CL_DEVICE_PARENT_DEVICE)
    return HandleOf(subject.parent).value_or(Answer());
  const DeviceInfo* device = nullptr;
  process.ReadUntil([&] {
    device = process.devices().Find(matcher.RecordedName(subject), process.trace().devices());
    return device != nullptr;
  });
  const auto name = static_cast<cl_uint>(query[Role::kQuery].number);
  const bool of_platform = name >= CL_PLATFORM_PROFILE && name < CL_DEVICE_TYPE;
  if (device == nullptr || !device->answers.contains(name) || query.AnswerInfo().type == AnswerType::kObject ||
      query.AnswerInfo().type == AnswerType::kTextPointer ||
      of_platform != (subject.name.kind == ObjectKind::kPlatform)) {
    return std::nullopt;
  }
  return Answer::Bytes(device->answers.at(name));
}

std::optional<Answer> OfMemory(const Memory& memory, uint64_t query) {
  const bool plain = !memory.parent && memory.name.kind == ObjectKind::kBuffer;
  const bool is_part =
      memory.parent && memory.name.kind == ObjectKind::kBuffer && memory.parent->name.kind == ObjectKind::kBuffer;
  constexpr cl_mem_flags kAccess = CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;
  const auto number = [](bool known, uint64_t value) {
    return known ? std::optional(Answer::Number(value)) : std::nullopt;
  };
  switch (query) {
    case CL_MEM_TYPE:
      return number(memory.name.kind != ObjectKind::kPipe, memory.image ? memory.image->type : CL_MEM_OBJECT_BUFFER);
    case CL_MEM_SIZE:
      return number(plain || is_part, memory.size);
    case CL_MEM_FLAGS:  // Drivers differ on whether they add the default.
      return number(!memory.parent && (memory.flags & kAccess) != 0, memory.flags);
    case CL_MEM_OFFSET:
      return number(plain || is_part, memory.offset_in_root);
    case CL_MEM_HOST_PTR:
      return number(plain || is_part, memory.uses_host ? reinterpret_cast<uintptr_t>(memory.host) : 0);
    case CL_MEM_ASSOCIATED_MEMOBJECT:
      return is_part ? HandleOf(memory.parent) : number(plain, 0);
    case CL_MEM_USES_SVM_POINTER:
      return number(plain, CL_FALSE);
    case CL_MEM_MAP_COUNT:
      return Answer::Number(memory.mappings.size());
    default:
      return std::nullopt;
  }
}

std::optional<Answer> OfImage(const ImageLayout& image, uint64_t query) {
  const cl_mem_object_type type = image.type;
  const bool is_array = type == CL_MEM_OBJECT_IMAGE1D_ARRAY || type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
  const bool has_rows =
      type == CL_MEM_OBJECT_IMAGE2D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY || type == CL_MEM_OBJECT_IMAGE3D;
  switch (query) {
    case CL_IMAGE_FORMAT:
      return Answer::Array<cl_image_format>({image.format});
    case CL_IMAGE_ELEMENT_SIZE:
      return image.pixel_size != 0 ? std::optional(Answer::Number(image.pixel_size)) : std::nullopt;
    case CL_IMAGE_WIDTH:
      return Answer::Number(image.width);
    case CL_IMAGE_HEIGHT:
      return Answer::Number(has_rows ? image.height : 0);
    case CL_IMAGE_DEPTH:
      return Answer::Number(type == CL_MEM_OBJECT_IMAGE3D ? image.depth : 0);
    case CL_IMAGE_ARRAY_SIZE:
      return Answer::Number(is_array ? image.array_size : 0);
    default:
      return std::nullopt;
  }
}

bool IsUsable(const Step& step) {
  return !step.uses.empty() && !step.uses[0].adopts && (step.subject()->alive() || step.subject()->pins > 0);
}

}  // namespace

std::optional<Answer> KnownAnswer(const CallRecord& query, const Step& step, const Matcher& matcher) {
  const FunctionInfo& info = query.info();
  if (!info.Has(Role::kQuery) || info.fetched || !IsUsable(step) || step.uses[0].position != 0) return std::nullopt;
  const ObjectPtr& subject = step.subject();
  if (!SameHandleType(subject->name.kind, info.parameters[0].kind)) return std::nullopt;
  if (info.id == Function::kGetDeviceInfo || info.id == Function::kGetPlatformInfo)
    return Described(query, *subject, matcher);
  if (subject->origin != Object::Origin::kCreated || query.AnswerInfo().type == AnswerType::kUnknown)
    return std::nullopt;
  if (query.AnswerInfo().kind == ObjectKind::kContext) return HandleOf(subject->context);
  const uint64_t name = query[Role::kQuery].number;
  // One that the program has released is held by its children.
  if (AsksForReferences(name)) return Answer::Number(std::max<int64_t>(subject->references, 1));
  switch (name) {
    case CL_QUEUE_DEVICE:
    case CL_KERNEL_PROGRAM:
      return HandleOf(subject->parent);
    case CL_EVENT_COMMAND_QUEUE:
      return HandleOf(subject->parent).value_or(Answer());
    case CL_EVENT_COMMAND_TYPE: {
      const Tracked* tracked = TrackedOf(As<EventObject>(subject));
      return Answer::Number(tracked != nullptr ? RuleOf(tracked->function).command : CL_COMMAND_USER);
    }
    case CL_QUEUE_PROPERTIES:
      return Answer::Number(As<QueueObject>(subject)->flags);
    case CL_KERNEL_FUNCTION_NAME:
      return Answer::Text(As<KernelObject>(subject)->function_name);
    case CL_PROGRAM_SOURCE: {
      const auto* source = subject->FindPart<ProgramSource>();
      return source != nullptr ? std::optional(Answer::Text(source->text)) : std::nullopt;
    }
    case CL_PROGRAM_BUILD_STATUS:
      return HistoryOf(*subject).code.built ? std::optional(Answer::Number(CL_BUILD_SUCCESS)) : std::nullopt;
    case CL_CONTEXT_NUM_DEVICES:
    case CL_CONTEXT_DEVICES:
    case CL_PROGRAM_NUM_DEVICES:
    case CL_PROGRAM_DEVICES: {
      const std::vector<void*>& devices = HistoryOf(subject->context ? *subject->context : *subject).devices;
      if (devices.empty() || (subject->context && devices.size() > 1)) return std::nullopt;
      return query.AnswerInfo().array ? Answer::Array(devices) : Answer::Number(devices.size());
    }
    default:
      break;
  }
  const Memory* memory = As<Memory>(subject);
  if (memory == nullptr) return std::nullopt;
  return info.id == Function::kGetImageInfo && memory->image ? OfImage(*memory->image, name) : OfMemory(*memory, name);
}

std::optional<cl_int> KnownStatus(const CallRecord& query, const Step& step) {
  const EventObject* event = IsStatusPoll(query) && IsUsable(step) ? As<EventObject>(step.subject()) : nullptr;
  if (event == nullptr || !event->command || event->command->failed()) return std::nullopt;
  if (event->command->complete()) return CL_COMPLETE;
  const Tracked* tracked = TrackedOf(event);
  if (tracked == nullptr) return CL_SUBMITTED;  // A user event.
  return event->command->gated() || !tracked->flushed() ? CL_QUEUED : CL_COMPLETE;
}

}  // namespace cltape
