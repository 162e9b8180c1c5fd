// What a program gets when it asks for a function's address: never the driver's own, which would lead past every layer.
#pragma once

#include "cltape/generic_backend.h"

namespace cltape {

// A request goes down through each layer, and only the outermost may choose the address.
class AddressRequest {
 public:
  AddressRequest() : outermost_(depth_++ == 0) {}
  ~AddressRequest() { --depth_; }
  AddressRequest(const AddressRequest&) = delete;
  AddressRequest& operator=(const AddressRequest&) = delete;

  bool outermost() const { return outermost_; }

 private:
  static inline thread_local constinit int depth_ = 0;
  bool outermost_;
};

// The function that a name stands for. Some drivers give out core functions too. Null if the table has none.
const FunctionInfo* FunctionAtAddress(std::string_view name);

// For a request that `backend` has answered: the function of `entry_of`, with the signature that the backend's revision
// of the extension has. The backend's own answer if that is null, or the table lacks the function.
void* AddressForProgram(Backend& backend, const Call& request, void* (*entry_of)(Function));

// Answers a request. A C function has no room for a backend, so the address of a fetched function leads to the one that
// gave it out last, until that is destroyed.
void HandOutAddress(GenericBackend& backend, Call& request);
void WithdrawAddresses(const Backend& backend);
Backend* OwnerOfAddress(Function function);

}  // namespace cltape
