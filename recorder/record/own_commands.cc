#include "recorder/record/own_commands.h"

#include <algorithm>
#include <array>
#include <new>
#include <thread>
#include <tuple>

#include "cltape/call.h"
#include "cltape/own_calls.h"
#include "recorder/record/driver_queries.h"

namespace cltape {
namespace {

// Calls enqueue(origin, region, offset in the packed image) for each level, while that succeeds.
template <typename Enqueue>
bool ForEachLevel(const ImageLayout& image, Enqueue enqueue) {
  return std::ranges::all_of(image.PackedLevels(), [&](const Region& level) {
    const ImageBox box = image.BoxOf(level).value_or(ImageBox{});
    return enqueue(box.origin.data(), box.extent.data(), level.offset);
  });
}

}  // namespace

ReadTarget ReadTargetOf(const Memory& memory) {
  ReadTarget target{memory.name, memory.handle, memory.packed().size(), memory.image};
  target.unified = memory.unified;
  target.host_reads = !memory.image || !memory.image->OnlyByPlanes();
  for (const Memory* holder = &memory; holder != nullptr; holder = As<Memory>(holder->parent)) {
    target.host_reads &= (holder->flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY)) == 0;
  }
  return target;
}

cl_command_queue NewOwnQueue(Backend& driver, cl_context context) {
  const OwnCalls own;
  const std::vector<cl_device_id> devices = DevicesIn(driver, context);
  return devices.empty() ? nullptr : driver.CreateCommandQueue(context, devices[0], 0, nullptr);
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

char* OwnCommands::NewBytes(uint64_t size) {
  return size != 0 ? buffers_.emplace_back(new (std::nothrow) char[size]()).get() : nullptr;
}

std::string_view OwnCommands::Read(const ReadTarget& target) {
  const OwnCalls own;
  char* bytes = NewBytes(target.size);
  if (bytes == nullptr) return {};
  auto* memory = static_cast<cl_mem>(target.handle);
  const auto read = [&](auto... events) {
    if (target.name.kind == ObjectKind::kSvm) {
      Call copy(target.unified != Unified::kNo ? Function::kEnqueueMemcpyINTEL : Function::kEnqueueSVMMemcpy, queue_,
                CL_FALSE, bytes, target.handle, target.size, events...);
      Invoke(driver_, copy);
      return copy.status();
    }
    return driver_.EnqueueReadBuffer(queue_, memory, CL_FALSE, 0, target.size, bytes, events...);
  };
  const auto read_level = [&](const size_t* origin, const size_t* region, uint64_t offset) {
    return Add([&](auto... events) {
      return driver_.EnqueueReadImage(queue_, memory, CL_FALSE, origin, region, 0, 0, bytes + offset, events...);
    });
  };
  const bool enqueued = !target.host_reads ? ReadFromCopy(target, bytes)
                        : target.image     ? ForEachLevel(*target.image, read_level)
                                           : Add(read);
  return {bytes, enqueued ? target.size : 0};
}

std::string_view OwnCommands::ReadPixels(cl_mem image, Triple extent, uint64_t row_pitch, uint64_t slice_pitch) {
  const OwnCalls own;
  const uint64_t size = slice_pitch * extent[1] * extent[2];
  char* bytes = NewBytes(size);
  const auto read = [&](auto... events) {
    return driver_.EnqueueReadImage(queue_, image, CL_FALSE, Triple{}.data(), extent.data(), row_pitch, slice_pitch,
                                    bytes, events...);
  };
  return {bytes, bytes != nullptr && Add(read) ? size : 0};
}

bool OwnCommands::CopyLevels(cl_mem image, const ImageLayout& layout, cl_mem to, uint64_t offset) {
  return ForEachLevel(layout, [&](const size_t* origin, const size_t* region, uint64_t level_offset) {
    return Add([&](auto... events) {
      return driver_.EnqueueCopyImageToBuffer(queue_, image, to, origin, region, offset + level_offset, events...);
    });
  });
}

bool OwnCommands::CopyPlanes(cl_context context, cl_mem image, const ImageLayout& layout, cl_mem to) {
  return std::ranges::all_of(std::array<uint64_t, 2>{0, 1}, [&](uint64_t index) {
    const ImageLayout part = layout.Plane(index);
    cl_image_desc desc = {};
    desc.image_type = CL_MEM_OBJECT_IMAGE2D;
    desc.image_depth = index;
    desc.buffer = image;
    cl_mem plane = driver_.CreateImage(context, 0, &part.format, &desc, nullptr, nullptr);
    if (plane == nullptr) return false;
    const bool enqueued = CopyLevels(plane, part, to, index * layout.width * layout.height);
    driver_.ReleaseMemObject(plane);
    return enqueued;
  });
}

bool OwnCommands::ReadFromCopy(const ReadTarget& target, char* bytes) {
  cl_context context = nullptr;
  driver_.GetCommandQueueInfo(queue_, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, nullptr);
  cl_mem copy = driver_.CreateBuffer(context, CL_MEM_READ_WRITE, target.size, nullptr, nullptr);
  if (copy == nullptr) return false;
  auto* memory = static_cast<cl_mem>(target.handle);
  const auto fill = [&](auto... events) {
    return driver_.EnqueueCopyBuffer(queue_, memory, copy, 0, 0, target.size, events...);
  };
  const auto read = [&](auto... events) {
    return driver_.EnqueueReadBuffer(queue_, copy, CL_FALSE, 0, target.size, bytes, events...);
  };
  const bool filled = !target.image                  ? Add(fill)
                      : target.image->OnlyByPlanes() ? CopyPlanes(context, memory, *target.image, copy)
                                                     : CopyLevels(memory, *target.image, copy, 0);
  const bool enqueued = filled && Add(read);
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
