#include "recorder/record/driver_queries.h"

#include "api/call/ask.h"
#include "base/bytes/raw.h"
#include "base/os/memory/readable.h"
#include "base/text/parse.h"
#include "cltape/call.h"
#include "cltape/device_description.h"
#include "cltape/internal/newer_constants.h"
#include "cltape/own_calls.h"
#include "recorder/record/image_queries.h"

namespace cltape {
namespace {

// Empty if the driver has no answer.
std::string Bytes(auto&&... question) {
  const OwnCalls own;
  return AskBytes(question...).value_or("");
}

void DescribeMemory(Backend& backend, cl_mem memory, Description& description) {
  for (const cl_uint query : {CL_MEM_TYPE, CL_MEM_FLAGS, CL_MEM_SIZE}) {
    description.facts.push_back(
        {query, Value::Number(ValueIn(Bytes(&Backend::GetMemObjectInfo, backend, memory, query)))});
  }
  const uint64_t type = description[CL_MEM_TYPE].number;
  if (type < CL_MEM_OBJECT_IMAGE2D || type > CL_MEM_OBJECT_IMAGE1D_BUFFER) return;
  const std::string format = Bytes(&Backend::GetImageInfo, backend, memory, CL_IMAGE_FORMAT);
  description.facts.push_back(
      {CL_IMAGE_FORMAT, Value::List({Value::Number(ValueIn<cl_uint>(format)),
                                     Value::Number(ValueIn<cl_uint>(format, sizeof(cl_uint)))})});
  for (const cl_uint query : {CL_IMAGE_ELEMENT_SIZE, CL_IMAGE_WIDTH, CL_IMAGE_HEIGHT, CL_IMAGE_DEPTH,
                              CL_IMAGE_ARRAY_SIZE, CL_IMAGE_NUM_MIP_LEVELS}) {
    description.facts.push_back({query, Value::Number(ValueIn(Bytes(&Backend::GetImageInfo, backend, memory, query)))});
  }
}

// What a type of cl_khr_unified_svm can do is the platform's to say. If it doesn't, the host is taken to have no
// access.
std::vector<Description::Fact> AskAboutSvm(Backend& backend, const CallRecord& call) {
  if (call.function != Function::kSVMAllocWithPropertiesKHR) return {};
  const OwnCalls own;
  cl_ulong can = 0;
  Call query(Function::kGetSVMPointerInfoKHR, call[Param::kContext].pointer, nullptr, call.result.pointer,
             CL_SVM_INFO_CAPABILITIES_KHR, sizeof can, &can, nullptr);
  Invoke(backend, query);
  const bool on_host = (can & CL_SVM_CAPABILITY_HOST_READ_KHR) != 0;
  return {{CL_MEM_FLAGS, Value::Number(on_host ? CL_MEM_SVM_FINE_GRAIN_BUFFER : 0)}, {CL_MEM_SIZE, call[Param::kSize]}};
}

}  // namespace

void AddDescription(Backend& backend, ObjectName name, void* handle, CallRecord& call) {
  Description description{name};
  if (name.kind == ObjectKind::kKernel) {
    const std::string bytes =
        Bytes(&Backend::GetKernelInfo, backend, static_cast<cl_kernel>(handle), CL_KERNEL_FUNCTION_NAME);
    description.facts.push_back({CL_KERNEL_FUNCTION_NAME, Value::Bytes(std::string(UpToNul(bytes)))});
  } else if (name.kind == ObjectKind::kQueue) {
    const std::string bytes =
        Bytes(&Backend::GetCommandQueueInfo, backend, static_cast<cl_command_queue>(handle), CL_QUEUE_PROPERTIES);
    description.facts.push_back({CL_QUEUE_PROPERTIES, Value::Number(ValueIn(bytes))});
  } else if (call.succeeded() && name == ImageInDoubt(call).object) {
    description.facts = AskAboutImage(backend, call);
  } else if (name.kind == ObjectKind::kSvm) {
    description.facts = AskAboutSvm(backend, call);
  } else if (IsMemory(name.kind)) {
    DescribeMemory(backend, static_cast<cl_mem>(handle), description);
  }
  if (!description.facts.empty()) call.descriptions.push_back(std::move(description));
}

// Kernels made all at once, and memory shared with a graphics API, have no details in their calls.
std::vector<Value> ResultsToDescribe(const CallRecord& call) {
  if (call.function == Function::kCreateKernelsInProgram) return call.Output(Role::kAnswer).items;
  if (call.info().extension && IsMemory(call.result.object.kind) && call[Param::kHostPtr].null()) return {call.result};
  if (const Value& image = ImageInDoubt(call); image.object) return {image};
  return {};
}

std::vector<cl_device_id> DevicesIn(Backend& backend, cl_context context) {
  return ElementsIn<cl_device_id>(Bytes(&Backend::GetContextInfo, backend, context, CL_CONTEXT_DEVICES));
}

std::vector<DeviceInfo> DescribeDevices(Backend& backend, cl_context context) {
  const OwnCalls own;
  std::vector<DeviceInfo> devices;
  for (cl_device_id id : DevicesIn(backend, context)) {
    const DeviceDescription device = DescribeDevice(backend, id);
    devices.push_back(
        {device.Text(CL_DEVICE_NAME), device.Text(CL_PLATFORM_NAME), device.Text(CL_DRIVER_VERSION), device.answers});
  }
  return devices;
}

bool MayBeHandle(std::string_view bytes) {
  const uint64_t word = ValueIn(bytes);
  return bytes.size() == sizeof(void*) && word % sizeof(void*) == 0 && word >> 48 == 0 && word >= (uint64_t{1} << 20) &&
         IsReadable(ValueIn<void*>(bytes), sizeof(void*));
}

bool IsForeignMemoryArgument(Backend& backend, const CallRecord& call) {
  const OwnCalls own;
  cl_kernel_arg_address_qualifier space = 0;
  backend.GetKernelArgInfo(static_cast<cl_kernel>(call[Param::kKernel].pointer),
                           static_cast<cl_uint>(call[Param::kArgIndex].number), CL_KERNEL_ARG_ADDRESS_QUALIFIER,
                           sizeof space, &space, nullptr);
  return space == CL_KERNEL_ARG_ADDRESS_GLOBAL || space == CL_KERNEL_ARG_ADDRESS_CONSTANT;
}

}  // namespace cltape
