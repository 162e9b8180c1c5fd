// Memory of the program or of another API that a memory object stands for. The device works on a copy, which changes
// hands around each command; or, for cl_khr_external_memory, as the object is acquired and released.
#pragma once

#include <memory>

#include "base/os/memory/descriptor_memory.h"
#include "simulator/commands/command.h"

namespace cltape::sim {

class ImportedMemory {
 public:
  ImportedMemory(char* host, std::unique_ptr<DescriptorMemory> mapping, bool needs_acquire)
      : host_(host), mapping_(std::move(mapping)), needs_acquire_(needs_acquire) {}

  bool needs_acquire() const { return needs_acquire_; }

  void BeforeCommand(const Execution& run, const Memory& memory) const;
  void AfterCommand(const Storage& storage) const;

  void Acquire(const Storage& storage);
  void Release(const Storage& storage);

 private:
  void Take(const Storage& storage) const;
  void GiveBack(const Storage& storage) const;

  char* host_;
  std::unique_ptr<DescriptorMemory> mapping_;
  bool needs_acquire_;
  bool acquired_ = false;
};

}  // namespace cltape::sim
