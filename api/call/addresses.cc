#include "api/call/addresses.h"

#include <atomic>

#include "api/call/icd.h"
#include "api/call/revisions.h"
#include "base/os/memory/readable.h"

namespace cltape {
namespace {

constinit std::array<std::atomic<Backend*>, kFunctionCount + 1> address_owners{};

const FunctionInfo* AnsweredFunction(const Call& request) {
  if (request.result() == nullptr) return nullptr;
  return FunctionAtAddress(ReadableText(request.Get<const char*>(Param::kFuncName)).value_or(""));
}

}  // namespace

const FunctionInfo* FunctionAtAddress(std::string_view name) {
  const FunctionInfo* info = FindExtensionFunction(name);
  return info != nullptr ? info : FindFunction(name);
}

void* AddressForProgram(Backend& backend, const Call& request, void* (*entry_of)(Function)) {
  const FunctionInfo* info = AnsweredFunction(request);
  if (info == nullptr) return request.result();
  auto* platform = request.Has(Param::kPlatform) ? request.Get<cl_platform_id>(Param::kPlatform) : nullptr;
  void* entry = entry_of(info->id);
  return HasEarlySignature(backend, platform, info->id) ? FromEarlySignature(info->id, entry) : entry;
}

void HandOutAddress(GenericBackend& backend, Call& request) {
  const AddressRequest nesting;
  backend.Handle(request);
  const FunctionInfo* info = nesting.outermost() ? AnsweredFunction(request) : nullptr;
  if (info == nullptr || !info->fetched) return;
  address_owners[static_cast<size_t>(info->id)] = &backend;
  request.Return(AddressForProgram(backend, request, StrayEntry));
}

void WithdrawAddresses(const Backend& backend) {
  for (std::atomic<Backend*>& owner : address_owners) {
    if (Backend* own = owner.load(std::memory_order_relaxed); own == &backend)
      owner.compare_exchange_strong(own, nullptr);
  }
}

Backend* OwnerOfAddress(Function function) { return address_owners[static_cast<size_t>(function)]; }

}  // namespace cltape
