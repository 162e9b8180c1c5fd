// Calls that no program made: those of a checkpoint, of an extract, and of a rerun's own checks.
#pragma once

#include <initializer_list>
#include <utility>

#include "model/state/model.h"

namespace cltape {

inline Value HostPointer() { return {.type = Value::Type::kPointer}; }

// Does nothing if the function has no such parameter.
template <typename Key>
void SetArgument(CallRecord& call, Key key, const Value& value) {
  if (call.info().Has(key)) call.arguments[call.info().Position(key)] = value;
}

// A call that has returned. The numbers that are not given are 0, and the pointers null.
CallRecord MadeUpCall(Function function, std::initializer_list<std::pair<Param, Value>> arguments);

// A blocking write or read of `place`, with its bytes packed on the host: the call that EffectsOf() would give that
// for. Throws Error if there is none.
CallRecord MadeUpTransfer(ObjectName queue, const Memory& memory, const Region& place, bool upload);

// Whether there is such a call for all of the object. There is none for a mipmapped image, or for NV12.
bool IsOneTransfer(const Memory& memory);

// Gives the creation, read or write of a 1D image array pitches that mean on every driver what they meant on the
// recorded one. `step` is the call's.
void SettlePitches(CallRecord& call, const Step& step);

}  // namespace cltape
