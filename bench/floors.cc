// The least that any recorder or replayer with cltape's promises must do, with no code of cltape's. Prints seconds.
//
//   floors record set-argument|working COUNT    the workload on the real driver, with that work added to its calls
//   floors replay COUNT PATH                    that work alone for the working loop; it makes a file at PATH
//
// After each call the unused stack is cleared. An upload is hashed, and hashed again once it is complete, to see
// whether the program has changed it. A download is hashed and copied. A command's start and end are timed. No call is
// written down, read or compared.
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
    kept_.assign(static_cast<const char*>(bytes), size);
    HashBytes(kept_.data(), size);
    return status;
  }

 private:
  std::string_view pending_;
  std::string kept_;
};
// NOLINTEND(readability-identifier-naming)

double Replay(int rounds, const char* path) {
  constexpr int kCallsInARound = 9;
  bench::Noise sent(kRoundBytes);
  bench::Noise received(kRoundBytes);
  const int file = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  for (int i = 0; i < rounds; ++i) bench::Require(write(file, received.data(), kRoundBytes) == kRoundBytes);
  const double seconds = bench::Seconds([&] {
    for (int i = 0; i < rounds; ++i) {
      for (int call = 0; call < kCallsInARound; ++call) ClearStack();
      for (int look = 0; look < 2; ++look) HashBytes(sent.data(), kRoundBytes);
      bench::Require(pread(file, received.data(), kRoundBytes, static_cast<off_t>(i * kRoundBytes)) == kRoundBytes);
      HashBytes(received.data(), kRoundBytes);
    }
  });
  close(file);
  return seconds;
}

}  // namespace

int main(int argc, char** argv) {
  bench::Require(argc == 4);
  LeastRecorder recorder;
  std::printf("%.9f\n", std::string(argv[1]) == "replay"
                            ? Replay(std::atoi(argv[2]), argv[3])
                            : bench::Workloads(recorder).Run(argv[2], std::atoi(argv[3]), 1));
}
