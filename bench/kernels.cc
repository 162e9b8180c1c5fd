// Runs one of six usual kernels as any OpenCL program would, checks its results, and prints one figure.
//
//   kernels NAME SIDE LAUNCHES   the seconds of the quickest launch, on SIDE x SIDE elements
//   kernels NAME SIDE build      the seconds from the source to the end of a first launch
//   kernels NAME SIDE memory     the memory that a first launch adds, for each byte that it touches
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS

#include <CL/cl.h>

#include <algorithm>
#include <array>
#include <bit>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <functional>
#include <string>
#include <vector>

namespace {

using Numbers = std::vector<float>;
using Clock = std::chrono::steady_clock;

struct Workload {
  const char* name;
  const char* source;
  // One element of the result. The inputs are small whole numbers, so each sum is exact.
  std::function<float(const Numbers& in, size_t side, size_t index)> expected;
  cl_uint dimensions = 2;
  size_t results = 0;  // If they are fewer than the inputs: so many, or one for each so many if that is `per_group`.
  bool per_group = false;
  bool images = false;
};

constexpr size_t kGroup = 256;

float Clamped(const Numbers& in, size_t side, long x, long y) {
  const long last = static_cast<long>(side) - 1;
  return in[std::clamp(y, 0L, last) * side + std::clamp(x, 0L, last)];
}

std::vector<Workload> Workloads() {
  return {
      {"matrix-product", R"(
        kernel void k(global const float* in, global float* out, int side) {
          int x = get_global_id(0), y = get_global_id(1);
          float sum = 0;
          for (int i = 0; i < side; i++) sum += in[y * side + i] * in[i * side + x];
          out[y * side + x] = sum;
        })",
       [](const Numbers& in, size_t side, size_t index) {
         float sum = 0;
         for (size_t i = 0; i < side; ++i) sum += in[index / side * side + i] * in[i * side + index % side];
         return sum;
       }},
      {"stencil", R"(
        kernel void k(global const float* in, global float* out, int side) {
          int x = get_global_id(0), y = get_global_id(1), last = side - 1;
          out[y * side + x] = in[y * side + max(x - 1, 0)] + in[y * side + min(x + 1, last)] +
                              in[max(y - 1, 0) * side + x] + in[min(y + 1, last) * side + x] - 4 * in[y * side + x];
        })",
       [](const Numbers& in, size_t side, size_t index) {
         const auto at = [&](long right, long down) {
           return Clamped(in, side, index % side + right, index / side + down);
         };
         return at(-1, 0) + at(1, 0) + at(0, -1) + at(0, 1) - 4 * at(0, 0);
       }},
      {"reduction", R"(
        kernel void k(global const float* in, global float* out, int side) {
          local float sums[256];
          int l = get_local_id(0);
          sums[l] = in[get_global_id(0)];
          for (int step = get_local_size(0) / 2; step > 0; step /= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            if (l < step) sums[l] += sums[l + step];
          }
          if (l == 0) out[get_group_id(0)] = sums[0];
        })",
       [](const Numbers& in, size_t, size_t index) {
         float sum = 0;
         for (size_t i = 0; i < kGroup; ++i) sum += in[index * kGroup + i];
         return sum;
       },
       1, kGroup, true},
      {"histogram", R"(
        kernel void k(global const float* in, global int* out, int side) {
          local int bins[256];
          int l = get_local_id(0);
          bins[l] = 0;
          barrier(CLK_LOCAL_MEM_FENCE);
          atomic_inc(&bins[(int)in[get_global_id(0)]]);
          barrier(CLK_LOCAL_MEM_FENCE);
          if (bins[l] != 0) atomic_add(&out[l], bins[l]);
        })",
       [](const Numbers& in, size_t, size_t index) {
         return std::bit_cast<float>(static_cast<int>(std::ranges::count(in, index)));
       },
       1, kGroup},
      {"image-filter", R"(
        kernel void k(read_only image2d_t in, write_only image2d_t out, int side) {
          const sampler_t edge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
          int2 at = (int2)(get_global_id(0), get_global_id(1));
          float4 sum = 0;
          for (int y = -1; y <= 1; y++)
            for (int x = -1; x <= 1; x++) sum += read_imagef(in, edge, at + (int2)(x, y));
          write_imagef(out, at, sum);
        })",
       [](const Numbers& in, size_t side, size_t index) {
         float sum = 0;
         for (long i = 0; i < 9; ++i) sum += Clamped(in, side, index % side + i % 3 - 1, index / side + i / 3 - 1);
         return sum;
       },
       2, 0, false, true},
      {"saxpy", R"(
        kernel void k(global const float* in, global float* out, int side) {
          int i = get_global_id(0);
          if (i < side * side) out[i] += 3 * in[i];
        })",
       [](const Numbers& in, size_t, size_t index) { return 3 * in[index]; }, 1, 1, true},
  };
}

void Check(bool good, const char* what) {
  if (good) return;
  std::fprintf(stderr, "kernels: %s\n", what);
  std::exit(1);
}

double SecondsSince(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }

double StatusBytes(const std::string& key) {
  std::ifstream status("/proc/self/status");
  double kibibytes = 0;
  for (std::string word; status >> word && word != key;) continue;
  status >> kibibytes;
  return kibibytes * 1024;
}

class Device {
 public:
  Device(const Workload& work, size_t side)
      : work_(work),
        side_(side),
        in_(side * side),
        out_(work.results == 0 ? in_.size()
             : work.per_group  ? in_.size() / work.results
                               : work.results) {
    for (size_t i = 0; i < in_.size(); ++i) in_[i] = static_cast<float>(i * 2654435761U >> 16 & 63);
    cl_platform_id platform = nullptr;
    clGetPlatformIDs(1, &platform, nullptr);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device_, nullptr);
    context_ = clCreateContext(nullptr, 1, &device_, nullptr, nullptr, nullptr);
    queue_ = clCreateCommandQueue(context_, device_, 0, nullptr);
    Check(queue_ != nullptr, "there is no device");
    memory_ = {MemoryOf(in_), MemoryOf(out_)};
  }

  void Build() {
    const char* source = work_.source;
    cl_program program = clCreateProgramWithSource(context_, 1, &source, nullptr, nullptr);
    clBuildProgram(program, 0, nullptr, "", nullptr, nullptr);
    kernel_ = clCreateKernel(program, "k", nullptr);
    const int side = static_cast<int>(side_);
    clSetKernelArg(kernel_, 0, sizeof(cl_mem), memory_.data());
    clSetKernelArg(kernel_, 1, sizeof(cl_mem), &memory_[1]);
    clSetKernelArg(kernel_, 2, sizeof side, &side);
  }

  double Launch() {
    const int zero = 0;
    if (work_.results != 0)
      clEnqueueFillBuffer(queue_, memory_[1], &zero, sizeof zero, 0, out_.size() * sizeof zero, 0, nullptr, nullptr);
    clFinish(queue_);
    const std::array<size_t, 2> global = {work_.dimensions == 1 ? in_.size() : side_, side_};
    const std::array<size_t, 2> local = {work_.dimensions == 1 ? kGroup : 16, 16};
    const Clock::time_point start = Clock::now();
    const cl_int status = clEnqueueNDRangeKernel(queue_, kernel_, work_.dimensions, nullptr, global.data(),
                                                 local.data(), 0, nullptr, nullptr);
    Check(status == CL_SUCCESS && clFinish(queue_) == CL_SUCCESS, "the launch has failed");
    return SecondsSince(start);
  }

  void CheckResults() {
    const std::array<size_t, 3> origin = {};
    const std::array<size_t, 3> region = {side_, side_, 1};
    if (work_.images) {
      clEnqueueReadImage(queue_, memory_[1], CL_TRUE, origin.data(), region.data(), 0, 0, out_.data(), 0, nullptr,
                         nullptr);
    } else {
      clEnqueueReadBuffer(queue_, memory_[1], CL_TRUE, 0, out_.size() * sizeof(float), out_.data(), 0, nullptr,
                          nullptr);
    }
    for (size_t i = 0; i < out_.size(); i += out_.size() / 37 + 1)
      Check(out_[i] == work_.expected(in_, side_, i), "a result is wrong");
  }

  double touched_bytes() const { return static_cast<double>((in_.size() + out_.size()) * sizeof(float)); }

 private:
  cl_mem MemoryOf(Numbers& numbers) const {
    if (!work_.images)
      return clCreateBuffer(context_, CL_MEM_COPY_HOST_PTR, numbers.size() * sizeof(float), numbers.data(), nullptr);
    const cl_image_format format = {CL_R, CL_FLOAT};
    const cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, side_, side_};
    return clCreateImage(context_, CL_MEM_COPY_HOST_PTR, &format, &shape, numbers.data(), nullptr);
  }

  const Workload& work_;
  size_t side_;
  Numbers in_;
  Numbers out_;
  cl_device_id device_ = nullptr;
  cl_context context_ = nullptr;
  cl_command_queue queue_ = nullptr;
  cl_kernel kernel_ = nullptr;
  std::array<cl_mem, 2> memory_ = {};
};

}  // namespace

int main(int argc, char** argv) {
  const std::vector<Workload> workloads = Workloads();
  const auto work = std::ranges::find(workloads, std::string(argc == 4 ? argv[1] : ""), &Workload::name);
  Check(work != workloads.end(), "the arguments are NAME SIDE LAUNCHES|build|memory");
  const std::string mode = argv[3];
  Device device(*work, std::strtoul(argv[2], nullptr, 10));
  const Clock::time_point start = Clock::now();
  device.Build();
  const double resident = StatusBytes("VmRSS:");
  double figure = device.Launch();
  if (mode == "build") figure = SecondsSince(start);
  if (mode == "memory") figure = (StatusBytes("VmHWM:") - resident) / device.touched_bytes();
  for (long launches = std::strtol(argv[3], nullptr, 10); launches > 1; --launches)
    figure = std::min(figure, device.Launch());
  device.CheckResults();
  std::printf("%g\n", figure);
}
