// Takes a C++ kernel through the work-groups of a launch, on the caller's thread.
#pragma once

#include <functional>
#include <memory>
#include <source_location>
#include <vector>

#include "cltape/internal/launch.h"

namespace cltape::sim {

inline uint64_t Component(const Triple& triple, unsigned dimension, uint64_t beyond) {
  return dimension < triple.size() ? triple[dimension] : beyond;
}

class BarrierRing;

class WorkGroups {
 public:
  explicit WorkGroups(const Launch& launch);
  ~WorkGroups();

  // Calls item(local id) for each work-item. The first of each group tells whether the group has barriers; if it has
  // none, the others are a plain loop.
  template <typename Item>
  void Run(const Item& item) {
    item_ = std::cref(item);
    while (StartPlainGroup()) {
      const Triple size = size_;
      for (uint64_t z = 0; z < size[2]; ++z) {
        for (uint64_t y = 0; y < size[1]; ++y) {
          for (uint64_t x = y == 0 && z == 0 ? 1 : 0; x < size[0]; ++x) item(Triple{x, y, z});
        }
      }
    }
  }

  void Barrier(std::source_location where);

  const Launch& launch() const { return launch_; }

  // The memory of a local argument. It is at the same address for all groups.
  char* local(size_t argument) { return reinterpret_cast<char*>(locals_[argument].data()); }

  // Of the group that is running.
  const Triple& id() const { return id_; }
  const Triple& size() const { return size_; }
  const Triple& origin() const { return origin_; }

 private:
  // As large and as aligned as OpenCL's largest type.
  struct alignas(128) LocalBlock {
    std::array<uint32_t, 32> words;
  };

  // Goes on to the next group without barriers, and runs its first work-item. False at the end of the launch.
  bool StartPlainGroup();
  bool NextGroup();
  void PoisonLocals();

  const Launch& launch_;
  std::function<void(const Triple&)> item_;
  std::vector<std::vector<LocalBlock>> locals_;
  Triple id_ = {};
  Triple size_ = {};
  Triple origin_ = {};
  bool started_ = false;
  bool plain_ = false;  // The group's first work-item has ended without a barrier.
  std::unique_ptr<BarrierRing> ring_;
};

}  // namespace cltape::sim
