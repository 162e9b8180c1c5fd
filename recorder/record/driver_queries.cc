#include "recorder/record/driver_queries.h"

#include <cstring>

#include "base/os/readable.h"
#include "cltape/device_description.h"
#include "cltape/own_calls.h"

namespace cltape {
namespace {

template <typename Handle>
using Getter = cl_int (Backend::*)(Handle, cl_uint, size_t, void*, size_t*);

template <typename Handle>
std::string Bytes(Backend& backend, std::type_identity_t<Getter<Handle>> get, Handle handle, cl_uint query) {
  const OwnCalls own;
  size_t size = 0;
  if ((backend.*get)(handle, query, 0, nullptr, &size) != CL_SUCCESS) return {};
  std::string bytes(size, '\0');
  return (backend.*get)(handle, query, size, bytes.data(), nullptr) == CL_SUCCESS ? bytes : std::string();
}

template <typename T = uint64_t>
T Number(std::string_view bytes, size_t offset = 0) {
  T value{};
  bytes.copy(reinterpret_cast<char*>(&value), sizeof(T), std::min(offset, bytes.size()));
  return value;
}

std::string Text(const std::string& bytes) { return bytes.substr(0, bytes.find('\0')); }

void DescribeMemory(Backend& backend, cl_mem memory, Description& description) {
  for (const cl_uint query : {CL_MEM_TYPE, CL_MEM_FLAGS, CL_MEM_SIZE}) {
    description.facts.push_back(
        {query, Value::Number(Number(Bytes(backend, &Backend::GetMemObjectInfo, memory, query)))});
  }
  const uint64_t type = description[CL_MEM_TYPE].number;
  if (type < CL_MEM_OBJECT_IMAGE2D || type > CL_MEM_OBJECT_IMAGE1D_BUFFER) return;
  const std::string format = Bytes(backend, &Backend::GetImageInfo, memory, CL_IMAGE_FORMAT);
  description.facts.push_back(
      {CL_IMAGE_FORMAT,
       Value::List({Value::Number(Number<cl_uint>(format)), Value::Number(Number<cl_uint>(format, sizeof(cl_uint)))})});
  for (const cl_uint query :
       {CL_IMAGE_ELEMENT_SIZE, CL_IMAGE_WIDTH, CL_IMAGE_HEIGHT, CL_IMAGE_DEPTH, CL_IMAGE_ARRAY_SIZE}) {
    description.facts.push_back({query, Value::Number(Number(Bytes(backend, &Backend::GetImageInfo, memory, query)))});
  }
}

// Whether the bytes are an aligned, readable address. Every handle is, and few numbers are.
bool MayBeHandle(std::string_view bytes) {
  const uint64_t word = Number(bytes);
  return bytes.size() == sizeof(void*) && word % sizeof(void*) == 0 && word >> 48 == 0 && word >= (uint64_t{1} << 20) &&
         IsReadable(Number<void*>(bytes), sizeof(void*));
}

}  // namespace

std::optional<Description> DescribeObject(Backend& backend, ObjectName name, void* handle) {
  Description description{name};
  if (name.kind == ObjectKind::kKernel) {
    const std::string bytes =
        Bytes(backend, &Backend::GetKernelInfo, static_cast<cl_kernel>(handle), CL_KERNEL_FUNCTION_NAME);
    description.facts.push_back({CL_KERNEL_FUNCTION_NAME, Value::Bytes(Text(bytes))});
  } else if (name.kind == ObjectKind::kQueue) {
    const std::string bytes =
        Bytes(backend, &Backend::GetCommandQueueInfo, static_cast<cl_command_queue>(handle), CL_QUEUE_PROPERTIES);
    description.facts.push_back({CL_QUEUE_PROPERTIES, Value::Number(Number(bytes))});
  } else if (IsMemory(name.kind) && name.kind != ObjectKind::kSvm) {
    DescribeMemory(backend, static_cast<cl_mem>(handle), description);
  } else {
    return std::nullopt;
  }
  return description;
}

std::vector<DeviceInfo> DescribeDevices(Backend& backend, cl_context context) {
  const std::string handles = Bytes(backend, &Backend::GetContextInfo, context, CL_CONTEXT_DEVICES);
  std::vector<DeviceInfo> devices;
  for (size_t at = 0; at < handles.size(); at += sizeof(void*)) {
    const OwnCalls own;
    const DeviceDescription device = DescribeDevice(backend, Number<cl_device_id>(handles, at));
    devices.push_back(
        {device.Text(CL_DEVICE_NAME), device.Text(CL_PLATFORM_NAME), device.Text(CL_DRIVER_VERSION), device.answers});
  }
  return devices;
}

bool IsForeignMemoryArgument(Backend& backend, const CallRecord& call) {
  if (!MayBeHandle(call[Role::kArgument].bytes)) return false;
  const OwnCalls own;
  cl_kernel_arg_address_qualifier space = 0;
  backend.GetKernelArgInfo(static_cast<cl_kernel>(call[Param::kKernel].pointer),
                           static_cast<cl_uint>(call[Param::kArgIndex].number), CL_KERNEL_ARG_ADDRESS_QUALIFIER,
                           sizeof space, &space, nullptr);
  return space == CL_KERNEL_ARG_ADDRESS_GLOBAL || space == CL_KERNEL_ARG_ADDRESS_CONSTANT;
}

}  // namespace cltape
