// The steps that the RAII objects' OpenCL calls share.
#pragma once

#include <algorithm>
#include <functional>
#include <string_view>
#include <vector>

#include "cltape/call.h"
#include "cltape/raii/array.h"
#include "cltape/raii/call_error.h"
#include "cltape/raii/event.h"

namespace cltape::internal {

// Makes a clCreate* call, and takes its result. `detail` ends the message if it fails.
Reference Create(ICL12& api, Call call, std::string_view detail = {});

// Throws Error if one is empty.
template <typename Object>
auto HandlesOf(const std::vector<Object>& objects) {
  std::vector<typename Object::Handle> handles(objects.size());
  std::ranges::transform(objects, handles.begin(), [](const Object& object) { return HandleOf(object); });
  return handles;
}

// For a destructor, which can't throw.
void WarnIfFailed(Function function, cl_int status) noexcept;

// Throws Error, in place of a call.
[[noreturn]] void RefuseCall(Function function, std::string_view reason);

// Refuses a size of 0, which OpenCL's versions don't treat alike.
void RefuseIfEmpty(Function function, size_t size);

// One clEnqueue* call: its checks, its last three arguments, and its outcome.
class Enqueuing {
 public:
  // A command on SVM goes `through` the ICL20 that the memory came from.
  Enqueuing(const Reference& queue, Function function, const WaitList& after, ICL12* through = nullptr)
      : queue_(queue),
        api_(through != nullptr ? *through : *queue.api),
        function_(function),
        waits_(HandlesOf(after)) {}

  [[noreturn]] void Refuse(std::string_view reason) const { RefuseCall(function_, reason); }
  void CheckNotEmpty(const Elements& elements) const { RefuseIfEmpty(function_, elements.count); }
  void CheckFits(size_t size, const Elements& room) const;

  // These take the arguments between the queue and the wait list, and throw CallError. The event is empty if the
  // backend gave none, as for a read or a write that blocks.
  Event Run(auto... arguments) { return Invoke(Call(function_, queue_.object.get(), arguments...), false); }
  Event RunWithHostMemory(auto... arguments) {
    return Invoke(Call(function_, queue_.object.get(), arguments...), true);
  }

  std::function<std::string()> detail;  // Ends the message if the call fails.
  void* result = nullptr;               // Of a map.

 private:
  Event Invoke(Call call, bool with_host_memory);

  const Reference& queue_;
  ICL12& api_;
  Function function_;
  std::vector<cl_event> waits_;
};

}  // namespace cltape::internal
