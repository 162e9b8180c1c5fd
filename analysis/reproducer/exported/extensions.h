// Written by cltape export: the functions of extensions, in whichever revision the driver has them.
#pragma once

#include "harness.h"

using cl_command_buffer_khr = struct _cl_command_buffer_khr*;
using cl_mutable_command_khr = struct _cl_mutable_command_khr*;
using cl_semaphore_khr = struct _cl_semaphore_khr*;
using SvmFreeCallback = void(CL_CALLBACK*)(cl_command_queue, cl_uint, void**, void*);

template <typename Signature>
Signature* Extension(const char* name) {
  void* address = clGetExtensionFunctionAddressForPlatform(platform, name);
  if (address == nullptr) Stop(kExitCannotRun, std::string("this device has no ") + name);
  return reinterpret_cast<Signature*>(address);
}

inline bool IsOlder(const char* extension, cl_version revision) {
  size_t size = 0;
  clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS_WITH_VERSION, 0, nullptr, &size);
  std::vector<cl_name_version> all(size / sizeof(cl_name_version));
  clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS_WITH_VERSION, size, all.data(), nullptr);
  for (const cl_name_version& one : all) {
    if (std::strcmp(one.name, extension) == 0) return one.version < revision;
  }
  return false;
}

// For a function that had another signature before that revision.
template <typename Signature>
Signature* Extension(const char* name, const char* extension, cl_version revision) {
  if (IsOlder(extension, revision))
    Stop(kExitCannotRun, std::string("this device has an early revision of ") + extension);
  return Extension<Signature>(name);
}

// A function that adds a command to a command buffer, and took no properties before revision 0.9.5.
template <typename Signature>
struct Command;

template <typename... Rest>
struct Command<cl_int(cl_command_buffer_khr, cl_command_queue, const cl_ulong*, Rest...)> {
  explicit Command(const char* function) : name(function) {}

  cl_int operator()(cl_command_buffer_khr buffer, cl_command_queue queue, const cl_ulong* properties,
                    Rest... rest) const {
    if (IsOlder("cl_khr_command_buffer", CL_MAKE_VERSION(0, 9, 5))) {
      return Extension<cl_int(cl_command_buffer_khr, cl_command_queue, Rest...)>(name)(buffer, queue, rest...);
    }
    return Extension<cl_int(cl_command_buffer_khr, cl_command_queue, const cl_ulong*, Rest...)>(name)(
        buffer, queue, properties, rest...);
  }

  const char* name;
};

// cl_mutable_dispatch_arg_khr or cl_mutable_dispatch_exec_info_khr, and cl_mutable_dispatch_config_khr.
struct Setting {
  cl_uint key;
  size_t size;
  const void* value;
};
struct Dispatch {
  cl_mutable_command_khr command;
  cl_uint num_args, num_svm_args, num_exec_infos, work_dim;
  const Setting *args, *svm_args, *exec_infos;
  const size_t *global_work_offset, *global_work_size, *local_work_size;
};

inline Address DeviceAddress(cl_mem buffer) {
  cl_ulong address = 0;
  CL(0, clGetMemObjectInfo(buffer, CL_MEM_DEVICE_ADDRESS_EXT, sizeof address, &address, nullptr));
  return reinterpret_cast<Address>(address);
}
