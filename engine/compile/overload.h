// The name and the parameters of a built-in, as Clang has mangled them.
#pragma once

#include "engine/compile/ir.h"

namespace cltape::engine {

struct Overload {
  struct Parameter {
    bool is_unsigned() const { return llvm::StringRef("htjm").contains(scalar); }

    std::string scalar;  // The Itanium ABI's code: "f" for float, "Dh" for half.
    unsigned lanes = 1;
    std::string pointer = {};  // What comes before the type, if it is pointed to.
  };

  // None if it takes anything but numbers, and a pointer to them at the end.
  static std::optional<Overload> Of(const llvm::Function& function);

  std::string Mangled() const;
  llvm::CallInst* Call(llvm::IRBuilderBase& builder, llvm::Type* result, llvm::ArrayRef<llvm::Value*> arguments) const;

  std::string name;
  std::vector<Parameter> parameters;
};

}  // namespace cltape::engine
