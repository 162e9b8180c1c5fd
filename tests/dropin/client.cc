// A plain OpenCL program. Each argument is a step, which prints what it got.
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS

#include <CL/cl.h>
#include <CL/cl_gl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace {

cl_command_queue reading_queue = nullptr;

void Print(const char* what, int value) { std::printf("%s %d\n", what, value); }

void PrintName() {
  cl_platform_id platform = nullptr;
  std::array<char, 256> name{};
  const cl_int status = clGetPlatformIDs(1, &platform, nullptr);
  clGetPlatformInfo(platform, CL_PLATFORM_NAME, name.size(), name.data(), nullptr);
  Print(name.data(), status);
}

void MakeBuffer() {
  cl_context context = clCreateContextFromType(nullptr, CL_DEVICE_TYPE_ALL, nullptr, nullptr, nullptr);
  Print("buffer", clReleaseMemObject(clCreateBuffer(context, CL_MEM_READ_WRITE, 16, nullptr, nullptr)));
  clReleaseContext(context);
}

void ReadAndNeverWait() {
  static int word = 0;
  cl_context context = clCreateContextFromType(nullptr, CL_DEVICE_TYPE_ALL, nullptr, nullptr, nullptr);
  cl_device_id device = nullptr;
  clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof(cl_device_id), &device, nullptr);
  cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, nullptr, nullptr);
  cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof word, &word, nullptr);
  Print("read", clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, sizeof word, &word, 0, nullptr, nullptr));
  reading_queue = queue;
}

void Fork(bool call) {
  std::fflush(stdout);
  const pid_t child = fork();
  if (child == 0) {
    if (call) PrintName();
    std::exit(0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  Print("child", status);
}

void CountOwnCalls() {
  cl_uint count = 0;
  clGetDeviceIDs(nullptr, CL_DEVICE_TYPE_ALL, 0, nullptr, &count);
  Print("reached", static_cast<int>(count));
}

void CallByAddress() {
  const auto function =
      reinterpret_cast<decltype(&clGetGLObjectInfo)>(clGetExtensionFunctionAddress("clGetGLObjectInfo"));
  Print("by address", function != nullptr ? function(nullptr, nullptr, nullptr) : -1);
  Print("unknown", clGetExtensionFunctionAddress("clNoSuchFunction") != nullptr ? 1 : 0);
}

bool buffer_in_destructor = false;
bool finish_in_destructor = false;

[[gnu::destructor]] void AtUnload() {
  if (buffer_in_destructor) MakeBuffer();
  if (finish_in_destructor) clFinish(reading_queue);
}

void Take(std::string_view step) {
  if (step == "name") PrintName();
  if (step == "buffer") MakeBuffer();
  if (step == "buffer-at-exit") std::atexit(MakeBuffer);
  if (step == "buffer-in-destructor") buffer_in_destructor = true;
  if (step == "read") ReadAndNeverWait();
  if (step == "finish-in-destructor") finish_in_destructor = true;
  if (step == "retain-at-exit") std::atexit([] { clRetainProgram(nullptr); });
  if (step == "fork" || step == "fork-and-call") Fork(step != "fork");
  if (step == "finish") Print("finish", clFinish(nullptr));
  if (step == "build")
    clBuildProgram(
        nullptr, 0, nullptr, "", [](cl_program program, void*) { clRetainProgram(program); }, nullptr);
  if (step == "count") CountOwnCalls();
  if (step == "address") CallByAddress();
  if (step == "missing") Print("missing", clWaitForEvents(0, nullptr));
  if (step == "exit-in-driver") clRetainKernel(nullptr);
  if (step == "abort-in-driver") clReleaseKernel(nullptr);
}

}  // namespace

int main(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) Take(argv[i]);
}
