// Cuts OpenCL C into the tokens of its preprocessor. Any bytes are accepted, and tokens are views of the text.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace cltape {

struct SourceToken {
  // A literal is a string, a character, or the <name> of a header.
  enum class Kind : uint8_t { kIdentifier, kNumber, kLiteral, kPunctuator };

  bool operator==(std::string_view other) const { return text == other; }

  Kind kind;
  std::string_view text;  // As written, so a trigraph, or a backslash and a line break, can stand inside it.
  bool spaced;            // A blank or a comment comes before it.
};

using SourceTokens = std::span<const SourceToken>;

struct Directive {
  std::string name;  // "include"
  std::vector<SourceToken> operands;
  std::string_view start = {};  // As written, from the # to the end of the name.
};

// All of a piece of one line, such as a macro's definition. A # in it starts no directive.
std::vector<SourceToken> LineTokens(std::string_view line);

// What stands outside directives.
std::vector<SourceToken> CodeTokens(std::string_view source);

std::vector<Directive> Directives(std::string_view source);

void ForEachLine(std::string_view source, const std::function<void(SourceTokens line, bool is_directive)>& visit);

// On one line, with one space for blanks and comments, and # for the digraph %:.
std::string Spelling(SourceTokens tokens);

// The position of the parenthesis that closes the one at `open`; the number of tokens if there is none.
size_t ClosingParenthesis(SourceTokens tokens, size_t open);

// With trigraphs replaced, and each line that ends in a backslash joined to the next.
std::string WithLinesJoined(std::string_view text);

std::string_view WithoutByteOrderMark(std::string_view text);

}  // namespace cltape
