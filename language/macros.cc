#include "language/macros.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "base/text/parse.h"
#include "base/text/text.h"
#include "language/wave.h"

namespace cltape {
namespace {

// The position of the first `text` outside parentheses; the number of tokens if there is none.
size_t FindOperator(SourceTokens tokens, std::string_view text) {
  size_t at = 0;
  while (at < tokens.size() && tokens[at] != text) at = (tokens[at] == "(" ? ClosingParenthesis(tokens, at) : at) + 1;
  return std::min(at, tokens.size());
}

// The lexer takes it for a letter, and no text in UTF-8 has it.
constexpr char kMark = '\xFF';

// Not if its meaning depends on where it stands, or if it is no name.
bool CanAskAbout(std::string_view name) {
  constexpr std::string_view kLetters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_0123456789";
  const std::initializer_list<std::string_view> local = {
      "defined",       "_Pragma",  "__FILE__", "__LINE__",    "__COUNTER__", "__INCLUDE_LEVEL__",
      "__FILE_NAME__", "__DATE__", "__TIME__", "__VA_ARGS__", "__VA_OPT__",  Macros::kUnknown};
  return !name.empty() && name[0] > '9' && name.find_first_not_of(kLetters) == std::string_view::npos &&
         std::ranges::count(local, name) == 0;
}

// Wave lets nobody define some of the standard's names.
bool CanMark(const std::string& name) {
  return CanAskAbout(name) && !name.starts_with("__has_include") && name != "__cplusplus" && name != "__STDC__";
}

std::string DefinedQuestion(const std::string& name) { return "defined(" + name + ")"; }

// Holds the meanings that were pushed, each after a '+'. It is kUndefined if the stack is not that deep.
std::string StackSlot(const std::string& name, size_t depth) { return Format("#pushed {} {}", name, depth); }

}  // namespace

std::string WithoutMarks(std::string_view text) {
  std::string plain(text);
  std::erase(plain, kMark);
  return plain;
}

std::set<std::string> MarkedNames(std::string_view text) {
  std::set<std::string> names;
  const std::vector<std::string_view> parts = SplitAt(text, kMark);
  for (size_t i = 1; i + 1 < parts.size(); i += 2) names.emplace(parts[i]);
  return names;
}

Macros::Macros(BuildFiles& build) : build_(build) {
  const std::vector<BuildOption>& options = build.options;
  Set("__OPENCL_VERSION__", {kFromDriver});
  const auto selects_cpp = [](const BuildOption& option) { return option.name.find("++") != std::string::npos; };
  if (std::ranges::none_of(options, selects_cpp)) Set("__cplusplus", {kUndefined});
  const auto definition = [](std::string macro) {
    const size_t equals = macro.find('=');
    return equals == std::string::npos ? macro + " 1" : macro.replace(equals, 1, " ");
  };
  for (const BuildOption& option : options) {
    const std::string name = option.value.substr(0, option.value.find_first_of("=("));
    if (option.name == "-U") Set(name, {kUndefined});
    if (option.name != "-D") continue;
    Meanings meanings = {definition(option.value)};
    // Some drivers take the quotes of -DH="a.h" as a shell does, and others leave them in.
    if (option.written.starts_with("-D" + name) && option.written.find('\\') == std::string::npos)
      meanings.insert(definition(option.written.substr(2)));
    Set(name, meanings);
  }
}

const Macros::Meanings& Macros::Of(const std::string& name) const {
  static const auto* const unknown = new Meanings{kUndefined, kFromDriver};
  static const auto* const undefined = new Meanings{kUndefined};
  static const auto* const from_driver = new Meanings{kFromDriver};
  if (const auto found = meanings_.find(name); found != meanings_.end()) return found->second;
  const Truth defined = name.starts_with('#') ? false : Ask(DefinedQuestion(name), false);
  return !defined ? *unknown : *defined ? *from_driver : *undefined;
}

void Macros::Set(const std::string& name, Meanings meanings) {
  if (meanings == Of(name)) return;
  if (!replaced_.empty()) replaced_.back().try_emplace(name, Of(name));
  meanings_[name] = std::move(meanings);
  ++version_;
}

void Macros::Push(const std::string& name) {
  Meanings pushed;
  for (const std::string& meaning : Of(name)) pushed.insert('+' + meaning);
  for (size_t depth = 0; pushed != Meanings{kUndefined}; ++depth) {
    Meanings below = Of(StackSlot(name, depth));
    Set(StackSlot(name, depth), std::exchange(pushed, std::move(below)));
  }
}

void Macros::Pop(const std::string& name) {
  Meanings popped;
  for (const std::string& meaning : Of(StackSlot(name, 0)))
    popped.merge(meaning != kUndefined ? Meanings{meaning.substr(1)} : Meanings(Of(name)));
  Set(name, std::move(popped));
  for (size_t depth = 0; Of(StackSlot(name, depth)) != Meanings{kUndefined}; ++depth)
    Set(StackSlot(name, depth), Of(StackSlot(name, depth + 1)));
}

Truth Macros::Ask(const std::string& condition, bool may_ask) const {
  const auto answer = build_.answers.find(condition);
  const bool answered = answer != build_.answers.end() && !build_.other_driver;
  if (answered || may_ask) build_.questions.insert(condition);
  return answered ? Truth(answer->second) : Truth();
}

std::optional<unsigned> Macros::ValueOf(const std::string& name) const {
  constexpr unsigned kBits = 16;
  if (IsDefined(name) != true && !build_.other_driver) return {};
  unsigned value = 0;
  bool known = true;
  for (unsigned bit = 0; bit <= kBits; ++bit) {
    const std::string question = Format("({}) >> {}{}", name, bit, bit < kBits ? " & 1" : "");
    const auto answer = build_.answers.find(question);
    Ask(question, certain());
    known &= answer != build_.answers.end();
    if (known && answer->second) value |= 1U << bit;
  }
  // A macro that gives a name counts as 0 in a condition.
  return known && value != 0 && value >> kBits == 0 ? std::optional(value) : std::nullopt;
}

Truth Macros::IsDefined(const std::string& name) const {
  const Meanings& meanings = Of(name);
  if (meanings.size() > 1 && meanings.contains(kFromDriver) && CanAskAbout(name)) Ask(DefinedQuestion(name));
  return !meanings.contains(kUndefined) ? Truth(true) : meanings.size() == 1 ? Truth(false) : Truth();
}

void Macros::Assume(const std::string& name, bool defined) {
  Meanings meanings = Of(name);
  std::erase_if(meanings, [&](const std::string& meaning) { return (meaning != kUndefined) != defined; });
  Set(name, std::move(meanings));
}

void Macros::Either(const std::vector<std::function<void()>>& branches) {
  if (branches.size() == 1) return branches[0]();
  std::map<std::string, std::pair<Meanings, size_t>> outcomes;  // With the number of branches that changed the macro.
  for (const auto& branch : branches) {
    replaced_.emplace_back();
    branch();
    for (auto& [name, before] : replaced_.back()) {
      outcomes[name].first.merge(meanings_[name]);
      ++outcomes[name].second;
      meanings_[name] = std::move(before);
    }
    replaced_.pop_back();
  }
  for (auto& [name, outcome] : outcomes) {
    if (outcome.second < branches.size()) outcome.first.insert(Of(name).begin(), Of(name).end());
    Set(name, std::move(outcome.first));
  }
}

// Compilers don't expand the operand of a `defined` that a macro gives, unless it is a parameter. Wave would.
std::string Macros::WithDefinedAnswered(const std::string& definition) const {
  if (definition.find("defined") == std::string::npos) return definition;
  std::vector<SourceToken> tokens = LineTokens(definition);
  const bool has_parameters = tokens.size() > 1 && tokens[1] == "(" && !tokens[1].spaced;
  const size_t head = has_parameters ? ClosingParenthesis(tokens, 1) : 0;
  for (size_t at = head + 1; at + 1 < tokens.size(); ++at) {
    const size_t operand = at + (tokens[at + 1] == "(" ? 2 : 1);
    if (tokens[at] != "defined" || operand == tokens.size() || !CanAskAbout(tokens[operand].text)) continue;
    if (std::ranges::count(SourceTokens(tokens).first(head), tokens[operand].text, &SourceToken::text) != 0) continue;
    const Truth defined = IsDefined(std::string(tokens[operand].text));
    tokens[at].text = "";
    tokens[operand].text = !defined ? kUnknown : *defined ? "1" : "0";
  }
  return Spelling(tokens);
}

std::optional<std::set<ExpandedLine>> Macros::Expansions(std::string_view line, const Definitions& settled) const {
  constexpr int kMaxChoices = 64;
  std::set<ExpandedLine> expansions;
  // For each name in the order in which the expansion meets them, the meanings still to try. The last is in force.
  std::deque<std::vector<std::string>> choices;
  const auto definitions_of = [&](const std::string& name) {
    Meanings definitions = Of(name);
    if (definitions.erase(kFromDriver) != 0) {
      definitions.erase(kUndefined);
      definitions.insert(settled.contains(name) ? settled.at(name)
                         : CanMark(name)        ? name + ' ' + kMark + name + kMark
                                                : kUndefined);
    }
    std::vector<std::string> answered;
    for (const std::string& definition : definitions) answered.push_back(WithDefinedAnswered(definition));
    return answered;
  };
  for (int tried = 0; tried < kMaxChoices; ++tried) {
    ExpandedLine expanded;
    const auto note_pasted = [&](const std::string& token) {
      if (token.starts_with(kMark) && token.find(kMark, 1) == token.size() - 1) return;
      if (!token.starts_with('"')) expanded.pasted.merge(MarkedNames(token));
    };
    size_t met = 0;
    const auto tokens = ExpandMacros(line, [&](const std::string& name) -> std::string_view {
      note_pasted(name);
      if (met == choices.size()) choices.push_back(definitions_of(name));
      return choices[met++].back();
    });
    if (!tokens) return {};
    expanded.tokens = *tokens;
    std::ranges::for_each(expanded.tokens, note_pasted);
    expansions.insert(std::move(expanded));
    while (!choices.empty() && choices.back().size() == 1) choices.pop_back();
    if (choices.empty()) return expansions;
    choices.back().pop_back();
  }
  return {};
}

Truth Macros::Holds(SourceTokens expression, bool may_ask) const {
  if (const Truth truth = Evaluate(expression, 0)) return truth;
  // It is the driver's to say once each name in it means what it does in an empty source.
  std::vector<SourceToken> question(expression.begin(), expression.end());
  bool settled = !question.empty();
  for (SourceToken& token : question) {
    if (token.kind != SourceToken::Kind::kIdentifier) continue;
    const std::string name(token.text);
    settled &= IsDefined(name).has_value() && CanAskAbout(name);
    if (Of(name).contains(kFromDriver)) {
      settled &= Of(name).size() == 1;
    } else if (meanings_.contains(name) && Ask(DefinedQuestion(name), false) != false) {
      token.text = "0";
    }
  }
  return settled ? Ask(Spelling(question), may_ask) : Truth();
}

// Takes the expression apart at its logical operators, since `0 && X` is false whatever the driver makes of X.
Truth Macros::Evaluate(SourceTokens expression, int depth) const {
  constexpr int kMaxDepth = 64;
  const size_t size = expression.size();
  if (size == 0 || depth == kMaxDepth) return {};
  if (FindOperator(expression, "?") != size || FindOperator(expression, ",") != size) return Compute(expression);
  for (const bool decisive : {true, false}) {
    const std::string_view separator = decisive ? "||" : "&&";
    if (FindOperator(expression, separator) == size) continue;
    Truth truth = !decisive;
    for (size_t begin = 0, length = 0; begin <= size; begin += length + 1) {
      length = FindOperator(expression.subspan(begin), separator);
      const Truth part = Evaluate(expression.subspan(begin, length), depth + 1);
      if (part == decisive) return part;
      if (!part) truth.reset();
    }
    return truth;
  }
  const bool negated = expression[0] == "!";
  const SourceTokens rest = expression.subspan(negated ? 1 : 0);
  const bool enclosed = rest.size() > 1 && rest[0] == "(" && ClosingParenthesis(rest, 0) == rest.size() - 1;
  if (!enclosed) return Compute(expression);
  const Truth inner = Evaluate(rest.subspan(1, rest.size() - 2), depth + 1);
  return inner ? Truth(*inner != negated) : inner;
}

Truth Macros::Compute(SourceTokens expression) const {
  std::vector<SourceToken> numbers(expression.begin(), expression.end());
  for (SourceToken& token : numbers) {
    if (token.kind != SourceToken::Kind::kIdentifier) continue;
    if (token == "true" || Of(std::string(token.text)).contains(kFromDriver)) return {};
    token = {SourceToken::Kind::kNumber, "0", true};
  }
  const auto [known, is_new] = computed_.try_emplace(Spelling(numbers));
  if (is_new) known->second = EvaluateCondition(numbers);
  return known->second;
}

}  // namespace cltape
