#include "model/effects/made_up_calls.h"

#include <algorithm>

namespace cltape {
namespace {

Value TripleValue(Triple triple) {
  return Value::List({Value::Number(triple[0]), Value::Number(triple[1]), Value::Number(triple[2])});
}

CallRecord TransferOf(const Memory& memory, const Region& place, bool upload) {
  if (memory.name.kind == ObjectKind::kSvm) {
    const Value address = Value::Address(memory.name, place.offset);
    return MadeUpCall(Function::kEnqueueSVMMemcpy, {{Param::kDstPtr, upload ? address : HostPointer()},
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
    return MadeUpCall(upload ? Function::kEnqueueWriteImage : Function::kEnqueueReadImage,
                      {{Param::kImage, Value::Object(memory.name)},
                       {Param::kOrigin, TripleValue({pixel % width, pixel / width % height, pixel / width / height})},
                       {Param::kRegion, TripleValue(region)},
                       {Param::kPtr, HostPointer()}});
  }
  if (place.span().size == place.size()) {
    return MadeUpCall(upload ? Function::kEnqueueWriteBuffer : Function::kEnqueueReadBuffer,
                      {{Param::kBuffer, Value::Object(memory.name)},
                       {Param::kOffset, Value::Number(place.offset)},
                       {Param::kSize, Value::Number(place.size())},
                       {Param::kPtr, HostPointer()}});
  }
  const uint64_t pitch = std::max<uint64_t>(place.row_pitch, 1);
  return MadeUpCall(upload ? Function::kEnqueueWriteBufferRect : Function::kEnqueueReadBufferRect,
                    {{Param::kBuffer, Value::Object(memory.name)},
                     {Param::kBufferOrigin, TripleValue({place.offset % pitch, place.offset / pitch, 0})},
                     {Param::kHostOrigin, TripleValue({})},
                     {Param::kRegion, TripleValue({place.width, place.rows, place.slices})},
                     {Param::kBufferRowPitch, Value::Number(place.row_pitch)},
                     {Param::kBufferSlicePitch, Value::Number(place.slices > 1 ? place.slice_pitch : 0)},
                     {Param::kPtr, HostPointer()}});
}

}  // namespace

CallRecord MadeUpCall(Function function, std::initializer_list<std::pair<Param, Value>> arguments) {
  CallRecord call{.function = function, .returned = true};
  for (const ParameterInfo& parameter : call.info().parameters) {
    const bool scalar = parameter.role == Role::kNumber || parameter.role == Role::kBlocking;
    call.arguments.push_back(scalar ? Value::Number(0) : Value{});
  }
  for (const auto& [param, value] : arguments) SetArgument(call, param, value);
  return call;
}

CallRecord MadeUpTransfer(ObjectName queue, const Memory& memory, const Region& place, bool upload) {
  CallRecord call = TransferOf(memory, place, upload);
  SetArgument(call, Param::kCommandQueue, Value::Object(queue));
  SetArgument(call, Role::kBlocking, Value::Number(1));
  return call;
}

}  // namespace cltape
