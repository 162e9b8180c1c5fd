#include "cltape/internal/kernel_binding.h"

#include "base/text/text.h"
#include "cltape/error.h"

namespace cltape::sim {

const char* ValueBytes(const Launch& launch, size_t argument, size_t size) {
  const std::string& bytes = launch.arguments.at(argument).bytes;
  if (bytes.size() != size) {
    throw Error(
        Format("argument {} has {}, but its parameter has {}", argument, ByteSize(bytes.size()), ByteSize(size)));
  }
  return bytes.data();
}

char* AlignedData(const Launch& launch, size_t argument, size_t alignment) {
  char* data = launch.arguments.at(argument).data;
  if (reinterpret_cast<uintptr_t>(data) % alignment != 0) {
    throw Error(Format("argument {} is not aligned to {}, as its elements must be", argument, ByteSize(alignment)));
  }
  return data;
}

}  // namespace cltape::sim
