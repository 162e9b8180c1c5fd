#include "analysis/walk/launched_kernels.h"

#include <map>

#include "model/program/program_text.h"

namespace cltape {
namespace {

LaunchedKernel WithArguments(const KernelObject& kernel, const KernelSettings& settings) {
  std::map<uint32_t, LaunchedKernel::Argument> by_index;
  for (const auto& [index, setting] : settings.arguments) by_index[index] = {index, nullptr, &setting};
  const std::shared_ptr<ProgramText> text = TextOf(kernel);
  const auto* parameters = text ? text->Parameters(kernel.function_name, settings.arguments.size()) : nullptr;
  // More arguments than parameters show that a macro stands for several.
  if (parameters != nullptr && (by_index.empty() || by_index.rbegin()->first < parameters->size())) {
    for (uint32_t index = 0; index < parameters->size(); ++index) {
      by_index[index].index = index;
      by_index[index].declared = &(*parameters)[index];
    }
  }
  LaunchedKernel launched{&kernel, {}};
  for (const auto& [index, argument] : by_index) launched.arguments.push_back(argument);
  return launched;
}

}  // namespace

Memory* LaunchedKernel::Argument::memory() const {
  return setting != nullptr && setting->value.object && !setting->objects.empty() ? As<Memory>(setting->objects[0])
                                                                                  : nullptr;
}

std::vector<LaunchedKernel> KernelsOf(const CallRecord& call, const Step& step) {
  if (!IsLaunch(call.function) && call.function != Function::kCommandNDRangeKernelKHR) return {};
  if (const auto* kernel = As<KernelObject>(step.Named(call, Param::kKernel))) {
    return {WithArguments(*kernel, kernel->settings)};
  }
  const auto* buffer = As<CommandBufferObject>(step.Named(call, Param::kCommandBuffer));
  if (buffer == nullptr || !IsLaunch(call.function)) return {};
  std::vector<LaunchedKernel> kernels;
  for (const CommandBufferObject::Entry& entry : buffer->entries) {
    if (const auto* kernel = As<KernelObject>(entry.kernel)) kernels.push_back(WithArguments(*kernel, entry.settings));
  }
  return kernels;
}

}  // namespace cltape
