// Wave's table of macros and its grammar of expressions need only headers. Its `context`, which ties them to a lexer
// and to files, is not used: it follows one branch of each #if, and needs three archives that distributions don't
// compile as position-independent code, so that they can't go into a shared library.
#include "language/wave.h"

// A program that links cltape may use these parts of Boost too, in another version or with other settings.
// NOLINTBEGIN(readability-identifier-naming)
#define wave cltape_wave
#define spirit cltape_spirit
#define phoenix cltape_phoenix
#define assertion_failed cltape_assertion_failed
#define assertion_failed_msg cltape_assertion_failed_msg
// NOLINTEND(readability-identifier-naming)

#define BOOST_ENABLE_ASSERT_HANDLER
#define BOOST_BIND_GLOBAL_PLACEHOLDERS
#define BOOST_WAVE_STRINGTYPE std::string
#define BOOST_WAVE_SUPPORT_THREADING 0
#define BOOST_WAVE_SUPPORT_HAS_INCLUDE 0  // In Boost 1.74 it works only at the end of an expression.
#define BOOST_WAVE_SEPARATE_GRAMMAR_INSTANTIATION 0

// clang-format off
#include <boost/wave/wave_config.hpp>
#include <boost/wave/cpplexer/cpp_lex_token.hpp>
#include <boost/wave/cpp_exceptions.hpp>
#include <boost/wave/preprocessing_hooks.hpp>
#include <boost/wave/util/cpp_macromap.hpp>
#include <boost/wave/grammars/cpp_intlit_grammar.hpp>
#include <boost/wave/grammars/cpp_chlit_grammar.hpp>
#include <boost/wave/grammars/cpp_expression_grammar.hpp>
// clang-format on

#include <map>
#include <mutex>
#include <set>
#include <stdexcept>

#include "base/os/forks.h"

// Wave's assertions must not end the program that is being recorded.
void boost::assertion_failed(const char* condition, const char*, const char*, long) {
  throw std::logic_error(condition);
}
void boost::assertion_failed_msg(const char* condition, const char*, const char*, const char*, long) {
  throw std::logic_error(condition);
}

namespace cltape {
namespace {

using namespace boost::wave;
using WaveToken = cpplexer::lex_token<>;
using WaveTokens = grammars::expression_grammar_gen<WaveToken>::token_sequence_type;

// They bound Wave's time and its use of the caller's stack.
constexpr size_t kMaxExpansions = 1000;
constexpr size_t kMaxTokens = 2000;
constexpr int kMaxParentheses = 32;

// Wave's grammars keep their state in static variables.
constinit GlobalMutex wave_mutex;

token_id IdOf(const SourceToken& token) {
  static constexpr std::pair<std::string_view, token_id> kOperators[] = {
      {"(", T_LEFTPAREN},  {")", T_RIGHTPAREN}, {",", T_COMMA},        {"#", T_POUND},         {"##", T_POUND_POUND},
      {"...", T_ELLIPSIS}, {"+", T_PLUS},       {"-", T_MINUS},        {"*", T_STAR},          {"/", T_DIVIDE},
      {"%", T_PERCENT},    {"<<", T_SHIFTLEFT}, {">>", T_SHIFTRIGHT},  {"<", T_LESS},          {">", T_GREATER},
      {"<=", T_LESSEQUAL}, {"==", T_EQUAL},     {"!=", T_NOTEQUAL},    {">=", T_GREATEREQUAL}, {"&", T_AND},
      {"|", T_OR},         {"^", T_XOR},        {"~", T_COMPL},        {"!", T_NOT},           {"&&", T_ANDAND},
      {"||", T_OROR},      {":", T_COLON},      {"?", T_QUESTION_MARK}};
  if (token.kind == SourceToken::Kind::kIdentifier) return T_IDENTIFIER;
  if (token.kind == SourceToken::Kind::kNumber) return T_INTLIT;
  if (token.kind == SourceToken::Kind::kLiteral) return token.text[0] == '\'' ? T_CHARLIT : T_STRINGLIT;
  for (const auto& [text, id] : kOperators) {
    if (token == text) return id;
  }
  return T_DOT;  // It means nothing to the preprocessor, like all the rest.
}

WaveTokens ForWave(SourceTokens tokens) {
  if (tokens.size() > kMaxTokens) throw std::length_error("too many tokens");
  WaveTokens converted;
  for (const SourceToken& token : tokens) {
    if (token.spaced && !converted.empty()) converted.push_back({T_SPACE, " ", {}});
    converted.push_back({IdOf(token), std::string(token.text), {}});
  }
  return converted;
}

std::optional<bool> Compute(SourceTokens expression) {
  const WaveTokens tokens = ForWave(expression);
  grammars::value_error error = grammars::error_noerror;
  const bool value =
      grammars::expression_grammar_gen<WaveToken>::evaluate(tokens.begin(), tokens.end(), {}, true, error);
  return error == grammars::error_noerror ? std::optional(value) : std::nullopt;
}

// A program can build in an exit handler, after the grammars' static variables are destroyed. This uses each grammar
// first, and so is destroyed just before them.
bool grammars_are_gone = false;
struct GrammarLifetime {
  GrammarLifetime() { Compute(LineTokens("'a' + 1")); }
  ~GrammarLifetime() { grammars_are_gone = true; }
};

// Our lexer as Wave wants one, for what ## has joined. One without tokens is the end.
struct WaveLexer {
  WaveLexer() = default;
  WaveLexer(std::string::iterator begin, std::string::iterator end, const WaveToken::position_type&, language_support)
      : rest(ForWave(LineTokens({begin, end}))) {}

  const WaveToken& operator*() const { return rest.front(); }
  void operator++() { rest.pop_front(); }
  bool operator!=(const WaveLexer&) const { return !rest.empty(); }

  WaveTokens rest;
};

// What Wave's table of macros asks of its owner, and the hooks by which it learns each macro just before it needs it.
class Expansion : public context_policies::default_preprocessing_hooks {
 public:
  using token_type = WaveToken;
  using token_sequence_type = WaveTokens;
  using string_type = std::string;
  using position_type = WaveToken::position_type;
  using lexer_type = WaveLexer;

  explicit Expansion(const DefinitionOf& definition_of) : definition_of_(definition_of) {}

  std::vector<std::string> Run(WaveTokens line) {
    expanded_macro(*this, line);
    WaveTokens expanded;
    auto begin = line.begin();
    macros_.expand_whole_tokensequence(expanded, begin, line.end(), false, false);
    util::impl::remove_placeholders(expanded);
    std::vector<std::string> tokens;
    for (const WaveToken& token : expanded) {
      if (token.is_valid()) tokens.push_back(token.get_value());
    }
    return tokens;
  }

  Expansion& derived() { return *this; }
  Expansion& get_hooks() { return *this; }
  static language_support get_language() { return support_cpp2a; }  // As in Clang, `...` can get no argument.
  static size_t get_iteration_depth() { return 0; }
  position_type& get_main_pos() { return macros_.get_main_pos(); }

  // True leaves the name as it is: only the driver knows __FILE__ and __LINE__.
  static bool expanding_object_like_macro(const Expansion&, const WaveToken& name, const WaveTokens&,
                                          const WaveToken&) {
    return name.get_value() == "__FILE__" || name.get_value() == "__LINE__" || name.get_value() == "__INCLUDE_LEVEL__";
  }

  void expanded_macro(const Expansion&, const WaveTokens& result) {
    if (++expansions_ > kMaxExpansions || result.size() > kMaxTokens) throw std::length_error("too many expansions");
    for (const WaveToken& token : result) {
      if (token_id(token) == T_IDENTIFIER && asked_.insert(token.get_value()).second)
        Define(LineTokens(definition_of_(token.get_value())));
    }
  }

 private:
  void Define(SourceTokens definition) {
    if (definition.empty()) return;
    const bool has_parameters = definition.size() > 1 && definition[1] == "(" && !definition[1].spaced;
    const size_t last = has_parameters ? ClosingParenthesis(definition, 1) : 0;
    if (last == definition.size()) throw std::invalid_argument("the parameters don't end");
    std::vector<WaveToken> parameters;
    for (size_t i = 2; i < last; i += 2) {
      if (i + 1 < last && definition[i + 1] != ",") throw std::invalid_argument("a parameter is not one name");
      parameters.push_back(ForWave(definition.subspan(i, 1)).front());
    }
    WaveTokens body = ForWave(definition.subspan(last + 1));
    macros_.add_macro(ForWave(definition.first(1)).front(), has_parameters, parameters, body);
  }

  const DefinitionOf& definition_of_;
  util::macromap<Expansion> macros_{*this};
  std::set<std::string> asked_;
  size_t expansions_ = 0;
};

// Chosen over Wave's own, which would need its `context`. No _Pragma means anything here.
template <typename Iterator, typename Tokens>
bool interpret_pragma(Expansion&, const WaveToken&, Iterator, const Iterator&, Tokens&) {
  return false;
}

}  // namespace
}  // namespace cltape

// Wave is told to leave `defined` alone, so its grammar for that need not be compiled.
template <>
struct boost::wave::grammars::defined_grammar_gen<cltape::WaveLexer> {
  template <typename Iterator>
  static boost::spirit::classic::parse_info<Iterator> parse_operator_defined(Iterator first, const Iterator&,
                                                                             cltape::WaveTokens&) {
    return {first};
  }
};

namespace cltape {

std::optional<std::vector<std::string>> ExpandMacros(std::string_view line, const DefinitionOf& definition_of) try {
  const std::lock_guard lock(wave_mutex);
  return Expansion(definition_of).Run(ForWave(LineTokens(line)));
} catch (const std::exception&) {
  return {};
}

std::optional<bool> EvaluateCondition(SourceTokens expression) try {
  // Wave keeps the result of a comparison as a bool, and computes wrongly with it. So one must be the last operation.
  const auto has = [&](std::initializer_list<std::string_view> operators) {
    return std::ranges::count_if(expression,
                                 [&](const auto& token) { return std::ranges::count(operators, token.text); });
  };
  const std::initializer_list<std::string_view> comparisons = {"<", ">", "<=", ">=", "==", "!=", "&&", "||"};
  const auto compared = has(comparisons);
  const auto negated = has({"!"});
  if (compared + negated > 1 || (negated != 0 && expression.size() != 2)) return {};
  if (has({"-", "~"}) != 0) return {};  // It also mixes signed and unsigned numbers otherwise than C does.
  int depth = 0;
  for (const SourceToken& token : expression) {
    if (depth != 0 ? std::ranges::count(comparisons, token.text) != 0
                   : compared != 0 && (token == "&" || token == "|" || token == "^" || token == "?"))
      return {};
    depth += token == "(" || token == "?" ? 1 : token == ")" ? -1 : 0;
    if (depth > kMaxParentheses) return {};
  }
  const std::lock_guard lock(wave_mutex);
  static const GrammarLifetime lifetime;
  return grammars_are_gone ? std::nullopt : Compute(expression);
} catch (const std::exception&) {
  return {};
}

}  // namespace cltape
