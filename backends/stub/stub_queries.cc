#include "backends/stub/stub_queries.h"

#include <bit>
#include <limits>

#include "api/call/icd.h"
#include "backends/stub/stub_memory.h"
#include "backends/stub/stub_programs.h"
#include "model/effects/rules.h"

namespace cltape::stub {
namespace {

// A property list as the program gave it, with its terminator; empty if it gave none.
Answer PropertyList(const Value& list) {
  if (list.type != Value::Type::kList) return {};
  std::vector<uint64_t> words;
  words.reserve(list.items.size() + 1);
  for (const Value& item : list.items) {
    words.push_back(item.pointer != nullptr ? reinterpret_cast<uintptr_t>(item.pointer) : item.number);
  }
  words.push_back(0);
  return Answer::Array(words);
}

Answer DeviceAnswer(Object& device, cl_uint query, const Platform& platform) {
  switch (query) {
    case CL_DEVICE_PLATFORM:
      return Answer::Pointer(platform.handle);
    case CL_DEVICE_MAX_COMPUTE_UNITS:
    case CL_DEVICE_PARTITION_MAX_SUB_DEVICES:
      return Answer::Number(device.Part<DeviceState>().compute_units);
    case CL_DEVICE_PARTITION_TYPE:
      return PropertyList(device.properties);
    case CL_DEVICE_REFERENCE_COUNT:
    case CL_DEVICE_REFERENCE_COUNT_EXT:
      return Answer::Number(device.parent ? device.references : 1);
    default:
      return FixedAnswer(query);
  }
}

Answer QueueAnswer(const QueueObject& queue, cl_uint query, const Platform& platform) {
  switch (query) {
    case CL_QUEUE_DEVICE:
      return Answer::Pointer(queue.parent ? queue.parent->handle : platform.device);
    case CL_QUEUE_PROPERTIES:
      return Answer::Number(queue.flags);
    case CL_QUEUE_SIZE:
      return Answer::Number(PropertyOf(queue.properties, CL_QUEUE_SIZE, kDeviceQueueSize));
    case CL_QUEUE_DEVICE_DEFAULT:
      return Answer::Pointer(queue.context ? queue.context->Part<ContextState>().default_queue : nullptr);
    default:
      return {};
  }
}

// Khronos's queries for the base and the size have the numbers of Intel's.
Answer AllocationAnswer(const Memory* memory, cl_uint query) {
  if (query == CL_MEM_ALLOC_TYPE_INTEL)
    return Answer::Number(AllocationType(memory != nullptr ? memory->unified : Unified::kNo));
  if (memory == nullptr) return {};
  if (query == CL_MEM_ALLOC_BASE_PTR_INTEL) return Answer::Pointer(memory->host);
  return Answer::Number(query == CL_MEM_ALLOC_SIZE_INTEL ? memory->size : 0);
}

Answer SamplerAnswer(Object& sampler, cl_uint query) {
  const auto setting = [&](Param param, uint64_t otherwise) {
    const Value& argument = sampler.Part<Creation>().call[param];
    return Answer::Number(argument.null() ? PropertyOf(sampler.properties, query, otherwise) : argument.number);
  };
  switch (query) {
    case CL_SAMPLER_NORMALIZED_COORDS:
      return setting(Param::kNormalizedCoords, CL_TRUE);
    case CL_SAMPLER_ADDRESSING_MODE:
      return setting(Param::kAddressingMode, CL_ADDRESS_CLAMP);
    case CL_SAMPLER_FILTER_MODE:
      return setting(Param::kFilterMode, CL_FILTER_NEAREST);
    case CL_SAMPLER_MIP_FILTER_MODE:
      return Answer::Number(PropertyOf(sampler.properties, query, CL_FILTER_NEAREST));
    case CL_SAMPLER_LOD_MAX:
      return Answer::Number(
          PropertyOf(sampler.properties, query, std::bit_cast<cl_uint>(std::numeric_limits<float>::max())));
    default:
      return Answer::Number(PropertyOf(sampler.properties, query, 0));
  }
}

Answer EventAnswer(Object& event, cl_uint query) {
  const uint64_t queued = TimeOf(event.created_by);
  switch (query) {
    case CL_EVENT_COMMAND_TYPE:
      return Answer::Number(RuleOf(event.Part<Creation>().call.function).command);
    case CL_EVENT_COMMAND_EXECUTION_STATUS:
      return Answer::Number(static_cast<uint64_t>(event.Part<EventState>().status));
    case CL_PROFILING_COMMAND_QUEUED:
      return Answer::Number(queued);
    case CL_PROFILING_COMMAND_SUBMIT:
      return Answer::Number(queued + 100);
    case CL_PROFILING_COMMAND_START:
      return Answer::Number(queued + 200);
    default:
      return Answer::Number(queued + 700);
  }
}

// What several kinds of object answer alike.
std::optional<Answer> CommonAnswer(Object& object, const QueryInfo& query, const Platform& platform) {
  if (query.type == AnswerType::kProperties) return PropertyList(object.properties);
  if (query.kind == ObjectKind::kContext) return HandleOf(object.context);
  if (AsksForReferences(query.name)) return Answer::Number(object.references);
  switch (query.name) {
    case CL_CONTEXT_NUM_DEVICES:
    case CL_PROGRAM_NUM_DEVICES:
      return Answer::Number(DevicesOf(object, platform).size());
    case CL_CONTEXT_DEVICES:
    case CL_PROGRAM_DEVICES:
      return Answer::Array(DevicesOf(object, platform));
    case CL_DEVICE_PARENT_DEVICE:
    case CL_DEVICE_PARENT_DEVICE_EXT:
    case CL_KERNEL_PROGRAM:
    case CL_EVENT_COMMAND_QUEUE:
      return HandleOf(object.parent);
    default:
      return std::nullopt;
  }
}

Answer InfoAnswer(const Request& request, const QueryInfo& query) {
  Object& object = *request.subject;
  if (std::optional<Answer> answer = CommonAnswer(object, query, request.platform)) return *answer;
  switch (query.group) {
    case EnumGroup::kPlatformInfo:
      return FixedAnswer(query.name);
    case EnumGroup::kDeviceInfo:
      return DeviceAnswer(object, query.name, request.platform);
    case EnumGroup::kCommandQueueInfo:
      return QueueAnswer(*As<QueueObject>(request.subject), query.name, request.platform);
    case EnumGroup::kSamplerInfo:
      return SamplerAnswer(object, query.name);
    case EnumGroup::kEventInfo:
    case EnumGroup::kProfilingInfo:
      return EventAnswer(object, query.name);
    case EnumGroup::kGlContextInfo:
      return Answer::Array<void*>({request.platform.device});
    case EnumGroup::kMemInfo:
    case EnumGroup::kImageInfo:
    case EnumGroup::kPipeInfo:
    case EnumGroup::kGlTextureInfo:
      return MemoryAnswer(*As<Memory>(request.subject), query.name);
    case EnumGroup::kProgramInfo:
    case EnumGroup::kProgramBuildInfo:
      return ProgramAnswer(request, query.name);
    case EnumGroup::kMemInfoIntel:
    case EnumGroup::kSvmPointerInfoKhr:
      return AllocationAnswer(As<Memory>(request.step.Named(request.record, Param::kSvmPtr)), query.name);
    default:  // CommonAnswer() has all of a context's.
      return request.call.Has(Param::kKernel) ? KernelAnswer(request, query.name) : Answer();
  }
}

void AnswerInfo(const Request& request) {
  const QueryInfo query = request.record.AnswerInfo();
  if (query.type == AnswerType::kUnknown) return request.call.Fail(CL_INVALID_VALUE);
  if (query.type == AnswerType::kBinaries) return WriteBinaries(request);
  InfoAnswer(request, query).WriteTo(request.call, query);
}

void AnswerGlObject(const Request& request) {
  const CallRecord& creation = request.subject->Part<Creation>().call;
  const cl_gl_object_type type = creation.info().Has(Param::kRenderbuffer)               ? CL_GL_OBJECT_RENDERBUFFER
                                 : creation.function == Function::kCreateFromGLTexture3D ? CL_GL_OBJECT_TEXTURE3D
                                 : creation.info().Has(Param::kTexture)                  ? CL_GL_OBJECT_TEXTURE2D
                                                                                         : CL_GL_OBJECT_BUFFER;
  WriteNumber(request.call, Param::kGlObjectType, type);
  WriteNumber(
      request.call, Param::kGlObjectName,
      creation[Param::kBufobj].number + creation[Param::kTexture].number + creation[Param::kRenderbuffer].number);
}

}  // namespace

void AnswerQuery(const Request& request) {
  Call& call = request.call;
  if (call.Has(Role::kQuery)) return AnswerInfo(request);
  if (call.info().returns == Returns::kFunction) {
    const FunctionInfo* info = FindExtensionFunction(request.record[Param::kFuncName].bytes);
    return call.Return(info != nullptr ? StrayEntry(info->id) : nullptr);
  }
  for (const Param timestamp : {Param::kDeviceTimestamp, Param::kHostTimestamp}) {
    if (call.Has(timestamp)) WriteNumber(call, timestamp, TimeOf(request.record.number));
  }
  switch (call.info().like) {
    case Function::kGetKernelSuggestedLocalWorkSize:
      if (auto* sizes = call.Get<size_t*>(Role::kOutNumbers))
        std::fill_n(sizes, std::min<size_t>(call.Get(Param::kWorkDim), 3), 1);
      return;
    case Function::kGetSVMSuggestedTypeIndexKHR:
      return WriteNumber(call, Param::kSuggestedSvmTypeIndex, 0);
    case Function::kGetPlatformIDs:
      return WriteList(call, static_cast<const void*>(&request.platform.handle), 1);
    case Function::kGetDeviceIDs:  // Whatever type is asked for, so that code for a CPU runs too.
      return WriteList(call, static_cast<const void*>(&request.platform.device), 1);
    case Function::kGetSupportedImageFormats: {
      const std::vector<cl_image_format> formats = ImageFormats();
      return WriteList(call, formats.data(), formats.size());
    }
    case Function::kGetGLObjectInfo:
      return AnswerGlObject(request);
    default:
      if (call.Has(Role::kAnswer)) WriteList(call, nullptr, 0);
  }
}

std::vector<void*> DevicesOf(Object& object, const Platform& platform) {
  std::vector<void*> devices;
  for (const Value& device : object.Part<Creation>().call[Param::kDeviceList].items) devices.push_back(device.pointer);
  if (!devices.empty()) return devices;
  return object.context ? DevicesOf(*object.context, platform) : std::vector{platform.device};
}

}  // namespace cltape::stub
