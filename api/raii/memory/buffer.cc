#include "cltape/raii/buffer.h"

#include "api/raii/calls.h"
#include "base/text/text.h"

namespace cltape::internal {

Reference NewBuffer(const Context& context, cl_mem_flags flags, size_t size, const void* contents) {
  ICL12& api = context.api();
  RefuseIfEmpty(Function::kCreateBuffer, size);
  if (contents != nullptr) flags |= CL_MEM_COPY_HOST_PTR;
  cl_int status = CL_SUCCESS;
  cl_mem buffer = api.CreateBuffer(context.handle(), flags, size, const_cast<void*>(contents), &status);
  return Created(api, Function::kCreateBuffer, buffer, status, Format(" for {}", ByteSize(size)));
}

size_t WholeElements(size_t size, size_t element_size) {
  if (size % element_size != 0) {
    throw Error(Format("a size of {} is no whole number of elements of {}", ByteSize(size), ByteSize(element_size)));
  }
  return size / element_size;
}

}  // namespace cltape::internal
