// The least that any recorder or replayer with cltape's promises must do, with no code of cltape's. Prints seconds.
//
//   floors record PATH set-argument|working COUNT    the workload on the real driver, with that work added to its calls
//   floors replay PATH working COUNT                 that work alone
//
// After each call the unused stack is cleared. An upload is hashed, and hashed again once it is complete, to see
// whether the program has changed it. A download is hashed, and goes to or comes from a new file at PATH. A recorded
// command's start and end are timed. No call is written down, read or compared.
#define XXH_INLINE_ALL
#include <fcntl.h>
#include <unistd.h>
#include <xxhash.h>

#include <array>
#include <cstring>

#include "loader.h"
#include "workloads.h"

namespace {

constexpr size_t kRoundBytes = 4096;
constexpr size_t kBytesInOneWrite = size_t{256} << 10;

void Use(const void* bytes) { asm volatile("" : : "r"(bytes) : "memory"); }

[[gnu::noinline]] void ClearStack() {
  std::array<char, size_t{16} << 10> unused = {};
  Use(unused.data());
}

void HashBytes(const void* bytes, size_t size) {
  const XXH128_hash_t hash = XXH3_128bits(bytes, size);
  Use(&hash);
}

void ReadClock() {
  const auto now = std::chrono::steady_clock::now();
  Use(&now);
}

template <auto kFunction, bool kTimed = false>
struct Cleared {
  cl_int operator()(auto... arguments) const {
    if (kTimed) ReadClock();
    const cl_int status = kFunction(arguments...);
    if (kTimed) ReadClock();
    ClearStack();
    return status;
  }
};

// NOLINTBEGIN(readability-identifier-naming): they stand in for the methods of ICL12.
class LeastRecorder : public bench::Loader {
 public:
  explicit LeastRecorder(int file) : file_(file) {}

  static constexpr Cleared<clEnqueueNDRangeKernel, true> EnqueueNDRangeKernel = {};
  static constexpr Cleared<clGetEventProfilingInfo> GetEventProfilingInfo = {};
  static constexpr Cleared<clReleaseEvent> ReleaseEvent = {};
  static constexpr Cleared<clSetKernelArg> SetKernelArg = {};

  cl_int EnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset, size_t size,
                            const void* bytes, auto... rest) {
    const cl_int status = Cleared<clEnqueueWriteBuffer, true>()(queue, buffer, blocks, offset, size, bytes, rest...);
    HashBytes(bytes, size);
    pending_ = {static_cast<const char*>(bytes), size};
    return status;
  }

  cl_int EnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset, size_t size,
                           void* bytes, auto... rest) {
    const cl_int status = Cleared<clEnqueueReadBuffer, true>()(queue, buffer, blocks, offset, size, bytes, rest...);
    HashBytes(pending_.data(), pending_.size());
    kept_.append(static_cast<const char*>(bytes), size);
    HashBytes(&kept_[kept_.size() - size], size);
    if (kept_.size() < kBytesInOneWrite) return status;
    bench::Require(write(file_, kept_.data(), kept_.size()) == std::ssize(kept_));
    kept_.clear();
    return status;
  }

 private:
  int file_;
  std::string_view pending_;
  std::string kept_;
};
// NOLINTEND(readability-identifier-naming)

double Replay(int file, int rounds) {
  constexpr int kCallsInARound = 9;
  bench::Noise sent(kRoundBytes);
  bench::Noise received(kRoundBytes);
  for (int i = 0; i < rounds; ++i) bench::Require(write(file, received.data(), kRoundBytes) == kRoundBytes);
  return bench::Seconds([&] {
    for (int i = 0; i < rounds; ++i) {
      for (int call = 0; call < kCallsInARound; ++call) ClearStack();
      for (int look = 0; look < 2; ++look) HashBytes(sent.data(), kRoundBytes);
      bench::Require(pread(file, received.data(), kRoundBytes, static_cast<off_t>(i * kRoundBytes)) == kRoundBytes);
      HashBytes(received.data(), kRoundBytes);
    }
  });
}

}  // namespace

int main(int argc, char** argv) {
  bench::Require(argc == 5);
  const int file = open(argv[2], O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  const int count = std::atoi(argv[4]);
  LeastRecorder recorder(file);
  std::printf("%.9f\n", std::string(argv[1]) == "replay" ? Replay(file, count)
                                                         : bench::Workloads(recorder).Run(argv[3], count, 1));
}
