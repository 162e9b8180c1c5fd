// Calls the real library with checks, where RealBackend can't just jump to its function: for a function that a driver
// may lack, for a driver that is used without a loader, and for each call while the drop-in is loaded.
#pragma once

#include <array>
#include <atomic>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "backends/real/dispatch_table.h"
#include "backends/real/dropin_hook.h"
#include "backends/real/fetched_functions.h"
#include "base/os/shared_library.h"
#include "cltape/generic_backend.h"

namespace cltape::internal {

// Tells the drop-in that this thread is inside `driver`; or, with null, back in the program's own code.
class DriverScope {
 public:
  DriverScope(const DropInHook* hook, Backend* driver)
      : slot_(hook != nullptr ? hook->thread_driver() : nullptr),
        outer_(slot_ != nullptr ? std::exchange(*slot_, driver) : nullptr) {}
  DriverScope(const DriverScope&) = delete;
  DriverScope& operator=(const DriverScope&) = delete;
  ~DriverScope() {
    if (slot_ != nullptr) *slot_ = outer_;
  }

  bool nested() const { return outer_ != nullptr; }

 private:
  Backend** slot_;
  Backend* outer_;
};

class Driver final : public GenericBackend {
 public:
  // `name` is as for RealBackend.
  explicit Driver(std::string name) : name_(std::move(name)), hook_(FindDropInHook()) {}
  explicit Driver(std::span<void* const> beneath) : hook_(FindDropInHook()), beneath_(beneath) {}

  // Throws Error. The drop-in may be holding this driver even then.
  void Open();

  void Handle(Call& call) override;

  void LeadDispatchTo(void* (*entry_of)(Function)) const;

  void* NativeEntry(Function function) const { return native_[static_cast<size_t>(function)]; }
  const DropInHook* hook() const { return hook_; }
  bool has_platform() const { return has_platform_; }
  bool held_by_dropin() const { return held_by_dropin_; }

 private:
  using Entries = std::array<void*, kFunctionCount + 1>;

  void Bind();
  void ClaimCode(const Module& module);
  bool HasDispatchTable(cl_platform_id platform);
  bool EveryPlatformHas(Function function) const;

  void Forward(Call& call);
  void DispatchCall(Call& call);
  void* DriverEntry(const void* dispatch, Function function) const;
  void FailAsMissing(Call& call);

  std::string name_;
  const DropInHook* hook_;
  std::span<void* const> beneath_;  // In place of a library.
  std::optional<SharedLibrary> library_;
  FetchedFunctions fetched_{*this};
  bool needs_loader_ = false;  // It exports only what a loader needs, and DispatchCall() plays that part.
  bool held_by_dropin_ = false;
  Entries exported_{};
  Entries native_{};
  std::vector<DispatchTable> tables_;
  std::atomic<bool> tables_known_ = false;
  bool has_platform_ = false;
  std::atomic<bool> must_report_no_platform_ = false;
  std::array<std::atomic<bool>, kFunctionCount + 1> reported_missing_{};
};

// Calls the C function at `entry`, which must be the one for `call`.
void InvokeEntry(void* entry, Call& call);

}  // namespace cltape::internal
