// Makes up calls for an extract, and frees recorded ones from what is left behind.
#pragma once

#include <initializer_list>
#include <utility>

#include "analysis/extract/extract_pieces.h"
#include "cltape/records.h"

namespace cltape::extract {

inline Value HostPointer() { return {.type = Value::Type::kPointer}; }

// Does nothing if the function has no such parameter.
template <typename Key>
void SetArgument(TracedCall& call, Key key, const Value& value) {
  if (call.info().Has(key)) call.arguments[call.info().Position(key)] = value;
}

// It blocks if it can. Other arguments are 0 or null.
TracedCall MadeUp(Function function, std::initializer_list<std::pair<Param, Value>> arguments);

// A read or a write of a piece's place, without its data.
TracedCall MadeUpTransfer(const Piece& piece);

// The new object gets its own copy of the host's bytes or none, and the host may read and write it.
void DetachFromHost(TracedCall& call, bool with_contents);

// A transfer also becomes blocking.
void DropEventsAndCallback(TracedCall& call);

}  // namespace cltape::extract
