#include "language/lexer.h"

#include <algorithm>
#include <optional>

namespace cltape {
namespace {

struct Character {
  char value;
  size_t length;  // 3 for a trigraph.
};

Character FirstOf(std::string_view text) {
  constexpr std::string_view kTrigraphEnds = "=/'()!<>-";
  constexpr std::string_view kMeanings = "#\\^[]|{}~";
  if (text.empty()) return {'\n', 0};
  if (text[0] != '?' || text.size() < 3 || text[1] != '?') return {text[0], 1};
  const size_t trigraph = kTrigraphEnds.find(text[2]);
  return trigraph != std::string_view::npos ? Character{kMeanings[trigraph], 3} : Character{'?', 1};
}

// The length of the backslash and line break that `text` starts with; 0 if there is none. Compilers allow blanks
// between the two.
size_t ContinuationLength(std::string_view text) {
  const Character first = FirstOf(text);
  if (first.value != '\\') return 0;
  const size_t end = text.find_first_not_of(" \t", first.length);
  if (end == std::string_view::npos || (text[end] != '\n' && text[end] != '\r')) return 0;
  return end + (text.substr(end, 2) == "\r\n" ? 2 : 1);
}

std::string SpellingOf(const SourceToken& token) {
  std::string text = WithLinesJoined(token.text);
  return text == "%:" ? "#" : text == "%:%:" ? "##" : text;
}

bool IsDirective(SourceTokens line) {
  return !line.empty() && line[0].kind == SourceToken::Kind::kPunctuator && SpellingOf(line[0]) == "#";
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
    while ((next_ = FirstOf(text_.substr(at_))).value == '\\' && ContinuationLength(text_.substr(at_)) != 0)
      at_ += ContinuationLength(text_.substr(at_));
  }

  char Peek() const { return next_.value; }
  bool AtLineEnd() const { return Peek() == '\n' || Peek() == '\r'; }

  char Take() {
    const char c = Peek();
    end_ = at_ += next_.length;
    SkipContinuations();
    return c;
  }

  bool Take(char c) { return Peek() == c && Take() == c; }

  static bool ExpectsHeaderName(SourceTokens line) {
    if (line.size() < 2) return false;
    if (line.back() == "(") return line[line.size() - 2].text.starts_with("__has_include");
    return line.size() == 2 && IsDirective(line) && (line[1].text.starts_with("include") || line[1] == "import");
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
    if (c == '%' && Take(':') && text_.substr(at_, 2) == "%:" && Take('%')) Take(':');
    if (c == '.' && text_.substr(at_, 2) == ".." && Take('.')) Take('.');
    return kPunctuator;
  }

  std::string_view text_;
  size_t at_ = 0;   // Never at a continuation.
  size_t end_ = 0;  // After the last character that was taken.
  Character next_ = {};
};

}  // namespace

std::vector<SourceToken> LineTokens(std::string_view line) {
  std::vector<SourceToken> tokens;
  Lexer(line).NextLine(tokens);
  return tokens;
}

void ForEachLine(std::string_view source, const std::function<void(SourceTokens, bool)>& visit) {
  std::vector<SourceToken> line;
  for (Lexer lexer(source); lexer.NextLine(line);) visit(line, IsDirective(line));
}

std::vector<SourceToken> CodeTokens(std::string_view source) {
  std::vector<SourceToken> tokens;
  ForEachLine(source, [&](SourceTokens line, bool is_directive) {
    if (!is_directive) tokens.insert(tokens.end(), line.begin(), line.end());
  });
  return tokens;
}

std::vector<Directive> Directives(std::string_view source) {
  std::vector<Directive> directives;
  ForEachLine(source, [&](SourceTokens line, bool is_directive) {
    if (!is_directive || line.size() < 2) return;
    const std::string_view start(line[0].text.data(), line[1].text.data() + line[1].text.size());
    directives.push_back({WithLinesJoined(line[1].text), {line.begin() + 2, line.end()}, start});
  });
  return directives;
}

std::string Spelling(SourceTokens tokens) {
  std::string text;
  for (const SourceToken& token : tokens) {
    if (token.spaced && !text.empty()) text += ' ';
    text += SpellingOf(token);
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
  for (size_t at = 0; (at = text.find_first_of("\\?")) != std::string_view::npos;) {
    const size_t length = ContinuationLength(text.substr(at));
    const Character first = FirstOf(text.substr(at));
    joined += text.substr(0, at);
    if (length == 0) joined += first.value;
    text.remove_prefix(at + std::max(length, first.length));
  }
  return joined.append(text);
}

std::string_view WithoutByteOrderMark(std::string_view text) {
  return text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

}  // namespace cltape
