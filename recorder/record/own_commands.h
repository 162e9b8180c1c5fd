// Commands that the recorder puts on a queue for itself, one after another. Nothing here blocks in the driver: what
// comes before them may be waiting for the very thread that waits for them.
#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "cltape/interfaces.h"
#include "model/state/objects.h"

namespace cltape {

// What it takes to read a memory object, for use outside the recording's lock.
struct ReadTarget {
  ObjectName name;
  void* handle = nullptr;
  uint64_t size = 0;  // Of an image, when it is tightly packed.
  std::optional<ImageLayout> image;
  bool host_reads = true;  // If not, it is read from a copy.
  Unified unified = Unified::kNo;
};
ReadTarget ReadTargetOf(const Memory& memory);

// An image's levels, or all of another object.
inline std::vector<Region> PartsOf(const ReadTarget& target) {
  return target.image ? target.image->PackedLevels() : std::vector{Region::Line(0, target.size)};
}

// A queue of the recorder's own: the program may have none in this context, or release its own at any time. May be
// null.
cl_command_queue NewOwnQueue(Backend& driver, cl_context context);

// Its methods call the driver, and so does its destructor. The const ones are safe to use from many threads.
class OwnCommands {
 public:
  using Clock = std::chrono::steady_clock;
  enum class State : uint8_t { kRunning, kComplete, kFailed };

  // How long the program is held up for them.
  static constexpr std::chrono::seconds kPatience{5};

  OwnCommands(Backend& driver, cl_command_queue queue) : driver_(driver), queue_(queue) {}
  OwnCommands(const OwnCommands&) = delete;
  OwnCommands& operator=(const OwnCommands&) = delete;
  ~OwnCommands();

  // The next command waits for these events, which must live until it is enqueued.
  void WaitFor(std::vector<cl_event> events) { waits_ = std::move(events); }

  // Where the bytes will be once the commands are complete; empty if the object can't be read.
  std::string_view Read(const ReadTarget& target);

  // The same for pixels from an image's first, with these pitches. What the driver doesn't write is zero.
  std::string_view ReadPixels(cl_mem image, Triple extent, uint64_t row_pitch, uint64_t slice_pitch);

  // Follows all that is on the queue.
  void Mark();
  void Flush();

  // Takes over a reference. PoCL 3.1 aborts if a command whose event nobody holds fails because an earlier one did.
  void Hold(cl_event event) { events_.push_back(event); }

  cl_event last() const { return last_; }

  // Polls until they have ended, or until the deadline; at least once.
  State Await(Clock::time_point deadline = {}) const;

 private:
  template <typename Enqueue>
  bool Add(Enqueue enqueue);
  char* NewBytes(uint64_t size);
  bool ReadFromCopy(const ReadTarget& target, char* bytes);
  bool CopyLevels(cl_mem image, const ImageLayout& layout, cl_mem to, uint64_t offset);
  bool CopyPlanes(cl_context context, cl_mem image, const ImageLayout& layout, cl_mem to);

  Backend& driver_;
  cl_command_queue queue_;
  std::vector<cl_event> waits_;
  std::vector<cl_event> events_;
  cl_event last_ = nullptr;
  std::vector<std::unique_ptr<char[]>> buffers_;
};

}  // namespace cltape
