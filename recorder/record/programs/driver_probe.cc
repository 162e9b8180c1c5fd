#include "recorder/record/programs/driver_probe.h"

#include <algorithm>

#include "api/call/ask.h"
#include "base/text/parse.h"
#include "cltape/own_calls.h"
#include "recorder/record/driver_queries.h"

namespace cltape {
namespace {

Probed ProbeDevice(Backend& driver, cl_context context, cl_device_id device, const std::string& options,
                   const std::vector<std::string>& questions) {
  const std::string source = ProbeSource(questions);
  const char* text = source.c_str();
  Probed probed;
  cl_program program = driver.CreateProgramWithSource(context, 1, &text, nullptr, &probed.status);
  if (probed.status != CL_SUCCESS) return probed;
  probed.status = driver.BuildProgram(program, 1, &device, options.c_str(), nullptr, nullptr);
  if (probed.status == CL_SUCCESS) {
    std::vector<std::string> names;
    for (cl_kernel kernel : AskList<cl_kernel>(&Backend::CreateKernelsInProgram, driver, program)) {
      names.emplace_back(
          UpToNul(AskBytes(&Backend::GetKernelInfo, driver, kernel, CL_KERNEL_FUNCTION_NAME).value_or("")));
      driver.ReleaseKernel(kernel);
    }
    probed.answers = ProbeAnswers(questions.size(), names);
    if (names.empty()) probed.status = CL_INVALID_PROGRAM_EXECUTABLE;
  }
  driver.ReleaseProgram(program);
  return probed;
}

}  // namespace

Probed ProbeDriver(Backend& driver, cl_context context, std::vector<cl_device_id> devices, const std::string& options,
                   const std::vector<std::string>& questions) {
  const OwnCalls own;
  const std::vector<cl_device_id> all = DevicesIn(driver, context);
  std::erase_if(devices, [&](cl_device_id device) { return std::ranges::count(all, device) == 0; });
  Probed agreed{CL_INVALID_CONTEXT};
  for (cl_device_id device : devices.empty() ? all : devices) {
    Probed one = ProbeDevice(driver, context, device, options, questions);
    if (one.status != CL_SUCCESS) return one;
    for (size_t i = 0; i < agreed.answers.size(); ++i) {
      if (one.answers[i] != agreed.answers[i]) one.answers[i].reset();
    }
    agreed = std::move(one);
  }
  return agreed;
}

}  // namespace cltape
