#include "simulator/profiles/driver_rules.h"

#include "simulator/calls/state.h"
#include "simulator/hazards/host_memory.h"
#include "simulator/objects/device.h"
#include "simulator/objects/memory/memory.h"
#include "simulator/objects/memory/storage.h"

namespace cltape::sim {
namespace {

void RequireOfNvidia(bool holds, std::string_view what, std::string_view cure) {
  RequireWithinLimit(holds, CL_INVALID_VALUE, "NVIDIA's driver fails for {}. {}", what, cure);
}

void CheckSlicePitch(const Request& request, const Operand& operand) {
  if (operand.where != Operand::Where::kObject || operand.shape != Operand::Shape::kRect) return;
  const uint64_t pitch = request.Get(*operand.slice_pitch);
  RequireOfNvidia(pitch == 0 || pitch <= request.Object<Memory>(*operand.base)->size,
                  "a slice pitch that is larger than the buffer", "Pass 0 for a single slice");
}

}  // namespace

// tests/device/nvidia-h200.txt shows each of these.
void CheckDriverRules(const Request& request) {
  if (!request.state.platform->is_nvidias) return;
  switch (request.function()) {
    case Function::kGetDeviceInfo:
      return RequireOfNvidia(request.Get(Role::kAnswer) != 0 || request.Get(Role::kAnswerSize) != 0,
                             "a query that asks for neither the value nor its size", "Ask for one");
    case Function::kGetSupportedImageFormats:
      return RequireOfNvidia(request.Get(Param::kFlags) != 0, "flags of 0", "Pass CL_MEM_READ_WRITE");
    case Function::kCreateSamplerWithProperties:
      return RequireOfNvidia(request.Get(Role::kProperties) != 0, "a null list of properties", "Name one");
    case Function::kEnqueueSVMFree:
      return RequireOfNvidia(request.Get(Role::kMemories) != 0, "an empty list", "Leave the call out");
    case Function::kEnqueueSVMMemcpy:
      return RequireOfNvidia(request.Get(Param::kSize) != 0, "a size of 0", "Leave the call out");
    default:
      CheckSlicePitch(request, RuleOf(request.function()).from);
      CheckSlicePitch(request, RuleOf(request.function()).to);
  }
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
