// One function that takes an ICL12&, on four backends: the real one, a logged stub, a recorder and a replayer.
//
//   saxpy_backends TRACE
#include <cltape/cltape.h>

#include <array>
#include <cstdlib>
#include <iostream>
#include <stdexcept>
#include <string>

namespace {

using Vector = std::array<float, 8>;

constexpr const char* kSource = R"(
kernel void saxpy(float a, global const float* x, global float* y) {
  size_t i = get_global_id(0);
  y[i] += a * x[i];
})";

void Check(cl_int error) {
  if (error != CL_SUCCESS) throw std::runtime_error("an OpenCL call failed with error " + std::to_string(error));
}

// The code under test. It can call all of OpenCL 1.2, and nothing newer.
Vector Saxpy(cltape::ICL12& api, float a, Vector x, Vector y) {
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  Check(api.GetPlatformIDs(1, &platform, nullptr));
  Check(api.GetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr));

  cl_int error = CL_SUCCESS;
  cl_context context = api.CreateContext(nullptr, 1, &device, nullptr, nullptr, &error);
  Check(error);
  cl_command_queue queue = api.CreateCommandQueue(context, device, 0, &error);
  Check(error);
  const char* source = kSource;
  cl_program program = api.CreateProgramWithSource(context, 1, &source, nullptr, &error);
  Check(error);
  Check(api.BuildProgram(program, 1, &device, "", nullptr, nullptr));
  cl_kernel kernel = api.CreateKernel(program, "saxpy", &error);
  Check(error);

  cl_mem x_buffer = api.CreateBuffer(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, sizeof x, x.data(), &error);
  Check(error);
  cl_mem y_buffer = api.CreateBuffer(context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, sizeof y, y.data(), &error);
  Check(error);

  const size_t count = y.size();
  Vector result = {};
  Check(api.SetKernelArg(kernel, 0, sizeof a, &a));
  Check(api.SetKernelArg(kernel, 1, sizeof(cl_mem), &x_buffer));
  Check(api.SetKernelArg(kernel, 2, sizeof(cl_mem), &y_buffer));
  Check(api.EnqueueNDRangeKernel(queue, kernel, 1, nullptr, &count, nullptr, 0, nullptr, nullptr));
  Check(api.EnqueueReadBuffer(queue, y_buffer, CL_TRUE, 0, sizeof result, result.data(), 0, nullptr, nullptr));

  api.ReleaseMemObject(y_buffer);
  api.ReleaseMemObject(x_buffer);
  api.ReleaseKernel(kernel);
  api.ReleaseProgram(program);
  api.ReleaseCommandQueue(queue);
  api.ReleaseContext(context);
  return result;
}

constexpr Vector kX = {0, 1, 2, 3, 4, 5, 6, 7};
constexpr Vector kY = {10, 10, 10, 10, 10, 10, 10, 10};

void Expect(bool holds) {
  if (!holds) throw std::runtime_error("a result is wrong");
}

// This and the next are the README's snippets.
void OnTheStub() {
  cltape::StubBackend stub;
  stub.SetReadValues<float>({1, 2, 3});
  const Vector y = Saxpy(stub, 2, kX, kY);  // Vector Saxpy(cltape::ICL12& api, ...)
  const cltape::StubCall first = stub.calls(cltape::Function::kSetKernelArg).at(0);
  Expect(y[2] == 3 && first.Argument<float>(cltape::Param::kArgValue) == 2);
}

void RecordAndReplay(const std::string& trace) {
  cltape::RealBackend real;
  cltape::Recorder recorder(real, trace);
  const Vector recorded = Saxpy(recorder, 2, kX, kY);
  recorder.Close();  // Throws if the trace could not be written.

  cltape::Replayer replayer(trace);  // No driver, no loader.
  Expect(Saxpy(replayer, 2, kX, kY) == recorded);
  replayer.Verify();  // Throws on a mismatch, or if recorded work was left out.
}

void Show(const char* title, cltape::ICL12& api) {
  const Vector y = Saxpy(api, 2, kX, kY);
  std::cout << title << ": y =";
  for (const float element : y) std::cout << ' ' << element;
  std::cout << '\n';
}

void ShowAll(const std::string& trace) {
  cltape::StubBackend stub;
  cltape::Logger logger(stub, std::cout);
  Show("stub", logger);

  cltape::RealBackend real;
  Show("real", real);

  cltape::Recorder recorder(real, trace);
  Show("recorded", recorder);
  recorder.Close();

  cltape::Replayer replayer(trace);
  Show("replayed", replayer);
  replayer.Verify();
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc != 2) throw std::runtime_error("name the trace to write");
    ShowAll(argv[1]);
    OnTheStub();
    RecordAndReplay(argv[1]);
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    std::cerr << "saxpy_backends: " << error.what() << '\n';
    return EXIT_FAILURE;
  }
}
