// What a simulated device says about itself, and the limits that it enforces.
//
//   cltape::DeviceProfile profile = cltape::DeviceProfile::Named("mali-g610");
//   profile.max_work_group_size = 64;
//   cltape::Simulator device(profile);
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cltape/device_description.h"

namespace cltape {

// Each field is named after its CL_DEVICE_* query. What depends on a field follows it: without image_support, the
// device has no image limits or image extensions, whatever the other fields say. docs/profiles.md has the rules.
struct DeviceProfile {
  // Throws Error, which lists the names.
  static DeviceProfile Named(std::string_view name);
  static std::vector<std::string> Names();

  // From the output of clinfo: plain, --raw, --json or AMD's. `pick` is a device's number, from 1, or a part of its
  // name; without it, the file must have one device or one GPU. Throws FileError.
  static DeviceProfile FromFile(const std::string& path, std::string_view pick = {});

  // A name or a file, as `cltape sim --device` takes them. Throws Error.
  static DeviceProfile FromNameOrFile(const std::string& name_or_file, std::string_view pick = {});

  // Throws Error, which names a limit that is missing or absurd.
  static DeviceProfile FromDescription(const DeviceDescription& description);

  // The answer to each query that the device has. Throws Error for a profile that no device could have.
  DeviceDescription Describe() const;

  bool HasExtension(std::string_view extension) const;
  bool HasFeature(std::string_view opencl_c_feature) const;

  bool operator==(const DeviceProfile&) const = default;

  std::string name;
  std::string vendor;
  uint32_t vendor_id = 0;
  std::string driver_version;
  bool embedded_profile = false;
  bool compiler_available = true;
  bool linker_available = true;
  cl_device_type type = CL_DEVICE_TYPE_GPU;
  int version = 30;           // 12 for OpenCL 1.2.
  int opencl_c_version = 12;  // The newest that -cl-std can ask for.
  std::vector<std::string> extensions;
  std::vector<std::string> opencl_c_features;

  uint32_t max_compute_units = 0;
  uint32_t max_clock_frequency = 0;  // In MHz.
  uint64_t max_work_group_size = 0;
  std::array<uint64_t, 3> max_work_item_sizes = {};
  uint64_t preferred_work_group_size_multiple = 1;  // Also answers the kernel query, on any version.
  uint32_t address_bits = 64;
  bool non_uniform_work_group_support = false;

  uint64_t global_mem_size = 0;
  uint64_t max_mem_alloc_size = 0;
  uint64_t local_mem_size = 0;
  uint64_t max_constant_buffer_size = 0;
  uint32_t max_constant_args = 0;
  uint64_t max_parameter_size = 0;
  uint32_t mem_base_addr_align = 0;  // In bits.
  uint64_t printf_buffer_size = 0;
  bool host_unified_memory = false;

  bool image_support = false;
  uint64_t image2d_max_width = 0;
  uint64_t image2d_max_height = 0;
  uint64_t image3d_max_width = 0;
  uint64_t image3d_max_height = 0;
  uint64_t image3d_max_depth = 0;
  uint64_t image_max_buffer_size = 0;
  uint64_t image_max_array_size = 0;
  uint32_t image_pitch_alignment = 0;  // In pixels; 0 if a 2D image can't be made from a buffer.
  uint32_t image_base_address_alignment = 0;
  uint32_t max_read_image_args = 0;
  uint32_t max_write_image_args = 0;
  uint32_t max_read_write_image_args = 0;
  uint32_t max_samplers = 0;

  cl_bitfield svm_capabilities = 0;
  cl_device_exec_capabilities execution_capabilities = CL_EXEC_KERNEL;
  cl_command_queue_properties queue_on_host_properties = CL_QUEUE_PROFILING_ENABLE;
  uint64_t profiling_timer_resolution = 1;  // In nanoseconds.
  uint32_t partition_max_sub_devices = 0;
  std::vector<cl_device_partition_property> partition_properties;

  // CL_KERNEL_WORK_GROUP_SIZE of every kernel, if it is to be less than the device's. clinfo doesn't tell it.
  std::optional<uint64_t> kernel_work_group_size;

  // CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, if it differs from the kernels' preferred_work_group_size_multiple.
  std::optional<uint64_t> device_preferred_work_group_size_multiple;

  // The answers to the remaining device and platform queries. A query that isn't here gives 0, or an empty answer.
  //   profile.other.SetNumber(CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE, 32);
  DeviceDescription other;
};

}  // namespace cltape
