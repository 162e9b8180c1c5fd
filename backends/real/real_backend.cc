#include "cltape/real_backend.h"

#include <tuple>

#include "backends/real/driver.h"

namespace cltape {
namespace {

// The library's threads may call OpenCL's names for as long as the process lives.
void LeaveToDropIn(std::unique_ptr<internal::Driver>& driver) {
  if (driver->held_by_dropin()) std::ignore = driver.release();
}

}  // namespace

RealBackend::RealBackend() : RealBackend(std::string()) {}

RealBackend::RealBackend(std::string driver) : RealBackend(std::make_unique<internal::Driver>(std::move(driver))) {}

RealBackend::RealBackend(std::span<void* const> dispatch) : RealBackend(std::make_unique<internal::Driver>(dispatch)) {}

RealBackend::RealBackend(std::unique_ptr<internal::Driver> driver) : driver_(std::move(driver)) {
  try {
    driver_->Open();
  } catch (...) {
    LeaveToDropIn(driver_);
    throw;
  }
  // With the drop-in loaded, it has to be told when a thread enters the library.
  if (driver_->hook() != nullptr) return;
  for (const FunctionInfo& info : kFunctions) direct_[static_cast<size_t>(info.id)] = NativeEntry(info.id);
}

RealBackend::~RealBackend() { LeaveToDropIn(driver_); }

bool RealBackend::HasPlatform() const { return driver_->has_platform(); }

void RealBackend::LeadDispatchTo(void* (*entry_of)(Function)) const { driver_->LeadDispatchTo(entry_of); }

void RealBackend::Extension(Call& call) { driver_->Handle(call); }

void* RealBackend::NativeEntry(Function function) const { return driver_->NativeEntry(function); }

}  // namespace cltape
