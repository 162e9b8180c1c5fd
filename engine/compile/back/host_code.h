// From checked IR to a shared library for this machine.
#pragma once

#include <memory>

#include "engine/compile/ir.h"

namespace llvm {
class TargetMachine;
}

namespace cltape::engine {

class HostCode {
 public:
  // Makes the module one for the host.
  HostCode(llvm::Module& module, const std::string& processor, bool optimizes);
  ~HostCode();

  void Optimize();

  // For code that was optimized before it was last changed.
  void Tidy();

  // For a function that was made of optimized code.
  void Polish(llvm::Function& function);

  std::string SharedLibrary();

 private:
  template <typename Unit>
  void RunPasses(llvm::StringRef passes, Unit& unit);

  llvm::Module& module_;
  const bool optimizes_;
  std::unique_ptr<llvm::TargetMachine> machine_;
};

}  // namespace cltape::engine
