// An OpenCL program for the launchers to run. It sets up a kernel, and then does what its arguments say, in order:
//
//   launch=N       launches the kernel with N as its argument, and prints "launched N"
//   build=OPTIONS  builds a second program
//   name           prints the device's name
//   extensions     prints the device's extensions
//   undefined      reads a buffer that nothing has written
//   released       releases a buffer twice
//   unwaited       starts a read, and never waits for it
//   stuck          waits for a user event that nothing sets
//   order          prints the times at which the commands of eight queues end
//   unmapped       passes an argument from a page, unmaps that, and passes it again with no kernel
//   sleep=MS       sleeps
//   wait           prints "waiting", and sleeps until a signal comes
//   exit=N, _exit=N, raise=SIGNAL
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>

namespace {

constexpr int kExitCallFailed = 1;
constexpr int kExitUnknownStep = 64;

void Check(cl_int error) {
  if (error != CL_SUCCESS) std::exit(kExitCallFailed);
}

class Client {
 public:
  Client() {
    cl_platform_id platform = nullptr;
    Check(clGetPlatformIDs(1, &platform, nullptr));
    Check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device_, nullptr));
    cl_int error = CL_SUCCESS;
    context_ = clCreateContext(nullptr, 1, &device_, nullptr, nullptr, &error);
    Check(error);
    queue_ = clCreateCommandQueue(context_, device_, 0, &error);
    Check(error);
    kernel_ = clCreateKernel(Build(""), "tick", &error);
    Check(error);
  }

  cl_program Build(const std::string& options) {
    const char* source = "kernel void tick(uint n) {}";
    cl_int error = CL_SUCCESS;
    cl_program program = clCreateProgramWithSource(context_, 1, &source, nullptr, &error);
    Check(error);
    Check(clBuildProgram(program, 1, &device_, options.c_str(), nullptr, nullptr));
    return program;
  }

  void Launch(uint32_t argument) {
    const size_t count = 1;
    Check(clSetKernelArg(kernel_, 0, sizeof argument, &argument));
    Check(clEnqueueNDRangeKernel(queue_, kernel_, 1, nullptr, &count, nullptr, 0, nullptr, nullptr));
    Check(clFinish(queue_));
    std::printf("launched %u\n", argument);
  }

  void Print(cl_device_info query) {
    std::array<char, 8192> text = {};
    Check(clGetDeviceInfo(device_, query, text.size(), text.data(), nullptr));
    std::puts(text.data());
  }

  void Read(bool defined, cl_bool blocking) {
    static int word = 0;
    const cl_mem_flags flags = defined ? CL_MEM_COPY_HOST_PTR : 0;
    cl_mem buffer = clCreateBuffer(context_, flags, sizeof word, defined ? &word : nullptr, nullptr);
    Check(clEnqueueReadBuffer(queue_, buffer, blocking, 0, sizeof word, &word, 0, nullptr, nullptr));
  }

  void ReleaseTwice() {
    cl_mem buffer = clCreateBuffer(context_, 0, 1, nullptr, nullptr);
    clReleaseMemObject(buffer);
    clReleaseMemObject(buffer);
  }

  void PassUnmapped() {
    void* page = mmap(nullptr, sizeof(cl_uint), PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    Check(clSetKernelArg(kernel_, 0, sizeof(cl_uint), page));
    munmap(page, sizeof(cl_uint));
    clSetKernelArg(nullptr, 0, sizeof(cl_uint), page);
  }

  void WaitForever() {
    cl_event event = clCreateUserEvent(context_, nullptr);
    Check(clWaitForEvents(1, &event));
  }

  void PrintOrder() {
    std::array<cl_event, 8> events = {};
    for (cl_event& event : events) {
      cl_command_queue queue = clCreateCommandQueue(context_, device_, CL_QUEUE_PROFILING_ENABLE, nullptr);
      Check(clEnqueueFillBuffer(queue, clCreateBuffer(context_, 0, 1, nullptr, nullptr), "", 1, 0, 1, 0, nullptr,
                                &event));
      Check(clFlush(queue));
    }
    Check(clWaitForEvents(events.size(), events.data()));
    for (cl_event event : events) {
      cl_ulong time = 0;
      Check(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof time, &time, nullptr));
      std::puts(std::to_string(time).c_str());
    }
  }

 private:
  cl_device_id device_ = nullptr;
  cl_context context_ = nullptr;
  cl_command_queue queue_ = nullptr;
  cl_kernel kernel_ = nullptr;
};

void Do(Client& client, const std::string& step, const std::string& value) {
  const auto number = static_cast<uint32_t>(std::strtoul(value.c_str(), nullptr, 0));
  if (step == "launch") {
    client.Launch(number);
  } else if (step == "build") {
    client.Build(value);
  } else if (step == "name" || step == "extensions") {
    client.Print(step == "name" ? CL_DEVICE_NAME : CL_DEVICE_EXTENSIONS);
  } else if (step == "undefined") {
    client.Read(false, CL_TRUE);
  } else if (step == "released") {
    client.ReleaseTwice();
  } else if (step == "unwaited") {
    client.Read(true, CL_FALSE);
  } else if (step == "unmapped") {
    client.PassUnmapped();
  } else if (step == "stuck") {
    client.WaitForever();
  } else if (step == "order") {
    client.PrintOrder();
  } else if (step == "sleep") {
    usleep(number * 1000);
  } else if (step == "wait") {
    std::puts("waiting");
    pause();
  } else if (step == "exit") {
    std::exit(static_cast<int>(number));
  } else if (step == "_exit") {
    _exit(static_cast<int>(number));
  } else if (step == "raise") {
    std::raise(static_cast<int>(number));
  } else {
    std::exit(kExitUnknownStep);
  }
}

}  // namespace

int main(int argc, char** argv) {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  Client client;
  for (int i = 1; i < argc; ++i) {
    const std::string word = argv[i];
    const size_t equals = word.find('=');
    Do(client, word.substr(0, equals), word.substr(equals + 1));
  }
}
