// The built-in profiles. The real devices' figures are those that clinfo printed on them.

#include <algorithm>
#include <filesystem>

#include "base/text/text.h"
#include "cltape/device_profile.h"
#include "cltape/error.h"
#include "simulator/profiles/clinfo_forms.h"

namespace cltape {
namespace {

// Each entry is a query without "CL_DEVICE_", its value as clinfo prints it, and "; ". A profile has the entries of
// its base, and then its own.
struct NamedProfile {
  std::string_view name;
  std::string_view base;
  std::string_view entries;
};

// The figures that most of the devices share. It is only a base.
constexpr std::string_view kUsual = "usual";

constexpr NamedProfile kNamedProfiles[] = {
    {kUsual, "", R"(
      OPENCL_C_VERSION OpenCL C 1.2; TYPE GPU; MAX_WORK_GROUP_SIZE 256; MAX_WORK_ITEM_SIZES 256x256x256;
      PREFERRED_VECTOR_WIDTH_CHAR 16; PREFERRED_VECTOR_WIDTH_SHORT 8; PREFERRED_VECTOR_WIDTH_INT 1;
      PREFERRED_VECTOR_WIDTH_LONG 1; PREFERRED_VECTOR_WIDTH_FLOAT 1; ADDRESS_BITS 64; MAX_READ_IMAGE_ARGS 128;
      IMAGE_SUPPORT 1; MAX_PARAMETER_SIZE 1024; MIN_DATA_TYPE_ALIGN_SIZE 128; GLOBAL_MEM_CACHE_TYPE Read/Write;
      GLOBAL_MEM_CACHELINE_SIZE 64; LOCAL_MEM_TYPE Local; LOCAL_MEM_SIZE 65536; COMPILER_AVAILABLE 1;
      EXECUTION_CAPABILITIES 1; QUEUE_ON_HOST_PROPERTIES 2; PROFILE FULL_PROFILE; DOUBLE_FP_CONFIG 0x3f;
      NATIVE_VECTOR_WIDTH_CHAR 16; NATIVE_VECTOR_WIDTH_INT 1; NATIVE_VECTOR_WIDTH_LONG 1;
      NATIVE_VECTOR_WIDTH_FLOAT 1; LINKER_AVAILABLE 1; IMAGE_MAX_ARRAY_SIZE 2048; PREFERRED_INTEROP_USER_SYNC 1;
      PREFERRED_WORK_GROUP_SIZE_MULTIPLE 32; HOST_UNIFIED_MEMORY 1;)"},
    {"portable", kUsual, R"(
      NAME cltape portable GPU; VENDOR cltape; VENDOR_ID 0xfffff; VERSION OpenCL 3.0 cltape; CL_DRIVER_VERSION 1.0;
      OPENCL_C_VERSION OpenCL C 1.2; TYPE GPU; MAX_COMPUTE_UNITS 8; MAX_CLOCK_FREQUENCY 1000; ADDRESS_BITS 64;
      MAX_WORK_GROUP_SIZE 256; MAX_WORK_ITEM_SIZES 256x256x64; PREFERRED_WORK_GROUP_SIZE_MULTIPLE 32;
      GLOBAL_MEM_SIZE 4294967296; MAX_MEM_ALLOC_SIZE 1073741824; MEM_BASE_ADDR_ALIGN 2048; LOCAL_MEM_SIZE 32768;
      MAX_CONSTANT_BUFFER_SIZE 65536; MAX_CONSTANT_ARGS 8; MAX_PARAMETER_SIZE 1024; SVM_CAPABILITIES 1;
      GLOBAL_MEM_CACHE_SIZE 524288; GLOBAL_MEM_CACHELINE_SIZE 64; HOST_UNIFIED_MEMORY 0; SINGLE_FP_CONFIG 0x3e;
      IMAGE2D_MAX_WIDTH 16384; IMAGE2D_MAX_HEIGHT 16384; IMAGE3D_MAX_WIDTH 2048; IMAGE3D_MAX_HEIGHT 2048;
      IMAGE3D_MAX_DEPTH 2048; IMAGE_MAX_BUFFER_SIZE 134217728; IMAGE_PITCH_ALIGNMENT 256;
      IMAGE_BASE_ADDRESS_ALIGNMENT 256; MAX_READ_IMAGE_ARGS 128; MAX_WRITE_IMAGE_ARGS 64; MAX_SAMPLERS 16;
      PREFERRED_VECTOR_WIDTH_CHAR 1; PREFERRED_VECTOR_WIDTH_SHORT 1; NATIVE_VECTOR_WIDTH_CHAR 1;
      NATIVE_VECTOR_WIDTH_SHORT 1; QUEUE_ON_HOST_PROPERTIES 3; PRINTF_BUFFER_SIZE 1048576;
      PROFILING_TIMER_RESOLUTION 1; LATEST_CONFORMANCE_VERSION_PASSED v0000-01-01-00; CL_PLATFORM_NAME cltape simulator;
      CL_PLATFORM_VERSION OpenCL 3.0 cltape; CL_PLATFORM_HOST_TIMER_RESOLUTION 1; CL_PLATFORM_ICD_SUFFIX_KHR CLTAPE;
      CL_PLATFORM_EXTENSIONS cl_khr_icd; EXTENSIONS cl_khr_byte_addressable_store cl_khr_global_int32_base_atomics
      cl_khr_global_int32_extended_atomics cl_khr_local_int32_base_atomics cl_khr_local_int32_extended_atomics
      cl_khr_int64_base_atomics cl_khr_int64_extended_atomics cl_khr_fp64 cl_khr_3d_image_writes
      cl_khr_image2d_from_buffer;)"},
    {"adreno-650", kUsual, R"(
      NAME QUALCOMM Adreno(TM); VENDOR QUALCOMM; VENDOR_ID 0x5143; VERSION OpenCL 2.0 Adreno(TM) 650;
      CL_DRIVER_VERSION OpenCL 2.0 QUALCOMM build: commit #191610ae03 changeid #Ic907de5ed0 Date: 09/17/20 Thu Local
      Branch: Remote Branch: refs/tags/AU_LINUX_ANDROID_LA.UM.9.12.10.00.00.582.274 Compiler E031.37.12.01;
      OPENCL_C_VERSION OpenCL C 2.0 Adreno(TM) 650; MAX_COMPUTE_UNITS 3; MAX_CLOCK_FREQUENCY 1;
      PARTITION_MAX_SUB_DEVICES 1; MAX_WORK_GROUP_SIZE 1024; MAX_WORK_ITEM_SIZES 1024x1024x1024;
      PREFERRED_WORK_GROUP_SIZE_MULTIPLE 128; PREFERRED_VECTOR_WIDTH_CHAR 1; PREFERRED_VECTOR_WIDTH_SHORT 1;
      PREFERRED_VECTOR_WIDTH_HALF 1; NATIVE_VECTOR_WIDTH_CHAR 1; NATIVE_VECTOR_WIDTH_SHORT 1;
      NATIVE_VECTOR_WIDTH_LONG 0; NATIVE_VECTOR_WIDTH_HALF 1; HALF_FP_CONFIG 0x16; SINGLE_FP_CONFIG 0x16;
      DOUBLE_FP_CONFIG 0; GLOBAL_MEM_SIZE 3992293376; MAX_MEM_ALLOC_SIZE 998073344; SVM_CAPABILITIES 0xb;
      MEM_BASE_ADDR_ALIGN 1024; PREFERRED_PLATFORM_ATOMIC_ALIGNMENT 128; MAX_GLOBAL_VARIABLE_SIZE 65536;
      GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE 1048576; GLOBAL_MEM_CACHE_SIZE 131072; MAX_SAMPLERS 16;
      IMAGE_MAX_BUFFER_SIZE 134217728; IMAGE_BASE_ADDRESS_ALIGNMENT 64; IMAGE_PITCH_ALIGNMENT 64;
      IMAGE2D_MAX_WIDTH 16384; IMAGE2D_MAX_HEIGHT 16384; IMAGE3D_MAX_WIDTH 16384; IMAGE3D_MAX_HEIGHT 16384;
      IMAGE3D_MAX_DEPTH 2048; MAX_WRITE_IMAGE_ARGS 64; MAX_READ_WRITE_IMAGE_ARGS 64; MAX_PIPE_ARGS 16;
      PIPE_MAX_ACTIVE_RESERVATIONS 6144; PIPE_MAX_PACKET_SIZE 1024; LOCAL_MEM_SIZE 32768; MAX_CONSTANT_ARGS 8;
      MAX_CONSTANT_BUFFER_SIZE 65536; QUEUE_ON_HOST_PROPERTIES 3; QUEUE_ON_DEVICE_PROPERTIES 3;
      QUEUE_ON_DEVICE_PREFERRED_SIZE 655376; QUEUE_ON_DEVICE_MAX_SIZE 655376; MAX_ON_DEVICE_QUEUES 1;
      MAX_ON_DEVICE_EVENTS 1024; PREFERRED_INTEROP_USER_SYNC 0; PROFILING_TIMER_RESOLUTION 1000;
      PRINTF_BUFFER_SIZE 1048576; CL_PLATFORM_NAME QUALCOMM Snapdragon(TM); CL_PLATFORM_VENDOR QUALCOMM;
      CL_PLATFORM_VERSION OpenCL 2.0 QUALCOMM build: commit #191610ae03 changeid #Ic907de5ed0 Date: 09/17/20 Thu Local
      Branch: Remote Branch: refs/tags/AU_LINUX_ANDROID_LA.UM.9.12.10.00.00.582.274;
      EXTENSIONS cl_khr_3d_image_writes cl_img_egl_image cl_khr_byte_addressable_store cl_khr_depth_images
      cl_khr_egl_event cl_khr_egl_image cl_khr_fp16 cl_khr_gl_sharing cl_khr_global_int32_base_atomics
      cl_khr_global_int32_extended_atomics cl_khr_local_int32_base_atomics cl_khr_local_int32_extended_atomics
      cl_khr_image2d_from_buffer cl_khr_mipmap_image cl_khr_srgb_image_writes cl_khr_subgroups
      cl_qcom_create_buffer_from_image cl_qcom_ext_host_ptr cl_qcom_ion_host_ptr cl_qcom_perf_hint cl_qcom_other_image
      cl_qcom_subgroup_shuffle cl_qcom_vector_image_ops cl_qcom_extract_image_plane
      cl_qcom_android_native_buffer_host_ptr cl_qcom_protected_context cl_qcom_priority_hint
      cl_qcom_compressed_yuv_image_read cl_qcom_compressed_image cl_qcom_ext_host_ptr_iocoherent
      cl_qcom_accelerated_image_ops cl_qcom_dot_product8 cl_qcom_reqd_sub_group_size cl_qcom_recordable_queues
      cl_qcom_ml_ops;)"},
    // Put together from several partial outputs; docs/profiles.md says which figures are those of other Adrenos.
    {"adreno-750", "adreno-650", R"(
      NAME QUALCOMM Adreno(TM) 750; VERSION OpenCL 3.0 Adreno(TM) 750; OPENCL_C_VERSION OpenCL C 3.0 Adreno(TM) 750;
      CL_DRIVER_VERSION OpenCL 3.0 QUALCOMM build: commit unknown Compiler E031.45.02.06; MAX_COMPUTE_UNITS 6;
      GLOBAL_MEM_SIZE 5814714368; MAX_MEM_ALLOC_SIZE 1073741824; GLOBAL_MEM_CACHE_SIZE 262144; MAX_NUM_SUB_GROUPS 16;
      ATOMIC_FENCE_CAPABILITIES 0x7f; NON_UNIFORM_WORK_GROUP_SUPPORT 1;
      CL_PLATFORM_VERSION OpenCL 3.0 QUALCOMM build: commit unknown; CL_PLATFORM_EXTENSIONS cl_khr_icd;
      CL_PLATFORM_ICD_SUFFIX_KHR QCOM;
      EXTENSIONS cl_ext_image_from_buffer cl_ext_image_requirements_info cl_khr_3d_image_writes
      cl_khr_byte_addressable_store cl_khr_depth_images cl_khr_egl_event cl_khr_egl_image cl_khr_extended_bit_ops
      cl_khr_fp16 cl_khr_gl_sharing cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics
      cl_khr_image2d_from_buffer cl_khr_integer_dot_product cl_khr_local_int32_base_atomics
      cl_khr_local_int32_extended_atomics cl_khr_mipmap_image cl_khr_srgb_image_writes cl_khr_subgroups
      cl_khr_subgroup_ballot cl_qcom_accelerated_image_ops cl_qcom_android_ahardwarebuffer_host_ptr
      cl_qcom_android_native_buffer_host_ptr cl_qcom_bfloat16_product cl_qcom_bitreverse cl_qcom_compressed_image
      cl_qcom_create_buffer_from_image cl_qcom_dmabuf_host_ptr cl_qcom_dot_product8 cl_qcom_ext_host_ptr
      cl_qcom_ext_host_ptr_iocoherent cl_qcom_extended_query_image_info cl_qcom_extract_image_plane
      cl_qcom_filter_bicubic cl_qcom_ml_ops cl_qcom_other_image cl_qcom_perf_hint cl_qcom_priority_hint
      cl_qcom_protected_context cl_qcom_recordable_queues cl_qcom_reqd_sub_group_size cl_qcom_subgroup_shuffle
      cl_qcom_vector_image_ops cl_qcom_onchip_global_memory cl_qcom_large_buffer;
      OPENCL_C_ALL_VERSIONS OpenCL C:0x400000 OpenCL C:0x401000 OpenCL C:0x402000 OpenCL C:0x800000 OpenCL C:0xc00000;
      OPENCL_C_FEATURES __opencl_c_3d_image_writes:0xc00000 __opencl_c_atomic_order_acq_rel:0xc00000
      __opencl_c_atomic_order_seq_cst:0xc00000 __opencl_c_atomic_scope_device:0xc00000
      __opencl_c_atomic_scope_all_devices:0xc00000 __opencl_c_device_enqueue:0xc00000
      __opencl_c_generic_address_space:0xc00000 __opencl_c_images:0xc00000 __opencl_c_int64:0xc00000
      __opencl_c_integer_dot_product_input_4x8bit:0xc00000 __opencl_c_integer_dot_product_input_4x8bit_packed:0xc00000
      __opencl_c_pipes:0xc00000 __opencl_c_program_scope_global_variables:0xc00000
      __opencl_c_read_write_images:0xc00000 __opencl_c_subgroups:0xc00000
      __opencl_c_work_group_collective_functions:0xc00000;)"},
    {"amd-radeon-vii", kUsual, R"(
      NAME gfx906; VENDOR Advanced Micro Devices, Inc.; VENDOR_ID 0x1002; VERSION OpenCL 2.0 AMD-APP (2841.4);
      CL_DRIVER_VERSION 2841.4 (PAL,HSAIL); OPENCL_C_VERSION OpenCL C 2.0; MAX_COMPUTE_UNITS 60;
      MAX_WORK_ITEM_SIZES 1024x1024x1024; PREFERRED_VECTOR_WIDTH_CHAR 4; PREFERRED_VECTOR_WIDTH_SHORT 2;
      PREFERRED_VECTOR_WIDTH_DOUBLE 1; MAX_CLOCK_FREQUENCY 1802; MAX_WRITE_IMAGE_ARGS 64;
      MAX_MEM_ALLOC_SIZE 4244635648; IMAGE2D_MAX_WIDTH 16384; IMAGE2D_MAX_HEIGHT 16384; IMAGE3D_MAX_WIDTH 2048;
      IMAGE3D_MAX_HEIGHT 2048; IMAGE3D_MAX_DEPTH 2048; MAX_SAMPLERS 16; MEM_BASE_ADDR_ALIGN 2048;
      SINGLE_FP_CONFIG 0xbe; GLOBAL_MEM_CACHE_SIZE 16384; GLOBAL_MEM_SIZE 16978542592;
      MAX_CONSTANT_BUFFER_SIZE 4244635648; MAX_CONSTANT_ARGS 8; PROFILING_TIMER_RESOLUTION 1; HALF_FP_CONFIG 0x6;
      PREFERRED_VECTOR_WIDTH_HALF 1; NATIVE_VECTOR_WIDTH_CHAR 4; NATIVE_VECTOR_WIDTH_SHORT 2;
      NATIVE_VECTOR_WIDTH_DOUBLE 1; NATIVE_VECTOR_WIDTH_HALF 1; IMAGE_MAX_BUFFER_SIZE 134217728;
      PARTITION_MAX_SUB_DEVICES 60; PRINTF_BUFFER_SIZE 4194304; IMAGE_PITCH_ALIGNMENT 256;
      IMAGE_BASE_ADDRESS_ALIGNMENT 256; MAX_READ_WRITE_IMAGE_ARGS 64; MAX_GLOBAL_VARIABLE_SIZE 3820172032;
      QUEUE_ON_DEVICE_PROPERTIES 3; QUEUE_ON_DEVICE_PREFERRED_SIZE 262144; QUEUE_ON_DEVICE_MAX_SIZE 8388608;
      MAX_ON_DEVICE_QUEUES 1; MAX_ON_DEVICE_EVENTS 1024; SVM_CAPABILITIES 3;
      GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE 16978542592; MAX_PIPE_ARGS 16; PIPE_MAX_ACTIVE_RESERVATIONS 16;
      PIPE_MAX_PACKET_SIZE 4244635648; PREFERRED_WORK_GROUP_SIZE_MULTIPLE 64;
      PROFILING_TIMER_OFFSET_AMD 1633346617151404433; TOPOLOGY_AMD PCI-E, 0d:00.0; BOARD_NAME_AMD AMD Radeon VII;
      GLOBAL_FREE_MEMORY_AMD 16515072; SIMD_PER_COMPUTE_UNIT_AMD 4; SIMD_WIDTH_AMD 16; SIMD_INSTRUCTION_WIDTH_AMD 1;
      WAVEFRONT_WIDTH_AMD 64; GLOBAL_MEM_CHANNELS_AMD 128; GLOBAL_MEM_CHANNEL_BANKS_AMD 4;
      GLOBAL_MEM_CHANNEL_BANK_WIDTH_AMD 256; LOCAL_MEM_SIZE_PER_COMPUTE_UNIT_AMD 65536; LOCAL_MEM_BANKS_AMD 32;
      THREAD_TRACE_SUPPORTED_AMD 1; GFXIP_MAJOR_AMD 9; GFXIP_MINOR_AMD 6; SPIR_VERSIONS 1.2; HOST_UNIFIED_MEMORY 0;
      CL_PLATFORM_VERSION OpenCL 2.1 AMD-APP (2841.4); CL_PLATFORM_NAME AMD Accelerated Parallel Processing;
      CL_PLATFORM_VENDOR Advanced Micro Devices, Inc.; CL_PLATFORM_HOST_TIMER_RESOLUTION 1;
      CL_PLATFORM_ICD_SUFFIX_KHR AMD;
      CL_PLATFORM_EXTENSIONS cl_khr_icd cl_amd_event_callback cl_amd_offline_devices;
      EXTENSIONS cl_khr_fp64 cl_amd_fp64 cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics
      cl_khr_local_int32_base_atomics cl_khr_local_int32_extended_atomics cl_khr_int64_base_atomics
      cl_khr_int64_extended_atomics cl_khr_3d_image_writes cl_khr_byte_addressable_store cl_khr_fp16
      cl_khr_gl_sharing cl_khr_gl_depth_images cl_amd_device_attribute_query cl_amd_vec3 cl_amd_printf
      cl_amd_media_ops cl_amd_media_ops2 cl_amd_popcnt cl_khr_image2d_from_buffer cl_khr_spir cl_khr_subgroups
      cl_khr_gl_event cl_khr_depth_images cl_khr_mipmap_image cl_khr_mipmap_image_writes;)"},
    {"amd-rx5500xt-clover", kUsual, R"(
      NAME AMD Radeon RX 5500 XT (navi14, LLVM 15.0.7, DRM 3.52, 6.3.9-arch1-1); VENDOR AMD; VENDOR_ID 0x1002;
      VERSION OpenCL 1.1 Mesa 23.1.3; CL_DRIVER_VERSION 23.1.3; OPENCL_C_VERSION OpenCL C 1.1; MAX_COMPUTE_UNITS 22;
      PREFERRED_VECTOR_WIDTH_INT 4; PREFERRED_VECTOR_WIDTH_LONG 2; PREFERRED_VECTOR_WIDTH_FLOAT 4;
      PREFERRED_VECTOR_WIDTH_DOUBLE 2; MAX_CLOCK_FREQUENCY 1900; MAX_READ_IMAGE_ARGS 0;
      MAX_MEM_ALLOC_SIZE 1073741824; IMAGE_SUPPORT 0; MEM_BASE_ADDR_ALIGN 32768; SINGLE_FP_CONFIG 0x6;
      GLOBAL_MEM_CACHE_TYPE 0; GLOBAL_MEM_CACHELINE_SIZE 0; GLOBAL_MEM_SIZE 4294967296;
      MAX_CONSTANT_BUFFER_SIZE 67108864; MAX_CONSTANT_ARGS 16; NATIVE_VECTOR_WIDTH_SHORT 8;
      NATIVE_VECTOR_WIDTH_INT 4; NATIVE_VECTOR_WIDTH_LONG 2; NATIVE_VECTOR_WIDTH_FLOAT 4;
      NATIVE_VECTOR_WIDTH_DOUBLE 2; IMAGE_MAX_ARRAY_SIZE 0; PREFERRED_INTEROP_USER_SYNC 0;
      PREFERRED_WORK_GROUP_SIZE_MULTIPLE 1; ILS_WITH_VERSION SPIR-V:0x400000; HOST_UNIFIED_MEMORY 0;
      CL_PLATFORM_VERSION OpenCL 1.1 Mesa 23.1.3; CL_PLATFORM_NAME Clover; CL_PLATFORM_VENDOR Mesa;
      CL_PLATFORM_ICD_SUFFIX_KHR MESA; CL_PLATFORM_EXTENSIONS cl_khr_icd;
      EXTENSIONS cl_khr_byte_addressable_store cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics
      cl_khr_local_int32_base_atomics cl_khr_local_int32_extended_atomics cl_khr_int64_base_atomics
      cl_khr_int64_extended_atomics cl_khr_fp64 cl_khr_extended_versioning;
      PROFILING_TIMER_RESOLUTION 0;)"},
    {"amd-rx7900xtx", kUsual, R"(
      NAME gfx1100; VENDOR Advanced Micro Devices, Inc.; VENDOR_ID 0x1002; VERSION OpenCL 2.0;
      CL_DRIVER_VERSION 3602.0 (HSA1.1,LC); OPENCL_C_VERSION OpenCL C 2.0; MAX_COMPUTE_UNITS 48;
      MAX_CLOCK_FREQUENCY 2304; PARTITION_MAX_SUB_DEVICES 48; MAX_WORK_ITEM_SIZES 1024x1024x1024;
      PREFERRED_VECTOR_WIDTH_CHAR 4; PREFERRED_VECTOR_WIDTH_SHORT 2; PREFERRED_VECTOR_WIDTH_HALF 1;
      PREFERRED_VECTOR_WIDTH_DOUBLE 1; NATIVE_VECTOR_WIDTH_CHAR 4; NATIVE_VECTOR_WIDTH_SHORT 2;
      NATIVE_VECTOR_WIDTH_HALF 1; NATIVE_VECTOR_WIDTH_DOUBLE 1; HALF_FP_CONFIG 0x3f; SINGLE_FP_CONFIG 0xbf;
      GLOBAL_MEM_SIZE 25753026560; MAX_MEM_ALLOC_SIZE 21890072576; HOST_UNIFIED_MEMORY 0; SVM_CAPABILITIES 3;
      MEM_BASE_ADDR_ALIGN 1024; MAX_GLOBAL_VARIABLE_SIZE 21890072576; GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE 25753026560;
      GLOBAL_MEM_CACHE_SIZE 32768; MAX_SAMPLERS 16; IMAGE_MAX_BUFFER_SIZE 134217728; IMAGE_MAX_ARRAY_SIZE 8192;
      IMAGE_BASE_ADDRESS_ALIGNMENT 256; IMAGE_PITCH_ALIGNMENT 256; IMAGE2D_MAX_WIDTH 16384; IMAGE2D_MAX_HEIGHT 16384;
      IMAGE3D_MAX_WIDTH 16384; IMAGE3D_MAX_HEIGHT 16384; IMAGE3D_MAX_DEPTH 8192; MAX_WRITE_IMAGE_ARGS 8;
      MAX_READ_WRITE_IMAGE_ARGS 64; MAX_PIPE_ARGS 16; PIPE_MAX_ACTIVE_RESERVATIONS 16; PIPE_MAX_PACKET_SIZE 415236096;
      MAX_CONSTANT_ARGS 8; MAX_CONSTANT_BUFFER_SIZE 21890072576; QUEUE_ON_DEVICE_PROPERTIES 3;
      QUEUE_ON_DEVICE_PREFERRED_SIZE 262144; QUEUE_ON_DEVICE_MAX_SIZE 8388608; MAX_ON_DEVICE_QUEUES 1;
      MAX_ON_DEVICE_EVENTS 1024; PROFILING_TIMER_RESOLUTION 1; PRINTF_BUFFER_SIZE 4194304;
      BOARD_NAME_AMD Radeon RX 7900 XTX; PCIE_ID_AMD 0x744c; TOPOLOGY_AMD PCI-E, 2d:00.0; SIMD_PER_COMPUTE_UNIT_AMD 4;
      SIMD_WIDTH_AMD 32; SIMD_INSTRUCTION_WIDTH_AMD 1; GFXIP_MAJOR_AMD 11; PREFERRED_WORK_GROUP_SIZE_AMD 256;
      MAX_WORK_GROUP_SIZE_AMD 1024; WAVEFRONT_WIDTH_AMD 32; GLOBAL_FREE_MEMORY_AMD 24899584 24899584;
      GLOBAL_MEM_CHANNELS_AMD 12; GLOBAL_MEM_CHANNEL_BANKS_AMD 4; GLOBAL_MEM_CHANNEL_BANK_WIDTH_AMD 256;
      LOCAL_MEM_SIZE_PER_COMPUTE_UNIT_AMD 65536; LOCAL_MEM_BANKS_AMD 32; PREFERRED_CONSTANT_BUFFER_SIZE_AMD 16384;
      AVAILABLE_ASYNC_QUEUES_AMD 8; MAX_REAL_TIME_COMPUTE_QUEUES_AMD 8; MAX_REAL_TIME_COMPUTE_UNITS_AMD 48;
      CL_PLATFORM_VERSION OpenCL 2.1 AMD-APP (3602.0); CL_PLATFORM_NAME AMD Accelerated Parallel Processing;
      CL_PLATFORM_VENDOR Advanced Micro Devices, Inc.; CL_PLATFORM_HOST_TIMER_RESOLUTION 1;
      CL_PLATFORM_ICD_SUFFIX_KHR AMD; CL_PLATFORM_EXTENSIONS cl_khr_icd cl_amd_event_callback;
      EXTENSIONS cl_khr_fp64 cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics
      cl_khr_local_int32_base_atomics cl_khr_local_int32_extended_atomics cl_khr_int64_base_atomics
      cl_khr_int64_extended_atomics cl_khr_3d_image_writes cl_khr_byte_addressable_store cl_khr_fp16 cl_khr_gl_sharing
      cl_amd_device_attribute_query cl_amd_media_ops cl_amd_media_ops2 cl_khr_image2d_from_buffer cl_khr_subgroups
      cl_khr_depth_images cl_amd_copy_buffer_p2p cl_amd_assembly_program;)"},
    {"apple-m4-pro", kUsual, R"(
      NAME Apple M4 Pro; VENDOR Apple; VENDOR_ID 0x1027f00; VERSION OpenCL 1.2; CL_DRIVER_VERSION 1.2 1.0;
      MAX_COMPUTE_UNITS 20; PREFERRED_VECTOR_WIDTH_CHAR 1; PREFERRED_VECTOR_WIDTH_SHORT 1; MAX_CLOCK_FREQUENCY 1000;
      MAX_WRITE_IMAGE_ARGS 8; MAX_MEM_ALLOC_SIZE 3221225472; IMAGE2D_MAX_WIDTH 16384; IMAGE2D_MAX_HEIGHT 16384;
      IMAGE3D_MAX_WIDTH 2048; IMAGE3D_MAX_HEIGHT 2048; IMAGE3D_MAX_DEPTH 2048; MAX_PARAMETER_SIZE 4096;
      MAX_SAMPLERS 32; MEM_BASE_ADDR_ALIGN 32768; MIN_DATA_TYPE_ALIGN_SIZE 1; SINGLE_FP_CONFIG 0xbe;
      GLOBAL_MEM_CACHE_TYPE 0; GLOBAL_MEM_CACHELINE_SIZE 0; GLOBAL_MEM_SIZE 17179885568;
      MAX_CONSTANT_BUFFER_SIZE 1073741824; MAX_CONSTANT_ARGS 31; LOCAL_MEM_SIZE 32768;
      PROFILING_TIMER_RESOLUTION 1000; DOUBLE_FP_CONFIG 0; NATIVE_VECTOR_WIDTH_CHAR 1; NATIVE_VECTOR_WIDTH_SHORT 1;
      IMAGE_MAX_BUFFER_SIZE 268435456; PRINTF_BUFFER_SIZE 1048576; IMAGE_PITCH_ALIGNMENT 256;
      IMAGE_BASE_ADDRESS_ALIGNMENT 256; CL_PLATFORM_VERSION OpenCL 1.2 (Dec 13 2024 23:09:21);
      CL_PLATFORM_NAME Apple; CL_PLATFORM_VENDOR Apple;
      EXTENSIONS cl_APPLE_SetMemObjectDestructor cl_APPLE_ContextLoggingFunctions cl_APPLE_clut
      cl_APPLE_query_kernel_names cl_APPLE_gl_sharing cl_khr_gl_event cl_khr_byte_addressable_store
      cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics cl_khr_local_int32_base_atomics
      cl_khr_local_int32_extended_atomics cl_khr_3d_image_writes cl_khr_image2d_from_buffer cl_khr_depth_images;)"},
    // Put together from several partial outputs, as adreno-750 is.
    {"intel-arc-a770", "intel-uhd", R"(
      NAME Intel(R) Arc(TM) A770 Graphics; CL_DRIVER_VERSION 24.05.28454.6; MAX_COMPUTE_UNITS 512;
      MAX_CLOCK_FREQUENCY 2400; MAX_WORK_GROUP_SIZE 1024; MAX_WORK_ITEM_SIZES 1024x1024x1024;
      PREFERRED_WORK_GROUP_SIZE_MULTIPLE 64; MAX_NUM_SUB_GROUPS 128; SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS 0;
      SINGLE_FP_CONFIG 0x3f; GLOBAL_MEM_SIZE 16225243136; MAX_MEM_ALLOC_SIZE 4294959104; HOST_UNIFIED_MEMORY 0;
      GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE 4294959104; GLOBAL_MEM_CACHE_SIZE 16777216; IMAGE_MAX_BUFFER_SIZE 268434944;
      PLANAR_YUV_MAX_HEIGHT_INTEL 16128; MAX_CONSTANT_BUFFER_SIZE 4294959104; PROFILING_TIMER_RESOLUTION 52;
      BUILT_IN_KERNELS (n/a); BUILT_IN_KERNELS_WITH_VERSION (n/a); LATEST_CONFORMANCE_VERSION_PASSED v2023-05-16-00;
      CL_PLATFORM_NAME Intel(R) OpenCL Graphics;
      EXTENSIONS cl_khr_byte_addressable_store cl_khr_device_uuid cl_khr_fp16 cl_khr_global_int32_base_atomics
      cl_khr_global_int32_extended_atomics cl_khr_icd cl_khr_local_int32_base_atomics
      cl_khr_local_int32_extended_atomics cl_intel_command_queue_families cl_intel_subgroups
      cl_intel_required_subgroup_size cl_intel_subgroups_short cl_khr_spir cl_intel_accelerator
      cl_intel_driver_diagnostics cl_khr_priority_hints cl_khr_throttle_hints cl_khr_create_command_queue
      cl_intel_subgroups_char cl_intel_subgroups_long cl_khr_il_program cl_intel_mem_force_host_memory
      cl_khr_subgroup_extended_types cl_khr_subgroup_non_uniform_vote cl_khr_subgroup_ballot
      cl_khr_subgroup_non_uniform_arithmetic cl_khr_subgroup_shuffle cl_khr_subgroup_shuffle_relative
      cl_khr_subgroup_clustered_reduce cl_intel_device_attribute_query cl_khr_extended_bit_ops
      cl_khr_suggested_local_work_size cl_intel_split_work_group_barrier cl_intel_spirv_media_block_io
      cl_intel_spirv_subgroups cl_khr_spirv_linkonce_odr cl_khr_spirv_no_integer_wrap_decoration
      cl_intel_unified_shared_memory cl_khr_mipmap_image cl_khr_mipmap_image_writes cl_ext_float_atomics
      cl_khr_external_memory cl_intel_planar_yuv cl_intel_packed_yuv cl_khr_int64_base_atomics
      cl_khr_int64_extended_atomics cl_khr_image2d_from_buffer cl_khr_depth_images cl_khr_3d_image_writes
      cl_intel_media_block_io cl_intel_bfloat16_conversions cl_intel_create_buffer_with_properties
      cl_intel_dot_accumulate cl_intel_subgroup_local_block_io cl_intel_subgroup_matrix_multiply_accumulate
      cl_intel_subgroup_split_matrix_multiply_accumulate cl_khr_integer_dot_product cl_khr_gl_sharing
      cl_khr_gl_depth_images cl_khr_gl_event cl_khr_gl_msaa_sharing cl_intel_va_api_media_sharing
      cl_intel_sharing_format_query cl_khr_pci_bus_info;
      EXTENSIONS_WITH_VERSION cl_khr_integer_dot_product:0x800000;
      OPENCL_C_FEATURES __opencl_c_int64:0xc00000 __opencl_c_3d_image_writes:0xc00000 __opencl_c_images:0xc00000
      __opencl_c_read_write_images:0xc00000 __opencl_c_atomic_order_acq_rel:0xc00000
      __opencl_c_atomic_order_seq_cst:0xc00000 __opencl_c_atomic_scope_all_devices:0xc00000
      __opencl_c_atomic_scope_device:0xc00000 __opencl_c_generic_address_space:0xc00000
      __opencl_c_program_scope_global_variables:0xc00000 __opencl_c_work_group_collective_functions:0xc00000
      __opencl_c_subgroups:0xc00000 __opencl_c_ext_fp32_global_atomic_add:0xc00000
      __opencl_c_ext_fp32_local_atomic_add:0xc00000 __opencl_c_ext_fp32_global_atomic_min_max:0xc00000
      __opencl_c_ext_fp32_local_atomic_min_max:0xc00000 __opencl_c_ext_fp16_global_atomic_load_store:0xc00000
      __opencl_c_ext_fp16_local_atomic_load_store:0xc00000 __opencl_c_ext_fp16_global_atomic_min_max:0xc00000
      __opencl_c_ext_fp16_local_atomic_min_max:0xc00000 __opencl_c_integer_dot_product_input_4x8bit:0xc00000
      __opencl_c_integer_dot_product_input_4x8bit_packed:0xc00000;)"},
    {"intel-uhd", kUsual, R"(
      NAME Intel(R) UHD Graphics [0x9b41]; VENDOR Intel(R) Corporation; VENDOR_ID 0x8086; VERSION OpenCL 3.0 NEO;
      CL_DRIVER_VERSION 1.0.0; MAX_COMPUTE_UNITS 24; PREFERRED_VECTOR_WIDTH_INT 4; PREFERRED_VECTOR_WIDTH_DOUBLE 1;
      MAX_CLOCK_FREQUENCY 1100; MAX_WRITE_IMAGE_ARGS 128; MAX_MEM_ALLOC_SIZE 3112710144; IMAGE2D_MAX_WIDTH 16384;
      IMAGE2D_MAX_HEIGHT 16384; IMAGE3D_MAX_WIDTH 16384; IMAGE3D_MAX_HEIGHT 16384; IMAGE3D_MAX_DEPTH 2048;
      MAX_PARAMETER_SIZE 2048; MAX_SAMPLERS 16; MEM_BASE_ADDR_ALIGN 1024; SINGLE_FP_CONFIG 0xbf;
      GLOBAL_MEM_CACHE_SIZE 524288; GLOBAL_MEM_SIZE 6225420288; MAX_CONSTANT_BUFFER_SIZE 3112710144;
      MAX_CONSTANT_ARGS 8; PROFILING_TIMER_RESOLUTION 83; QUEUE_ON_HOST_PROPERTIES 3; HALF_FP_CONFIG 0x3f;
      PREFERRED_VECTOR_WIDTH_HALF 8; NATIVE_VECTOR_WIDTH_SHORT 8; NATIVE_VECTOR_WIDTH_INT 4;
      NATIVE_VECTOR_WIDTH_DOUBLE 1; NATIVE_VECTOR_WIDTH_HALF 8; IMAGE_MAX_BUFFER_SIZE 194544384;
      PRINTF_BUFFER_SIZE 4194304; IMAGE_PITCH_ALIGNMENT 4; IMAGE_BASE_ADDRESS_ALIGNMENT 4;
      MAX_READ_WRITE_IMAGE_ARGS 128; MAX_GLOBAL_VARIABLE_SIZE 65536; SVM_CAPABILITIES 1;
      GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE 3112710144; MAX_PIPE_ARGS 16; PIPE_MAX_ACTIVE_RESERVATIONS 1;
      PIPE_MAX_PACKET_SIZE 1024; SPIR_VERSIONS 1.2; ILS_WITH_VERSION SPIR-V:0x402000;
      BUILT_IN_KERNELS
      block_motion_estimate_intel;block_advanced_motion_estimate_check_intel;block_advanced_motion_estimate_bidirectional_check_intel;;
      PREFERRED_PLATFORM_ATOMIC_ALIGNMENT 64; PREFERRED_GLOBAL_ATOMIC_ALIGNMENT 64;
      PREFERRED_LOCAL_ATOMIC_ALIGNMENT 64; IL_VERSION SPIR-V_1.2; MAX_NUM_SUB_GROUPS 32;
      SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS 1;
      BUILT_IN_KERNELS_WITH_VERSION block_motion_estimate_intel:0x400000
      block_advanced_motion_estimate_check_intel:0x400000
      block_advanced_motion_estimate_bidirectional_check_intel:0x400000; ATOMIC_FENCE_CAPABILITIES 0x7f;
      NON_UNIFORM_WORK_GROUP_SUPPORT 1; WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT 1; GENERIC_ADDRESS_SPACE_SUPPORT 1;
      PIPE_SUPPORT 1; LATEST_CONFORMANCE_VERSION_PASSED v2021-06-16-00; SUB_GROUP_SIZES_INTEL 8 16 32;
      PLANAR_YUV_MAX_WIDTH_INTEL 16384; PLANAR_YUV_MAX_HEIGHT_INTEL 16352; CL_PLATFORM_VERSION OpenCL 3.0;
      CL_PLATFORM_NAME Intel(R) OpenCL HD Graphics; CL_PLATFORM_VENDOR Intel(R) Corporation;
      CL_PLATFORM_HOST_TIMER_RESOLUTION 1; CL_PLATFORM_ICD_SUFFIX_KHR INTEL;
      EXTENSIONS cl_khr_byte_addressable_store cl_khr_fp16 cl_khr_global_int32_base_atomics
      cl_khr_global_int32_extended_atomics cl_khr_icd cl_khr_local_int32_base_atomics
      cl_khr_local_int32_extended_atomics cl_intel_command_queue_families cl_intel_subgroups
      cl_intel_required_subgroup_size cl_intel_subgroups_short cl_khr_spir cl_intel_accelerator
      cl_intel_driver_diagnostics cl_khr_priority_hints cl_khr_throttle_hints cl_khr_create_command_queue
      cl_intel_subgroups_char cl_intel_subgroups_long cl_khr_il_program cl_intel_mem_force_host_memory
      cl_khr_subgroup_extended_types cl_khr_subgroup_non_uniform_vote cl_khr_subgroup_ballot
      cl_khr_subgroup_non_uniform_arithmetic cl_khr_subgroup_shuffle cl_khr_subgroup_shuffle_relative
      cl_khr_subgroup_clustered_reduce cl_intel_device_attribute_query cl_khr_suggested_local_work_size cl_khr_fp64
      cl_khr_subgroups cl_intel_spirv_device_side_avc_motion_estimation cl_intel_spirv_media_block_io
      cl_intel_spirv_subgroups cl_khr_spirv_no_integer_wrap_decoration cl_intel_unified_shared_memory
      cl_khr_mipmap_image cl_khr_mipmap_image_writes cl_intel_planar_yuv cl_intel_packed_yuv
      cl_intel_motion_estimation cl_intel_device_side_avc_motion_estimation cl_intel_advanced_motion_estimation
      cl_khr_int64_base_atomics cl_khr_int64_extended_atomics cl_khr_image2d_from_buffer cl_khr_depth_images
      cl_khr_3d_image_writes cl_intel_media_block_io cl_intel_va_api_media_sharing cl_intel_sharing_format_query
      cl_khr_pci_bus_info;
      OPENCL_C_FEATURES __opencl_c_int64:0xc00000 __opencl_c_3d_image_writes:0xc00000 __opencl_c_images:0xc00000
      __opencl_c_read_write_images:0xc00000 __opencl_c_atomic_order_acq_rel:0xc00000
      __opencl_c_atomic_order_seq_cst:0xc00000 __opencl_c_atomic_scope_all_devices:0xc00000
      __opencl_c_atomic_scope_device:0xc00000 __opencl_c_generic_address_space:0xc00000
      __opencl_c_program_scope_global_variables:0xc00000 __opencl_c_work_group_collective_functions:0xc00000
      __opencl_c_subgroups:0xc00000 __opencl_c_pipes:0xc00000 __opencl_c_fp64:0xc00000;)"},
    {"mali-g610", kUsual, R"(
      NAME Mali-LODX r0p0; VENDOR ARM; VENDOR_ID 0xa8670000;
      VERSION OpenCL 2.1 v1.g6p0-01eac0.efb75e2978d783a80fe78be1bfb0efc1; CL_DRIVER_VERSION 2.1;
      OPENCL_C_VERSION OpenCL C 2.0 v1.g6p0-01eac0.efb75e2978d783a80fe78be1bfb0efc1; MAX_COMPUTE_UNITS 4;
      MAX_WORK_GROUP_SIZE 1024; MAX_WORK_ITEM_SIZES 1024x1024x1024; PREFERRED_VECTOR_WIDTH_INT 4;
      PREFERRED_VECTOR_WIDTH_LONG 2; PREFERRED_VECTOR_WIDTH_FLOAT 4; MAX_CLOCK_FREQUENCY 1000;
      MAX_WRITE_IMAGE_ARGS 64; MAX_MEM_ALLOC_SIZE 8055664640; IMAGE2D_MAX_WIDTH 65536; IMAGE2D_MAX_HEIGHT 65536;
      IMAGE3D_MAX_WIDTH 65536; IMAGE3D_MAX_HEIGHT 65536; IMAGE3D_MAX_DEPTH 65536; MAX_SAMPLERS 16;
      MEM_BASE_ADDR_ALIGN 1024; SINGLE_FP_CONFIG 0x3f; GLOBAL_MEM_CACHE_SIZE 1048576; GLOBAL_MEM_SIZE 8055664640;
      MAX_CONSTANT_BUFFER_SIZE 8055664640; MAX_CONSTANT_ARGS 128; LOCAL_MEM_TYPE Global; LOCAL_MEM_SIZE 32768;
      PROFILING_TIMER_RESOLUTION 1000; QUEUE_ON_HOST_PROPERTIES 3; DOUBLE_FP_CONFIG 0; HALF_FP_CONFIG 0x3f;
      PREFERRED_VECTOR_WIDTH_HALF 8; NATIVE_VECTOR_WIDTH_CHAR 4; NATIVE_VECTOR_WIDTH_SHORT 2;
      NATIVE_VECTOR_WIDTH_HALF 2; IMAGE_MAX_BUFFER_SIZE 65536; PREFERRED_INTEROP_USER_SYNC 0;
      PRINTF_BUFFER_SIZE 1048576; IMAGE_PITCH_ALIGNMENT 64; IMAGE_BASE_ADDRESS_ALIGNMENT 32;
      MAX_READ_WRITE_IMAGE_ARGS 64; MAX_GLOBAL_VARIABLE_SIZE 65536; QUEUE_ON_DEVICE_PROPERTIES 3;
      QUEUE_ON_DEVICE_PREFERRED_SIZE 2097152; QUEUE_ON_DEVICE_MAX_SIZE 16777216; MAX_ON_DEVICE_QUEUES 1;
      MAX_ON_DEVICE_EVENTS 1024; SVM_CAPABILITIES 1; MAX_PIPE_ARGS 16; PIPE_MAX_ACTIVE_RESERVATIONS 1;
      PIPE_MAX_PACKET_SIZE 1024; PREFERRED_WORK_GROUP_SIZE_MULTIPLE 16; ILS_WITH_VERSION SPIR-V:0x400000;
      IL_VERSION SPIR-V_1.0; MAX_NUM_SUB_GROUPS 64; SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS 1;
      CXX_FOR_OPENCL_NUMERIC_VERSION_EXT 0x400000;
      CL_PLATFORM_VERSION OpenCL 2.1 v1.g6p0-01eac0.efb75e2978d783a80fe78be1bfb0efc1; CL_PLATFORM_NAME ARM Platform;
      CL_PLATFORM_VENDOR ARM; CL_PLATFORM_HOST_TIMER_RESOLUTION 1; CL_PLATFORM_ICD_SUFFIX_KHR ARM;
      EXTENSIONS cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics
      cl_khr_local_int32_base_atomics cl_khr_local_int32_extended_atomics cl_khr_byte_addressable_store
      cl_khr_3d_image_writes cl_khr_int64_base_atomics cl_khr_int64_extended_atomics cl_khr_fp16 cl_khr_icd
      cl_khr_egl_image cl_khr_image2d_from_buffer cl_khr_depth_images cl_khr_subgroups
      cl_khr_subgroup_extended_types cl_khr_subgroup_non_uniform_vote cl_khr_subgroup_ballot cl_khr_il_program
      cl_khr_priority_hints cl_khr_create_command_queue cl_khr_spirv_no_integer_wrap_decoration
      cl_khr_extended_versioning cl_khr_device_uuid cl_arm_core_id cl_arm_printf cl_arm_non_uniform_work_group_size
      cl_arm_import_memory cl_arm_import_memory_dma_buf cl_arm_import_memory_host cl_arm_integer_dot_product_int8
      cl_arm_integer_dot_product_accumulate_int8 cl_arm_integer_dot_product_accumulate_saturate_int8
      cl_arm_scheduling_controls cl_arm_controlled_kernel_termination cl_ext_cxx_for_opencl;
      EXTENSIONS_WITH_VERSION cl_arm_scheduling_controls:0x3000;)"},
    {"nvidia-h200", kUsual, R"(
      NAME NVIDIA H200; VENDOR NVIDIA Corporation; VENDOR_ID 0x10de; VERSION OpenCL 3.0 CUDA;
      CL_DRIVER_VERSION 580.178.04; MAX_COMPUTE_UNITS 132; MAX_WORK_GROUP_SIZE 1024;
      MAX_WORK_ITEM_SIZES 1024x1024x64; PREFERRED_VECTOR_WIDTH_CHAR 1; PREFERRED_VECTOR_WIDTH_SHORT 1;
      PREFERRED_VECTOR_WIDTH_DOUBLE 1; MAX_CLOCK_FREQUENCY 1980; MAX_READ_IMAGE_ARGS 256; MAX_WRITE_IMAGE_ARGS 32;
      MAX_MEM_ALLOC_SIZE 37527470080; IMAGE2D_MAX_WIDTH 32768; IMAGE2D_MAX_HEIGHT 32768; IMAGE3D_MAX_WIDTH 16384;
      IMAGE3D_MAX_HEIGHT 16384; IMAGE3D_MAX_DEPTH 16384; MAX_PARAMETER_SIZE 32764; MAX_SAMPLERS 32;
      MEM_BASE_ADDR_ALIGN 4096; SINGLE_FP_CONFIG 0xbf; GLOBAL_MEM_CACHELINE_SIZE 128; GLOBAL_MEM_CACHE_SIZE 4325376;
      GLOBAL_MEM_SIZE 150109880320; MAX_CONSTANT_BUFFER_SIZE 65536; MAX_CONSTANT_ARGS 9; LOCAL_MEM_SIZE 49152;
      PROFILING_TIMER_RESOLUTION 1000; QUEUE_ON_HOST_PROPERTIES 3; NATIVE_VECTOR_WIDTH_CHAR 1;
      NATIVE_VECTOR_WIDTH_SHORT 1; NATIVE_VECTOR_WIDTH_DOUBLE 1; IMAGE_MAX_BUFFER_SIZE 268435456;
      PARTITION_MAX_SUB_DEVICES 1; PREFERRED_INTEROP_USER_SYNC 0; PRINTF_BUFFER_SIZE 1048576; SVM_CAPABILITIES 1;
      HOST_UNIFIED_MEMORY 0; ATOMIC_FENCE_CAPABILITIES 0x13; LATEST_CONFORMANCE_VERSION_PASSED v2025-04-04-00;
      ERROR_CORRECTION_SUPPORT 1; LUID_KHR 6d69637300000000; COMPUTE_CAPABILITY_MAJOR_NV 9;
      REGISTERS_PER_BLOCK_NV 65536; WARP_SIZE_NV 32; GPU_OVERLAP_NV 1; ATTRIBUTE_ASYNC_ENGINE_COUNT_NV 3;
      PCI_SLOT_ID_NV 6; PCI_BUS_INFO_KHR PCI-E, 00:06.0; CL_PLATFORM_VERSION OpenCL 3.0 CUDA 13.0.100;
      CL_PLATFORM_NAME NVIDIA CUDA; CL_PLATFORM_VENDOR NVIDIA Corporation; CL_PLATFORM_ICD_SUFFIX_KHR NV;
      EXTENSIONS cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics
      cl_khr_local_int32_base_atomics cl_khr_local_int32_extended_atomics cl_khr_fp64 cl_khr_3d_image_writes
      cl_khr_byte_addressable_store cl_khr_icd cl_nv_compiler_options cl_nv_device_attribute_query
      cl_nv_pragma_unroll cl_nv_copy_opts cl_khr_gl_event cl_nv_create_buffer cl_khr_int64_base_atomics
      cl_khr_int64_extended_atomics cl_nv_kernel_attribute cl_khr_device_uuid cl_khr_pci_bus_info
      cl_khr_external_semaphore cl_khr_external_memory cl_khr_external_semaphore_opaque_fd
      cl_khr_external_memory_opaque_fd cl_khr_semaphore;
      OPENCL_C_FEATURES __opencl_c_fp64:0xc00000 __opencl_c_images:0xc00000 __opencl_c_int64:0xc00000
      __opencl_c_3d_image_writes:0xc00000;)"},
    {"nvidia-rtx3050", "nvidia-h200", R"(
      NAME NVIDIA GeForce RTX 3050; CL_DRIVER_VERSION 535.129.03; MAX_COMPUTE_UNITS 20; MAX_CLOCK_FREQUENCY 1822;
      MAX_MEM_ALLOC_SIZE 2088042496; GLOBAL_MEM_CACHE_SIZE 573440; GLOBAL_MEM_SIZE 8352169984;
      LATEST_CONFORMANCE_VERSION_PASSED v2022-10-05-00; ERROR_CORRECTION_SUPPORT 0; COMPUTE_CAPABILITY_MAJOR_NV 8;
      ATTRIBUTE_ASYNC_ENGINE_COUNT_NV 2; PCI_SLOT_ID_NV 0; PCI_BUS_INFO_KHR (n/a); COMPUTE_CAPABILITY_MINOR_NV 6;
      KERNEL_EXEC_TIMEOUT_NV 1; PCI_BUS_ID_NV 1; CL_PLATFORM_VERSION OpenCL 3.0 CUDA 12.2.147;
      EXTENSIONS cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics
      cl_khr_local_int32_base_atomics cl_khr_local_int32_extended_atomics cl_khr_fp64 cl_khr_3d_image_writes
      cl_khr_byte_addressable_store cl_khr_icd cl_khr_gl_sharing cl_nv_compiler_options cl_nv_device_attribute_query
      cl_nv_pragma_unroll cl_nv_copy_opts cl_nv_create_buffer cl_khr_int64_base_atomics
      cl_khr_int64_extended_atomics cl_khr_device_uuid cl_khr_pci_bus_info cl_khr_external_semaphore
      cl_khr_external_memory cl_khr_external_semaphore_opaque_fd cl_khr_external_memory_opaque_fd;
      EXTENSIONS_WITH_VERSION cl_khr_external_semaphore:0x9000 cl_khr_external_memory:0x9000
      cl_khr_external_semaphore_opaque_fd:0x9000 cl_khr_external_memory_opaque_fd:0x9000;)"},
    {"videocore-iv", kUsual, R"(
      NAME VideoCore IV GPU; VENDOR Broadcom; VENDOR_ID 0xa5c; VERSION OpenCL 1.2 VC4CL 0.4.9999;
      CL_DRIVER_VERSION 0.4.9999; MAX_COMPUTE_UNITS 1; MAX_WORK_GROUP_SIZE 12; MAX_WORK_ITEM_SIZES 12x12x12;
      PREFERRED_VECTOR_WIDTH_SHORT 16; PREFERRED_VECTOR_WIDTH_INT 16; PREFERRED_VECTOR_WIDTH_LONG 0;
      PREFERRED_VECTOR_WIDTH_FLOAT 16; MAX_CLOCK_FREQUENCY 300; ADDRESS_BITS 32; MAX_READ_IMAGE_ARGS 0;
      MAX_MEM_ALLOC_SIZE 268435456; IMAGE_SUPPORT 0; MAX_PARAMETER_SIZE 256; MEM_BASE_ADDR_ALIGN 512;
      MIN_DATA_TYPE_ALIGN_SIZE 64; SINGLE_FP_CONFIG 0x8; GLOBAL_MEM_CACHE_SIZE 32768; GLOBAL_MEM_SIZE 268435456;
      MAX_CONSTANT_BUFFER_SIZE 268435456; MAX_CONSTANT_ARGS 64; LOCAL_MEM_TYPE Global; LOCAL_MEM_SIZE 268435456;
      PROFILING_TIMER_RESOLUTION 1; PROFILE EMBEDDED_PROFILE; DOUBLE_FP_CONFIG 0; NATIVE_VECTOR_WIDTH_SHORT 16;
      NATIVE_VECTOR_WIDTH_INT 16; NATIVE_VECTOR_WIDTH_LONG 0; NATIVE_VECTOR_WIDTH_FLOAT 16; LINKER_AVAILABLE 0;
      IMAGE_MAX_ARRAY_SIZE 0; PREFERRED_WORK_GROUP_SIZE_MULTIPLE 1; SPIR_VERSIONS 1.2;
      IL_VERSION SPIR-V_1.2 SPIR_1.2; CL_PLATFORM_VERSION OpenCL 1.2 VC4CL 0.4.9999;
      CL_PLATFORM_NAME OpenCL for the Raspberry Pi VideoCore IV GPU; CL_PLATFORM_VENDOR doe300;
      CL_PLATFORM_ICD_SUFFIX_KHR VC4CL;
      EXTENSIONS cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics
      cl_khr_local_int32_base_atomics cl_khr_local_int32_extended_atomics cl_khr_byte_addressable_store
      cl_nv_pragma_unroll cl_arm_core_id cl_ext_atomic_counters_32 cl_khr_initialize_memory
      cl_arm_integer_dot_product_int8 cl_arm_integer_dot_product_accumulate_int8
      cl_arm_integer_dot_product_accumulate_int16 cl_arm_integer_dot_product_accumulate_saturate_int8
      cl_khr_il_program cl_khr_spir cl_khr_create_command_queue cl_altera_device_temperature
      cl_altera_live_object_tracking cl_khr_icd cl_vc4cl_performance_counters;)"},
};

void AddProfileEntries(sim::AnswerTexts& texts, std::string_view name) {
  const NamedProfile& profile = *std::ranges::find(kNamedProfiles, name, &NamedProfile::name);
  if (!profile.base.empty()) AddProfileEntries(texts, profile.base);
  const std::string entries = sim::Squeezed(profile.entries) + ' ';
  for (size_t at = 0, end = 0; (end = entries.find("; ", at)) != std::string::npos; at = end + 2) {
    const size_t space = std::min(entries.find(' ', at), end);
    const std::string query = entries.substr(at, space - at);
    texts[sim::RawQuery(query.starts_with("CL_") ? query : "CL_DEVICE_" + query)].text =
        entries.substr(space, end - space);
  }
}

}  // namespace

std::vector<std::string> DeviceProfile::Names() {
  std::vector<std::string> names;
  for (const NamedProfile& profile : kNamedProfiles) {
    if (profile.name != kUsual) names.emplace_back(profile.name);
  }
  return names;
}

DeviceProfile DeviceProfile::Named(std::string_view name) {
  if (std::ranges::count(Names(), name) == 0) {
    throw Error(Format("there is no profile named {}; there are {}", Quote(name), Join(Names(), ", ")));
  }
  sim::AnswerTexts texts;
  AddProfileEntries(texts, name);
  return FromDescription(sim::ParseAnswers(texts));
}

DeviceProfile DeviceProfile::FromNameOrFile(const std::string& name_or_file, std::string_view pick) {
  const bool named = std::ranges::count(Names(), name_or_file) != 0;
  if (named && !pick.empty())
    throw Error(Format("the profile {} has one device, so there is nothing to pick", name_or_file));
  std::error_code ignored;
  const bool path =
      name_or_file.find_first_of("/.") != std::string::npos || std::filesystem::exists(name_or_file, ignored);
  return !named && path ? FromFile(name_or_file, pick) : Named(name_or_file);
}

}  // namespace cltape
