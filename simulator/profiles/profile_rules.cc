#include "simulator/profiles/profile_rules.h"

#include <algorithm>

#include "base/text/text.h"
#include "cltape/internal/newer_constants.h"
#include "model/device/version_text.h"

namespace cltape::sim {
namespace {

using QueryList = std::initializer_list<cl_uint>;

constexpr std::string_view kSimulatedNames[] = {
    // The engine has these, and so has PoCL 3.1.
    "cl_khr_byte_addressable_store", "cl_khr_global_int32_base_atomics", "cl_khr_global_int32_extended_atomics",
    "cl_khr_local_int32_base_atomics", "cl_khr_local_int32_extended_atomics", "cl_khr_int64_base_atomics",
    "cl_khr_int64_extended_atomics", "cl_khr_3d_image_writes", "cl_khr_fp64", "cles_khr_int64", "cl_nv_pragma_unroll",
    "__opencl_c_3d_image_writes", "__opencl_c_atomic_order_acq_rel", "__opencl_c_atomic_order_seq_cst",
    "__opencl_c_atomic_scope_device", "__opencl_c_fp64", "__opencl_c_images", "__opencl_c_int64",
    "__opencl_c_read_write_images",
    // The simulator does these itself.
    "cl_khr_image2d_from_buffer", "cl_ext_device_fission", "cl_nv_compiler_options", "cl_khr_priority_hints",
    "cl_khr_throttle_hints", "cl_khr_create_command_queue", "cl_khr_suggested_local_work_size",
    "cl_ext_migrate_memobject", "cl_khr_command_buffer", "cl_khr_command_buffer_mutable_dispatch", "cl_khr_semaphore",
    "cl_khr_external_memory", "cl_khr_external_memory_dma_buf", "cl_khr_external_memory_opaque_fd",
    "cl_arm_import_memory", "cl_arm_import_memory_dma_buf", "cl_arm_import_memory_host", "cl_qcom_ext_host_ptr",
    "cl_qcom_ext_host_ptr_iocoherent", "cl_qcom_ion_host_ptr", "cl_qcom_dmabuf_host_ptr",
    // These only add queries.
    "cl_khr_icd", "cl_khr_extended_versioning", "cl_khr_device_uuid", "cl_khr_pci_bus_info",
    "cl_amd_device_attribute_query", "cl_intel_device_attribute_query", "cl_nv_device_attribute_query"};

constexpr std::string_view kEnginesNames[] = {
    "cl_khr_fp16", "cl_khr_depth_images", "cl_khr_srgb_image_writes", "cl_khr_integer_dot_product",
    "cl_khr_extended_bit_ops", "cl_khr_expect_assume", "cl_khr_spirv_no_integer_wrap_decoration", "cl_khr_il_program",
    "cl_khr_spirv_queries", "cl_intel_unified_shared_memory", "cl_ext_buffer_device_address",
    // Sub-groups
    "cl_khr_subgroups", "cl_khr_subgroup_extended_types", "cl_khr_subgroup_non_uniform_vote", "cl_khr_subgroup_ballot",
    "cl_khr_subgroup_non_uniform_arithmetic", "cl_khr_subgroup_shuffle", "cl_khr_subgroup_shuffle_relative",
    "cl_khr_subgroup_clustered_reduce", "cl_khr_subgroup_rotate", "cl_intel_subgroups", "cl_intel_subgroups_char",
    "cl_intel_subgroups_short", "cl_intel_subgroups_long", "cl_intel_required_subgroup_size",
    "cl_qcom_reqd_sub_group_size", "cl_qcom_subgroup_shuffle",
    // The vendors' other built-ins
    "cl_amd_fp64", "cl_amd_media_ops", "cl_amd_media_ops2", "cl_amd_popcnt", "cl_amd_printf", "cl_amd_vec3",
    "cl_arm_integer_dot_product_int8", "cl_arm_integer_dot_product_accumulate_int8",
    "cl_arm_integer_dot_product_accumulate_int16", "cl_arm_integer_dot_product_accumulate_saturate_int8",
    "cl_qcom_dot_product8",
    // The features of OpenCL C 3.0
    "__opencl_c_atomic_scope_all_devices", "__opencl_c_generic_address_space",
    "__opencl_c_integer_dot_product_input_4x8bit", "__opencl_c_integer_dot_product_input_4x8bit_packed",
    "__opencl_c_program_scope_global_variables", "__opencl_c_subgroups", "__opencl_c_work_group_collective_functions"};

void Include(std::vector<std::string>& names, std::string_view name, bool included) {
  if (!included) std::erase(names, name);
  if (included && std::ranges::count(names, name) == 0) names.emplace_back(name);
}

void DropAnswers(DeviceProfile& profile, QueryList queries) {
  for (const cl_uint query : queries) profile.other.answers.erase(query);
}

// The answers of an optional feature: none without it, and at least `least` with it.
void Follow(DeviceProfile& profile, bool present, QueryList queries, uint64_t least) {
  if (!present) return DropAnswers(profile, queries);
  for (const cl_uint query : queries) {
    if (profile.other.Number(query) == 0) profile.other.SetNumber(query, least);
  }
}

void ReconcileImages(DeviceProfile& p) {
  if (!p.image_support) {
    p.image2d_max_width = p.image2d_max_height = p.image3d_max_width = p.image3d_max_height = p.image3d_max_depth = 0;
    p.max_read_image_args = p.max_write_image_args = p.max_samplers = p.image_pitch_alignment = 0;
    std::erase_if(p.extensions, [](const std::string& name) { return name.find("image") != std::string::npos; });
  }
  if (!p.image_support || p.version < 12) p.image_max_buffer_size = p.image_max_array_size = 0;
  if (!p.image_support || p.version < 20) p.max_read_write_image_args = 0;

  constexpr std::string_view kFromBuffer = "cl_khr_image2d_from_buffer";
  const bool core = p.version >= 20 && p.version < 30;
  if (p.version < 12 || p.image_pitch_alignment == 0 || !(core || p.HasExtension(kFromBuffer))) {
    p.image_pitch_alignment = p.image_base_address_alignment = 0;
    std::erase(p.extensions, kFromBuffer);
  } else {
    p.image_base_address_alignment = std::max(p.image_base_address_alignment, 1U);
  }
}

void ReconcileFloatingPoint(DeviceProfile& p) {
  const bool fp64 = p.HasExtension("cl_khr_fp64");
  Follow(p, fp64, {CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE, CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE}, 1);
  Follow(p, fp64, {CL_DEVICE_DOUBLE_FP_CONFIG},
         CL_FP_FMA | CL_FP_ROUND_TO_NEAREST | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF | CL_FP_INF_NAN | CL_FP_DENORM);
  const bool fp16 = p.HasExtension("cl_khr_fp16");
  Follow(p, fp16, {CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF, CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF}, 1);
  Follow(p, fp16, {CL_DEVICE_HALF_FP_CONFIG}, CL_FP_ROUND_TO_NEAREST | CL_FP_INF_NAN);
}

// "OpenCL 3.0 Backwards Compatibility" pairs each feature macro with its queries.
void ReconcileFeatures(DeviceProfile& p) {
  Include(p.opencl_c_features, "__opencl_c_fp64", p.HasExtension("cl_khr_fp64"));
  Include(p.opencl_c_features, "__opencl_c_images", p.image_support);
  Include(p.opencl_c_features, "__opencl_c_int64", !p.embedded_profile || p.HasExtension("cles_khr_int64"));
  Include(p.opencl_c_features, "__opencl_c_3d_image_writes", p.HasExtension("cl_khr_3d_image_writes"));
  Include(p.opencl_c_features, "__opencl_c_read_write_images", p.max_read_write_image_args != 0);

  const bool pipes = p.HasFeature("__opencl_c_pipes");
  Follow(p, pipes, {CL_DEVICE_PIPE_SUPPORT, CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS}, 1);
  Follow(p, pipes, {CL_DEVICE_MAX_PIPE_ARGS}, 16);
  Follow(p, pipes, {CL_DEVICE_PIPE_MAX_PACKET_SIZE}, 1024);
  const bool enqueue = p.HasFeature("__opencl_c_device_enqueue");
  Follow(p, enqueue, {CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES, CL_DEVICE_MAX_ON_DEVICE_QUEUES}, 1);
  Follow(p, enqueue, {CL_DEVICE_MAX_ON_DEVICE_EVENTS}, 1024);
  Follow(p, enqueue, {CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE, CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE}, 256 << 10);
  Follow(p, enqueue, {CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES},
         CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE);
  Follow(p, p.HasFeature("__opencl_c_program_scope_global_variables"),
         {CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE, CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE}, 64 << 10);
  Follow(p, p.HasFeature("__opencl_c_generic_address_space"), {CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT}, CL_TRUE);
  Follow(p, p.HasFeature("__opencl_c_work_group_collective_functions"),
         {CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT}, CL_TRUE);
  const bool sub_groups = p.HasFeature("__opencl_c_subgroups") || p.HasExtension("cl_khr_subgroups");
  Follow(p, sub_groups, {CL_DEVICE_MAX_NUM_SUB_GROUPS}, 1);
  if (!sub_groups) DropAnswers(p, {CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS});

  uint64_t atomics = CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP;
  if (p.HasFeature("__opencl_c_atomic_order_acq_rel")) atomics |= CL_DEVICE_ATOMIC_ORDER_ACQ_REL;
  if (p.HasFeature("__opencl_c_atomic_order_seq_cst")) atomics |= CL_DEVICE_ATOMIC_ORDER_SEQ_CST;
  if (p.HasFeature("__opencl_c_atomic_scope_device")) atomics |= CL_DEVICE_ATOMIC_SCOPE_DEVICE;
  if (p.HasFeature("__opencl_c_atomic_scope_all_devices")) atomics |= CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES;
  const uint64_t work_item = p.other.Number(CL_DEVICE_ATOMIC_FENCE_CAPABILITIES) & CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM;
  p.other.SetNumber(CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES, atomics);
  p.other.SetNumber(CL_DEVICE_ATOMIC_FENCE_CAPABILITIES, atomics | work_item | CL_DEVICE_ATOMIC_ORDER_ACQ_REL);
}

// The least that each extension's specification allows, where the profile doesn't say.
void ReconcileExtensions(DeviceProfile& p) {
  const bool unified = p.HasExtension("cl_intel_unified_shared_memory");
  const bool told = p.other.Number(CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL) != 0;
  if (!unified || !told) {
    Follow(p, unified,
           {CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL, CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL,
            CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL},
           CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL | CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL);
  }
  Follow(p, p.HasExtension("cl_khr_command_buffer"), {CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR},
         p.queue_on_host_properties);
  Follow(p, p.HasExtension("cl_khr_command_buffer_mutable_dispatch"), {CL_DEVICE_MUTABLE_DISPATCH_CAPABILITIES_KHR},
         CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR | CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR |
             CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR | CL_MUTABLE_DISPATCH_ARGUMENTS_KHR |
             CL_MUTABLE_DISPATCH_EXEC_INFO_KHR);
  Follow(p, p.HasExtension("cl_qcom_ext_host_ptr"), {CL_DEVICE_PAGE_SIZE_QCOM}, 4096);
  Follow(
      p, p.HasExtension("cl_khr_integer_dot_product"), {CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES_KHR},
      CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED_KHR |
          (p.HasFeature("__opencl_c_integer_dot_product_input_4x8bit") ? CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_KHR
                                                                       : 0));
  DropAnswers(p, {CL_DEVICE_SEMAPHORE_TYPES_KHR, CL_DEVICE_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR});
  if (p.HasExtension("cl_khr_semaphore"))
    p.other.SetArray(CL_DEVICE_SEMAPHORE_TYPES_KHR, std::vector<cl_uint>{CL_SEMAPHORE_TYPE_BINARY_KHR});
  std::vector<cl_uint> handles;
  if (p.HasExtension("cl_khr_external_memory_opaque_fd")) handles.push_back(CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR);
  if (p.HasExtension("cl_khr_external_memory_dma_buf")) handles.push_back(CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR);
  if (!handles.empty()) p.other.SetArray(CL_DEVICE_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR, handles);
}

// What OpenCL 3.1 has made core. A device lists the extensions all the same.
void AddWhatIsCore(DeviceProfile& p) {
  for (const char* name : {"cl_khr_device_uuid", "cl_khr_extended_bit_ops", "cl_khr_spirv_queries",
                           "cl_khr_subgroup_extended_types", "cl_khr_subgroup_rotate", "cl_khr_subgroup_shuffle",
                           "cl_khr_subgroup_shuffle_relative", "cl_khr_suggested_local_work_size"}) {
    Include(p.extensions, name, true);
  }
  Include(p.opencl_c_features, "__opencl_c_subgroups", true);
  if (p.other.Text(CL_DEVICE_IL_VERSION).empty())
    p.other.SetText(CL_DEVICE_IL_VERSION, "SPIR-V_1.0 SPIR-V_1.1 SPIR-V_1.2 SPIR-V_1.3 SPIR-V_1.4");
}

}  // namespace

void Reconcile(DeviceProfile& p) {
  p.opencl_c_version = std::min(p.opencl_c_version, p.version / 10 == 2 ? 20 : p.version);
  p.max_mem_alloc_size = std::min(p.max_mem_alloc_size, p.global_mem_size);
  p.partition_max_sub_devices = std::min(p.partition_max_sub_devices, p.max_compute_units);
  if (!p.partition_properties.empty() && p.partition_max_sub_devices < 2) {
    p.partition_max_sub_devices = p.max_compute_units;
  }
  if (p.version < 20) {
    p.svm_capabilities = 0;
    p.non_uniform_work_group_support = false;
  }
  if (p.version >= 31) AddWhatIsCore(p);
  ReconcileExtensions(p);
  ReconcileImages(p);
  ReconcileFloatingPoint(p);
  if (p.version >= 30) {
    ReconcileFeatures(p);
  } else {
    p.opencl_c_features.clear();
  }
}

void HideUnsimulated(DeviceProfile& p, bool for_engine) {
  if (!for_engine) p.version = std::min(p.version, 30);  // 3.1 has sub-groups and SPIR-V.
  const auto hidden = [&](const std::string& name) {
    return std::ranges::count(kSimulatedNames, name) == 0 &&
           (!for_engine || std::ranges::count(kEnginesNames, name) == 0);
  };
  std::vector<std::string> of_platform = SplitWords(p.other.Text(CL_PLATFORM_EXTENSIONS));
  for (auto* names : {&p.extensions, &p.opencl_c_features, &of_platform}) std::erase_if(*names, hidden);
  p.other.SetText(CL_PLATFORM_EXTENSIONS, Join(of_platform, " "));
  std::erase_if(p.partition_properties, [](cl_device_partition_property scheme) {
    return scheme != CL_DEVICE_PARTITION_EQUALLY && scheme != CL_DEVICE_PARTITION_BY_COUNTS;
  });
  DropAnswers(
      p, {CL_DEVICE_BUILT_IN_KERNELS, CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION, CL_DEVICE_PARTITION_AFFINITY_DOMAIN});
  if (!for_engine)
    DropAnswers(p, {CL_DEVICE_MAX_NUM_SUB_GROUPS, CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS,
                    CL_DEVICE_IL_VERSION, CL_DEVICE_ILS_WITH_VERSION});
  if (p.version < 21 && !p.HasExtension("cl_khr_il_program")) DropAnswers(p, {CL_DEVICE_IL_VERSION});
  DropAnswers(p, {CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL});
  if (!for_engine && p.opencl_c_version >= 30) {
    // A newer version here, or 2.0 in the list, promises the optional features.
    p.other.SetText(CL_DEVICE_OPENCL_C_VERSION, WithVersion("OpenCL C ", 12, p.other.Text(CL_DEVICE_OPENCL_C_VERSION)));
    DropAnswers(p, {CL_DEVICE_OPENCL_C_ALL_VERSIONS});
  }
  Reconcile(p);
}

std::string WithVersion(std::string_view prefix, int version, std::string_view text) {
  const size_t rest = VersionIn(text) != 0 ? text.find(' ', prefix.size()) : text.size();
  return Format("{}{} {}", prefix, VersionText(version), rest < text.size() ? text.substr(rest + 1) : "");
}

cl_version NumericVersion(int version) { return CL_MAKE_VERSION(version / 10, version % 10, 0); }

cl_name_version NameVersion(std::string_view name, cl_version version) {
  cl_name_version named{version, {}};
  name.copy(named.name, sizeof named.name - 1);
  return named;
}

}  // namespace cltape::sim
