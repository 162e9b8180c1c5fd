// A fake device on which every call succeeds and no kernel runs. It keeps a list of its calls.
//
//   cltape::StubBackend stub;
//   stub.SetReadValues<float>({1, 2, 3});
//   EXPECT_THAT(Saxpy(stub), ElementsAre(1, 2, 3));
//
//   const std::vector<cltape::StubCall> arguments = stub.calls(cltape::Function::kSetKernelArg);
//   EXPECT_EQ(arguments[0].Argument<float>(cltape::Param::kArgValue), 2.0f);
//
// Queries are answered as by one OpenCL 3.0 GPU, and by how each object was made. Commands are complete
// as soon as they are enqueued, and callbacks run inside the call that makes them due. Arguments are not
// validated: a call fails only if it has no answer, as with an unknown query or a map outside its object.
//
// To change a few answers, derive from it. A call shows in calls() only if the override passes it on to the stub:
//
//   struct Busy : cltape::StubBackend {
//     cl_int Finish(cl_command_queue) override { return CL_OUT_OF_RESOURCES; }
//   };
#pragma once

#include <cstdint>
#include <cstring>
#include <iosfwd>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include "cltape/call_record.h"
#include "cltape/generic_backend.h"

namespace cltape {

// A call that the stub has answered. call[Param::kRegion] gives any argument as a Value.
struct StubCall : CallRecord {
  std::string text;  // As Logger prints it.
  std::string data;  // The bytes that it uploaded, without row padding; or a program's source.

  // A number, a handle, a pointer, or bytes such as a kernel argument's. Throws Error if the function has
  // no such parameter, or if its value is not a T.
  template <typename T>
  T Argument(Param param) const {
    static_assert(std::is_trivially_copyable_v<T>);
    T value{};
    CopyArgument(param, static_cast<void*>(&value), sizeof value, std::is_integral_v<T>);  // NOLINT(*-sizeof-*)
    return value;
  }

  // `data`, as whole elements.
  template <typename T>
  std::vector<T> DataAs() const {
    std::vector<T> values(data.size() / sizeof(T));
    data.copy(reinterpret_cast<char*>(values.data()), values.size() * sizeof(T));
    return values;
  }

 private:
  void CopyArgument(Param param, void* to, size_t size, bool integral) const;
};

std::ostream& operator<<(std::ostream& out, const StubCall& call);

struct StubOptions {
  // The list grows with each call and each byte uploaded; a long run can do without it.
  bool keep_calls = true;
};

// Safe to use from many threads.
class StubBackend : public GenericBackend {
 public:
  StubBackend();
  explicit StubBackend(const StubOptions& options);
  ~StubBackend() override;

  void Handle(Call& call) override;

  // From now on each read, and each map for reading, is filled with these bytes over and over. With none
  // it gives zeros; SVM and the memory of CL_MEM_USE_HOST_PTR then keep what the host put there.
  void SetReadBytes(const std::vector<uint8_t>& bytes);

  template <typename T>
  void SetReadValues(const std::vector<T>& values) {
    SetReadBytes(BytesOf(values));
  }

  // Reads and maps of this buffer or image see it as holding these values, tightly packed, and zeros after
  // them. Throws Error if this stub has no such object.
  template <typename T>
  void SetContents(cl_mem memory, const std::vector<T>& values) {
    SetContentBytes(memory, BytesOf(values));
  }

  // A copy of the list, oldest first.
  std::vector<StubCall> calls() const;
  std::vector<StubCall> calls(Function function) const;
  void ClearCalls();

 private:
  template <typename T>
  static std::vector<uint8_t> BytesOf(const std::vector<T>& values) {
    static_assert(std::is_trivially_copyable_v<T>);
    const auto* bytes = reinterpret_cast<const uint8_t*>(values.data());
    return {bytes, bytes + values.size() * sizeof(T)};
  }
  void SetContentBytes(cl_mem memory, const std::vector<uint8_t>& bytes);

  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace cltape
