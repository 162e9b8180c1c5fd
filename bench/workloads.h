// The work that is timed. `Api` is cltape::ICL12, or anything else with its methods, so each row runs the same code.
#pragma once

#include <CL/cl.h>

#include <barrier>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <random>
#include <source_location>
#include <string>
#include <thread>
#include <vector>

namespace bench {

inline constexpr size_t kMiB = size_t{1} << 20;
inline constexpr size_t kTransferSize = 64 * kMiB;

inline constexpr const char* kSource = R"(
  kernel void add(uint amount, global uint* sum) { *sum += amount; }
  kernel void spin(uint rounds, global uint* state) { for (uint i = 0; i < rounds; ++i) *state = *state * *state + i; }
  kernel void shift(uint amount, global const uint* in, global uint* out) {
    out[get_global_id(0)] = in[get_global_id(0)] + amount;
  }
)";

inline void Require(bool holds, std::source_location where = std::source_location::current()) {
  if (holds) return;
  std::fprintf(stderr, "the workload failed at %s:%u\n", where.file_name(), where.line());
  std::exit(1);
}

template <typename Work>
double Seconds(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// No two chunks of it are equal, and none compresses.
class Noise {
 public:
  explicit Noise(size_t size) : words_(size / sizeof(uint64_t)) { Renew(); }
  void Renew() {
    for (uint64_t& word : words_) word = random_();
  }
  uint64_t* data() { return words_.data(); }

 private:
  std::mt19937_64 random_;
  std::vector<uint64_t> words_;
};

// Each method returns the seconds of its timed part, and checks what the device computed.
template <typename Api>
class Workloads {
 public:
  explicit Workloads(Api& api) : api_(api) {
    cl_platform_id platform = nullptr;
    Require(api_.GetPlatformIDs(1, &platform, nullptr) == CL_SUCCESS);
    Require(api_.GetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device_, nullptr) == CL_SUCCESS);
    context_ = api_.CreateContext(nullptr, 1, &device_, nullptr, nullptr, nullptr);
    const char* source = kSource;
    program_ = api_.CreateProgramWithSource(context_, 1, &source, nullptr, nullptr);
    Require(api_.BuildProgram(program_, 1, &device_, "", nullptr, nullptr) == CL_SUCCESS);
  }

  double Run(const std::string& name, cl_uint count, int threads) {
    if (name == "set-argument") return OnThreads(threads, [&](Lane& lane) { SetArguments(lane, count); });
    if (name == "launch") return OnThreads(threads, [&](Lane& lane) { Launches(lane, count); });
    if (name == "launch-with-event") return OnThreads(threads, [&](Lane& lane) { LaunchesWithEvents(lane, count); });
    if (name == "working") return WorkingLoop(count);
    if (name == "write-repeated" || name == "write-fresh") return Writes(count, name == "write-fresh");
    if (name == "overlap") return WritesBesideKernel(count);
    if (name == "objects") return Buffers(count, sizeof(uint64_t));
    Require(name == "kibibytes");
    return Buffers(1, size_t{count} << 10);
  }

 private:
  // What one thread works on.
  struct alignas(64) Lane {
    cl_command_queue queue;
    cl_kernel kernel;
    cl_mem sum;
    cl_uint expected = 0;
  };

  Lane NewLane(const char* kernel) {
    cl_uint zero = 0;
    Lane lane{api_.CreateCommandQueue(context_, device_, 0, nullptr), api_.CreateKernel(program_, kernel, nullptr),
              api_.CreateBuffer(context_, CL_MEM_COPY_HOST_PTR, sizeof zero, &zero, nullptr)};
    Require(api_.SetKernelArg(lane.kernel, 1, sizeof(cl_mem), &lane.sum) == CL_SUCCESS);
    Launches(lane, 1);  // Drivers compile at the first launch.
    return lane;
  }

  void Set(Lane& lane, cl_uint amount) {
    Require(api_.SetKernelArg(lane.kernel, 0, sizeof amount, &amount) == CL_SUCCESS);
  }

  void Launch(Lane& lane, cl_uint amount, cl_event* event = nullptr, const cl_event* after = nullptr) {
    const size_t one = 1;
    Set(lane, amount);
    Require(api_.EnqueueNDRangeKernel(lane.queue, lane.kernel, 1, nullptr, &one, nullptr, after != nullptr ? 1 : 0,
                                      after, event) == CL_SUCCESS);
    lane.expected += amount;
  }

  void SetArguments(Lane& lane, cl_uint count) {
    for (cl_uint i = 0; i < count; ++i) Set(lane, i);
  }

  void Launches(Lane& lane, cl_uint count) {
    for (cl_uint i = 0; i < count; ++i) {
      Launch(lane, i);
      Require(api_.Finish(lane.queue) == CL_SUCCESS);
    }
  }

  void LaunchesWithEvents(Lane& lane, cl_uint count) {
    for (cl_uint i = 0; i < count; ++i) {
      cl_event event = nullptr;
      Launch(lane, i, &event);
      Require(api_.WaitForEvents(1, &event) == CL_SUCCESS && api_.ReleaseEvent(event) == CL_SUCCESS);
    }
  }

  cl_uint FirstNumber(cl_command_queue queue, cl_mem buffer) {
    cl_uint number = 0;
    Require(api_.EnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof number, &number, 0, nullptr, nullptr) == 0);
    return number;
  }

  void Write(cl_command_queue queue, cl_mem buffer, Noise& noise) {
    Require(api_.EnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, kTransferSize, noise.data(), 0, nullptr, nullptr) == 0);
  }

  template <typename Work>
  double OnThreads(int count, Work work) {
    std::vector<Lane> lanes(count);
    for (Lane& lane : lanes) lane = NewLane("add");
    std::barrier together(count);
    std::vector<std::thread> others;
    for (int i = 1; i < count; ++i) {
      others.emplace_back([&, i] {
        together.arrive_and_wait();
        work(lanes[i]);
      });
    }
    together.arrive_and_wait();
    const double seconds = Seconds([&] {
      work(lanes[0]);
      for (std::thread& other : others) other.join();
    });
    for (const Lane& lane : lanes) Require(FirstNumber(lane.queue, lane.sum) == lane.expected);
    return seconds;
  }

  // What programs usually do in a loop: upload, set arguments, launch with an event, download, ask for the times.
  double WorkingLoop(cl_uint count) {
    constexpr size_t kItems = 1024;
    constexpr size_t kSize = kItems * sizeof(cl_uint);
    cl_command_queue queue = api_.CreateCommandQueue(context_, device_, CL_QUEUE_PROFILING_ENABLE, nullptr);
    cl_kernel kernel = api_.CreateKernel(program_, "shift", nullptr);
    cl_mem in = api_.CreateBuffer(context_, CL_MEM_READ_WRITE, kSize, nullptr, nullptr);
    cl_mem out = api_.CreateBuffer(context_, CL_MEM_READ_WRITE, kSize, nullptr, nullptr);
    std::vector<cl_uint> sent(kItems);
    std::vector<cl_uint> received(kItems);
    std::iota(sent.begin(), sent.end(), 0);
    const auto round = [&](cl_uint amount) {
      cl_event done = nullptr;
      cl_ulong time = 0;
      std::swap(in, out);
      Require(api_.EnqueueWriteBuffer(queue, in, CL_FALSE, 0, kSize, sent.data(), 0, nullptr, nullptr) == CL_SUCCESS);
      Require(api_.SetKernelArg(kernel, 0, sizeof amount, &amount) == CL_SUCCESS);
      Require(api_.SetKernelArg(kernel, 1, sizeof(cl_mem), &in) == CL_SUCCESS);
      Require(api_.SetKernelArg(kernel, 2, sizeof(cl_mem), &out) == CL_SUCCESS);
      Require(api_.EnqueueNDRangeKernel(queue, kernel, 1, nullptr, &kItems, nullptr, 0, nullptr, &done) == CL_SUCCESS);
      Require(api_.EnqueueReadBuffer(queue, out, CL_TRUE, 0, kSize, received.data(), 1, &done, nullptr) == CL_SUCCESS);
      for (const cl_profiling_info query : {CL_PROFILING_COMMAND_START, CL_PROFILING_COMMAND_END}) {
        Require(api_.GetEventProfilingInfo(done, query, sizeof time, &time, nullptr) == CL_SUCCESS);
      }
      Require(api_.ReleaseEvent(done) == CL_SUCCESS && received.back() == sent.back() + amount);
    };
    round(0);  // Drivers compile at the first launch.
    return Seconds([&] {
      for (cl_uint i = 1; i <= count; ++i) round(i);
    });
  }

  double Writes(cl_uint count, bool fresh) {
    cl_command_queue queue = api_.CreateCommandQueue(context_, device_, 0, nullptr);
    cl_mem buffer = api_.CreateBuffer(context_, CL_MEM_READ_WRITE, kTransferSize, nullptr, nullptr);
    Noise noise(kTransferSize);
    Write(queue, buffer, noise);  // Drivers allocate at the first use.
    double seconds = 0;
    for (cl_uint i = 0; i < count; ++i) {
      if (fresh) noise.Renew();
      seconds += Seconds([&] { Write(queue, buffer, noise); });
    }
    Require(FirstNumber(queue, buffer) == static_cast<cl_uint>(*noise.data()));
    return seconds;
  }

  // The time until a long kernel on one queue and writes on another have all ended.
  double WritesBesideKernel(cl_uint rounds) {
    constexpr int kWrites = 4;
    Lane lane = NewLane("spin");
    cl_command_queue queue = api_.CreateCommandQueue(context_, device_, 0, nullptr);
    cl_mem buffer = api_.CreateBuffer(context_, CL_MEM_READ_WRITE, kTransferSize, nullptr, nullptr);
    Noise noise(kTransferSize);
    Write(queue, buffer, noise);
    return Seconds([&] {
      Launch(lane, rounds);
      Require(api_.Flush(lane.queue) == CL_SUCCESS);
      for (int i = 0; i < kWrites; ++i) Write(queue, buffer, noise);
      Require(api_.Finish(lane.queue) == CL_SUCCESS);
    });
  }

  // Each buffer is written on one queue and changed on another, and all stay alive and pending until the end.
  double Buffers(size_t count, size_t size) {
    Lane lane = NewLane("add");
    cl_command_queue writer = api_.CreateCommandQueue(context_, device_, 0, nullptr);
    Noise noise(size);
    std::vector<cl_mem> buffers(count);
    std::vector<cl_event> events(count);
    return Seconds([&] {
      for (size_t i = 0; i < count; ++i) {
        buffers[i] = api_.CreateBuffer(context_, CL_MEM_READ_WRITE, size, nullptr, nullptr);
        Require(api_.EnqueueWriteBuffer(writer, buffers[i], CL_FALSE, 0, size, noise.data(), 0, nullptr, &events[i]) ==
                CL_SUCCESS);
        Require(api_.Flush(writer) == CL_SUCCESS);
        Require(api_.SetKernelArg(lane.kernel, 1, sizeof(cl_mem), &buffers[i]) == CL_SUCCESS);
        Launch(lane, i, nullptr, &events[i]);
      }
      for (size_t i = 0; i < count; ++i) {
        Require(FirstNumber(lane.queue, buffers[i]) == static_cast<cl_uint>(*noise.data() + i));
        Require(api_.ReleaseEvent(events[i]) == CL_SUCCESS && api_.ReleaseMemObject(buffers[i]) == CL_SUCCESS);
      }
    });
  }

  Api& api_;
  cl_device_id device_ = nullptr;
  cl_context context_ = nullptr;
  cl_program program_ = nullptr;
};

}  // namespace bench
