#include "analysis/reports/launch_arguments.h"

#include "analysis/reports/narrator.h"
#include "analysis/walk/launched_kernels.h"
#include "api/record/typed_format.h"
#include "base/text/text.h"

namespace cltape {
namespace {

std::string ExtentOfArgument(const Memory& memory, const LaunchedKernel::Argument& argument) {
  if (const std::optional<ImageLayout>& image = memory.image) {
    const Triple extent = image->Extent();
    return Format("{} by {}{}, {}/{}", extent[0], extent[1], extent[2] > 1 ? Format(" by {}", extent[2]) : "",
                  EnumName(EnumGroup::kChannelOrder, image->format.image_channel_order),
                  EnumName(EnumGroup::kChannelType, image->format.image_channel_data_type));
  }
  if (memory.size == 0 || memory.name.kind == ObjectKind::kPipe) return "";
  const uint64_t size = memory.size - std::min(memory.size, argument.setting->value.number);
  const std::optional<NumericType> type = argument.declared != nullptr ? argument.declared->Pointee() : std::nullopt;
  return type && size % type->size() == 0 ? Format("{} {}", size / type->size(), TypeName(*type)) : ByteSize(size);
}

std::string ValueOfArgument(const LaunchedKernel::Argument& argument, const Model& model) {
  if (argument.setting == nullptr) return "not set";
  const DeclaredParameter* declared = argument.declared;
  const Value& value = argument.setting->value;
  if (const uint64_t size = argument.setting->size; value.null() && size != 0) {
    if (declared != nullptr ? declared->address == CL_KERNEL_ARG_ADDRESS_LOCAL : size != sizeof(cl_mem)) {
      return ByteSize(size) + " of local memory";
    }
    if (declared == nullptr) return Format("null, or {} of local memory", ByteSize(size));
  }
  const bool is_pointer = declared != nullptr && declared->is_pointer();
  if (is_pointer && value.bytes == std::string(sizeof(cl_mem), '\0')) return "null";
  const std::string text = FormatKernelArgument(
      {}, argument.index, value, [&](ObjectName name) { return model.Label(name); },
      [&](ObjectName, uint64_t, std::string_view bytes) {
        return declared != nullptr ? declared->Literal(bytes) : "";
      });
  const std::string extent = argument.memory() != nullptr ? ExtentOfArgument(*argument.memory(), argument) : "";
  return extent.empty() ? text : Format("{} ({})", text, extent);
}

std::vector<LaunchedKernel> KernelsOfRecord(const Record& record, const Step& step) {
  const auto* call = std::get_if<TracedCall>(&record.body);
  return call != nullptr ? KernelsOf(*call, step) : std::vector<LaunchedKernel>();
}

ShownArgument Shown(const LaunchedKernel& launched, const LaunchedKernel::Argument& argument, const Model& model) {
  const DeclaredParameter* declared = argument.declared;
  return {launched.kernel->function_name,
          argument.index,
          declared != nullptr ? declared->name : "",
          declared != nullptr ? declared->type : "",
          declared != nullptr ? declared->Text() : "",
          ValueOfArgument(argument, model),
          argument.setting != nullptr ? argument.setting->call : 0};
}

}  // namespace

std::vector<ShownArgument> ShowArguments(const Record& record, const Step& step, const Model& model) {
  std::vector<ShownArgument> shown;
  for (const LaunchedKernel& launched : KernelsOfRecord(record, step)) {
    for (const LaunchedKernel::Argument& argument : launched.arguments)
      shown.push_back(Shown(launched, argument, model));
  }
  return shown;
}

std::vector<std::string> ArgumentLines(const Record& record, const Step& step, const Model& model) {
  std::vector<std::string> lines;
  for (const LaunchedKernel& launched : KernelsOfRecord(record, step)) {
    const bool named = std::get<TracedCall>(record.body).info().Has(Param::kKernel);
    if (!named) lines.push_back(model.Label(launched.kernel->name));
    for (const LaunchedKernel::Argument& argument : launched.arguments) {
      const ShownArgument shown = Shown(launched, argument, model);
      lines.push_back(Format("{}arg {}  {}{}", named ? "" : "  ", shown.index,
                             shown.declaration.empty() ? "" : Escaped(shown.declaration) + " = ", shown.value));
    }
  }
  return lines;
}

}  // namespace cltape
