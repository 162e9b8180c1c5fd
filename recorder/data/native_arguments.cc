#include "recorder/data/native_arguments.h"

#include "base/os/memory/readable.h"
#include "cltape/range.h"

namespace cltape {

std::optional<NativeArguments> NativeArgumentsOf(const Call& call) {
  NativeArguments native{call.Get<decltype(NativeArguments::function)>(Param::kUserFunc)};
  const auto* bytes = call.Get<const char*>(Param::kArgs);
  const auto* places = call.Get<const char* const*>(Param::kArgsMemLoc);
  const size_t size = call.Get(Param::kCbArgs);
  const size_t count = call.Get<cl_uint>(Param::kNumMemObjects);
  if (native.function == nullptr || (bytes == nullptr) != (size == 0) || (places == nullptr) != (count == 0) ||
      !IsReadable(bytes, size) || !IsReadable(places, count * sizeof(void*))) {
    return std::nullopt;
  }
  if (size != 0) native.bytes.assign(bytes, size);
  for (size_t i = 0; i < count; ++i) {
    native.places.push_back(reinterpret_cast<uintptr_t>(places[i]) - reinterpret_cast<uintptr_t>(bytes));
    if (!Range{0, size}.Contains({native.places.back(), sizeof(void*)})) return std::nullopt;
  }
  return native;
}

}  // namespace cltape
