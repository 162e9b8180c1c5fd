#include "language/lexer.h"

#include <algorithm>
#include <optional>

namespace cltape {
namespace {

// The length of the backslash and line break that `text` starts with; 0 if there is none. Compilers allow blanks
// between the two.
size_t ContinuationLength(std::string_view text) {
  if (!text.starts_with('\\')) return 0;
  const size_t end = text.find_first_not_of(" \t", 1);
  if (end == std::string_view::npos || (text[end] != '\n' && text[end] != '\r')) return 0;
  return end + (text.substr(end, 2) == "\r\n" ? 2 : 1);
}

bool IsDigit(char c) { return c >= '0' && c <= '9'; }

// Not isalnum(), which depends on the program's locale.
bool IsIdentifierCharacter(char c) {
  return IsDigit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$' || (c & 0x80) != 0;
}

class Lexer {
 public:
  explicit Lexer(std::string_view text) : text_(WithoutByteOrderMark(text)) { SkipContinuations(); }

  // Gives the tokens of the next line, with lines that are continued or that a comment spans taken as one.
  bool NextLine(std::vector<SourceToken>& line) {
    line.clear();
    if (at_ == text_.size()) return false;
    for (bool spaced = false; !AtLineEnd();) {
      const size_t begin = at_;
      const std::optional<SourceToken::Kind> kind = TakeToken(line);
      if (kind) line.push_back({*kind, text_.substr(begin, end_ - begin), spaced});
      spaced = !kind;
    }
    Take();
    return true;
  }

 private:
  void SkipContinuations() {
    while (Peek() == '\\' && ContinuationLength(text_.substr(at_)) != 0) at_ += ContinuationLength(text_.substr(at_));
  }

  char Peek() const { return at_ < text_.size() ? text_[at_] : '\n'; }
  bool AtLineEnd() const { return Peek() == '\n' || Peek() == '\r'; }

  char Take() {
    const char c = Peek();
    end_ = at_ = std::min(at_ + 1, text_.size());
    SkipContinuations();
    return c;
  }

  bool Take(char c) { return Peek() == c && Take() == c; }

  static bool ExpectsHeaderName(SourceTokens line) {
    return line.size() >= 2 && ((line.size() == 2 && line[0] == "#" && line[1] == "include") ||
                                (line[line.size() - 2] == "__has_include" && line.back() == "("));
  }

  // None for a blank or a comment.
  std::optional<SourceToken::Kind> TakeToken(SourceTokens line) {
    using enum SourceToken::Kind;
    char c = Take();
    if (c == ' ' || c == '\t' || c == '\v' || c == '\f' || c == '\0') return {};
    if (IsDigit(c) || (c == '.' && IsDigit(Peek()))) {
      const auto is_exponent = [&] { return c == 'e' || c == 'E' || c == 'p' || c == 'P'; };
      while (IsIdentifierCharacter(Peek()) || Peek() == '.' || (is_exponent() && (Peek() == '+' || Peek() == '-')))
        c = Take();
      return kNumber;
    }
    if (IsIdentifierCharacter(c)) {
      while (IsIdentifierCharacter(Peek())) Take();
      return kIdentifier;
    }
    if (c == '/' && Take('/')) {
      while (!AtLineEnd()) Take();
      return {};
    }
    if (c == '/' && Take('*')) {
      while (at_ < text_.size() && (Take() != '*' || !Take('/'))) continue;
      return {};
    }
    if (c == '"' || c == '\'' || (c == '<' && ExpectsHeaderName(line))) {
      while (!AtLineEnd() && !Take(c == '<' ? '>' : c)) {
        if (Take() == '\\' && !AtLineEnd()) Take();
      }
      return kLiteral;
    }
    // Only the operators that the preprocessor knows have more than one character.
    if ((c == '<' || c == '>' || c == '=' || c == '!') && Take('=')) return kPunctuator;
    if (c == '<' || c == '>' || c == '&' || c == '|' || c == '#') Take(c);
    if (c == '.' && text_.substr(at_, 2) == ".." && Take('.')) Take('.');
    return kPunctuator;
  }

  std::string_view text_;
  size_t at_ = 0;   // Never at a continuation.
  size_t end_ = 0;  // After the last character that was taken.
};

bool IsDirective(SourceTokens line) { return !line.empty() && line[0] == "#"; }

}  // namespace

std::vector<SourceToken> LineTokens(std::string_view line) {
  std::vector<SourceToken> tokens;
  Lexer(line).NextLine(tokens);
  return tokens;
}

std::vector<SourceToken> CodeTokens(std::string_view source) {
  std::vector<SourceToken> tokens;
  std::vector<SourceToken> line;
  for (Lexer lexer(source); lexer.NextLine(line);) {
    if (!IsDirective(line)) tokens.insert(tokens.end(), line.begin(), line.end());
  }
  return tokens;
}

std::vector<Directive> Directives(std::string_view source) {
  std::vector<Directive> directives;
  std::vector<SourceToken> line;
  for (Lexer lexer(source); lexer.NextLine(line);) {
    if (IsDirective(line) && line.size() > 1)
      directives.push_back({WithLinesJoined(line[1].text), {line.begin() + 2, line.end()}});
  }
  return directives;
}

std::string Spelling(SourceTokens tokens) {
  std::string text;
  for (const SourceToken& token : tokens) {
    if (token.spaced && !text.empty()) text += ' ';
    text += WithLinesJoined(token.text);
  }
  return text;
}

size_t ClosingParenthesis(SourceTokens tokens, size_t open) {
  for (int depth = 0; open < tokens.size(); ++open) {
    depth += tokens[open] == "(" ? 1 : tokens[open] == ")" ? -1 : 0;
    if (depth == 0) break;
  }
  return std::min(open, tokens.size());
}

std::string WithLinesJoined(std::string_view text) {
  std::string joined;
  for (size_t at = 0; (at = text.find('\\')) != std::string_view::npos;) {
    const size_t length = ContinuationLength(text.substr(at));
    joined += text.substr(0, length != 0 ? at : at + 1);
    text.remove_prefix(at + std::max<size_t>(length, 1));
  }
  return joined.append(text);
}

std::string_view WithoutByteOrderMark(std::string_view text) {
  return text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

}  // namespace cltape
