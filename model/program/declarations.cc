#include "model/program/declarations.h"

#include <algorithm>

namespace cltape {

std::optional<NumericType> DeclaredParameter::Pointee() const {
  return is_pointer() && candidates.size() == 1 ? std::optional(candidates[0]) : std::nullopt;
}

std::optional<NumericType> DeclaredParameter::TypeOfValue(uint64_t size) const {
  if (is_pointer() || std::ranges::count(candidates, size, &NumericType::size) != 1) return std::nullopt;
  return *std::ranges::find(candidates, size, &NumericType::size);
}

std::string DeclaredParameter::Literal(std::string_view bytes) const {
  const std::optional<NumericType> known = TypeOfValue(bytes.size());
  return known ? cltape::Literal(*known, bytes) : "";
}

std::string DeclaredParameter::Text() const {
  std::string text;
  if (access == CL_KERNEL_ARG_ACCESS_READ_ONLY) text = "read_only ";
  if (access == CL_KERNEL_ARG_ACCESS_WRITE_ONLY) text = "write_only ";
  if (access == CL_KERNEL_ARG_ACCESS_READ_WRITE) text = "read_write ";
  if ((qualifiers & CL_KERNEL_ARG_TYPE_PIPE) != 0) text += "pipe ";
  if (is_pointer() && address == CL_KERNEL_ARG_ADDRESS_GLOBAL) text += "global ";
  if (address == CL_KERNEL_ARG_ADDRESS_LOCAL) text += "local ";
  if (address == CL_KERNEL_ARG_ADDRESS_CONSTANT) {
    text += "constant ";
  } else if ((qualifiers & CL_KERNEL_ARG_TYPE_CONST) != 0) {
    text += "const ";
  }
  return text + type + (type.empty() ? "" : " ") + name;
}

KernelDeclarations::KernelDeclarations(std::string text, std::string_view options)
    : text_(std::move(text)), options_(SplitOptions(options)), signatures_(FindKernels(text_)) {}

const std::vector<DeclaredParameter>* KernelDeclarations::Of(const std::string& kernel,
                                                             std::optional<size_t> arguments) {
  const auto signature = std::ranges::find(signatures_, kernel, &KernelSignature::name);
  if (signature == signatures_.end() || (!signature->certain && arguments != signature->parameters.size())) {
    return nullptr;
  }
  const auto [known, is_new] = kernels_.try_emplace(kernel);
  if (!is_new) return &known->second;
  for (const KernelParameter& parameter : signature->parameters) {
    const std::string& type = parameter.type;
    const Meaning& meaning = MeaningOf(type.ends_with('*') ? type.substr(0, type.size() - 1) : type, 0);
    known->second.push_back({parameter, signature->certain, meaning.names, meaning.candidates});
  }
  return &known->second;
}

// A name that leads back to itself finds its own entry, which has no candidates yet.
const KernelDeclarations::Meaning& KernelDeclarations::MeaningOf(const std::string& name, int depth) {
  constexpr int kMaxAliases = 8;
  constexpr size_t kMaxDefinitions = 16;  // Each costs a pass over the text.
  const auto [known, is_new] = meanings_.try_emplace(name, Meaning{{name}, {}});
  Meaning& entry = known->second;
  if (!is_new || depth == kMaxAliases) return entry;
  if (const std::optional<NumericType> type = ParseNumericType(name)) return entry = {{name}, {*type}};

  const std::set<std::string> definitions = TypeDefinitions(name, text_, options_);
  if (definitions.size() > kMaxDefinitions) return entry;
  Meaning meaning = entry;
  for (const std::string& definition : definitions) {
    const Meaning& next = MeaningOf(definition, depth + 1);
    if (definitions.size() == 1) meaning.names.insert(meaning.names.end(), next.names.begin(), next.names.end());
    if (next.candidates.empty()) return entry = {meaning.names, {}};
    for (const NumericType type : next.candidates) {
      if (std::ranges::count(meaning.candidates, type) == 0) meaning.candidates.push_back(type);
    }
  }
  return entry = std::move(meaning);
}

}  // namespace cltape
