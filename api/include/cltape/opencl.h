// OpenCL's types and constants. A program may choose its own CL_TARGET_OPENCL_VERSION.
#pragma once

#if __cplusplus < 202002L
#error "cltape needs C++20: compile with -std=c++20"
#endif

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 300
#endif

#include <CL/cl.h>
#include <CL/cl_egl.h>
#include <CL/cl_ext.h>
#include <CL/cl_gl.h>

// OpenCL's headers hide these types under an older CL_TARGET_OPENCL_VERSION, but cltape's interfaces need them.
using cl_buffer_create_type = cl_uint;
using cl_device_partition_property = intptr_t;
using cl_image_desc = struct _cl_image_desc;
using cl_kernel_arg_info = cl_uint;
using cl_mem_migration_flags = cl_bitfield;
using cl_kernel_exec_info = cl_uint;
using cl_pipe_info = cl_uint;
using cl_pipe_properties = intptr_t;
using cl_queue_properties = cl_ulong;
using cl_sampler_properties = cl_ulong;
using cl_svm_mem_flags = cl_bitfield;
using cl_kernel_sub_group_info = cl_uint;
using cl_mem_properties = cl_ulong;

// And these are missing from older headers, or hidden as provisional.
using cl_command_buffer_khr = struct _cl_command_buffer_khr*;
using cl_mutable_command_khr = struct _cl_mutable_command_khr*;
using cl_semaphore_khr = struct _cl_semaphore_khr*;

namespace cltape {

using ErrorCallback = void(CL_CALLBACK*)(const char*, const void*, size_t, void*);
using ContextCallback = void(CL_CALLBACK*)(cl_context, void*);
using MemCallback = void(CL_CALLBACK*)(cl_mem, void*);
using ProgramCallback = void(CL_CALLBACK*)(cl_program, void*);
using EventCallback = void(CL_CALLBACK*)(cl_event, cl_int, void*);
using SvmFreeCallback = void(CL_CALLBACK*)(cl_command_queue, cl_uint, void**, void*);
using NativeKernel = void(CL_CALLBACK*)(void*);

// As large as VA-API's VAImageFormat.
struct VaImageFormat {
  cl_uint words[12];
};

}  // namespace cltape
