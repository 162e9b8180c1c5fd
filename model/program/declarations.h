// How the kernels of one compilation declare their parameters, with each typedef, #define and -D followed.
//
//   KernelDeclarations code("kernel void k(T n) {}", "-DT=short");
//   code.Of("k")->at(0).Literal("\xff\xff");  // -1
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "language/kernel_signatures.h"
#include "model/program/numeric_type.h"

namespace cltape {

struct DeclaredParameter : KernelParameter {
  bool certain = false;  // See KernelSignature.

  // Both are of what a pointer points to. The first has the type's name, and then those that it surely stands for. The
  // second has all that the type can be, since both sides of an #if count; it is empty if one of those is no number.
  std::vector<std::string> names = {};
  std::vector<NumericType> candidates = {};

  bool is_pointer() const { return type.ends_with('*'); }
  std::optional<NumericType> Pointee() const;

  // None, and empty, unless just one candidate has the size of the value.
  std::optional<NumericType> TypeOfValue(uint64_t size) const;
  std::string Literal(std::string_view bytes) const;

  std::string Text() const;  // "global const float* x"
};

class KernelDeclarations {
 public:
  // `text` is the source with its headers.
  KernelDeclarations(std::string text, std::string_view options);

  // Null if the kernel is not found. Where macros may add or hide parameters, positions say nothing, so then it is also
  // null unless there are as many as a launch has `arguments`.
  const std::vector<DeclaredParameter>* Of(const std::string& kernel, std::optional<size_t> arguments = {});

 private:
  struct Meaning {
    std::vector<std::string> names;
    std::vector<NumericType> candidates;
  };

  const Meaning& MeaningOf(const std::string& name, int depth);

  std::string text_;
  std::vector<BuildOption> options_;
  std::vector<KernelSignature> signatures_;
  std::map<std::string, Meaning> meanings_;
  std::map<std::string, std::vector<DeclaredParameter>> kernels_;
};

}  // namespace cltape
