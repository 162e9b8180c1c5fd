// Actions for a MockBackend, in OpenCL's terms. They mix with GoogleMock's own, as in DoAll().
//
//   EXPECT_CALL(mock, CreateBuffer).WillOnce(CallThrough()).WillOnce(FailWith(CL_MEM_OBJECT_ALLOCATION_FAILURE));
//   EXPECT_CALL(mock, EnqueueReadBuffer).WillOnce(FillRead<float>({1, 2, 3}));
//   ON_CALL(mock, GetDeviceInfo(_, CL_DEVICE_NAME, _, _, _)).WillByDefault(AnswerWith("Mali-G610"));
//
// An action that doesn't fit its call fails the test, and the call returns CL_INVALID_OPERATION.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "cltape/internal/mock_spec.h"

namespace cltape {

// An action for any function of a MockBackend.
class CallAction {
 public:
  explicit CallAction(std::function<internal::ActionResult()> perform) : perform_(std::move(perform)) {}

  template <typename... Arguments>
  internal::ActionResult operator()(const Arguments&... /*arguments*/) const {
    return perform_();
  }

  internal::ErasedAction erased() const;

 private:
  std::function<internal::ActionResult()> perform_;
};

namespace internal {

CallAction FillReadWithBytes(std::string_view bytes);
CallAction AnswerWithInteger(uint64_t number, size_t size);
CallAction AnswerWithElements(std::string_view bytes, size_t element_size, bool floating);

template <typename T>
std::string_view ViewBytes(const T* values, size_t count) {
  static_assert(std::is_trivially_copyable_v<T>, "OpenCL can only pass values that are plain bytes");
  return {reinterpret_cast<const char*>(values), count * sizeof(T)};
}

}  // namespace internal

// Passes the call to the backend beneath. Unlike DoDefault(), it can stand in DoAll() and in ON_CALL.
CallAction CallThrough();

// Returns the error, or returns null and sets errcode_ret. The backend doesn't see the call. Throws Error unless
// `error` is negative.
CallAction FailWith(cl_int error);

// Passes a read of a buffer, a rectangle, an image or SVM to the backend, and then replaces what it read. The values
// are tightly packed, and must be exactly as many as are read. They arrive when the program can know that the read is
// complete, so code that forgets to wait doesn't get them.
template <typename T>
CallAction FillRead(const std::vector<T>& values) {
  return internal::FillReadWithBytes(internal::ViewBytes(values.data(), values.size()));
}

// Answers a clGet*Info call, or one that fills an array, as a driver does: with the size, the value, or
// CL_INVALID_VALUE if there is too little room. An integer takes the width of the query's type.
CallAction AnswerWith(std::string_view text);

template <typename T>
CallAction AnswerWith(const std::vector<T>& values) {
  return internal::AnswerWithElements(internal::ViewBytes(values.data(), values.size()), sizeof(T),
                                      std::is_floating_point_v<T>);
}

template <typename T>
  requires(!std::is_convertible_v<T, std::string_view>)
CallAction AnswerWith(const T& value) {
  if constexpr (std::is_integral_v<T>) {
    return internal::AnswerWithInteger(static_cast<uint64_t>(value), sizeof(T));
  } else {
    return internal::AnswerWithElements(internal::ViewBytes(&value, 1), sizeof(T), std::is_floating_point_v<T>);
  }
}

}  // namespace cltape
