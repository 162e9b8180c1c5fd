// A simulator with a context and a queue, for the tests of programs and kernels.
#pragma once

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "backends/real/kernel_drivers.h"
#include "cltape/basic_simulator.h"
#include "support/process.h"

namespace cltape::test {

class ProgramBench {
 public:
  enum class Driver : uint8_t { kNone, kPocl, kOclgrind, kEngine };

  explicit ProgramBench(Driver driver, std::vector<DeviceProfile> profiles = {DeviceProfile::Named("portable")},
                        SimulatorOptions options = {})
      : devices(profiles.size()), api(std::move(profiles), WithDriver(driver, std::move(options))) {
    cl_platform_id platform = nullptr;
    api.GetPlatformIDs(1, &platform, nullptr);
    api.GetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, devices.size(), devices.data(), nullptr);
    context = api.CreateContext(nullptr, devices.size(), devices.data(), nullptr, nullptr, nullptr);
    queue = api.CreateCommandQueue(context, devices[0], 0, nullptr);
  }

  cl_program Source(const std::string& source) {
    const char* text = source.c_str();
    return api.CreateProgramWithSource(context, 1, &text, nullptr, &status);
  }
  cl_int Build(cl_program program, const std::string& options = "") {
    return api.BuildProgram(program, 0, nullptr, options.c_str(), nullptr, nullptr);
  }
  cl_program Built(const std::string& source, const std::string& options = "") {
    cl_program program = Source(source);
    EXPECT_EQ(Build(program, options), CL_SUCCESS) << Log(program);
    return program;
  }
  cl_program Compiled(const std::string& source) {
    cl_program program = Source(source);
    EXPECT_EQ(api.CompileProgram(program, 0, nullptr, "", 0, nullptr, nullptr, nullptr, nullptr), CL_SUCCESS)
        << Log(program);
    return program;
  }
  cl_program Link(const std::vector<cl_program>& inputs, const char* options = "") {
    return api.LinkProgram(context, 0, nullptr, options, inputs.size(), inputs.data(), nullptr, nullptr, &status);
  }
  cl_kernel Kernel(cl_program program, const char* name = "k") { return api.CreateKernel(program, name, &status); }

  // `query` is a clGet*Info call that lacks its last three arguments.
  template <typename Query, typename... Keys>
  std::string Text(Query query, Keys... keys) {
    size_t size = 0;
    status = (api.*query)(keys..., 0, nullptr, &size);
    std::vector<char> text(size + 1);
    (api.*query)(keys..., size, text.data(), nullptr);
    return text.data();
  }
  template <typename T, typename Query, typename... Keys>
  T Value(Query query, Keys... keys) {
    T value{};
    status = (api.*query)(keys..., sizeof value, &value, nullptr);
    return value;
  }
  std::string Log(cl_program program, size_t device = 0) {
    return Text(&Backend::GetProgramBuildInfo, program, devices[device], CL_PROGRAM_BUILD_LOG);
  }

  std::string Binary(cl_program program) {
    std::string binary(Value<size_t>(&Backend::GetProgramInfo, program, CL_PROGRAM_BINARY_SIZES), '\0');
    char* data = binary.data();
    EXPECT_EQ(api.GetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof data, &data, nullptr), CL_SUCCESS);
    return binary;
  }
  cl_program Load(const std::string& binary, cl_int* binary_status = nullptr) {
    const size_t size = binary.size();
    const auto* data = reinterpret_cast<const unsigned char*>(binary.data());
    return api.CreateProgramWithBinary(context, 1, devices.data(), &size, &data, binary_status, &status);
  }

  cl_mem Buffer(std::vector<int> values) {
    return api.CreateBuffer(context, CL_MEM_COPY_HOST_PTR, values.size() * sizeof(int), values.data(), &status);
  }
  std::vector<int> Read(cl_mem buffer) {
    std::vector<int> values(Value<size_t>(&Backend::GetMemObjectInfo, buffer, CL_MEM_SIZE) / sizeof(int));
    status = api.EnqueueReadBuffer(queue, buffer, CL_TRUE, 0, values.size() * sizeof(int), values.data(), 0, nullptr,
                                   nullptr);
    return values;
  }

  template <typename T>
  cl_int Set(cl_kernel kernel, cl_uint index, const T& value) {
    return api.SetKernelArg(kernel, index, sizeof value, &value);
  }

  // Sets the first arguments, and runs the kernel to its end.
  template <typename... Arguments>
  cl_int Launch(cl_kernel kernel, size_t global, size_t local, const Arguments&... arguments) {
    [[maybe_unused]] cl_uint index = 0;
    for (const cl_int set : std::initializer_list<cl_int>{Set(kernel, index++, arguments)...})
      EXPECT_EQ(set, CL_SUCCESS);
    const cl_int launched = api.EnqueueNDRangeKernel(queue, kernel, 1, nullptr, &global, &local, 0, nullptr, nullptr);
    api.Finish(queue);
    return launched;
  }

  std::vector<std::string> Hazards() const {
    std::vector<std::string> messages;
    for (const Hazard& hazard : api.hazards()) messages.push_back(hazard.message);
    return messages;
  }

  int openings = 0;  // Of the kernel driver.
  cl_int status = CL_SUCCESS;
  std::vector<cl_device_id> devices;
  BasicSimulator api;
  cl_context context = nullptr;
  cl_command_queue queue = nullptr;

 private:
  SimulatorOptions WithDriver(Driver driver, SimulatorOptions options) {
    options.on_hazard = [](const Hazard&) {};
    if (driver == Driver::kEngine) return options;
    options.kernels = driver == Driver::kOclgrind ? KernelRunner::kOclgrind : KernelRunner::kPocl;
    if (driver == Driver::kNone) options.compiler = "/nonexistent";
    if (options.open_kernel_driver) return options;
    options.open_kernel_driver = [this, driver] {
      ++openings;
      if (driver == Driver::kNone) throw Error("none is wanted");
      return driver == Driver::kOclgrind ? OpenOclgrind("") : OpenPocl("");
    };
    return options;
  }
};

// What `action` writes to standard error.
template <typename Action>
std::string ErrorOutputOf(Action action) {
  testing::internal::CaptureStderr();
  action();
  return testing::internal::GetCapturedStderr();
}

}  // namespace cltape::test
