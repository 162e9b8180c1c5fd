// Runs a workload as any OpenCL program would, and prints its seconds.
//
//   plain WORKLOAD COUNT [THREADS]
//   plain write-file COUNT PATH      the bytes of write-fresh, to a file
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS

#include <fcntl.h>
#include <unistd.h>

#include "workloads.h"

namespace {

// NOLINTBEGIN(readability-identifier-naming): they stand in for the methods of ICL12.
struct Loader {
  static constexpr auto BuildProgram = clBuildProgram;
  static constexpr auto CreateBuffer = clCreateBuffer;
  static constexpr auto CreateCommandQueue = clCreateCommandQueue;
  static constexpr auto CreateContext = clCreateContext;
  static constexpr auto CreateKernel = clCreateKernel;
  static constexpr auto CreateProgramWithSource = clCreateProgramWithSource;
  static constexpr auto EnqueueNDRangeKernel = clEnqueueNDRangeKernel;
  static constexpr auto EnqueueReadBuffer = clEnqueueReadBuffer;
  static constexpr auto EnqueueWriteBuffer = clEnqueueWriteBuffer;
  static constexpr auto Finish = clFinish;
  static constexpr auto Flush = clFlush;
  static constexpr auto GetDeviceIDs = clGetDeviceIDs;
  static constexpr auto GetEventProfilingInfo = clGetEventProfilingInfo;
  static constexpr auto GetPlatformIDs = clGetPlatformIDs;
  static constexpr auto ReleaseEvent = clReleaseEvent;
  static constexpr auto ReleaseMemObject = clReleaseMemObject;
  static constexpr auto SetKernelArg = clSetKernelArg;
  static constexpr auto WaitForEvents = clWaitForEvents;
};
// NOLINTEND(readability-identifier-naming)

double WriteFile(int count, const char* path) {
  const int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  bench::Noise noise(bench::kTransferSize);
  const auto append = [&] { bench::Require(write(file, noise.data(), bench::kTransferSize) == bench::kTransferSize); };
  append();
  double seconds = 0;
  for (int i = 0; i < count; ++i) {
    noise.Renew();
    seconds += bench::Seconds(append);
  }
  close(file);
  return seconds;
}

}  // namespace

int main(int argc, char** argv) {
  bench::Require(argc == 3 || argc == 4);
  const std::string name = argv[1];
  const int count = std::atoi(argv[2]);
  Loader loader;
  std::printf("%.9f\n", name == "write-file" && argc == 4
                            ? WriteFile(count, argv[3])
                            : bench::Workloads(loader).Run(name, count, argc == 4 ? std::atoi(argv[3]) : 1));
}
