// Keeps with each program of a model the text that it was built from, so that arguments can be shown in their types.
// No text is read until somebody asks about a kernel.
//
//   FollowText(call, step, {[&] { return BuildText{source}; }});   // after Model::End()
//   std::cout << FormatCall(call, label, DeclaredTypes(call, model.objects()));
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "api/record/typed_format.h"
#include "model/program/declarations.h"
#include "model/state/model.h"

namespace cltape {

struct BuildText {
  std::string text;
  std::string options = {};
};
using TextReader = std::function<BuildText()>;

class ProgramText {
 public:
  // One compilation of all the pieces, or a link of programs.
  explicit ProgramText(std::vector<TextReader> pieces) : pieces_(std::move(pieces)) {}
  explicit ProgramText(std::vector<std::shared_ptr<ProgramText>> inputs) : inputs_(std::move(inputs)) {}

  // As KernelDeclarations::Of().
  const std::vector<DeclaredParameter>* Parameters(const std::string& kernel, std::optional<size_t> arguments = {});
  const DeclaredParameter* Parameter(const std::string& kernel, uint64_t index, std::optional<size_t> arguments = {});

  // The compilations that it consists of, each once.
  static std::vector<std::shared_ptr<ProgramText>> UnitsOf(const std::vector<std::shared_ptr<ProgramText>>& programs);

 private:
  std::vector<TextReader> pieces_;
  std::vector<std::shared_ptr<ProgramText>> inputs_;
  std::optional<KernelDeclarations> declarations_;
};

// `brought` is the source of a call that creates a program, or the headers that a build reads from files.
void FollowText(const CallRecord& call, const Step& step, std::vector<TextReader> brought);

// Null if its program's build was not followed.
std::shared_ptr<ProgramText> TextOf(const KernelObject& kernel);

// Null if it is not known. It lasts as long as the kernel's program.
const DeclaredParameter* ParameterOf(const KernelObject* kernel, uint64_t index);

// For the arguments that the call sets. It must not outlive `call` or `objects`.
ArgumentWriter DeclaredTypes(const CallRecord& call, const ObjectTable& objects);

}  // namespace cltape
