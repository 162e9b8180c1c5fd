// Work for the simulator whose cost should grow in line with a count. Each load ends with that count in a buffer.
//
//   loads items|bytes|barriers|launches|commands COUNT      "commands" needs cl_khr_command_buffer
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS

#include <CL/cl_ext.h>

#include <map>

#include "first_device.h"

namespace {

using bench::Require;

constexpr size_t kGroup = 64;

constexpr const char* kSource = R"(
  kernel void items(global uint* result, uint count) {
    if (get_global_id(0) == count - 1) *result += count;
  }
  kernel void bytes(global uint* result, uint count) {
    global uchar* data = (global uchar*)(result + 1);
    for (uint at = get_global_id(0); at < count; at += get_global_size(0)) data[at] = 1;
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (get_global_id(0) == 0) *result = data[count - 1] * count;
  }
  kernel void barriers(global uint* result, uint count) {
    for (uint i = 0; i < count; ++i) {
      if (get_local_id(0) == i % get_local_size(0)) ++*result;
      barrier(CLK_GLOBAL_MEM_FENCE);
    }
  }
)";

class Loads : bench::FirstDevice {
 public:
  explicit Loads(cl_uint count) : count_(count) {
    queue_ = NewQueue();
    const char* source = kSource;
    program_ = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
    Require(clBuildProgram(program_, 1, &device, "", nullptr, nullptr) == CL_SUCCESS);
  }

  void Items() { Launch(Kernel("items", count_), (count_ + kGroup - 1) / kGroup * kGroup); }
  void Bytes() { Launch(Kernel("bytes", count_, count_), kGroup); }
  void Barriers() { Launch(Kernel("barriers", count_), kGroup); }

  void Launches() {
    cl_kernel kernel = Kernel("items", 1);
    for (cl_uint i = 0; i < count_; ++i) Launch(kernel, kGroup);
  }

  // Each waits for the one before.
  void Commands() {
    cl_kernel kernel = Kernel("items", 1);
    cl_command_buffer_khr commands =
        Fetch<clCreateCommandBufferKHR_fn>("clCreateCommandBufferKHR")(1, &queue_, nullptr, nullptr);
    const auto add = Fetch<clCommandNDRangeKernelKHR_fn>("clCommandNDRangeKernelKHR");
    cl_sync_point_khr last = 0;
    for (cl_uint i = 0; i < count_; ++i) {
      const cl_sync_point_khr after = last;
      Require(add(commands, nullptr, nullptr, kernel, 1, nullptr, &kGroup, &kGroup, i != 0 ? 1 : 0,
                  i != 0 ? &after : nullptr, &last, nullptr) == CL_SUCCESS);
    }
    Require(Fetch<clFinalizeCommandBufferKHR_fn>("clFinalizeCommandBufferKHR")(commands) == CL_SUCCESS);
    Require(Fetch<clEnqueueCommandBufferKHR_fn>("clEnqueueCommandBufferKHR")(0, nullptr, commands, 0, nullptr,
                                                                             nullptr) == CL_SUCCESS);
  }

  void CheckResult() const {
    cl_uint result = 0;
    Require(clEnqueueReadBuffer(queue_, buffer_, CL_TRUE, 0, sizeof result, &result, 0, nullptr, nullptr) == 0);
    Require(result == count_);
  }

 private:
  template <typename Function>
  Function Fetch(const char* name) const {
    void* function = clGetExtensionFunctionAddressForPlatform(platform, name);
    Require(function != nullptr);
    return reinterpret_cast<Function>(function);
  }

  cl_kernel Kernel(const char* name, cl_uint count, size_t more_bytes = 0) {
    const cl_uint zero = 0;
    buffer_ = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof zero + more_bytes, nullptr, nullptr);
    Require(clEnqueueWriteBuffer(queue_, buffer_, CL_TRUE, 0, sizeof zero, &zero, 0, nullptr, nullptr) == CL_SUCCESS);
    cl_kernel kernel = clCreateKernel(program_, name, nullptr);
    Require(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer_) == CL_SUCCESS);
    Require(clSetKernelArg(kernel, 1, sizeof count, &count) == CL_SUCCESS);
    return kernel;
  }

  void Launch(cl_kernel kernel, size_t items) const {
    Require(clEnqueueNDRangeKernel(queue_, kernel, 1, nullptr, &items, &kGroup, 0, nullptr, nullptr) == CL_SUCCESS);
  }

  cl_uint count_;
  cl_command_queue queue_ = nullptr;
  cl_program program_ = nullptr;
  cl_mem buffer_ = nullptr;
};

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (Loads::*)()> all = {{"items", &Loads::Items},
                                                        {"bytes", &Loads::Bytes},
                                                        {"barriers", &Loads::Barriers},
                                                        {"launches", &Loads::Launches},
                                                        {"commands", &Loads::Commands}};
  Require(argc == 3 && all.contains(argv[1]));
  Loads loads(std::strtoul(argv[2], nullptr, 10));
  (loads.*all.at(argv[1]))();
  loads.CheckResult();
}
