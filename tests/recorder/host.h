// A small host program's set-up over any backend, and a way to record one run and replay another.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "cltape/recorder.h"
#include "cltape/replayer.h"
#include "support/scratch_folder.h"

namespace cltape::test {

using Ints = std::vector<int>;
using Sizes = std::array<size_t, 3>;

inline constexpr Sizes kZero = {};
inline constexpr size_t kCount = 64;
inline constexpr size_t kBytes = kCount * sizeof(int);
inline constexpr const char* kAdd = "kernel void add(global int* a, int n) { a[get_global_id(0)] += n; }";

// The first device, with a context and a queue. Calls are not checked: after a mismatch they all fail.
class Host {
 public:
  explicit Host(Backend& backend);
  ~Host();
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;

  // What these make is released with the host.
  cl_command_queue Queue(cl_command_queue_properties properties = 0);
  cl_mem Buffer(cl_mem_flags flags = 0, void* host_ptr = nullptr, size_t size = kBytes);
  cl_mem Filled(int value);
  cl_program Source(const std::string& source);
  cl_kernel Kernel(const std::string& source = kAdd, const char* name = "add", const std::string& options = "");
  cl_event UserEvent();
  cl_event* NewEvent();
  cl_mem Keep(cl_mem memory);
  void AtEnd(std::function<void()> release);

  void Write(cl_mem buffer, const Ints& values, cl_command_queue on = nullptr) const;
  Ints Read(cl_mem buffer, cl_command_queue on = nullptr) const;
  int* Map(cl_mem buffer, cl_map_flags flags) const;
  void Add(cl_kernel kernel, cl_mem buffer, int n, cl_command_queue on = nullptr, cl_event* done = nullptr) const;
  void Launch(cl_kernel kernel, size_t size = kCount) const;

  bool IsOnNvidia() const;

  // What the program has seen: equal in a recording and its replay.
  void See(int64_t value);
  void See(const Ints& values);
  void SeeBytes(const void* bytes, size_t size);

  Backend& api;
  bool replaying = false;  // The second run: for what differs between two runs of one program.
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  cl_context context = nullptr;
  cl_command_queue queue = nullptr;
  std::vector<int64_t> seen;

 private:
  std::mutex mutex_;
  std::vector<std::function<void()>> releases_;
};

// Of the machine's first device.
bool HasFineGrainedSvm();
bool SharesHostMemory();

using Program = std::function<void(Host&)>;

// Runs a program on the machine's driver.
std::vector<int64_t> Record(const std::string& path, const Program& program, const RecordOptions& options = {},
                            bool second_run = false);

struct Replayed {
  std::vector<int64_t> seen;
  std::string mismatch;  // Empty if the replay passed.
  uint64_t unchecked = 0;
};
Replayed Replay(const std::string& path, const Program& program, ReplayOptions options = {});

// Records the program, and replays it as its second run.
Replayed RecordAndReplay(const Program& program, const ReplayOptions& options = {});

// Expects that the replay passes and sees what the recording saw, and that two recordings compare equal.
// Returns what was seen.
std::vector<int64_t> ExpectFaithful(const Program& program);

// Expects that the second run is caught, by a replay and by a comparison of traces. Returns the mismatch.
std::string ExpectCaught(const Program& program);

}  // namespace cltape::test
