// A kernel and its arguments.
//
//   cltape::Kernel sums(program, "group_sums");
//   sums.SetArgs(input, output, cl_uint{n}, cltape::LocalArray<float>(64));
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <type_traits>

#include "cltape/raii/buffer.h"
#include "cltape/raii/image.h"
#include "cltape/raii/program.h"
#include "cltape/raii/sampler.h"
#include "cltape/raii/svm.h"

namespace cltape {

// The argument for a `local T*`: so many elements for each work-group.
template <DeviceValue T>
class LocalArray {
 public:
  explicit LocalArray(size_t count) : count_(count) {}

  size_t size() const { return count_; }

 private:
  size_t count_;
};

// A number, a vector, a struct, or a raw cl_mem or cl_sampler. A host pointer or a span means nothing to a kernel.
template <typename T>
concept KernelValue = std::same_as<T, cl_mem> || std::same_as<T, cl_sampler> ||
                      (DeviceValue<T> && !std::is_pointer_v<std::decay_t<T>> && !std::ranges::view<T>);

// OpenCL doesn't retain a kernel's arguments, so this does, until they are set again. As in OpenCL, only one thread
// at a time may set arguments and launch, and copies share the arguments.
class Kernel : public Wrapper<ObjectKind::kKernel, EnumGroup::kKernelInfo> {
 public:
  Kernel() = default;
  Kernel(const Program& program, const std::string& name);
  Kernel(ICL12& api, cl_kernel handle, Ownership ownership);

  // Sets the arguments from the first on.
  template <typename... Values>
  void SetArgs(const Values&... values) {
    [[maybe_unused]] cl_uint index = 0;
    (SetArg(index++, values), ...);
  }

  template <KernelValue T>
  void SetArg(cl_uint index, const T& value) {
    SetBytes(index, sizeof value, &value);
  }
  template <typename T>
  void SetArg(cl_uint index, const LocalArray<T>& local) {
    SetBytes(index, internal::ArrayBytes(local.size(), sizeof(T)), nullptr);
  }
  template <typename T>
  void SetArg(cl_uint index, const Buffer<T>& buffer) {
    SetObject(index, ReferenceOf(buffer));
  }
  template <typename T>
  void SetArg(cl_uint index, const Svm<T>& svm) {
    SetSvm(index, LocationOf(svm));
  }
  template <typename T>
  void SetArg(cl_uint index, const SvmPart<T>& part) {
    SetSvm(index, LocationOf(part));
  }
  void SetArg(cl_uint index, const Image& image) { SetObject(index, ReferenceOf(image)); }
  void SetArg(cl_uint index, const Sampler& sampler) { SetObject(index, ReferenceOf(sampler)); }
  void SetArg(cl_uint index, std::nullptr_t) { SetArg(index, cl_mem{}); }

  template <cl_uint Name>
    requires internal::QueryIn<Name, EnumGroup::kKernelWorkGroupInfo>
  auto WorkGroupInfo(const Device& device) const {
    return internal::AskTyped<Name>(ReferenceOf(*this), {.device = HandleOf(device)});
  }

  // Most drivers answer only for a program that was built with -cl-kernel-arg-info.
  template <cl_uint Name>
    requires internal::QueryIn<Name, EnumGroup::kKernelArgInfo>
  auto ArgInfo(cl_uint index) const {
    return internal::AskTyped<Name>(ReferenceOf(*this), {.argument = index});
  }

 private:
  friend class Queue;
  struct State;

  void SetBytes(cl_uint index, size_t size, const void* value);
  void SetObject(cl_uint index, const internal::Reference& object);
  void SetSvm(cl_uint index, const internal::SvmLocation& location);
  void Accept(Function function, cl_uint index, size_t size, cl_int status) const;

  // Tells each Svm argument that this queue uses it, so that its destructor can finish the queue before clSVMFree.
  void PrepareLaunch(const internal::Reference& queue) const;
  std::string Describe() const;

  std::shared_ptr<State> state_;
};

}  // namespace cltape
