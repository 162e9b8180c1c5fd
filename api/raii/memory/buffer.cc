#include "cltape/raii/buffer.h"

#include "api/raii/calls.h"
#include "base/text/text.h"

namespace cltape::internal {

Reference NewBuffer(const Context& context, cl_mem_flags flags, size_t size, const void* contents) {
  ICL12& api = context.api();
  RefuseIfEmpty(Function::kCreateBuffer, size);
  if (contents != nullptr) flags |= CL_MEM_COPY_HOST_PTR;
  return Create(api, Call(Function::kCreateBuffer, context.handle(), flags, size, contents),
                Format(" for {}", ByteSize(size)));
}

size_t WholeElements(size_t size, size_t element_size) {
  if (size % element_size != 0) {
    throw Error(Format("a size of {} is no whole number of elements of {}", ByteSize(size), ByteSize(element_size)));
  }
  return size / element_size;
}

}  // namespace cltape::internal
