#include "language/kernel_signatures.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <span>
#include <utility>

#include "language/lexer.h"

namespace cltape {
namespace {

using Tokens = std::span<const std::string_view>;

bool IsWordCharacter(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

// The code without its literals and attributes. The attributes go to `attributes`.
std::vector<std::string_view> Tokenize(std::string_view text, std::string* attributes = nullptr) {
  std::vector<std::string_view> tokens;
  bool in_attribute = false;
  int depth = 0;
  for (const auto& [kind, token, spaced] : CodeTokens(text)) {
    if (kind == SourceToken::Kind::kLiteral) continue;
    if (in_attribute) {
      const int before = std::exchange(depth, depth + (token == "(" ? 1 : token == ")" ? -1 : 0));
      in_attribute = depth > 0;
      if (attributes != nullptr && std::min(before, depth) >= 2)
        *attributes += depth == 2 && token == "," ? " " : token;
    } else if (token == "__attribute__") {
      if (attributes != nullptr && !attributes->empty()) *attributes += ' ';
      in_attribute = true;
    } else {
      tokens.push_back(token);
    }
  }
  return tokens;
}

bool Is(std::string_view token, std::string_view keyword) {
  return token == keyword || (token.starts_with("__") && token.substr(2) == keyword);
}

bool ApplyQualifier(std::string_view token, KernelParameter& parameter) {
  const auto set = [&](std::string_view keyword, auto& field, unsigned value) {
    if (Is(token, keyword)) field = value;
    return Is(token, keyword);
  };
  const auto add = [&](std::string_view keyword, unsigned flag) {
    if (Is(token, keyword)) parameter.qualifiers |= flag;
    return Is(token, keyword);
  };
  return set("global", parameter.address, CL_KERNEL_ARG_ADDRESS_GLOBAL) ||
         set("local", parameter.address, CL_KERNEL_ARG_ADDRESS_LOCAL) ||
         set("constant", parameter.address, CL_KERNEL_ARG_ADDRESS_CONSTANT) ||
         set("private", parameter.address, CL_KERNEL_ARG_ADDRESS_PRIVATE) ||
         set("read_only", parameter.access, CL_KERNEL_ARG_ACCESS_READ_ONLY) ||
         set("write_only", parameter.access, CL_KERNEL_ARG_ACCESS_WRITE_ONLY) ||
         set("read_write", parameter.access, CL_KERNEL_ARG_ACCESS_READ_WRITE) ||
         add("const", parameter.type.ends_with('*') ? 0 : CL_KERNEL_ARG_TYPE_CONST) ||
         add("volatile", parameter.type.ends_with('*') ? 0 : CL_KERNEL_ARG_TYPE_VOLATILE) ||
         add("restrict", CL_KERNEL_ARG_TYPE_RESTRICT) || add("pipe", CL_KERNEL_ARG_TYPE_PIPE);
}

// "unsigned char" as "uchar", "long int" as "long". Other words stay as they are.
std::string OneTypeName(std::vector<std::string_view> words) {
  const auto is_integer_word = [](std::string_view word) {
    return word == "signed" || word == "unsigned" || word == "char" || word == "short" || word == "int" ||
           word == "long";
  };
  std::string name;
  if (!words.empty() && std::ranges::all_of(words, is_integer_word)) {
    if (std::erase(words, "unsigned") != 0) name = "u";
    std::erase(words, "signed");
    std::erase(words, "int");
    if (words.empty()) words = {"int"};
  }
  for (size_t i = 0; i < words.size(); ++i) name.append(i == 0 ? "" : " ").append(words[i]);
  return name;
}

KernelParameter ReadParameter(Tokens tokens) {
  KernelParameter parameter;
  const auto bracket = std::ranges::find(tokens, "[");
  const bool is_array = bracket != tokens.end();
  tokens = tokens.first(bracket - tokens.begin());
  if (tokens.empty()) return parameter;
  parameter.name = tokens.back();
  std::vector<std::string_view> words;
  for (const std::string_view token : tokens.first(tokens.size() - 1)) {
    if (ApplyQualifier(token, parameter)) continue;
    if (token == "*" || !parameter.type.empty()) {
      parameter.type.append(token == "*" ? "" : " ").append(token);
    } else {
      words.push_back(token);
    }
  }
  parameter.type.insert(0, OneTypeName(std::move(words)));
  if (is_array) parameter.type += '*';
  // The qualifiers that OpenCL reports are those of what a pointer points to.
  if (!parameter.type.ends_with('*')) parameter.qualifiers &= CL_KERNEL_ARG_TYPE_PIPE;
  if (parameter.address == CL_KERNEL_ARG_ADDRESS_CONSTANT) parameter.qualifiers |= CL_KERNEL_ARG_TYPE_CONST;
  const bool is_image = parameter.type.starts_with("image") && parameter.type.ends_with("_t");
  if (is_image || (parameter.qualifiers & CL_KERNEL_ARG_TYPE_PIPE) != 0) {
    parameter.address = CL_KERNEL_ARG_ADDRESS_GLOBAL;
    if (parameter.access == CL_KERNEL_ARG_ACCESS_NONE) parameter.access = CL_KERNEL_ARG_ACCESS_READ_ONLY;
  }
  return parameter;
}

bool HasConditional(std::string_view text) {
  return std::ranges::any_of(Directives(text), [](const Directive& directive) {
    return directive.name.starts_with("if") || directive.name.starts_with("el") || directive.name == "endif";
  });
}

std::string TypeFromTokens(SourceTokens tokens) {
  std::vector<std::string_view> words;
  for (const SourceToken& token : tokens) words.push_back(token.text);
  return OneTypeName(std::move(words));
}

// One word for the type, and an address space for a pointer. A macro leaves more, or less.
bool LooksPlain(const KernelParameter& parameter) {
  std::string_view type = parameter.type;
  const bool is_pointer = type.ends_with('*');
  while (type.ends_with('*')) type.remove_suffix(1);
  for (const std::string_view tag : {"struct ", "union ", "enum "}) {
    if (type.starts_with(tag)) type.remove_prefix(tag.size());
  }
  return !type.empty() && std::ranges::all_of(type, IsWordCharacter) &&
         std::ranges::all_of(parameter.name, IsWordCharacter) &&
         (!is_pointer || parameter.address != CL_KERNEL_ARG_ADDRESS_PRIVATE);
}

// `head` is where the declaration begins, and `tokens` begin with the kernel's name.
KernelSignature ReadKernel(const char* head, Tokens tokens) {
  KernelSignature kernel{.name = std::string(tokens[0])};
  size_t begin = 2;
  size_t at = begin;
  for (int depth = 1; at < tokens.size() && depth > 0; ++at) {
    depth += tokens[at] == "(" ? 1 : tokens[at] == ")" ? -1 : 0;
    if (depth > 1 || (depth == 1 && tokens[at] != ",")) continue;
    const Tokens parameter = tokens.subspan(begin, at - begin);
    if (!parameter.empty() && parameter.back() != "void") kernel.parameters.push_back(ReadParameter(parameter));
    begin = at + 1;
  }
  if (at == tokens.size()) return kernel;
  kernel.certain =
      !HasConditional({tokens[0].data(), tokens[at].data()}) && std::ranges::all_of(kernel.parameters, LooksPlain);
  const std::string around = std::string(head, tokens[0].data()).append(tokens[at - 1].data(), tokens[at].data());
  if (!HasConditional(around)) kernel.attributes = FindAttributes(around);
  return kernel;
}

}  // namespace

std::vector<KernelSignature> FindKernels(std::string_view source) {
  const std::vector<std::string_view> tokens = Tokenize(source);
  std::vector<KernelSignature> kernels;
  for (auto token = tokens.begin(); token != tokens.end(); ++token) {
    if (!Is(*token, "kernel")) continue;
    // The name follows "void", which may stand on either side of "kernel", and of a macro's call.
    auto open = token + 1;
    const auto follows_void = [&] {
      return open[-2] == "void" || (open - 2 == token && token != tokens.begin() && token[-1] == "void");
    };
    const auto at_name = [&] { return *open == "(" && open - token >= 2 && follows_void(); };
    while (open != tokens.end() && *open != ";" && *open != "{" && !at_name()) ++open;
    if (open == tokens.end()) break;
    if (*open == "(") {
      KernelSignature kernel =
          ReadKernel(token == tokens.begin() ? source.data() : token[-1].data(), {open - 1, tokens.end()});
      const auto earlier = std::ranges::find(kernels, kernel.name, &KernelSignature::name);
      if (earlier == kernels.end()) {
        kernels.push_back(std::move(kernel));
      } else {
        earlier->certain &= earlier->parameters == kernel.parameters;
        if (earlier->attributes != kernel.attributes) earlier->attributes.clear();
      }
    }
    token = open;
  }
  return kernels;
}

std::string FindAttributes(std::string_view source) {
  std::string attributes;
  Tokenize(source, &attributes);
  return attributes;
}

std::set<std::string> TypeDefinitions(std::string_view name, std::string_view source,
                                      const std::vector<BuildOption>& options) {
  std::set<std::string> found;
  const std::string start = std::string(name) + '=';
  for (const BuildOption& option : options) {
    if (option.name == "-D" && option.value.starts_with(start))
      found = {TypeFromTokens(LineTokens(std::string_view(option.value).substr(start.size())))};
  }
  // A source that defines the name too does so as a default.
  if (!found.empty()) return found;
  for (const Directive& directive : Directives(source)) {
    const SourceTokens tokens = directive.operands;
    if (directive.name == "define" && tokens.size() > 1 && tokens[0] == name)
      found.insert(TypeFromTokens(tokens.subspan(1)));
  }
  const std::vector<SourceToken> code = CodeTokens(source);
  for (auto begin = code.begin(); (begin = std::find(begin, code.end(), "typedef")) != code.end(); ++begin) {
    const auto end = std::find(begin, code.end(), ";");
    if (end - begin > 2 && end[-1] == name) found.insert(TypeFromTokens({begin + 1, end - 1}));
  }
  return found;
}

uint64_t BuiltInTypeSize(std::string_view type) {
  using Sizes = std::pair<std::string_view, uint32_t>;
  static constexpr auto kWidths = std::to_array<Sizes>({{"", 1}, {"2", 2}, {"3", 4}, {"4", 4}, {"8", 8}, {"16", 16}});
  const size_t digits = std::min(type.find_first_of("0123456789"), type.size());
  const auto* scalar = std::ranges::find(kScalarTypes, type.substr(0, digits), &Sizes::first);
  const auto* width = std::ranges::find(kWidths, type.substr(digits), &Sizes::first);
  return scalar != std::end(kScalarTypes) && width != kWidths.end() ? scalar->second * width->second : 0;
}

}  // namespace cltape
