#include "cltape/raii/kernel.h"

#include <map>

#include "api/raii/calls.h"
#include "api/raii/memory/svm_allocation.h"
#include "base/text/text.h"

namespace cltape {
namespace {

std::string ForKernel(const std::string& name) { return Format(" for kernel {}", Quote(name)); }

}  // namespace

struct Kernel::State {
  struct Held {
    internal::Reference object;
    internal::SvmReference svm;
  };

  explicit State(std::string kernel_name) : name(std::move(kernel_name)) {}

  std::string name;
  std::map<cl_uint, Held> arguments;
};

Kernel::Kernel(const Program& program, const std::string& name)
    : Wrapper(internal::Create(program.api(), Call(Function::kCreateKernel, program.handle(), name.c_str()),
                               ForKernel(name))),
      state_(std::make_shared<State>(name)) {}

Kernel::Kernel(ICL12& api, cl_kernel handle, Ownership ownership)
    : Wrapper(api, handle, ownership), state_(std::make_shared<State>(Info<CL_KERNEL_FUNCTION_NAME>())) {}

void Kernel::SetBytes(cl_uint index, size_t size, const void* value) {
  Accept(Function::kSetKernelArg, index, size, api().SetKernelArg(handle(), index, size, value));
  state_->arguments.erase(index);
}

void Kernel::SetObject(cl_uint index, const internal::Reference& object) {
  void* value = object.object.get();
  SetBytes(index, sizeof value, &value);
  state_->arguments[index].object = object;
}

void Kernel::SetSvm(cl_uint index, const internal::SvmLocation& location) {
  const internal::SvmAllocation& svm = *location.memory;
  const void* pointer = svm.At(location.elements.offset());
  Accept(Function::kSetKernelArgSVMPointer, index, sizeof pointer,
         svm.api.SetKernelArgSVMPointer(HandleOf(*this), index, pointer));
  state_->arguments[index] = {.svm = location.memory};
}

void Kernel::Accept(Function function, cl_uint index, size_t size, cl_int status) const {
  if (status == CL_SUCCESS) return;
  throw CallError(function, status, Format("{}, argument {} ({})", Describe(), index, ByteSize(size)));
}

void Kernel::PrepareLaunch(const internal::Reference& queue) const {
  if (!*this) internal::ThrowEmpty(ObjectKind::kKernel);
  for (const auto& [index, held] : state_->arguments) {
    if (held.svm) held.svm->UseOn(queue, 0);
  }
}

std::string Kernel::Describe() const { return ForKernel(state_->name); }

}  // namespace cltape
