#include "engine/compile/overload.h"

#include <llvm/Support/Regex.h>

namespace cltape::engine {

// A vector type that comes again is "S_" for the first, and then "S0_" and so on.
std::optional<Overload> Overload::Of(const llvm::Function& function) {
  static const llvm::Regex kParameter("^(PU3AS[0-9]|P)?(Dv([0-9]+)_)?(Dh|[cahstijlmfd]|S[0-9]?_)");
  Overload overload{PlainName(function).str()};
  if (overload.name == function.getName()) return {};
  std::vector<Parameter> vectors;
  llvm::SmallVector<llvm::StringRef, 5> parts;
  for (llvm::StringRef rest = function.getName().split(overload.name).second; !rest.empty();) {
    if (!kParameter.match(rest, &parts)) return {};
    rest = rest.drop_front(parts[0].size());
    Parameter parameter{parts[4].str()};
    if (parts[4].starts_with("S")) {
      const size_t number = parts[4] == "S_" ? 0 : parts[4][1] - '0' + 1;
      if (number >= vectors.size()) return {};
      parameter = vectors[number];
    } else if (!parts[3].getAsInteger(10, parameter.lanes)) {
      vectors.push_back(parameter);
    }
    parameter.pointer = parts[1];
    overload.parameters.push_back(std::move(parameter));
  }
  return overload;
}

std::string Overload::Mangled() const {
  std::string mangled = "_Z" + std::to_string(name.size()) + name;
  std::vector<std::string> vectors;
  for (const Parameter& parameter : parameters) {
    mangled += parameter.pointer;
    const std::string vector = "Dv" + std::to_string(parameter.lanes) + '_' + parameter.scalar;
    const size_t number = llvm::find(vectors, vector) - vectors.begin();
    if (parameter.lanes == 1) {
      mangled += parameter.scalar;
    } else if (number == vectors.size()) {
      mangled += vectors.emplace_back(vector);
    } else {
      mangled += number == 0 ? "S_" : 'S' + std::to_string(number - 1) + '_';
    }
  }
  return mangled;
}

llvm::CallInst* Overload::Call(llvm::IRBuilderBase& builder, llvm::Type* result,
                               llvm::ArrayRef<llvm::Value*> arguments) const {
  return CallByName(builder, Mangled(), result, arguments);
}

}  // namespace cltape::engine
