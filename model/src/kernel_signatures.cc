#include "cltape/kernel_signatures.h"

#include <algorithm>
#include <cctype>
#include <span>

namespace cltape {
namespace {

using Tokens = std::span<const std::string_view>;

bool IsWordCharacter(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

// Up to and with the first `end` that no backslash escapes.
size_t LengthThrough(std::string_view text, char end) {
  size_t at = 1;
  while (at < text.size() && text[at] != end)
    at += text.substr(at).starts_with("\\\r\n") ? 3 : text[at] == '\\' ? 2 : 1;
  return std::min(at + 1, text.size());
}

// The length of the blank, comment, directive or literal that `text` starts with; 0 if there is none.
size_t SkippedLength(std::string_view text) {
  if (text.starts_with("/*")) return std::min(text.find("*/", 2), text.size() - 2) + 2;
  if (text.starts_with("//") || text.starts_with('#')) return LengthThrough(text, '\n');
  if (text.starts_with('"') || text.starts_with('\'')) return LengthThrough(text, text[0]);
  return std::isspace(static_cast<unsigned char>(text[0])) != 0 ? 1 : 0;
}

// Words and single characters, without attributes.
std::vector<std::string_view> Tokenize(std::string_view text) {
  std::vector<std::string_view> tokens;
  bool in_attribute = false;
  int depth = 0;
  for (size_t length = 0; !text.empty(); text.remove_prefix(length)) {
    length = SkippedLength(text);
    if (length != 0) continue;
    length = std::max<size_t>(1, std::ranges::find_if_not(text, IsWordCharacter) - text.begin());
    const std::string_view token = text.substr(0, length);
    if (in_attribute) {
      depth += token == "(" ? 1 : token == ")" ? -1 : 0;
      in_attribute = depth > 0;
    } else if (token == "__attribute__") {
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

KernelParameter ReadParameter(Tokens tokens) {
  KernelParameter parameter;
  const auto bracket = std::ranges::find(tokens, "[");
  const bool is_array = bracket != tokens.end();
  tokens = tokens.first(bracket - tokens.begin());
  if (tokens.empty()) return parameter;
  parameter.name = tokens.back();
  for (const std::string_view token : tokens.first(tokens.size() - 1)) {
    if (ApplyQualifier(token, parameter)) continue;
    if (parameter.type == "unsigned" && token != "*") parameter.type = "u";
    if (!parameter.type.empty() && parameter.type != "u" && token != "*") parameter.type += ' ';
    parameter.type += token;
  }
  if (is_array) parameter.type += '*';
  if (parameter.type.starts_with("unsigned")) parameter.type.replace(0, std::string_view("unsigned").size(), "uint");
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

// `tokens` begin after the opening parenthesis.
std::vector<KernelParameter> ReadParameters(Tokens tokens) {
  std::vector<KernelParameter> parameters;
  size_t begin = 0;
  int depth = 1;
  for (size_t at = 0; at < tokens.size() && depth > 0; ++at) {
    depth += tokens[at] == "(" ? 1 : tokens[at] == ")" ? -1 : 0;
    if (depth > 1 || (depth == 1 && tokens[at] != ",")) continue;
    const Tokens parameter = tokens.subspan(begin, at - begin);
    if (!parameter.empty() && parameter.back() != "void") parameters.push_back(ReadParameter(parameter));
    begin = at + 1;
  }
  return parameters;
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
    if (*open == "(" && std::ranges::find(kernels, open[-1], &KernelSignature::name) == kernels.end()) {
      kernels.push_back({std::string(open[-1]), ReadParameters({open + 1, tokens.end()})});
    }
    token = open;
  }
  return kernels;
}

}  // namespace cltape
