#include "cltape/raii/program.h"

#include "api/raii/calls.h"
#include "base/text/text.h"

namespace cltape {
namespace {

internal::Reference NewProgram(const Context& context, const std::string& source) {
  const char* text = source.c_str();
  const size_t length = source.size();
  return internal::Create(context.api(), Call(Function::kCreateProgramWithSource, context.handle(), 1, &text, &length));
}

}  // namespace

Program::Program(const Context& context, const std::string& source, const std::string& options)
    : Wrapper(NewProgram(context, source)) {
  Build(options);
}

void Program::Build(const std::string& options) const {
  const cl_int status = api().BuildProgram(handle(), 0, nullptr, options.c_str(), nullptr, nullptr);
  if (status == CL_SUCCESS) return;
  std::string log;
  try {
    log = BuildLog();
  } catch (const CallError& error) {
    log = Format("(no log: {})", error.what());
  }
  throw BuildError(status, log);
}

std::string Program::BuildLog() const {
  const std::vector<cl_device_id> devices = Info<CL_PROGRAM_DEVICES>();
  std::vector<std::string> logs;
  for (cl_device_id id : devices) {
    const Device device(api(), id, Ownership::kBorrow);
    const std::string log = BuildInfo<CL_PROGRAM_BUILD_LOG>(device);
    if (log.empty()) continue;
    logs.push_back(devices.size() == 1 ? log : Format("{}:\n{}", device.Info<CL_DEVICE_NAME>(), log));
  }
  return Join(logs, "\n");
}

}  // namespace cltape
