#include "language/macros.h"

#include <algorithm>

#include "language/wave.h"

namespace cltape {
namespace {

// The position of the first `text` outside parentheses; the number of tokens if there is none.
size_t FindOperator(SourceTokens tokens, std::string_view text) {
  size_t at = 0;
  while (at < tokens.size() && tokens[at] != text) at = (tokens[at] == "(" ? ClosingParenthesis(tokens, at) : at) + 1;
  return std::min(at, tokens.size());
}

}  // namespace

Macros::Macros(const std::vector<BuildOption>& options) {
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
  const auto found = meanings_.find(name);
  return found != meanings_.end() ? found->second : *unknown;
}

void Macros::Set(const std::string& name, Meanings meanings) {
  if (meanings == Of(name)) return;
  if (!replaced_.empty()) replaced_.back().try_emplace(name, Of(name));
  meanings_[name] = std::move(meanings);
  ++version_;
}

Truth Macros::IsDefined(const std::string& name) const {
  const Meanings& meanings = Of(name);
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

std::optional<std::set<std::vector<std::string>>> Macros::Expansions(std::string_view line) const {
  constexpr int kMaxChoices = 64;
  std::set<std::vector<std::string>> expansions;
  // For each name in the order in which the expansion meets them, the meanings still to try. The last is in force.
  std::vector<std::vector<std::string_view>> choices;
  for (int tried = 0; tried < kMaxChoices; ++tried) {
    size_t met = 0;
    const auto tokens = ExpandMacros(line, [&](const std::string& name) {
      if (met == choices.size()) {
        std::set<std::string_view> definitions;
        for (const std::string_view meaning : Of(name))
          definitions.insert(meaning == kFromDriver ? kUndefined : meaning);
        choices.emplace_back(definitions.begin(), definitions.end());
      }
      return choices[met++].back();
    });
    if (!tokens) return {};
    expansions.insert(*tokens);
    while (!choices.empty() && choices.back().size() == 1) choices.pop_back();
    if (choices.empty()) return expansions;
    choices.back().pop_back();
  }
  return {};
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
    if (Of(std::string(token.text)).contains(kFromDriver)) return {};
    token = {SourceToken::Kind::kNumber, "0", true};
  }
  const auto [known, is_new] = computed_.try_emplace(Spelling(numbers));
  if (is_new) known->second = EvaluateCondition(numbers);
  return known->second;
}

}  // namespace cltape
