// One end of a transfer: bytes of a memory object or of the host. The functions that make one refuse a bad region.
#pragma once

#include <string_view>

#include "model/effects/rules.h"
#include "simulator/objects/queue.h"

namespace cltape::sim {

struct TransferSide {
  MemoryPtr memory;  // Null for the host.
  char* base = nullptr;
  Region region;  // From `base`, which for an object is the start of its storage.

  Range addresses() const { return AddressRange(base + region.offset, region.span().size); }
  PageWatch::Lift Lift() const { return {base + region.offset, region.span().size}; }
};

// The buffer or the image that an operand names; null if it is a pointer.
MemoryPtr ObjectOf(const Request& request, const Operand& operand, const Queue& queue);

// An operand's bytes in `memory`, or with none, behind its pointer. A pointer to SVM that is not mapped is one to that
// allocation. Pixels outside an image need the `other` end, which is that image.
TransferSide SideOf(const Request& request, const Operand& operand, const MemoryPtr& memory,
                    const TransferSide* other = nullptr);

// `region` counts from the start of the object.
TransferSide InMemory(const MemoryPtr& memory, Region region);

// The steps of a command that reads or writes an object, with their checks. They do nothing for the host.
void BeginRead(const Execution& run, const TransferSide& from);
void BeginWrite(const Execution& run, const TransferSide& to);
void EndWrite(const Execution& run, const TransferSide& to);

// The host has got the bytes of `from` in `to`.
void EndDownload(const Execution& run, const TransferSide& from, const TransferSide& to);

// Just the bytes. Both have the same size.
void CopyBytes(const Execution& run, const TransferSide& from, const TransferSide& to);

// Whole commands.
void EnqueueCopy(Request& request, const QueuePtr& queue, const TransferSide& from, const TransferSide& to);
void EnqueueFill(Request& request, const QueuePtr& queue, const TransferSide& to, std::string_view pattern);

// The pattern of a fill of `size` bytes at `start`.
std::string_view PatternOf(const Request& request, uint64_t start, uint64_t size);

}  // namespace cltape::sim
