#include "analysis/extract/extract_edits.h"

#include "model/effects/made_up_calls.h"

namespace cltape::extract {

void DetachFromHost(TracedCall& call, bool with_contents) {
  cl_mem_flags flags = call[Param::kFlags].number;
  const bool in_svm = (flags & CL_MEM_USE_HOST_PTR) != 0 && call[Param::kHostPtr].type == Value::Type::kAddress;
  flags &= ~cl_mem_flags{CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY};
  if (!in_svm && !call[Param::kHostPtr].null()) {
    flags &= ~cl_mem_flags{CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR};
    if (with_contents) flags |= CL_MEM_COPY_HOST_PTR;
    SetArgument(call, Param::kHostPtr, with_contents ? HostPointer() : Value{});
    // Pitches describe the host_ptr, and must be 0 without one.
    if (Value desc = call[Role::kImageDesc]; !with_contents && desc.items.size() > kDescSlicePitch) {
      desc.items[kDescRowPitch] = desc.items[kDescSlicePitch] = Value::Number(0);
      SetArgument(call, Role::kImageDesc, desc);
    } else if (!with_contents) {
      SetArgument(call, Param::kImageRowPitch, Value::Number(0));
      SetArgument(call, Param::kImageSlicePitch, Value::Number(0));
    }
  }
  SetArgument(call, Param::kFlags, Value::Number(flags));
  if (!with_contents) call.transfers.clear();
}

void DropEventsAndCallback(TracedCall& call) {
  SetArgument(call, Param::kNumEvents, Value::Number(0));
  SetArgument(call, Param::kEventList, {});
  SetArgument(call, Role::kNewEvent, {});
  if (call.info().Has(Role::kNewEvent) && !call.outputs.empty())
    call.outputs[call.info().Position(Role::kNewEvent)] = {};
  SetArgument(call, Role::kBlocking, Value::Number(1));
  if (call.info().category == Category::kSetting) return;  // It would be invalid without its callback.
  SetArgument(call, Role::kCallback, {});
  SetArgument(call, Role::kUserData, {});
}

}  // namespace cltape::extract
