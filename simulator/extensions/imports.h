// The calls of cl_arm_import_memory, cl_qcom_ext_host_ptr and cl_khr_external_memory.
#pragma once

#include "model/effects/imports.h"
#include "simulator/objects/memory/memory.h"

namespace cltape::sim {

// Qualcomm's host pointers need maps as any other does, so this makes the call one with a plain host_ptr.
void TakeQualcommHostPointer(const Request& request);

// For an object that has its storage.
void ImportInto(const Request& request, Memory& memory, const Import& import);

}  // namespace cltape::sim
