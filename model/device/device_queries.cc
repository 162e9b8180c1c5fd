#include <algorithm>

#include "cltape/device_description.h"
#include "cltape/internal/newer_constants.h"

namespace cltape {
namespace {

// Khronos numbered the core queries in the order in which they came.
struct QueryRun {
  cl_uint first;
  cl_uint last;
  int version;
  std::string_view extension = {};
};

constexpr std::string_view kVersioning = "cl_khr_extended_versioning";

constexpr QueryRun kQueryRuns[] = {
    {CL_PLATFORM_PROFILE, CL_PLATFORM_EXTENSIONS, 10},
    {CL_PLATFORM_HOST_TIMER_RESOLUTION, CL_PLATFORM_HOST_TIMER_RESOLUTION, 21},
    {CL_PLATFORM_NUMERIC_VERSION, CL_PLATFORM_EXTENSIONS_WITH_VERSION, 30, kVersioning},
    {CL_PLATFORM_ICD_SUFFIX_KHR, CL_PLATFORM_ICD_SUFFIX_KHR, 0, "cl_khr_icd"},
    {CL_DEVICE_TYPE, CL_DEVICE_EXTENSIONS, 10},
    {CL_DEVICE_DOUBLE_FP_CONFIG, CL_DEVICE_DOUBLE_FP_CONFIG, 12, "cl_khr_fp64"},
    {CL_DEVICE_HALF_FP_CONFIG, CL_DEVICE_HALF_FP_CONFIG, 0, "cl_khr_fp16"},
    {CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF, CL_DEVICE_OPENCL_C_VERSION, 11},
    {CL_DEVICE_LINKER_AVAILABLE, CL_DEVICE_PRINTF_BUFFER_SIZE, 12},
    {CL_DEVICE_IMAGE_PITCH_ALIGNMENT, CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT, 20, "cl_khr_image2d_from_buffer"},
    {CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS, CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT, 20},
    {CL_DEVICE_IL_VERSION, CL_DEVICE_IL_VERSION, 21, "cl_khr_il_program"},
    {CL_DEVICE_MAX_NUM_SUB_GROUPS, CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS, 21},
    {CL_DEVICE_NUMERIC_VERSION, CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION, 30, kVersioning},
    {CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES, CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED, 30},
    {CL_DEVICE_SPIR_VERSIONS, CL_DEVICE_SPIR_VERSIONS, 0, "cl_khr_spir"},
};

void AddCoreQueries(std::vector<DeviceQuery>& queries) {
  for (const Constant& constant : AllConstants()) {
    if (constant.group != EnumGroup::kPlatformInfo && constant.group != EnumGroup::kDeviceInfo) continue;
    const QueryInfo info = FindQuery(constant.group, constant.value);
    if (info.changes || info.type == AnswerType::kObject) continue;
    for (const QueryRun& run : kQueryRuns) {
      if (info.name < run.first || info.name > run.last) continue;
      queries.push_back({info, constant.name, run.version, run.extension});
    }
  }
}

void AddExtensionQueries(std::vector<DeviceQuery>& queries) {
  using enum AnswerType;
  using Names = std::initializer_list<std::pair<cl_uint, std::string_view>>;
  const auto add = [&](std::string_view extension, AnswerType type, Names names, bool array = false) {
    for (const auto& [name, label] : names) {
      queries.push_back({{EnumGroup::kDeviceInfo, name, type, array}, label, 0, extension});
      if (type == kEnum) queries.back().value_group = EnumGroup::kBool;
    }
  };
#define Q(name) {CL_DEVICE_##name, "CL_DEVICE_" #name}
  add(kVersioning, kVersion, {Q(OPENCL_C_NUMERIC_VERSION_KHR)});
  add("cl_khr_pci_bus_info", kUnknown, {Q(PCI_BUS_INFO_KHR)});
  add("cl_khr_device_uuid", kUnknown, {Q(UUID_KHR), {CL_DRIVER_UUID_KHR, "CL_DRIVER_UUID_KHR"}, Q(LUID_KHR)});
  add("cl_khr_device_uuid", kEnum, {Q(LUID_VALID_KHR)});
  add("cl_khr_device_uuid", kUint, {Q(NODE_MASK_KHR)});
  add("cl_ext_device_fission", kUlong, {Q(PARTITION_TYPES_EXT), Q(AFFINITY_DOMAINS_EXT), Q(PARTITION_STYLE_EXT)}, true);
  add("cl_ext_cxx_for_opencl", kVersion, {Q(CXX_FOR_OPENCL_NUMERIC_VERSION_EXT)});

  constexpr std::string_view kNvidia = "cl_nv_device_attribute_query";
  add(kNvidia, kEnum, {Q(GPU_OVERLAP_NV), Q(KERNEL_EXEC_TIMEOUT_NV), Q(INTEGRATED_MEMORY_NV)});
  add(kNvidia, kUint,
      {Q(COMPUTE_CAPABILITY_MAJOR_NV), Q(COMPUTE_CAPABILITY_MINOR_NV), Q(REGISTERS_PER_BLOCK_NV), Q(WARP_SIZE_NV)});
  add(kNvidia, kUint,
      {{kAsyncEngineCountNv, "CL_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT_NV"},
       {kPciBusIdNv, "CL_DEVICE_PCI_BUS_ID_NV"},
       {kPciSlotIdNv, "CL_DEVICE_PCI_SLOT_ID_NV"},
       {kPciDomainIdNv, "CL_DEVICE_PCI_DOMAIN_ID_NV"}});

  constexpr std::string_view kAmd = "cl_amd_device_attribute_query";
  add(kAmd, kText, {Q(BOARD_NAME_AMD)});
  add(kAmd, kUnknown, {Q(TOPOLOGY_AMD)});
  add(kAmd, kEnum, {Q(THREAD_TRACE_SUPPORTED_AMD)});
  add(kAmd, kUlong, {Q(PROFILING_TIMER_OFFSET_AMD), Q(PREFERRED_CONSTANT_BUFFER_SIZE_AMD)});
  add(kAmd, kSize, {Q(PREFERRED_WORK_GROUP_SIZE_AMD), Q(MAX_WORK_GROUP_SIZE_AMD)});
  add(kAmd, kSize, {Q(GLOBAL_FREE_MEMORY_AMD)}, true);
  add(kAmd, kUint,
      {Q(SIMD_PER_COMPUTE_UNIT_AMD), Q(SIMD_WIDTH_AMD), Q(SIMD_INSTRUCTION_WIDTH_AMD), Q(WAVEFRONT_WIDTH_AMD),
       Q(GLOBAL_MEM_CHANNELS_AMD), Q(GLOBAL_MEM_CHANNEL_BANKS_AMD), Q(GLOBAL_MEM_CHANNEL_BANK_WIDTH_AMD),
       Q(LOCAL_MEM_SIZE_PER_COMPUTE_UNIT_AMD), Q(LOCAL_MEM_BANKS_AMD), Q(GFXIP_MAJOR_AMD), Q(GFXIP_MINOR_AMD),
       Q(AVAILABLE_ASYNC_QUEUES_AMD), Q(PCIE_ID_AMD)});
  add(kAmd, kUint,
      {{kRealTimeQueuesAmd, "CL_DEVICE_MAX_REAL_TIME_COMPUTE_QUEUES_AMD"},
       {kRealTimeUnitsAmd, "CL_DEVICE_MAX_REAL_TIME_COMPUTE_UNITS_AMD"}});

  constexpr std::string_view kIntel = "cl_intel_device_attribute_query";
  add(kIntel, kUlong, {Q(FEATURE_CAPABILITIES_INTEL)});
  add(kIntel, kUint,
      {Q(IP_VERSION_INTEL), Q(ID_INTEL), Q(NUM_SLICES_INTEL), Q(NUM_SUB_SLICES_PER_SLICE_INTEL),
       Q(NUM_EUS_PER_SUB_SLICE_INTEL), Q(NUM_THREADS_PER_EU_INTEL)});
  add("cl_intel_required_subgroup_size", kSize, {Q(SUB_GROUP_SIZES_INTEL)}, true);
  add("cl_intel_planar_yuv", kSize, {Q(PLANAR_YUV_MAX_WIDTH_INTEL), Q(PLANAR_YUV_MAX_HEIGHT_INTEL)});

  const auto add_flags = [&](std::string_view extension, EnumGroup group, Names names) {
    for (const auto& [name, label] : names) {
      queries.push_back({{EnumGroup::kDeviceInfo, name, kFlags, false, ObjectKind::kNone, group}, label, 0, extension});
    }
  };
  add_flags(
      "cl_intel_unified_shared_memory", EnumGroup::kUnifiedMemoryCapabilities,
      {Q(HOST_MEM_CAPABILITIES_INTEL), Q(DEVICE_MEM_CAPABILITIES_INTEL), Q(SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL),
       Q(CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL), Q(SHARED_SYSTEM_MEM_CAPABILITIES_INTEL)});
  add_flags("cl_khr_command_buffer", EnumGroup::kCommandBufferCapabilities, {Q(COMMAND_BUFFER_CAPABILITIES_KHR)});
  add_flags("cl_khr_command_buffer", EnumGroup::kCommandQueueProperties,
            {Q(COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR), Q(COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR)});
  add_flags("cl_khr_command_buffer_mutable_dispatch", EnumGroup::kMutableDispatchFields,
            {Q(MUTABLE_DISPATCH_CAPABILITIES_KHR)});
  add("cl_khr_semaphore", kUint, {Q(SEMAPHORE_TYPES_KHR)}, true);
  add("cl_qcom_ext_host_ptr", kSize, {Q(EXT_MEM_PADDING_IN_BYTES_QCOM), Q(PAGE_SIZE_QCOM)});
  queries.push_back({{EnumGroup::kDeviceInfo, CL_DEVICE_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR, kEnum, true,
                      ObjectKind::kNone, EnumGroup::kProperty},
                     "CL_DEVICE_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR",
                     0,
                     "cl_khr_external_memory"});

  constexpr std::string_view kDotProduct = "cl_khr_integer_dot_product";
  add(kDotProduct, kUlong, {Q(INTEGER_DOT_PRODUCT_CAPABILITIES_KHR)});
  add(kDotProduct, kUnknown,
      {Q(INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT_KHR),
       Q(INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED_KHR)});
  add("cl_khr_spirv_queries", kUint, {Q(SPIRV_CAPABILITIES_KHR)}, true);
#undef Q

  for (DeviceQuery& query : queries) {
    const bool promoted = query.extension == "cl_khr_device_uuid" || query.extension == kDotProduct ||
                          query.extension == "cl_khr_spirv_queries";
    if (promoted) query.version = 31;
  }
}

}  // namespace

std::span<const DeviceQuery> DeviceQueries() {
  // Never destroyed: programs ask in their exit handlers.
  static const auto* const kQueries = [] {
    auto* queries = new std::vector<DeviceQuery>;
    AddCoreQueries(*queries);
    AddExtensionQueries(*queries);
    std::ranges::sort(*queries, {}, &DeviceQuery::name);
    return queries;
  }();
  return *kQueries;
}

const DeviceQuery* FindDeviceQuery(cl_uint name) {
  const std::span queries = DeviceQueries();
  const auto found = std::ranges::lower_bound(queries, name, {}, &DeviceQuery::name);
  return found != queries.end() && found->name == name ? &*found : nullptr;
}

const DeviceQuery* FindDeviceQuery(std::string_view label) {
  const std::span queries = DeviceQueries();
  const auto found = std::ranges::find(queries, label, &DeviceQuery::label);
  return found != queries.end() ? &*found : nullptr;
}

}  // namespace cltape
