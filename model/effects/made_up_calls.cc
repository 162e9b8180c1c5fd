#include "model/effects/made_up_calls.h"

#include <algorithm>

#include "base/text/text.h"
#include "cltape/error.h"
#include "model/state/image_facts.h"

namespace cltape {
namespace {

Value TripleValue(Triple triple) {
  return Value::List({Value::Number(triple[0]), Value::Number(triple[1]), Value::Number(triple[2])});
}

CallRecord TransferOf(const Memory& memory, const Region& place, bool upload) {
  if (memory.name.kind == ObjectKind::kSvm) {
    const Value address = Value::Address(memory.name, place.offset);
    return MadeUpCall(memory.unified != Unified::kNo ? Function::kEnqueueMemcpyINTEL : Function::kEnqueueSVMMemcpy,
                      {{Param::kDstPtr, upload ? address : HostPointer()},
                       {Param::kSrcPtr, upload ? HostPointer() : address},
                       {Param::kSize, Value::Number(place.size())}});
  }
  if (memory.image) {
    const std::optional<ImageBox> box = memory.image->OnlyByPlanes() ? std::nullopt : memory.image->BoxOf(place);
    if (!box) throw Error(Format("no single read or write covers these pixels of {}", ToString(memory.name)));
    Value origin = Value::List({});
    for (size_t i = 0; i < memory.image->OriginLength(); ++i) origin.items.push_back(Value::Number(box->origin[i]));
    return MadeUpCall(upload ? Function::kEnqueueWriteImage : Function::kEnqueueReadImage,
                      {{Param::kImage, Value::Object(memory.name)},
                       {Param::kOrigin, origin},
                       {Param::kRegion, TripleValue(box->extent)},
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

bool IsOneTransfer(const Memory& memory) {
  return !memory.image || (memory.image->levels == 1 && !memory.image->OnlyByPlanes());
}

void SettlePitches(CallRecord& call, const Step& step) {
  const auto settle = [&](Value& row_pitch, Value& slice_pitch, cl_uint by_row_pitch) {
    if (AmendmentIn(call.descriptions)[by_row_pitch].number != 0) slice_pitch.number = 0;
    if (slice_pitch.number != 0) row_pitch.number = slice_pitch.number;
  };
  const FunctionInfo& info = call.info();
  const Memory* memory = As<Memory>(step.Named(call, Param::kImage));
  if (const Value& desc = call[Role::kImageDesc]; desc[kDescType].number == CL_MEM_OBJECT_IMAGE1D_ARRAY) {
    std::vector<Value>& fields = call.arguments[info.Position(Role::kImageDesc)].items;
    if (fields.size() > kDescSlicePitch) settle(fields[kDescRowPitch], fields[kDescSlicePitch], kStoredByRowPitch);
  } else if (info.Has(Param::kSlicePitch) && memory != nullptr && memory->image &&
             memory->image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY) {
    settle(call.arguments[info.Position(Param::kRowPitch)], call.arguments[info.Position(Param::kSlicePitch)],
           kTransferredByRowPitch);
  }
}

}  // namespace cltape
