#include "simulator/profiles/driver_rules.h"

#include <algorithm>

#include "model/decode/decode.h"
#include "simulator/calls/state.h"
#include "simulator/hazards/host_memory.h"
#include "simulator/objects/device.h"
#include "simulator/objects/memory/memory.h"
#include "simulator/objects/memory/storage.h"

namespace cltape::sim {
namespace {

// The rules for NVIDIA's driver are those that tests/device/nvidia-h200.txt shows. AMD's are from opencl/amdocl of
// ROCm/clr, and Intel's from opencl/source/api/api.cpp of intel/compute-runtime.
enum Driver : uint8_t { kOtherDriver = 0, kNvidia = 1, kAmd = 2, kIntel = 4 };

std::pair<Driver, std::string_view> DriverOf(const Platform& platform) {
  if (platform.is_nvidias) return {kNvidia, "NVIDIA"};
  const std::string name = platform.description.Text(CL_PLATFORM_NAME);
  if (name == "AMD Accelerated Parallel Processing") return {kAmd, "AMD"};
  if (name == "Intel(R) OpenCL Graphics" || name == "Intel(R) OpenCL HD Graphics") return {kIntel, "Intel"};
  return {kOtherDriver, ""};
}

struct DriverRule {
  int drivers;
  std::string_view what;
  std::string_view cure = "Leave the call out";
  cl_int status = CL_INVALID_VALUE;
};

void RefuseIf(bool broken, const Request& request, const DriverRule& rule) {
  if (!broken) return;
  const auto [driver, vendor] = DriverOf(*request.state.platform);
  RequireWithinLimit((rule.drivers & driver) == 0, rule.status, "{}'s driver fails for {}. {}", vendor, rule.what,
                     rule.cure);
}

void CheckSlicePitch(const Request& request, const Operand& operand) {
  if (operand.where != Operand::Where::kObject || operand.shape != Operand::Shape::kRect) return;
  const uint64_t pitch = request.Get(*operand.slice_pitch);
  RefuseIf(pitch != 0 && request.state.platform->is_nvidias && pitch > request.Object<Memory>(*operand.base)->size,
           request, {kNvidia, "a slice pitch that is larger than the buffer", "Pass 0 for a single slice"});
}

void CheckSvmFree(const Request& request) {
  const auto pointers = request.Pointers(Param::kSvmPointers, CL_INVALID_VALUE);
  RefuseIf(pointers.empty(), request, {kNvidia | kAmd, "an empty list"});
  RefuseIf(std::ranges::count(pointers, nullptr) != 0, request, {kAmd, "a null pointer in the list", "Leave it out"});
}

bool IsEmptySource(const Request& request) {
  const std::vector<std::string> source = DecodeCode(request.call);
  return !source.empty() && source[0].empty();
}

void CheckGlobalSize(const Request& request) {
  const auto dimensions = request.Get<cl_uint>(Param::kWorkDim);
  if (dimensions < 1 || dimensions > 3) return;
  const auto* sizes = request.Get<const size_t*>(Param::kGlobalWorkSize);
  RefuseIf(sizes == nullptr, request, {kAmd, "a null global size"});
  if (sizes == nullptr || request.Get(Param::kLocalWorkSize) == 0) return;
  for (const size_t size : std::span(sizes, dimensions)) {
    RefuseIf(size == 0, request,
             {kAmd, "a global size of 0", "Leave the launch out when there is no work", CL_INVALID_GLOBAL_WORK_SIZE});
    RefuseIf(size > UINT32_MAX, request,
             {kAmd, "a global size that needs more than 32 bits", "Split the launch", CL_INVALID_GLOBAL_WORK_SIZE});
  }
}

}  // namespace

void CheckDriverRules(const Request& request) {
  switch (request.function()) {
    case Function::kGetDeviceInfo:
      return RefuseIf(request.Get(Role::kAnswer) == 0 && request.Get(Role::kAnswerSize) == 0, request,
                      {kNvidia, "a query that asks for neither the value nor its size", "Ask for one"});
    case Function::kGetSupportedImageFormats:
      return RefuseIf(request.Get(Param::kFlags) == 0, request, {kNvidia, "flags of 0", "Pass CL_MEM_READ_WRITE"});
    case Function::kCreateSamplerWithProperties:
      return RefuseIf(request.Get(Role::kProperties) == 0, request, {kNvidia, "a null list of properties", "Name one"});
    case Function::kCreateProgramWithSource:
      return RefuseIf(IsEmptySource(request), request, {kAmd, "an empty source", "Make no program of it"});
    case Function::kSetKernelExecInfo:
      return RefuseIf(request.Get<cl_uint>(Param::kParamName) == CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM, request,
                      {kIntel, "CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM, with either value", "Leave the call out",
                       CL_INVALID_OPERATION});
    case Function::kEnqueueNDRangeKernel:
      return CheckGlobalSize(request);
    case Function::kEnqueueSVMFree:
      return CheckSvmFree(request);
    case Function::kEnqueueSVMMemcpy:
      return RefuseIf(request.Get(Param::kSize) == 0, request, {kNvidia | kAmd, "a size of 0"});
    case Function::kEnqueueReadBuffer:
    case Function::kEnqueueWriteBuffer:
    case Function::kEnqueueCopyBuffer:
    case Function::kEnqueueFillBuffer:
    case Function::kEnqueueSVMMemFill:
      return RefuseIf(request.Get(Param::kSize) == 0, request, {kAmd, "a size of 0"});
    default:
      CheckSlicePitch(request, RuleOf(request.function()).from);
      CheckSlicePitch(request, RuleOf(request.function()).to);
  }
}

void CheckDriverRulesForSvmPointers(const Request& request, std::span<void* const> pointers) {
  RefuseIf(pointers.empty(), request, {kAmd, "an empty list"});
  RefuseIf(pointers.empty() && pointers.data() != nullptr, request,
           {kIntel, "an empty list that is not null", "Pass null with a size of 0"});
  RefuseIf(std::ranges::count(pointers, nullptr) != 0, request,
           {kAmd | kIntel, "a null pointer in the list", "Leave it out"});
}

// The questions that start with "a write" in tests/device/nvidia-h200.txt show each condition.
bool TakesSourceEarly(const Request& request, const TransferSide& from, const TransferSide& to) {
  constexpr uint64_t kLargest = uint64_t{64} << 10;
  if (!request.state.platform->is_nvidias || from.memory || !to.memory || to.memory->image) return false;
  const Range source = from.addresses();
  const Storage& target = *to.memory->storage;
  return request.Get<cl_bool>(Role::kBlocking) == CL_FALSE && !source.empty() && source.size <= kLargest &&
         source.size == from.region.width && (target.is_resident() || !target.filled_from_host) &&
         !request.state.host->IsInsideAnObject(source);
}

}  // namespace cltape::sim
