// Records as the messages that protoc generates: a second encoder, which shares no code with the first.
#pragma once

#include <cltape/trace.pb.h>

#include <string>
#include <vector>

#include "cltape/records.h"

namespace cltape::test {

// For the records of one thread, with no nested calls.
proto::Records ToMessage(const std::vector<Record>& records);

}  // namespace cltape::test
