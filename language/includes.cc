#include "language/includes.h"

#include <algorithm>
#include <filesystem>
#include <tuple>
#include <utility>

#include "base/text/text.h"
#include "language/macros.h"

namespace cltape {
namespace {

// Embedded headers first. Those are beside each other as their names say.
std::vector<size_t> Locate(BuildFiles& build, const HeaderLookup& lookup, const HeaderSearch& search) {
  using Path = std::filesystem::path;
  const Path name = lookup.header.name;
  const bool looks_beside = lookup.from < build.given && !lookup.header.angled;
  for (const Path& path : {looks_beside ? Path(build.files[lookup.from].name).parent_path() / name : name, name}) {
    for (size_t i = 1; i < build.given; ++i) {
      if (Path(build.files[i].name).lexically_normal() == path.lexically_normal()) return {i};
    }
  }
  return search(build, lookup);
}

// A condition that asks only whether a macro is defined.
struct DefinedTest {
  std::string name;
  bool holds_if_defined;
};

std::optional<DefinedTest> AsDefinedTest(const Directive& directive) {
  SourceTokens tokens = directive.operands;
  if (tokens.empty()) return {};
  if (directive.name.ends_with("def")) return DefinedTest{Spelling(tokens.first(1)), !directive.name.ends_with("ndef")};
  const bool negated = tokens[0] == "!";
  tokens = tokens.subspan(negated ? 1 : 0);
  if ((tokens.size() != 2 && (tokens.size() != 4 || tokens[1] != "(")) || tokens[0] != "defined") return {};
  return DefinedTest{Spelling(tokens.subspan(tokens.size() / 2, 1)), !negated};
}

// A file's directives, with the structure of its conditional groups.
struct Outline {
  explicit Outline(std::string_view text) : directives(Directives(text)), next(directives.size(), directives.size()) {
    std::vector<size_t> open;
    for (size_t i = 0; i < directives.size(); ++i) {
      const std::string& name = directives[i].name;
      const bool goes_on = name == "else" || name.starts_with("elif");
      if ((goes_on || name == "endif") && !open.empty()) {
        next[open.back()] = i;
        open.pop_back();
      }
      if (goes_on || name.starts_with("if")) open.push_back(i);
    }
  }

  // The macro of an #ifndef and a #define that stand around all the rest; empty if there is none.
  std::string Guard() const {
    if (directives.size() < 3 || next[0] != directives.size() - 1 || directives[1].name != "define") return {};
    const std::optional<DefinedTest> test = AsDefinedTest(directives[0]);
    const std::string definition = Spelling(directives[1].operands);
    const bool guards =
        test && !test->holds_if_defined && (definition == test->name || definition == test->name + " 1");
    return guards ? test->name : "";
  }

  std::vector<Directive> directives;
  std::vector<size_t> next;  // For an #if, #elif or #else, the position of the directive that ends its branch.
  size_t readings = 0;
  std::optional<size_t> entered_with;  // While it is being read, the version of the macros at its start.
};

class IncludeFinder {
 public:
  IncludeFinder(BuildFiles& build, const HeaderSearch& search)
      : build_(build), search_(search), macros_(build.options) {}

  void Run() {
    std::string forced;
    for (const BuildOption& option : build_.options) {
      if (option.name == "-include") forced += "#include \"" + option.value + "\"\n";
    }
    const std::vector<Directive> first = Directives(forced);
    FindNamed(0, first);
    FindNamedIn(0);
    for (const Directive& directive : first) Include(0, directive.operands);
    Read(0);
    // Those that a macro has led to. The list grows meanwhile.
    for (size_t i = 0; i < build_.lookups.size(); ++i) {
      if (const HeaderLookup lookup = build_.lookups[i]; !lookup.only_tests)
        for (const size_t file : lookup.found) FindNamedIn(file);
    }
  }

 private:
  static constexpr size_t kMaxReadings = 256;
  static constexpr int kMaxDepth = 200;

  // A name that no macro can have, which is defined once the file has said #pragma once.
  static std::string OnceMark(size_t file) { return Format("#once {}", file); }

  void GiveUp(const std::string& operand) {
    if (std::ranges::count(build_.unresolved, operand) == 0) build_.unresolved.push_back(operand);
  }

  Outline& OutlineOf(size_t file) { return outlines_.try_emplace(file, build_.files[file].text).first->second; }

  void FindNamedIn(size_t file) {
    if (depth_ >= kMaxDepth || !searched_.insert(file).second) return;
    ++depth_;
    FindNamed(file, OutlineOf(file).directives);
    --depth_;
  }

  // The files whose names stand in these directives, whatever the conditions around them.
  void FindNamed(size_t file, const std::vector<Directive>& directives) {
    for (const Directive& directive : directives) {
      for (const SourceTokens operand : HeaderOperands(directive)) {
        const std::optional<HeaderName> header = HeaderName::Parse(Spelling(operand));
        if (!header) continue;
        const bool only_tests = directive.name.ends_with("if");
        for (const size_t found : Look({file, Spelling(operand), *header, only_tests}, false)) {
          if (!only_tests) FindNamedIn(found);
        }
      }
    }
  }

  void Read(size_t file) {
    Outline& outline = OutlineOf(file);
    // A file that includes itself with no macro changed has nothing new to show.
    if (outline.entered_with == macros_.version()) return;
    const std::string guard = outline.Guard();
    if (!guard.empty() && file != 0) macros_.NotFromDriver(guard);
    macros_.NotFromDriver(OnceMark(file));
    if (macros_.IsDefined(OnceMark(file)) == true || (!guard.empty() && macros_.IsDefined(guard) == true)) return;
    if (++outline.readings > kMaxReadings) return GiveUp(Quote(build_.files[file].name));
    const std::optional<size_t> outer = std::exchange(outline.entered_with, macros_.version());
    const auto read = [&] { Follow(file, 0, outline.directives.size()); };
    macros_.IsDefined(OnceMark(file)) == false ? read()
                                               : macros_.Either({read, [&] { macros_.Assume(OnceMark(file), true); }});
    outline.entered_with = outer;
  }

  void Follow(size_t file, size_t at, size_t end) {
    if (depth_ >= kMaxDepth) return GiveUp(Quote(build_.files[file].name));
    const Outline& outline = outlines_.at(file);
    for (++depth_; at < end; ++at) {
      const auto& [name, operands] = outline.directives[at];
      if (name.starts_with("if")) {
        Branch(file, at);
        while (at < end && outline.directives[at].name != "endif") at = outline.next[at];
      } else if (name == "include_next") {
        GiveUp(Spelling(operands));
      } else if (operands.empty()) {
        continue;
      } else if (name == "define" || name == "undef") {
        macros_.Set(WithLinesJoined(operands[0].text), {name == "define" ? Spelling(operands) : Macros::kUndefined});
      } else if (name == "pragma" && operands[0] == "once") {
        macros_.Set(OnceMark(file), {Macros::kFromDriver});
      } else if (name == "include" || name == "import") {
        Include(file, HeaderOperands(outline.directives[at])[0]);
      }
    }
    --depth_;
  }

  // Follows each branch of a conditional group that can be the one taken.
  void Branch(size_t file, size_t at) {
    const Outline& outline = outlines_.at(file);
    std::vector<std::function<void()>> branches;
    std::vector<DefinedTest> known;  // What the conditions so far say, if none of them holds.
    Truth truth = false;
    for (; truth != true; at = outline.next[at]) {
      const bool ends = at == outline.directives.size() || outline.directives[at].name == "endif";
      const bool is_last = ends || outline.directives[at].name == "else";
      const std::optional<DefinedTest> test = is_last ? std::nullopt : AsDefinedTest(outline.directives[at]);
      truth = is_last ? true : test ? macros_.IsDefined(test->name) : Holds(file, outline.directives[at]);
      if (test && truth) truth = *truth == test->holds_if_defined;
      if (truth == false) continue;
      if (test) known.push_back(*test);
      branches.emplace_back([this, file, at, known, end = ends ? at : outline.next[at]] {
        for (const auto& [name, defined] : known) {
          if (!macros_.IsDefined(name)) macros_.Assume(name, defined);
        }
        Follow(file, at + 1, end);
      });
      if (test) known.back().holds_if_defined ^= true;
      if (ends) break;
    }
    macros_.Either(branches);
  }

  Truth Holds(size_t file, const Directive& condition) {
    if (std::ranges::count(condition.operands, "__has_include_next", &SourceToken::text) != 0)
      GiveUp(Spelling(condition.operands));
    const auto expansions = macros_.Expansions(WithOperatorsAnswered(file, condition, true));
    std::set<Truth> truths;
    for (const std::vector<std::string>& tokens : expansions.value_or(std::set<std::vector<std::string>>())) {
      // Blanks keep tokens apart, but would change the <name> of a __has_include that a macro gave.
      const std::string line = Join(tokens, std::ranges::count(tokens, "__has_include") != 0 ? "" : " ");
      truths.insert(macros_.Evaluate(LineTokens(WithOperatorsAnswered(file, {"if", LineTokens(line)}, false))));
    }
    return truths.size() == 1 ? *truths.begin() : Truth();
  }

  // With 1, 0 or a name that only the driver knows for each `defined` and __has_include.
  std::string WithOperatorsAnswered(size_t file, const Directive& condition, bool as_written) {
    const SourceTokens tokens = condition.operands;
    const std::vector<SourceTokens> tested = HeaderOperands(condition);
    auto operand = tested.begin();
    std::string line;
    for (size_t at = 0; at < tokens.size(); ++at) {
      Truth truth;
      if (operand != tested.end() && static_cast<size_t>(operand->data() - tokens.data()) == at + 2) {
        truth = Exists(file, *operand, as_written);
        at += operand++->size() + 2;
      } else if (as_written && tokens[at] == "defined" && at + 1 < tokens.size()) {
        const bool enclosed = tokens[at + 1] == "(" && at + 3 < tokens.size();
        truth = macros_.IsDefined(WithLinesJoined(tokens[at + (enclosed ? 2 : 1)].text));
        at += enclosed ? 3 : 1;
      } else {
        line += (tokens[at].spaced ? " " : "") + WithLinesJoined(tokens[at].text);
        continue;
      }
      line += !truth ? " __cltape_unknown " : *truth ? " 1 " : " 0 ";
    }
    return line;
  }

  Truth Exists(size_t file, SourceTokens operand, bool as_written) {
    std::set<Truth> truths;
    for (HeaderName header : NamesOf(operand)) {
      // Drivers' macros have such names, and one may be left in a name that macros have put together.
      const auto has = [&](const char* part) { return header.name.find(part) != std::string::npos; };
      if (operand[0].kind != SourceToken::Kind::kLiteral && as_written && (has("__") || has("cl_") || has("CL_")) &&
          Locate(build_, {file, "", header}, search_).empty()) {
        GiveUp(Spelling(operand));
        header = {};
      }
      const bool found = !Look({file, as_written ? Spelling(operand) : "", header, true}).empty();
      // A driver has headers of its own, and a source can define a stand-in for a compiler without the operator.
      const bool sure = found ? macros_.Of("__has_include") == macros_.Of("__cltape_unknown")
                              : build_.search_sees_all && !header.angled && !header.name.empty();
      truths.insert(sure ? Truth(found) : Truth());
    }
    return truths.size() == 1 ? *truths.begin() : Truth();
  }

  void Include(size_t file, SourceTokens operand) {
    std::vector<std::function<void()>> branches;
    bool any = false;
    for (const HeaderName& header : NamesOf(operand)) {
      const std::vector<size_t> found = Look({file, Spelling(operand), header});
      for (const size_t included : found) branches.emplace_back([this, included] { Read(included); });
      if (found.empty()) branches.emplace_back([] {});
      any |= !found.empty();
    }
    if (!any && operand[0].kind != SourceToken::Kind::kLiteral) GiveUp(Spelling(operand));
    macros_.Either(branches);
  }

  // Just an empty name if there is none. An expansion that is no name is left out, since the build fails with it.
  std::set<HeaderName> NamesOf(SourceTokens operand) const {
    const std::string text = Spelling(operand);
    if (const std::optional<HeaderName> header = HeaderName::Parse(text)) return {*header};
    std::set<HeaderName> names;
    for (auto tokens : macros_.Expansions(text).value_or(std::set<std::vector<std::string>>())) {
      while (!tokens.empty() && tokens[0] == " ") tokens.erase(tokens.begin());
      if (const std::optional<HeaderName> header = HeaderName::Parse(Join(tokens, ""))) names.insert(*header);
    }
    if (names.empty()) names.emplace();
    return names;
  }

  std::vector<size_t> Look(HeaderLookup lookup, bool reached = true) {
    const auto [known, is_new] =
        lookups_.try_emplace({lookup.from, lookup.operand, lookup.header, lookup.only_tests}, build_.lookups.size());
    if (is_new) {
      if (!lookup.header.name.empty()) lookup.found = Locate(build_, lookup, search_);
      build_.lookups.push_back(std::move(lookup));
    }
    build_.lookups[known->second].reached |= reached;
    return build_.lookups[known->second].found;
  }

  BuildFiles& build_;
  const HeaderSearch& search_;
  Macros macros_;
  std::map<size_t, Outline> outlines_;
  std::set<size_t> searched_;
  std::map<std::tuple<size_t, std::string, HeaderName, bool>, size_t> lookups_;
  int depth_ = 0;
};

}  // namespace

void FindIncludes(BuildFiles& build, const HeaderSearch& search) {
  if (MentionsHeaders(JoinOptions(build.options)) || MentionsHeaders(build.files[0].text))
    IncludeFinder(build, search).Run();
}

void FindUnevaluatedIncludes(BuildFiles& build, const HeaderSearch& search) {
  constexpr int kMaxMacroDepth = 4;
  std::map<std::string, std::set<std::string>> macros;
  std::set<size_t> read = {0};
  std::function<void(size_t)> scan;
  const std::function<void(size_t, const std::string&, int)> follow = [&](size_t from, const std::string& operand,
                                                                          int depth) {
    if (const std::optional<HeaderName> header = HeaderName::Parse(operand)) {
      HeaderLookup lookup{from, operand, *header};
      lookup.found = Locate(build, lookup, search);
      build.lookups.push_back(lookup);
      for (const size_t file : lookup.found) {
        if (read.insert(file).second) scan(file);
      }
    } else if (depth < kMaxMacroDepth) {
      for (const std::string& body : std::set(macros[operand])) follow(from, body, depth + 1);
    }
  };
  scan = [&](size_t file) {
    for (const auto& [name, operands] : Directives(build.files[file].text)) {
      if (name == "include") follow(file, Spelling(operands), 0);
      if (name == "define" && !operands.empty())
        macros[WithLinesJoined(operands[0].text)].insert(Spelling(SourceTokens(operands).subspan(1)));
    }
  };
  for (const auto& [name, value, written, open_quote] : build.options) {
    if (name == "-D") macros[value.substr(0, value.find('='))].insert(written.substr(written.find('=') + 1));
  }
  for (const BuildOption& option : build.options) {
    if (option.name == "-include") follow(0, '"' + option.value + '"', 0);
  }
  scan(0);
}

}  // namespace cltape
