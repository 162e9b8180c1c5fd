// The output of AMD's own program named clinfo, from ROCm, the APP SDK and the Windows driver: a colon after each
// label, and a device's name near its end.
#include <algorithm>
#include <array>
#include <boost/algorithm/string/predicate.hpp>
#include <optional>

#include "base/text/parse.h"
#include "base/text/text.h"
#include "simulator/profiles/clinfo_forms.h"

namespace cltape::sim {
namespace {

struct AmdLabel {
  std::string_view text;
  cl_uint value;  // A query, or a flag.
};

constexpr AmdLabel kAmdLabels[] = {
    {"Platform Profile", CL_PLATFORM_PROFILE},
    {"Platform Version", CL_PLATFORM_VERSION},
    {"Platform Name", CL_PLATFORM_NAME},
    {"Platform Vendor", CL_PLATFORM_VENDOR},
    {"Platform Extensions", CL_PLATFORM_EXTENSIONS},
    {"Device Type", CL_DEVICE_TYPE},
    {"Vendor ID", CL_DEVICE_VENDOR_ID},
    {"Device ID", CL_DEVICE_VENDOR_ID},
    {"Board name", CL_DEVICE_BOARD_NAME_AMD},
    {"Device Topology", CL_DEVICE_TOPOLOGY_AMD},
    {"Max compute units", CL_DEVICE_MAX_COMPUTE_UNITS},
    {"Max work items[0]", CL_DEVICE_MAX_WORK_ITEM_SIZES},
    {"Max work group size", CL_DEVICE_MAX_WORK_GROUP_SIZE},
    {"Preferred vector width char", CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR},
    {"Preferred vector width short", CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT},
    {"Preferred vector width int", CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT},
    {"Preferred vector width long", CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG},
    {"Preferred vector width float", CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT},
    {"Preferred vector width double", CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE},
    {"Native vector width char", CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR},
    {"Native vector width short", CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT},
    {"Native vector width int", CL_DEVICE_NATIVE_VECTOR_WIDTH_INT},
    {"Native vector width long", CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG},
    {"Native vector width float", CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT},
    {"Native vector width double", CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE},
    {"Max clock frequency", CL_DEVICE_MAX_CLOCK_FREQUENCY},
    {"Address bits", CL_DEVICE_ADDRESS_BITS},
    {"Max memory allocation", CL_DEVICE_MAX_MEM_ALLOC_SIZE},
    {"Image support", CL_DEVICE_IMAGE_SUPPORT},
    {"Max number of images read arguments", CL_DEVICE_MAX_READ_IMAGE_ARGS},
    {"Max number of images write arguments", CL_DEVICE_MAX_WRITE_IMAGE_ARGS},
    {"Max image 2D width", CL_DEVICE_IMAGE2D_MAX_WIDTH},
    {"Max image 2D height", CL_DEVICE_IMAGE2D_MAX_HEIGHT},
    {"Max image 3D width", CL_DEVICE_IMAGE3D_MAX_WIDTH},
    {"Max image 3D height", CL_DEVICE_IMAGE3D_MAX_HEIGHT},
    {"Max image 3D depth", CL_DEVICE_IMAGE3D_MAX_DEPTH},
    {"Max samplers within kernel", CL_DEVICE_MAX_SAMPLERS},
    {"Max size of kernel argument", CL_DEVICE_MAX_PARAMETER_SIZE},
    {"Alignment (bits) of base address", CL_DEVICE_MEM_BASE_ADDR_ALIGN},
    {"Minimum alignment (bytes) for any datatype", CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE},
    {"Single precision floating point capability", CL_DEVICE_SINGLE_FP_CONFIG},
    {"Cache type", CL_DEVICE_GLOBAL_MEM_CACHE_TYPE},
    {"Cache line size", CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE},
    {"Cache size", CL_DEVICE_GLOBAL_MEM_CACHE_SIZE},
    {"Global memory size", CL_DEVICE_GLOBAL_MEM_SIZE},
    {"Constant buffer size", CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE},
    {"Max number of constant args", CL_DEVICE_MAX_CONSTANT_ARGS},
    {"Local memory type", CL_DEVICE_LOCAL_MEM_TYPE},
    {"Local memory size", CL_DEVICE_LOCAL_MEM_SIZE},
    {"Max pipe arguments", CL_DEVICE_MAX_PIPE_ARGS},
    {"Max pipe active reservations", CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS},
    {"Max pipe packet size", CL_DEVICE_PIPE_MAX_PACKET_SIZE},
    {"Max global variable size", CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE},
    {"Max global variable preferred total size", CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE},
    {"Max read/write image args", CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS},
    {"Max on device events", CL_DEVICE_MAX_ON_DEVICE_EVENTS},
    {"Queue on device max size", CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE},
    {"Max on device queues", CL_DEVICE_MAX_ON_DEVICE_QUEUES},
    {"Queue on device preferred size", CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE},
    {"SVM capabilities", CL_DEVICE_SVM_CAPABILITIES},
    {"Preferred platform atomic alignment", CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT},
    {"Preferred global atomic alignment", CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT},
    {"Preferred local atomic alignment", CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT},
    {"Kernel Preferred work group size multiple", CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE},
    {"Error correction support", CL_DEVICE_ERROR_CORRECTION_SUPPORT},
    {"Unified memory for Host and Device", CL_DEVICE_HOST_UNIFIED_MEMORY},
    {"Profiling timer resolution", CL_DEVICE_PROFILING_TIMER_RESOLUTION},
    {"Compiler available", CL_DEVICE_COMPILER_AVAILABLE},
    {"Execution capabilities", CL_DEVICE_EXECUTION_CAPABILITIES},
    {"Queue properties", CL_DEVICE_QUEUE_ON_HOST_PROPERTIES},
    {"Queue on Host properties", CL_DEVICE_QUEUE_ON_HOST_PROPERTIES},
    {"Queue on Device properties", CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES},
    {"Name", CL_DEVICE_NAME},
    {"Vendor", CL_DEVICE_VENDOR},
    {"Device OpenCL C version", CL_DEVICE_OPENCL_C_VERSION},
    {"Driver version", CL_DRIVER_VERSION},
    {"Profile", CL_DEVICE_PROFILE},
    {"Version", CL_DEVICE_VERSION},
    {"Extensions", CL_DEVICE_EXTENSIONS},
};

// Each belongs to the heading above it.
constexpr AmdLabel kAmdFlags[] = {
    {"Denorms", CL_FP_DENORM},
    {"Quiet NaNs", CL_FP_INF_NAN},
    {"Round to nearest even", CL_FP_ROUND_TO_NEAREST},
    {"Round to zero", CL_FP_ROUND_TO_ZERO},
    {"Round to +ve and infinity", CL_FP_ROUND_TO_INF},
    {"IEEE754-2008 fused multiply-add", CL_FP_FMA},
    {"Coarse grain buffer", CL_DEVICE_SVM_COARSE_GRAIN_BUFFER},
    {"Fine grain buffer", CL_DEVICE_SVM_FINE_GRAIN_BUFFER},
    {"Fine grain system", CL_DEVICE_SVM_FINE_GRAIN_SYSTEM},
    {"Atomics", CL_DEVICE_SVM_ATOMICS},
    {"Execute OpenCL kernels", CL_EXEC_KERNEL},
    {"Execute native function", CL_EXEC_NATIVE_KERNEL},
    {"Out-of-Order", CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE},
    {"Profiling", CL_QUEUE_PROFILING_ENABLE},
};

// 0 if there is no such label.
cl_uint AmdValueOf(std::span<const AmdLabel> labels, std::string_view text) {
  const auto found = std::ranges::find(labels, text, &AmdLabel::text);
  return found != labels.end() ? found->value : 0;
}

// "PCI[ B#-125, D#0, F#0 ]" has decimal numbers, each printed from a signed byte.
std::string AmdTopology(std::string_view text) {
  std::vector<std::string> numbers;
  for (size_t at = text.find('#'); at < text.size(); at = text.find('#', at + 1)) {
    const std::string_view digits = text.substr(at + 1, text.find_first_of(", ]#", at + 1) - at - 1);
    numbers.push_back(Format("{:x}", WholeNumber<int>(digits).value_or(0) & 0xff));
  }
  return Join(numbers, ":");
}

// The value as the other clinfo spells it.
std::string AmdRespelled(cl_uint query, const std::string& value) {
  if (query == CL_DEVICE_VENDOR_ID && value.ends_with('h')) return "0x" + value.substr(0, value.size() - 1);
  if (query == CL_DEVICE_MAX_CLOCK_FREQUENCY && value.ends_with("Mhz")) return value.substr(0, value.size() - 3);
  if (query == CL_DEVICE_TYPE && value == "CL_DEVICE_TYPE_ACCRLERATOR") return "Accelerator";
  if (query == CL_DEVICE_LOCAL_MEM_TYPE && value == "Scratchpad") return "Local";
  if (query == CL_DEVICE_GLOBAL_MEM_CACHE_TYPE && boost::iequals(value, "Read only")) return "Read-Only";
  return query == CL_DEVICE_TOPOLOGY_AMD ? AmdTopology(value) : value;
}

// It never asks for these limits. They get the least that the specification allows, and AMD's alignments.
void AddUnaskedLimits(AnswerTexts& device) {
  const auto add = [&](cl_uint query, uint64_t value) {
    device[query] = {std::to_string(value), device[CL_DEVICE_TYPE].line};
  };
  const bool embedded = device.contains(CL_DEVICE_PROFILE) && device[CL_DEVICE_PROFILE].text == "EMBEDDED_PROFILE";
  add(CL_DEVICE_IMAGE_MAX_BUFFER_SIZE, embedded ? 2048 : 65536);
  add(CL_DEVICE_IMAGE_MAX_ARRAY_SIZE, embedded ? 256 : 2048);
  add(CL_DEVICE_PRINTF_BUFFER_SIZE, embedded ? 1 << 10 : 1 << 20);
  add(CL_DEVICE_IMAGE_PITCH_ALIGNMENT, 256);
  add(CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT, 256);
}

class AmdLineReader {
 public:
  void Read(std::string_view line, size_t number) {
    const std::string words = Squeezed(WithoutMargin(line));
    const size_t colon = std::min(words.find(':'), words.size());
    const std::string label = Squeezed(words.substr(0, colon));
    const std::string value = Squeezed(words.substr(std::min(colon + 1, words.size())));
    const cl_uint query = AmdValueOf(kAmdLabels, label);
    const bool continues = last_query_ == CL_DEVICE_EXTENSIONS || last_query_ == CL_PLATFORM_EXTENSIONS;
    if (query != 0 && (colon != words.size() || (in_device_ && query == CL_DEVICE_SINGLE_FP_CONFIG))) {
      Add(query, value, number);
    } else if (label == "Number of platforms") {
      platforms_.clear();
      platform_.clear();
      in_device_ = false;
      last_ = nullptr;
    } else if (label == "Number of devices") {
      JoinPlatformList(platforms_, platform_);
      listed_ = true;
      last_ = nullptr;
    } else if (last_ == nullptr) {
      return;
    } else if (continues) {
      if (!ContinueExtensions(*last_, line, number != last_line_ + 1)) return;
    } else if (label.starts_with("Max work items[") && last_query_ == CL_DEVICE_MAX_WORK_ITEM_SIZES) {
      last_->text += 'x' + value;
    } else if (const cl_uint flag = AmdValueOf(kAmdFlags, label); flag != 0 && value == "Yes") {
      last_->text += Format("|{}", flag);
    }
    last_line_ = number;
    if (last_ != nullptr) RequireShort(*last_);
  }

  std::vector<AnswerTexts> devices;

 private:
  void Add(cl_uint query, const std::string& value, size_t line) {
    const DeviceQuery* known = FindDeviceQuery(query);
    const bool of_platform = known != nullptr && known->group == EnumGroup::kPlatformInfo;
    last_ = nullptr;
    if (of_platform) {
      // In the list, a platform starts with its profile; above its devices, it has only a name.
      if (listed_ || platform_.contains(query)) {
        if (!listed_ && platforms_.size() < kMaxClinfoDevices) platforms_.push_back(std::move(platform_));
        platform_.clear();
      }
      in_device_ = listed_ = false;
    } else if (query == CL_DEVICE_TYPE) {
      // rocminfo, which people paste beside it, has this label too. A type of several bits is printed as nothing.
      in_device_ = value.starts_with("CL_DEVICE_TYPE_") || value.starts_with("Vendor ID");
      if (in_device_) devices.push_back(platform_);
    }
    if (!of_platform && !in_device_) return;
    last_ = AddAnswerText(of_platform ? platform_ : devices.back(), last_query_ = query,
                          {AmdRespelled(query, value), line});
    if (query == CL_DEVICE_EXTENSIONS) in_device_ = false;
  }

  std::vector<AnswerTexts> platforms_;  // Those whose devices are still to come.
  AnswerTexts platform_;
  bool listed_ = false;  // `platform_` has been taken from that list.
  bool in_device_ = false;
  AnswerText* last_ = nullptr;
  cl_uint last_query_ = 0;
  size_t last_line_ = 0;
};

}  // namespace

std::vector<AnswerTexts> ReadAmdClinfo(std::string_view text) {
  AmdLineReader reader;
  ForEachClinfoLine(text, [&](std::string_view line, size_t number) {
    reader.Read(line, number);
    return reader.devices.size() <= kMaxClinfoDevices;
  });
  std::ranges::for_each(reader.devices, AddUnaskedLimits);
  return std::move(reader.devices);
}

}  // namespace cltape::sim
