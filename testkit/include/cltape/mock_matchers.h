// Matchers for the arguments of a MockBackend's calls, in OpenCL's terms. Each takes values or other matchers.
//
//   EXPECT_CALL(mock, SetKernelArg(KernelNamed("blur"), 2, _, ArgValueIs<float>(Gt(0))));
//   EXPECT_CALL(mock, EnqueueWriteBuffer(_, ObjectNamed("buffer#1"), _, _, _, DataIs<int>({1, 2, 3}), _, _, _));
//
// They take lengths from the call's other arguments, and read nothing beyond them. A null pointer doesn't match. One
// that can't tell, because it stands at the wrong argument or the mock never saw what it asks about, fails the test:
// otherwise Not() and Times(0) would pass for the wrong reason.
#pragma once

#include <gmock/gmock.h>

#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "cltape/opencl.h"

namespace cltape {
namespace internal {

using BytesMatcher = testing::Matcher<const std::string&>;
using SizeMatcher = testing::Matcher<size_t>;

// Reads bytes as a T, or as a std::vector<T>, for a matcher of that.
template <typename T, typename Whole = T>
class TypedBytes {
  static_assert(std::is_trivially_copyable_v<T>, "OpenCL can only pass values that are plain bytes");

 public:
  using is_gtest_matcher = void;

  explicit TypedBytes(const testing::Matcher<const Whole&>& matcher) : matcher_(matcher) {}

  bool MatchAndExplain(const std::string& bytes, testing::MatchResultListener* listener) const {
    Whole whole{};
    if constexpr (std::is_same_v<T, Whole>) {
      if (bytes.size() != sizeof(T)) {
        *listener << "has " << bytes.size() << " bytes, not " << sizeof(T);
        return false;
      }
      bytes.copy(reinterpret_cast<char*>(&whole), bytes.size());
    } else {
      if (bytes.size() % sizeof(T) != 0) {
        *listener << "has " << bytes.size() << " bytes, not a multiple of " << sizeof(T);
        return false;
      }
      whole.resize(bytes.size() / sizeof(T));
      bytes.copy(reinterpret_cast<char*>(whole.data()), bytes.size());
    }
    if (!listener->IsInterested()) return matcher_.Matches(whole);
    testing::StringMatchResultListener inner;
    const bool matches = matcher_.MatchAndExplain(whole, &inner);
    *listener << "is " << testing::PrintToString(whole) << (inner.str().empty() ? "" : ", ") << inner.str();
    return matches;
  }
  void DescribeTo(std::ostream* out) const { matcher_.DescribeTo(out); }
  void DescribeNegationTo(std::ostream* out) const { matcher_.DescribeNegationTo(out); }

 private:
  testing::Matcher<const Whole&> matcher_;
};

// Lets one matcher serve pointers of several types.
template <typename... Pointers>
class PointerMatcher {
 public:
  using is_gtest_matcher = void;

  explicit PointerMatcher(testing::Matcher<const void*> matcher) : matcher_(std::move(matcher)) {}

  template <typename Pointer>
  bool MatchAndExplain(Pointer pointer, testing::MatchResultListener* listener) const {
    static_assert((std::is_same_v<Pointer, Pointers> || ...), "this matcher is for an argument of another type");
    return matcher_.MatchAndExplain(pointer, listener);
  }
  void DescribeTo(std::ostream* out) const { matcher_.DescribeTo(out); }
  void DescribeNegationTo(std::ostream* out) const { matcher_.DescribeNegationTo(out); }

 private:
  testing::Matcher<const void*> matcher_;
};

using HandleMatcher = PointerMatcher<cl_platform_id, cl_device_id, cl_context, cl_command_queue, cl_mem, cl_sampler,
                                     cl_program, cl_kernel, cl_event>;
using DataMatcher = PointerMatcher<const void*, void*>;

testing::Matcher<const void*> ArgBytesAre(const BytesMatcher& bytes);
testing::Matcher<cl_kernel> HasArgBytes(cl_uint index, const BytesMatcher& bytes);
DataMatcher DataBytesAre(const BytesMatcher& bytes);

}  // namespace internal

// A handle, by the name that the mock's messages give it, such as "buffer#2": the second buffer that the mock saw.
// Throws Error if that is no object's name.
internal::HandleMatcher ObjectNamed(std::string_view name);

// A kernel, by its function's name.
testing::Matcher<cl_kernel> KernelNamed(const testing::Matcher<const std::string&>& name);

// A kernel whose argument was last set to a matching T. For SVM, T is a pointer.
template <typename T>
testing::Matcher<cl_kernel> HasArg(cl_uint index, const testing::Matcher<const std::type_identity_t<T>&>& value) {
  return internal::HasArgBytes(index, internal::TypedBytes<T>(value));
}

template <typename T>
  requires std::is_scalar_v<T>
testing::Matcher<cl_kernel> HasArg(cl_uint index, T value) {
  return internal::HasArgBytes(index, internal::TypedBytes<T>(testing::Eq(value)));
}

// A kernel whose argument was last set to a size and no value, as for local memory.
testing::Matcher<cl_kernel> HasLocalArg(cl_uint index, const testing::Matcher<size_t>& bytes);

// The arg_value of SetKernelArg, if arg_size is the size of a T.
template <typename T>
testing::Matcher<const void*> ArgValueIs(const testing::Matcher<const std::type_identity_t<T>&>& value) {
  return internal::ArgBytesAre(internal::TypedBytes<T>(value));
}

template <typename T>
  requires std::is_scalar_v<T>
testing::Matcher<const void*> ArgValueIs(T value) {
  return internal::ArgBytesAre(internal::TypedBytes<T>(testing::Eq(value)));
}

// A launch's global size, local size or offset, with exactly these dimensions.
testing::Matcher<const size_t*> WorkSizeIs(const internal::SizeMatcher& x);
testing::Matcher<const size_t*> WorkSizeIs(const internal::SizeMatcher& x, const internal::SizeMatcher& y);
testing::Matcher<const size_t*> WorkSizeIs(const internal::SizeMatcher& x, const internal::SizeMatcher& y,
                                           const internal::SizeMatcher& z);

// An origin or a region of an image or a rectangle.
testing::Matcher<const size_t*> CoordinatesAre(const internal::SizeMatcher& x, const internal::SizeMatcher& y,
                                               const internal::SizeMatcher& z);

// What a pointer hands to the device, without row padding: the source of a write or of an SVM copy, a host_ptr, the
// pattern of a fill, or a write mapping at its unmap.
template <typename T>
internal::DataMatcher DataIs(const testing::Matcher<const std::vector<std::type_identity_t<T>>&>& values) {
  return internal::DataBytesAre(internal::TypedBytes<T, std::vector<T>>(values));
}

template <typename T>
internal::DataMatcher DataIs(const std::vector<T>& values) {
  return internal::DataBytesAre(internal::TypedBytes<T, std::vector<T>>(testing::Eq(values)));
}

template <typename T>
internal::DataMatcher DataIs(std::initializer_list<T> values) {
  return DataIs(std::vector<T>(values));
}

// The event list of a command or of WaitForEvents. A null one of length 0 is empty.
testing::Matcher<const cl_event*> WaitListIs(const testing::Matcher<const std::vector<cl_event>&>& events);

// The strings of CreateProgramWithSource, joined.
testing::Matcher<const char**> SourceIs(const testing::Matcher<const std::string&>& source);

}  // namespace cltape
