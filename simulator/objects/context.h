// A context.
#pragma once

#include <algorithm>
#include <vector>

#include "cltape/callback.h"
#include "simulator/calls/request.h"
#include "simulator/objects/device.h"

namespace cltape::sim {

// The destructor callbacks of a context, a program or a memory object. They run once it is gone, the latest first.
class DestructorCallbacks {
 public:
  void Add(const Request& request);
  void Defer(const Object& object) const;
  bool empty() const { return callbacks_.empty(); }

 private:
  std::vector<Callback> callbacks_;
};

struct Context : Object {
  static constexpr ObjectKind kKind = ObjectKind::kContext;
  ~Context() override;

  // One of its devices, or a sub-device of one.
  bool Has(const Device& device) const;

  template <typename Predicate>
  bool AnyDevice(Predicate holds) const {
    return std::ranges::any_of(devices, [&](const DevicePtr& device) { return holds(device->profile); });
  }

  bool HasExtension(std::string_view name) const {
    return AnyDevice([&](const DeviceProfile& profile) { return profile.HasExtension(name); });
  }

  std::vector<DevicePtr> devices;
  Properties properties;
  DestructorCallbacks destructor_callbacks;
};
using ContextPtr = std::shared_ptr<Context>;

}  // namespace cltape::sim
