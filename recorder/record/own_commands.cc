#include "recorder/record/own_commands.h"

#include <algorithm>
#include <array>
#include <new>
#include <thread>
#include <tuple>

#include "cltape/own_calls.h"

namespace cltape {
namespace {

using Sizes = std::array<size_t, 3>;
constexpr Sizes kOrigin = {};

Sizes SizesOf(const Triple& extent) { return {extent[0], extent[1], extent[2]}; }

}  // namespace

ReadTarget ReadTargetOf(const Memory& memory) {
  ReadTarget target{memory.name, memory.handle, memory.packed().size()};
  if (memory.image) target.extent = memory.image->Extent();
  for (const Memory* holder = &memory; holder != nullptr; holder = As<Memory>(holder->parent)) {
    target.host_reads &= (holder->flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY)) == 0;
  }
  return target;
}

OwnCommands::~OwnCommands() {
  // The driver may still write there, and nothing will say when it has.
  if (Await() == State::kRunning) {
    for (std::unique_ptr<char[]>& buffer : buffers_) std::ignore = buffer.release();
  }
  const OwnCalls own;
  for (cl_event event : events_) driver_.ReleaseEvent(event);
}

template <typename Enqueue>
bool OwnCommands::Add(Enqueue enqueue) {
  std::vector<cl_event> waits = waits_;
  if (last_ != nullptr) waits.push_back(last_);
  cl_event event = nullptr;
  const cl_int status = enqueue(static_cast<cl_uint>(waits.size()), waits.empty() ? nullptr : waits.data(), &event);
  if (status != CL_SUCCESS) return false;
  waits_.clear();
  last_ = event;
  Hold(event);
  return true;
}

std::string_view OwnCommands::Read(const ReadTarget& target) {
  const OwnCalls own;
  char* bytes = target.size != 0 ? buffers_.emplace_back(new (std::nothrow) char[target.size]()).get() : nullptr;
  if (bytes == nullptr) return {};
  auto* memory = static_cast<cl_mem>(target.handle);
  const auto read = [&](auto... events) {
    if (target.name.kind == ObjectKind::kSvm) {
      return driver_.EnqueueSVMMemcpy(queue_, CL_FALSE, bytes, target.handle, target.size, events...);
    }
    if (!target.extent) return driver_.EnqueueReadBuffer(queue_, memory, CL_FALSE, 0, target.size, bytes, events...);
    return driver_.EnqueueReadImage(queue_, memory, CL_FALSE, kOrigin.data(), SizesOf(*target.extent).data(), 0, 0,
                                    bytes, events...);
  };
  const bool enqueued = target.host_reads ? Add(read) : ReadFromCopy(target, bytes);
  return {bytes, enqueued ? target.size : 0};
}

bool OwnCommands::ReadFromCopy(const ReadTarget& target, char* bytes) {
  cl_context context = nullptr;
  driver_.GetCommandQueueInfo(queue_, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, nullptr);
  cl_mem copy = driver_.CreateBuffer(context, CL_MEM_READ_WRITE, target.size, nullptr, nullptr);
  if (copy == nullptr) return false;
  auto* memory = static_cast<cl_mem>(target.handle);
  const auto fill = [&](auto... events) {
    if (!target.extent) return driver_.EnqueueCopyBuffer(queue_, memory, copy, 0, 0, target.size, events...);
    return driver_.EnqueueCopyImageToBuffer(queue_, memory, copy, kOrigin.data(), SizesOf(*target.extent).data(), 0,
                                            events...);
  };
  const auto read = [&](auto... events) {
    return driver_.EnqueueReadBuffer(queue_, copy, CL_FALSE, 0, target.size, bytes, events...);
  };
  const bool enqueued = Add(fill) && Add(read);
  driver_.ReleaseMemObject(copy);
  return enqueued;
}

void OwnCommands::Mark() {
  const OwnCalls own;
  Add([&](cl_uint, const cl_event*, cl_event* event) { return driver_.EnqueueMarker(queue_, event); });
}

void OwnCommands::Flush() {
  const OwnCalls own;
  if (last_ != nullptr) driver_.Flush(queue_);
}

OwnCommands::State OwnCommands::Await(Clock::time_point deadline) const {
  if (last_ == nullptr) return State::kComplete;
  constexpr Clock::duration kLongestPause = std::chrono::milliseconds(2);
  const OwnCalls own;
  for (const Clock::time_point start = Clock::now();;) {
    cl_int status = CL_INVALID_EVENT;
    driver_.GetEventInfo(last_, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
    if (status <= CL_COMPLETE) return status == CL_COMPLETE ? State::kComplete : State::kFailed;
    const Clock::time_point now = Clock::now();
    if (now >= deadline) return State::kRunning;
    std::this_thread::sleep_for(std::min((now - start) / 8, kLongestPause));
  }
}

}  // namespace cltape
