#include "recorder/match/programs/canonical_source.h"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "language/lexer.h"

namespace cltape {
namespace {

bool Mentions(std::string_view source, std::string_view word) { return source.find(word) != std::string_view::npos; }

bool SeesLayout(std::string_view source) {
  bool sees = false;
  ForEachLine(source, [&](SourceTokens line, bool is_directive) {
    for (size_t i = 0; i < line.size(); ++i) {
      const SourceToken& token = line[i];
      sees |= token == "__LINE__" || token == "__builtin_LINE" || token == "__builtin_COLUMN";
      sees |= is_directive && i > 1 && line[1] == "define" && (token == "#" || token == "%:" || token == "?\?=");
    }
  });
  return sees;
}

bool MakesConstant(const SourceToken& token) {
  return token == "const" || token == "constant" || token == "__constant";
}

bool HasVariables(std::string_view source) {
  const std::vector<SourceToken> tokens = CodeTokens(source);
  int depth = 0;
  bool harmless = false;  // The declaration so far is of a type or a constant.
  bool assigns = false;
  bool ends_function = false;  // The open brace does.
  for (size_t i = 0; i < tokens.size(); ++i) {
    const SourceToken& token = tokens[i];
    if (depth == 0 && token == "{") ends_function = i > 0 && tokens[i - 1] == ")";
    depth += token == "{" || token == "(" ? 1 : token == "}" || token == ")" ? -1 : 0;
    if (depth > 0 && token == "static" && i + 1 < tokens.size() && !MakesConstant(tokens[i + 1])) return true;
    if (depth != 0) continue;
    harmless |= token == "typedef" || MakesConstant(token);
    assigns |= token == "=";
    const bool names = i > 0 && (tokens[i - 1].kind == SourceToken::Kind::kIdentifier || tokens[i - 1] == "]");
    if (token == ";" && !harmless && (assigns || names)) return true;
    if (token == ";" || (token == "}" && ends_function)) harmless = assigns = false;
  }
  return false;
}

// The lexer cuts most operators into single characters, and a literal from its prefix.
bool AreOneToken(const SourceToken& first, const SourceToken& second) {
  if (second.spaced) return false;
  if (first.kind == SourceToken::Kind::kIdentifier) return second.kind == SourceToken::Kind::kLiteral;
  if (first.kind != SourceToken::Kind::kPunctuator || second.kind != SourceToken::Kind::kPunctuator) return false;
  const std::string pair = {first.text.back(), second.text.front()};
  return Mentions("++ -- -> += -= *= /= %= ^= &= |= <= >= <: :> <% %> :: ^^", pair);
}

}  // namespace

SourceTraits& SourceTraits::operator|=(const SourceTraits& other) {
  sees_layout |= other.sees_layout;
  prints |= other.prints;
  has_variables |= other.has_variables;
  return *this;
}

SourceTraits TraitsOf(std::string_view source) {
  return {SeesLayout(source), Mentions(source, "printf"), HasVariables(source)};
}

std::string CanonicalSource(std::string_view source) {
  const std::string joined = WithLinesJoined(source);
  if (SeesLayout(joined)) return boost::replace_all_copy(std::string(source), "\r\n", "\n");
  std::string text;
  ForEachLine(joined, [&](SourceTokens line, bool is_directive) {
    if (is_directive) text += '\n';
    // A blank decides whether a macro has parameters.
    const bool defines = is_directive && line.size() > 3 && line[1] == "define";
    for (size_t i = 0; i < line.size(); ++i) {
      const bool attached = defines && i == 3 && line[i] == "(" && !line[i].spaced;
      if (i == 0 || !(attached || AreOneToken(line[i - 1], line[i]))) text += ' ';
      text += line[i].text;
    }
    if (is_directive) text += '\n';
  });
  return text;
}

}  // namespace cltape
