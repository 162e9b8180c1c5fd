#include "model/state/command_type.h"

#include "cltape/enums.h"
#include "cltape/function.h"

namespace cltape {

// Most functions are named as their commands are: clEnqueueSVMMemFill, CL_COMMAND_SVM_MEMFILL.
cl_command_type CommandTypeOf(Function function) {
  switch (function) {
    case Function::kEnqueueMarkerWithWaitList:
      return CL_COMMAND_MARKER;
    case Function::kEnqueueBarrierWithWaitList:
      return CL_COMMAND_BARRIER;
    case Function::kEnqueueAcquireEGLObjectsKHR:
      return CL_COMMAND_ACQUIRE_EGL_OBJECTS_KHR;
    case Function::kEnqueueReleaseEGLObjectsKHR:
      return CL_COMMAND_RELEASE_EGL_OBJECTS_KHR;
    case Function::kCreateEventFromGLsyncKHR:
      return CL_COMMAND_GL_FENCE_SYNC_OBJECT_KHR;
    case Function::kCreateEventFromEGLSyncKHR:
      return CL_COMMAND_EGL_FENCE_SYNC_OBJECT_KHR;
    default:
      break;
  }
  const auto letters = [](std::string_view name) {
    std::string kept;
    for (const char c : name) kept.append(c != '_' ? 1 : 0, static_cast<char>(c | ' '));
    return kept;
  };
  const std::string wanted = letters(Info(function).name);
  for (const Constant& constant : AllConstants()) {
    if (constant.group != EnumGroup::kCommandType) continue;
    const std::string_view command = constant.name.substr(std::string_view("CL_COMMAND_").size());
    if (wanted == "clenqueue" + letters(command)) return static_cast<cl_command_type>(constant.value);
  }
  return CL_COMMAND_USER;
}

}  // namespace cltape
