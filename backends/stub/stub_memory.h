// The stub's memory objects. They hold no data: only maps and SVM have memory behind them.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "backends/stub/stub_state.h"
#include "base/os/memory/pages.h"

namespace cltape::stub {

using ByteVector = std::vector<uint8_t>;

struct MemoryState {
  std::vector<std::unique_ptr<Pages>> pages;
  std::optional<ByteVector> contents;
};

Answer MemoryAnswer(Memory& memory, cl_uint query);

// clEnqueueMapBuffer and clEnqueueMapImage. An object that the stub did not make has no known size, so
// each of its maps gets memory of its own, which is added to `loose`.
void Map(const Request& request, std::vector<std::unique_ptr<Pages>>& loose);

// Gives the host the bytes of a read or a map, and carries out SVM copies and fills. Needs the call's outcome.
void Deliver(const Request& request, const ByteVector& read_bytes);

// What the call hands to the device.
std::string UploadedBytes(const Request& request);

}  // namespace cltape::stub
