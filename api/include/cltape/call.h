// One OpenCL call as data: its function, its arguments, and then its outcome.
//
//   void Handle(Call& call) override {
//     if (call.Has(Param::kSize) && call.Get<size_t>(Param::kSize) > limit) return call.Fail(CL_INVALID_VALUE);
//     Invoke(next(), call);
//   }
#pragma once

#include <array>
#include <cstdint>
#include <type_traits>

#include "cltape/function.h"
#include "cltape/interfaces.h"

namespace cltape {

class Call {
 public:
  template <typename... Arguments>
  explicit Call(Function function, Arguments... arguments) : info_(&Info(function)), arguments_{ToWord(arguments)...} {}

  Function function() const { return info_->id; }
  const FunctionInfo& info() const { return *info_; }

  // Arguments, by position, or by name (Param) or purpose (Role); the function must have that parameter. A Handle()
  // method must not write errcode_ret itself: the caller sets it from status().
  template <typename T = uint64_t>
  T At(size_t position) const {
    if constexpr (std::is_pointer_v<T>) {
      return reinterpret_cast<T>(arguments_[position]);
    } else {
      return static_cast<T>(arguments_[position]);
    }
  }
  template <typename T = uint64_t, typename Key>
  T Get(Key key) const {
    return At<T>(static_cast<size_t>(info_->Position(key)));
  }
  template <typename Key, typename T>
  void Set(Key key, T value) {
    arguments_[static_cast<size_t>(info_->Position(key))] = ToWord(value);
  }
  template <typename Key>
  bool Has(Key key) const {
    return info_->Has(key);
  }

  // Of an array, as its other parameter or the table gives it.
  uint64_t Length(const ParameterInfo& array) const {
    return array.length_from >= 0 ? At(static_cast<size_t>(array.length_from)) : array.fixed_length;
  }

  cl_int status() const { return status_; }
  void* result() const { return result_; }  // The handle or pointer, if the function returns one.

  void Return(void* result, cl_int status = CL_SUCCESS) {
    result_ = result;
    status_ = status;
  }
  void Fail(cl_int error) { Return(nullptr, error); }

  // The outcome as the C function gives it.
  template <typename Result>
  Result Outcome(cl_int* errcode_ret) const {
    if (errcode_ret != nullptr) *errcode_ret = status_;
    if constexpr (std::is_pointer_v<Result>) {
      return static_cast<Result>(result_);
    } else {
      return static_cast<Result>(status_);
    }
  }

 private:
  template <typename T>
  static uint64_t ToWord(T value) {
    if constexpr (std::is_pointer_v<T> || std::is_null_pointer_v<T>) {
      return reinterpret_cast<uintptr_t>(value);
    } else {
      return static_cast<uint64_t>(value);
    }
  }

  const FunctionInfo* info_;
  std::array<uint64_t, kMaxParameters> arguments_;
  void* result_ = nullptr;
  cl_int status_ = CL_SUCCESS;
};

// What a function with this result type returns to report an error.
template <typename Result>
Result Failure(cl_int error, cl_int* errcode_ret) {
  if (errcode_ret != nullptr) *errcode_ret = error;
  if constexpr (std::is_pointer_v<Result>) {
    return nullptr;
  } else {
    return static_cast<Result>(error);
  }
}

namespace internal {
// Makes a typed call through `run`, which has `status` as its errcode_ret, and keeps the outcome in `call`.
template <typename Run>
void Keep(Call& call, const cl_int& status, Run run) {
  if constexpr (std::is_void_v<decltype(run())>) {
    run();
    call.Return(nullptr);
  } else if constexpr (std::is_pointer_v<decltype(run())>) {
    void* result = run();
    call.Return(result, status);
  } else {
    call.Return(nullptr, run());
  }
}

// `api` must implement the interface that has the call's function.
void InvokeUnchecked(ICL10& api, Call& call);
}  // namespace internal

// Calls the backend's method for `call`, or Extension() if there is none, and keeps the outcome in it.
inline void Invoke(Backend& backend, Call& call) { internal::InvokeUnchecked(backend, call); }

}  // namespace cltape
