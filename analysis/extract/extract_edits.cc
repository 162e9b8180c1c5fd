#include "analysis/extract/extract_edits.h"

#include <algorithm>

namespace cltape::extract {
namespace {

Value TripleValue(Triple triple) {
  return Value::List({Value::Number(triple[0]), Value::Number(triple[1]), Value::Number(triple[2])});
}

}  // namespace

TracedCall MadeUp(Function function, std::initializer_list<std::pair<Param, Value>> arguments) {
  TracedCall call;
  call.function = function;
  call.returned = true;
  for (const ParameterInfo& parameter : call.info().parameters) {
    call.arguments.push_back(parameter.role == Role::kNumber ? Value::Number(0) : Value{});
  }
  SetArgument(call, Role::kBlocking, Value::Number(1));
  for (const auto& [param, value] : arguments) SetArgument(call, param, value);
  return call;
}

TracedCall MadeUpTransfer(const Piece& piece) {
  const bool upload = piece.kind == Piece::Kind::kUpload;
  const Memory& memory = *As<Memory>(piece.memory);
  const Region& place = piece.place;
  const Value queue = Value::Object(piece.queue);
  if (memory.name.kind == ObjectKind::kSvm) {
    const Value address = Value::Address(memory.name, place.offset);
    return MadeUp(Function::kEnqueueSVMMemcpy, {{Param::kCommandQueue, queue},
                                                {Param::kDstPtr, upload ? address : HostPointer()},
                                                {Param::kSrcPtr, upload ? HostPointer() : address},
                                                {Param::kSize, Value::Number(place.size())}});
  }
  if (memory.image) {
    const Triple extent = memory.image->Extent();
    const uint64_t pixel_size = std::max<uint64_t>(memory.image->pixel_size, 1);
    const uint64_t width = std::max<uint64_t>(extent[0], 1);
    const uint64_t height = std::max<uint64_t>(extent[1], 1);
    const uint64_t pixel = place.offset / pixel_size;
    const Triple region = place.size() == pixel_size * width * height * extent[2]
                              ? extent
                              : Triple{place.width / pixel_size, place.rows, place.slices};
    return MadeUp(upload ? Function::kEnqueueWriteImage : Function::kEnqueueReadImage,
                  {{Param::kCommandQueue, queue},
                   {Param::kImage, Value::Object(memory.name)},
                   {Param::kOrigin, TripleValue({pixel % width, pixel / width % height, pixel / width / height})},
                   {Param::kRegion, TripleValue(region)},
                   {Param::kPtr, HostPointer()}});
  }
  if (place.span().size == place.size()) {
    return MadeUp(upload ? Function::kEnqueueWriteBuffer : Function::kEnqueueReadBuffer,
                  {{Param::kCommandQueue, queue},
                   {Param::kBuffer, Value::Object(memory.name)},
                   {Param::kOffset, Value::Number(place.offset)},
                   {Param::kSize, Value::Number(place.size())},
                   {Param::kPtr, HostPointer()}});
  }
  const uint64_t pitch = std::max<uint64_t>(place.row_pitch, 1);
  return MadeUp(upload ? Function::kEnqueueWriteBufferRect : Function::kEnqueueReadBufferRect,
                {{Param::kCommandQueue, queue},
                 {Param::kBuffer, Value::Object(memory.name)},
                 {Param::kBufferOrigin, TripleValue({place.offset % pitch, place.offset / pitch, 0})},
                 {Param::kHostOrigin, TripleValue({})},
                 {Param::kRegion, TripleValue({place.width, place.rows, place.slices})},
                 {Param::kBufferRowPitch, Value::Number(place.row_pitch)},
                 {Param::kBufferSlicePitch, Value::Number(place.slices > 1 ? place.slice_pitch : 0)},
                 {Param::kPtr, HostPointer()}});
}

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
