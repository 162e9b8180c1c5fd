// What clUpdateMutableCommandsKHR takes, since revision 0.9.2 of its extension. The headers may have another revision.
#pragma once

#include "cltape/opencl.h"

namespace cltape {

inline constexpr cl_uint kMutableDispatchType = 0;

// A cl_mutable_dispatch_arg_khr, or a cl_mutable_dispatch_exec_info_khr.
struct MutableSetting {
  cl_uint key;  // The argument's index, or param_name.
  size_t size;
  const void* value;
};

// A cl_mutable_dispatch_config_khr.
struct MutableDispatch {
  cl_mutable_command_khr command;
  cl_uint num_args;
  cl_uint num_svm_args;
  cl_uint num_exec_infos;
  cl_uint work_dim;
  const MutableSetting* args;
  const MutableSetting* svm_args;
  const MutableSetting* exec_infos;
  const size_t* global_work_offset;
  const size_t* global_work_size;
  const size_t* local_work_size;
};

// Its parts, as they stand in its list in a CallRecord. Each setting is a list of its key, its size and its value.
enum DispatchField : size_t {
  kDispatchCommand,
  kDispatchArgs,
  kDispatchSvmArgs,
  kDispatchExecInfos,
  kDispatchWorkDim,
  kDispatchOffset,
  kDispatchGlobalSize,
  kDispatchLocalSize,
  kDispatchFields
};
enum SettingField : size_t { kSettingKey, kSettingSize, kSettingValue, kSettingFields };

}  // namespace cltape
