// Where a C++ kernel stands in its launch. Each method is the OpenCL C function of that name, with the same answer
// past the last dimension: 0 for an id or an offset, and 1 for a size.
//
//   device.DefineKernel("iota", [](cltape::WorkItem item, std::span<int> out) { out[item.GlobalLinearId()] = 1; });
//   device.DefineKernel("sort", [](cltape::NDRange range, std::span<int> keys) {
//     std::ranges::sort(keys.first(range.GlobalSize(0)));
//   });
#pragma once

#include <cstddef>
#include <source_location>

#include "cltape/internal/work_groups.h"

namespace cltape {

// As the first parameter of a kernel, it has the kernel run once for the whole range.
class NDRange {
 public:
  explicit NDRange(const sim::Launch& launch) : launch_(&launch) {}

  unsigned WorkDim() const { return launch_->dimensions; }
  size_t GlobalSize(unsigned dimension) const { return sim::Component(launch_->global, dimension, 1); }
  size_t GlobalOffset(unsigned dimension) const { return sim::Component(launch_->offset, dimension, 0); }
  size_t NumGroups(unsigned dimension) const { return (GlobalSize(dimension) - 1) / LocalSize(dimension) + 1; }

  // As enqueued, or as the simulator chose it.
  size_t LocalSize(unsigned dimension) const { return sim::Component(launch_->local, dimension, 1); }

 private:
  const sim::Launch* launch_;
};

// As the first parameter of a kernel, it has the kernel run for each work-item. It is valid during that call.
class WorkItem {
 public:
  WorkItem(sim::WorkGroups& groups, const Triple& local_id) : groups_(&groups), local_id_(local_id) {}

  unsigned WorkDim() const { return range().WorkDim(); }
  size_t GlobalSize(unsigned dimension) const { return range().GlobalSize(dimension); }
  size_t GlobalOffset(unsigned dimension) const { return range().GlobalOffset(dimension); }
  size_t NumGroups(unsigned dimension) const { return range().NumGroups(dimension); }

  // The two differ in the last group of a dimension whose global size is no multiple of the group's.
  size_t LocalSize(unsigned dimension) const { return sim::Component(groups_->size(), dimension, 1); }
  size_t EnqueuedLocalSize(unsigned dimension) const { return range().LocalSize(dimension); }

  size_t GroupId(unsigned dimension) const { return sim::Component(groups_->id(), dimension, 0); }
  size_t LocalId(unsigned dimension) const { return sim::Component(local_id_, dimension, 0); }
  size_t GlobalId(unsigned dimension) const {
    return sim::Component(groups_->origin(), dimension, 0) + LocalId(dimension);
  }

  size_t LocalLinearId() const { return (LocalId(2) * LocalSize(1) + LocalId(1)) * LocalSize(0) + LocalId(0); }
  size_t GlobalLinearId() const {
    const auto id = [this](unsigned dimension) { return GlobalId(dimension) - GlobalOffset(dimension); };
    return (id(2) * GlobalSize(1) + id(1)) * GlobalSize(0) + id(0);
  }

  // Returns once the whole group has reached this line. If it never does, this throws; the kernel must not catch that.
  void Barrier(std::source_location where = std::source_location::current()) const { groups_->Barrier(where); }

 private:
  NDRange range() const { return NDRange(groups_->launch()); }

  sim::WorkGroups* groups_;
  Triple local_id_;
};

}  // namespace cltape
