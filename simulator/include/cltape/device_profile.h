// What a simulated device says about itself, and the limits that it enforces.
//
//   cltape::DeviceProfile profile = cltape::DeviceProfile::Named("mali-g610");
//   profile.max_work_group_size = 64;
//   cltape::Simulator device(profile);
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "cltape/opencl.h"

namespace cltape {

// Each field is named after its CL_DEVICE_* query.
struct DeviceProfile {
  // Throws Error, which lists the names.
  static DeviceProfile Named(std::string_view name);
  static std::vector<std::string> Names();

  // From the output of clinfo: plain, --raw or --json. Throws FileError.
  static DeviceProfile FromFile(const std::string& path, std::string_view pick = {});

  // A name or a file, as `cltape sim --device` takes them. Throws Error.
  static DeviceProfile Find(const std::string& name_or_file, std::string_view pick = {});

  bool HasExtension(std::string_view extension) const;

  std::string name;
  cl_device_type type = CL_DEVICE_TYPE_GPU;
  int version = 30;           // 12 for OpenCL 1.2.
  int opencl_c_version = 12;  // The newest that -cl-std can ask for.
  std::vector<std::string> extensions;
  std::vector<std::string> opencl_c_features;

  uint32_t max_compute_units = 0;
  uint64_t max_work_group_size = 0;
  std::array<uint64_t, 3> max_work_item_sizes = {};
  uint32_t address_bits = 64;
  bool non_uniform_work_group_support = false;

  uint64_t global_mem_size = 0;
  uint64_t max_mem_alloc_size = 0;
  uint64_t local_mem_size = 0;
  uint64_t max_constant_buffer_size = 0;
  uint32_t max_constant_args = 0;
  uint64_t max_parameter_size = 0;
  uint32_t mem_base_addr_align = 0;  // In bits.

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
  uint32_t max_samplers = 0;

  cl_device_svm_capabilities svm_capabilities = 0;
  cl_device_exec_capabilities execution_capabilities = CL_EXEC_KERNEL;
  cl_command_queue_properties queue_on_host_properties = CL_QUEUE_PROFILING_ENABLE;
};

}  // namespace cltape
