#include "model/program/program_text.h"

#include <algorithm>

namespace cltape {
namespace {

struct TextOfProgram {
  std::vector<TextReader> source;
  std::shared_ptr<ProgramText> built;
};

void AddSourceOf(const ObjectPtr& program, std::vector<TextReader>& pieces) {
  std::ranges::copy(program->Part<TextOfProgram>().source, std::back_inserter(pieces));
}

const KernelObject* KernelBehind(ObjectName owner, const CallRecord& call, const ObjectTable& objects) {
  if (owner.kind != ObjectKind::kMutableCommand) return As<KernelObject>(objects.Find(owner));
  const auto* buffer = As<CommandBufferObject>(objects.Find(call[Param::kCommandBuffer].object));
  if (buffer == nullptr || !buffer->mutable_entries.contains(owner)) return nullptr;
  return As<KernelObject>(buffer->entries.at(buffer->mutable_entries.at(owner)).kernel);
}

}  // namespace

const std::vector<DeclaredParameter>* ProgramText::Parameters(const std::string& kernel,
                                                              std::optional<size_t> arguments) {
  for (const std::shared_ptr<ProgramText>& input : inputs_) {
    if (const auto* parameters = input->Parameters(kernel, arguments)) return parameters;
  }
  if (!declarations_) {
    BuildText all;
    for (const TextReader& read : pieces_) {
      const BuildText piece = read();
      all.text += piece.text + '\n';
      all.options += piece.options + ' ';
    }
    declarations_.emplace(std::move(all.text), all.options);
  }
  return declarations_->Of(kernel, arguments);
}

const DeclaredParameter* ProgramText::Parameter(const std::string& kernel, uint64_t index,
                                                std::optional<size_t> arguments) {
  const std::vector<DeclaredParameter>* parameters = Parameters(kernel, arguments);
  return parameters != nullptr && index < parameters->size() ? &(*parameters)[index] : nullptr;
}

std::vector<std::shared_ptr<ProgramText>> ProgramText::UnitsOf(
    const std::vector<std::shared_ptr<ProgramText>>& programs) {
  std::vector<std::shared_ptr<ProgramText>> units;
  for (const std::shared_ptr<ProgramText>& program : programs) {
    if (!program) continue;
    for (const auto& unit : program->inputs_.empty() ? std::vector{program} : program->inputs_) {
      if (std::ranges::count(units, unit) == 0) units.push_back(unit);
    }
  }
  return units;
}

void FollowText(const CallRecord& call, const Step& step, std::vector<TextReader> brought) {
  const ObjectPtr& program = step.created.empty() ? step.Named(call, Param::kProgram) : step.created[0];
  if (!call.succeeded() || !program || program->name.kind != ObjectKind::kProgram) return;
  TextOfProgram& text = program->Part<TextOfProgram>();
  if (call.info().Has(Role::kCode)) {
    text.source = std::move(brought);
  } else if (call.function == Function::kLinkProgram) {
    std::vector<std::shared_ptr<ProgramText>> inputs;
    for (const ObjectPtr& input : step.AllNamed(call, Param::kInputPrograms)) {
      const TextOfProgram& part = input->Part<TextOfProgram>();
      inputs.push_back(part.built ? part.built : std::make_shared<ProgramText>(part.source));  // A compiled binary.
    }
    text.built = std::make_shared<ProgramText>(ProgramText::UnitsOf(inputs));
  } else if (call.info().category == Category::kBuild) {
    // First, since the options that made a binary count for more than those that load it.
    brought.insert(brought.begin(), [options = call[Role::kOptions].bytes] { return BuildText{"", options}; });
    for (const ObjectPtr& header : step.AllNamed(call, Param::kInputHeaders)) AddSourceOf(header, brought);
    AddSourceOf(program, brought);
    text.built = std::make_shared<ProgramText>(std::move(brought));
  }
}

std::shared_ptr<ProgramText> TextOf(const KernelObject& kernel) {
  const TextOfProgram* text = kernel.parent ? kernel.parent->FindPart<TextOfProgram>() : nullptr;
  return text != nullptr ? text->built : nullptr;
}

const DeclaredParameter* ParameterOf(const KernelObject* kernel, uint64_t index) {
  const std::shared_ptr<ProgramText> text = kernel != nullptr ? TextOf(*kernel) : nullptr;
  return text ? text->Parameter(kernel->function_name, index) : nullptr;
}

ArgumentWriter DeclaredTypes(const CallRecord& call, const ObjectTable& objects) {
  return [&](ObjectName owner, uint64_t index, std::string_view bytes) {
    const DeclaredParameter* parameter = ParameterOf(KernelBehind(owner, call, objects), index);
    return parameter != nullptr ? parameter->Literal(bytes) : "";
  };
}

}  // namespace cltape
