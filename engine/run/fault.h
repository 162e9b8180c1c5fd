// What a thread notes of a bug while the kernel runs, and how that becomes a Finding.
#pragma once

#include <tuple>

#include "engine/run/scene.h"

namespace cltape::engine {

struct Fault {
  // One of the accesses, or of the work-items at a barrier.
  struct Party {
    uint32_t site = 0;
    uint64_t use = cell::kRead;
    uint64_t group = 0;
    std::optional<uint64_t> item = {};  // Its number in the group.
    bool same_group = true;             // If `group` is not known either.
  };

  // Faults with one key differ only in their work-items and offsets.
  auto Key() const {
    return std::tuple(kind, by.site, other ? other->site : 0, object != nullptr ? object->number : SIZE_MAX, variable,
                      origin);
  }

  FindingKind kind;
  Party by = {};
  std::optional<Party> other = {};
  const View* object = nullptr;
  const Variable* variable = nullptr;  // If the object is private memory.
  int64_t offset = 0;
  uint64_t size = 0;
  OriginNumber origin = kNeverWritten;
  std::string detail = {};  // What only the place that finds it can put into words.

  uint64_t position = 0;  // Of its group in the launch's order.
  uint64_t serial = 0;    // Among those of its thread.
  uint64_t count = 1;
};

// `local "sum"`, or `argument "in" (buffer#2)` with its label.
std::string NameOf(const Scene& scene, const View* view, const Variable* variable, bool with_label);

// The Finding::bug of the undefined values that come from this memory.
std::string UndefinedBug(const Scene& scene, const View* view, const Variable* variable);

Finding Describe(const Scene& scene, const Fault& fault);

}  // namespace cltape::engine
