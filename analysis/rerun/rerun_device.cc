#include "analysis/rerun/rerun_device.h"

#include <algorithm>

#include "analysis/plan/plan_arguments.h"
#include "analysis/rerun/rerun.h"
#include "api/call/ask.h"
#include "base/text/parse.h"
#include "base/text/text.h"
#include "cltape/device_description.h"
#include "language/build_options.h"
#include "model/effects/made_up_calls.h"
#include "model/state/model.h"

namespace cltape {

std::vector<cl_device_id> DevicesOf(Backend& api) {
  std::vector<cl_device_id> devices;
  for (cl_platform_id platform : AskList<cl_platform_id>(&ICL10::GetPlatformIDs, api))
    std::ranges::copy(AskList<cl_device_id>(&ICL10::GetDeviceIDs, api, platform, CL_DEVICE_TYPE_ALL),
                      std::back_inserter(devices));
  return devices;
}

namespace rerun {

cl_platform_id Device::platform() const {
  cl_platform_id platform = nullptr;
  api_.GetDeviceInfo(device_, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), static_cast<void*>(&platform), nullptr);
  return platform;
}

std::optional<std::string> Device::Fit(plan::Call& planned) const {
  CallRecord& record = planned.record;
  if (record.info().result_kind != ObjectKind::kQueue) return std::nullopt;
  const Value given = record[Param::kProperties];
  const uint64_t flags = plan::QueueFlagsIn(given);
  if ((flags & CL_QUEUE_ON_DEVICE) != 0) return std::nullopt;
  // The other properties are a vendor's hints, and every version of OpenCL has the older function.
  const uint64_t kept = flags & Number(CL_DEVICE_QUEUE_PROPERTIES);
  CallRecord older = MadeUpCall(Function::kCreateCommandQueue, {{Param::kContext, record[Param::kContext]},
                                                                {Param::kDevice, record[Param::kDevice]},
                                                                {Param::kProperties, Value::Number(kept)}});
  older.number = record.number;
  older.result = record.result;
  const bool plain = given.items.empty() || (given.items.size() == 2 && given[0].number == CL_QUEUE_PROPERTIES);
  if (kept != flags || !plain || VersionIn(answers_.Text(CL_DEVICE_VERSION)) < 20) record = older;
  if (!plain) return "a queue's hints for its driver were left out";
  if (kept == flags) return std::nullopt;
  return Format("this device lacks {}, so queues were made without",
                EnumName(older.info().Parameter(Param::kProperties).group, flags & ~kept));
}

std::optional<std::string> Device::NewerLanguage(const Call& failed) const {
  if (failed.function() != Function::kBuildProgram && failed.function() != Function::kCompileProgram) return {};
  const char* given = failed.Get<const char*>(Role::kOptions);
  std::vector<BuildOption> words = SplitOptions(given != nullptr ? given : "");
  const auto option = std::ranges::find(words, "-cl-std=CL2.0", &BuildOption::name);
  const auto languages = answers_.Array<cl_name_version>(CL_DEVICE_OPENCL_C_ALL_VERSIONS);
  const auto has = [&](cl_uint major) {
    return std::ranges::count(languages, CL_MAKE_VERSION(major, 0, 0), &cl_name_version::version) != 0;
  };
  if (option == words.end() || has(2) || !has(3)) return {};
  option->written = "-cl-std=CL3.0";
  return JoinOptions(words);
}

Region Device::MappedImage(const Call& map, uint64_t row_pitch, uint64_t slice_pitch) const {
  ImageLayout layout;
  const auto image = map.Get<cl_mem>(Param::kImage);
  api_.GetMemObjectInfo(image, CL_MEM_TYPE, sizeof layout.type, &layout.type, nullptr);
  api_.GetImageInfo(image, CL_IMAGE_ELEMENT_SIZE, sizeof layout.pixel_size, &layout.pixel_size, nullptr);
  const auto* extent = map.Get<const size_t*>(Param::kRegion);
  if (extent == nullptr) return {};
  return layout.Pixels({}, {extent[0], extent[1], extent[2]}, row_pitch, slice_pitch).value_or(Region{});
}

std::string Device::BuildAdvice(const Call& failed) const {
  const auto program =
      failed.Has(Param::kProgram) ? failed.Get<cl_program>(Param::kProgram) : static_cast<cl_program>(failed.result());
  std::string log;
  if (program != nullptr)
    log = UpToNul(AskBytes(&ICL10::GetProgramBuildInfo, api_, program, device_, CL_PROGRAM_BUILD_LOG).value_or(""));
  if (!log.empty() && !log.ends_with('\n')) log += '\n';
  return log + "--remove-option and --add-option change a build's options, and --source its code";
}

std::string Device::LaunchLimits(const Call& failed) const {
  const auto ask = [&](cl_uint query) {
    uint64_t number = 0;
    api_.GetKernelWorkGroupInfo(failed.Get<cl_kernel>(Param::kKernel), device_, query, sizeof number, &number, nullptr);
    return number;
  };
  std::vector<size_t> sizes = answers_.Array<size_t>(CL_DEVICE_MAX_WORK_ITEM_SIZES);
  sizes.resize(3);
  return Format(
      "The launch can't carry over: here this kernel's work-groups have at most {} items, within {}x{}x{}, and "
      "it takes {} of the {} of local memory",
      ask(CL_KERNEL_WORK_GROUP_SIZE), sizes[0], sizes[1], sizes[2], ByteSize(ask(CL_KERNEL_LOCAL_MEM_SIZE)),
      ByteSize(Number(CL_DEVICE_LOCAL_MEM_SIZE)));
}

void Device::RequireExtensionOf(const CallRecord& call) const {
  const std::string_view extension = call.info().extension_name;
  if (!call.info().fetched || std::ranges::count(SplitWords(answers_.Text(CL_DEVICE_EXTENSIONS)), extension) != 0 ||
      std::ranges::count(SplitWords(answers_.Text(CL_PLATFORM_EXTENSIONS)), extension) != 0)
    return;
  throw CannotRerun(
      Format("call {} ({}) can't carry over: this device has no {}. To simulate the recorded device, give the trace "
             "to --device too, with --sim",
             call.number, call.info().name, extension));
}

std::string Device::Explain(const plan::Call& planned, const Call& failed) const {
  const FunctionInfo& info = failed.info();
  if (info.Has(Role::kCode) && info.id != Function::kCreateProgramWithSource) {
    return Format(
        "The recorded {} can't carry over to this device, and the trace has no source for it. Give one with "
        "--source {}=FILE, or record again with --from-source",
        info.Has(Param::kIl) ? "IL" : "binary", ToString(planned.record.result.object));
  }
  if (info.category == Category::kBuild) return BuildAdvice(failed);
  const cl_int status = failed.status();
  if (IsLaunch(info.id) && info.Has(Param::kKernel) &&
      (status == CL_INVALID_WORK_GROUP_SIZE || status == CL_INVALID_WORK_ITEM_SIZE || status == CL_OUT_OF_RESOURCES)) {
    return LaunchLimits(failed);
  }
  if (info.id == Function::kSVMAlloc && (failed.Get(Param::kFlags) & CL_MEM_SVM_FINE_GRAIN_BUFFER) != 0 &&
      (Number(CL_DEVICE_SVM_CAPABILITIES) & CL_DEVICE_SVM_FINE_GRAIN_BUFFER) == 0) {
    return "It can't carry over: this device has no fine-grained SVM";
  }
  if (status == CL_INVALID_BUFFER_SIZE || (info.id == Function::kSVMAlloc && Number(CL_DEVICE_SVM_CAPABILITIES) != 0)) {
    return Format("The {} can't carry over: here the largest allocation is {}",
                  info.id == Function::kSVMAlloc ? "size or the kind of SVM" : "size",
                  ByteSize(Number(CL_DEVICE_MAX_MEM_ALLOC_SIZE)));
  }
  if (info.id == Function::kSVMAlloc) return "It can't carry over: this device has no SVM";
  if (status == CL_MISALIGNED_SUB_BUFFER_OFFSET) {
    return Format("The offset can't carry over: here a sub-buffer starts at a multiple of {}",
                  ByteSize(Number(CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8));
  }
  if (info.result_kind == ObjectKind::kImage) {
    if (Number(CL_DEVICE_IMAGE_SUPPORT) == 0) return "It can't carry over: this device has no images";
    return Format("The format, size or pitch can't carry over: here a 2D image has at most {}x{} pixels",
                  Number(CL_DEVICE_IMAGE2D_MAX_WIDTH), Number(CL_DEVICE_IMAGE2D_MAX_HEIGHT));
  }
  return info.category == Category::kWait || IsBlocking(planned.record)
             ? "An earlier command may be the cause; --finish-each shows which"
             : "";
}

}  // namespace rerun
}  // namespace cltape
