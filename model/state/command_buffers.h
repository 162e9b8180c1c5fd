// What a launch reaches, and what a command buffer holds: its commands, with the arguments that each was given.
#pragma once

#include "model/state/model.h"

namespace cltape {

// Adds the objects that a kernel has, or may follow pointers to. `runs` is false while it is only being recorded.
void AddKernelUses(const KernelObject& kernel, const KernelSettings& settings, const ObjectTable& objects, bool runs,
                   Step& step);

// Adds the memory of all its commands.
void AddBufferUses(const CommandBufferObject& buffer, const ObjectTable& objects, Step& step);

// Applies a call that has made a command buffer, added a command, or updated some. The step has its new objects.
void UpdateCommandBuffer(const CallRecord& call, const Step& step);

}  // namespace cltape
