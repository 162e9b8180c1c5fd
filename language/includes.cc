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
  if (lookup.next && lookup.from != 0) return search(build, lookup);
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

// A _Pragma takes effect where a macro is used, and the finder reads only directives.
bool HasHiddenPop(std::string_view text) {
  if (text.find("pop_macro") == std::string_view::npos) return false;
  std::vector<SourceToken> tokens = CodeTokens(text);
  for (const Directive& directive : Directives(text)) {
    if (directive.name == "define") std::ranges::copy(directive.operands, std::back_inserter(tokens));
  }
  return std::ranges::any_of(
      tokens, [](const SourceToken& token) { return token == "pop_macro" || token.text.starts_with("\"pop_macro"); });
}

std::string AsOperand(const HeaderName& header) {
  return header.angled ? '<' + header.name + '>' : '"' + header.name + '"';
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
    const auto starts = [&](const char* start) { return test->name.starts_with(start); };
    return guards && !starts("cl_") && !starts("__opencl_c_") && !starts("__OPENCL_") ? test->name : "";
  }

  std::vector<Directive> directives;
  std::vector<size_t> next;  // For an #if, #elif or #else, the position of the directive that ends its branch.
  size_t recursions = 0;
  std::optional<size_t> entered_with;  // While it is being read, the version of the macros at its start.
};

class IncludeFinder {
 public:
  IncludeFinder(BuildFiles& build, const HeaderSearch& search) : build_(build), search_(search), macros_(build) {}

  void Run() {
    std::string forced;
    for (const BuildOption& option : build_.options) {
      if (option.name == "-include") forced += "#include \"" + option.value + "\"\n";
    }
    for (const Directive& directive : Directives(forced)) Include(0, directive);
    Read(0);
  }

 private:
  static constexpr size_t kMaxRecursions = 256;
  static constexpr size_t kMaxReadings = 65536;
  static constexpr int kMaxDepth = 200;

  // These are defined once the file has been read, and once it must not be read again.
  static std::string ReadMark(size_t file) { return Format("#read {}", file); }
  static std::string OnceMark(size_t file) { return Format("#once {}", file); }

  void GiveUp(const std::string& directive) {
    if (std::ranges::count(build_.unresolved, directive) == 0) build_.unresolved.push_back(directive);
  }
  void GiveUp(const Directive& directive) { GiveUp(Format("#{} {}", directive.name, Spelling(directive.operands))); }
  void GiveUp(size_t file) { GiveUp(file == 0 ? "#if" : "#include " + AsOperand({build_.files[file].name})); }

  void Read(size_t file, bool imports = false) {
    const auto [entry, is_new] = outlines_.try_emplace(file, build_.files[file].text);
    Outline& outline = entry->second;
    if (is_new && HasHiddenPop(build_.files[file].text)) GiveUp("_Pragma(\"pop_macro\")");
    // A file that includes itself with no macro changed has nothing new to show.
    if (outline.entered_with == macros_.version()) return;
    const std::string guard = outline.Guard();
    if (!guard.empty() && file != 0) macros_.NotFromDriver(guard);
    const Truth skipped = macros_.IsDefined(imports ? ReadMark(file) : OnceMark(file));
    if (imports) macros_.Set(OnceMark(file), {Macros::kFromDriver});
    if (skipped == true || (!guard.empty() && macros_.IsDefined(guard) == true)) return;
    if (++readings_ > kMaxReadings || (outline.entered_with && ++outline.recursions > kMaxRecursions))
      return GiveUp(file);
    macros_.Set(ReadMark(file), {Macros::kFromDriver});
    const std::optional<size_t> outer = std::exchange(outline.entered_with, macros_.version());
    const auto read = [&] { Follow(file, 0, outline.directives.size()); };
    skipped == false ? read() : macros_.Either({read, [&] { macros_.Assume(OnceMark(file), true); }});
    outline.entered_with = outer;
  }

  void Follow(size_t file, size_t at, size_t end) {
    if (depth_ >= kMaxDepth) return GiveUp(file);
    const Outline& outline = outlines_.at(file);
    for (++depth_; at < end; ++at) {
      const Directive& directive = outline.directives[at];
      const std::string& name = directive.name;
      const SourceTokens operands = directive.operands;
      if (name.starts_with("if")) {
        Branch(file, at);
        while (at < end && outline.directives[at].name != "endif") at = outline.next[at];
      } else if (operands.empty()) {
        continue;
      } else if (name == "define" || name == "undef") {
        macros_.Set(WithLinesJoined(operands[0].text), {name == "define" ? Spelling(operands) : Macros::kUndefined});
      } else if (name == "pragma") {
        Pragma(file, operands);
      } else if (name == "include" || name == "include_next" || name == "import") {
        Include(file, directive);
      } else if (name == "embed") {
        GiveUp(directive);
      }
    }
    --depth_;
  }

  void Pragma(size_t file, SourceTokens words) {
    if (words[0] == "once") macros_.Set(OnceMark(file), {Macros::kFromDriver});
    const std::optional<HeaderName> quoted = HeaderName::Parse(words.size() > 2 ? Spelling(words.subspan(2)) : "");
    if (quoted && words[0] == "push_macro") macros_.Push(quoted->name);
    if (quoted && words[0] == "pop_macro") macros_.Pop(quoted->name);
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
      const bool certain = macros_.certain() && branches.empty();
      truth = is_last ? true : test ? macros_.IsDefined(test->name) : Holds(file, outline.directives[at], certain);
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

  // What a line expands to, with the driver's value for each of its macros that doesn't pass through as it is.
  struct Settled {
    std::set<ExpandedLine> lines;  // Empty if it can't be expanded.
    std::string assumes = {};
    bool guessed = false;  // Without a value, such a macro is taken to be undefined.
  };

  // `spelled` gives the marked names in a line whose values are needed, besides those that were pasted.
  Settled Settle(const std::string& line, const std::function<std::set<std::string>(const ExpandedLine&)>& spelled) {
    Macros::Definitions definitions;
    for (Settled settled;;) {
      settled.lines = macros_.Expansions(line, definitions).value_or(std::set<ExpandedLine>());
      std::set<std::string> names;
      for (const ExpandedLine& one : settled.lines) names.insert(one.pasted.begin(), one.pasted.end());
      const bool pasted = !names.empty();
      for (const ExpandedLine& one : settled.lines) {
        if (!pasted) names.merge(spelled(one));
      }
      std::erase_if(names, [&](const std::string& name) { return definitions.contains(name); });
      if (names.empty()) return settled;
      for (const std::string& name : names) {
        const std::optional<unsigned> value = macros_.ValueOf(name);
        definitions[name] = value ? Format("{} {}", name, *value) : Macros::kUndefined;
        settled.guessed |= !value;
        if (!value && !pasted) continue;
        settled.assumes += settled.assumes.empty() ? "" : " && ";
        settled.assumes += value ? Format("{} == {}", name, *value) : Format("!defined({})", name);
      }
    }
  }

  Truth Holds(size_t file, const Directive& condition, bool certain) {
    const auto embeds = [](const SourceToken& a, const SourceToken& b) { return a == "__has_embed" && b == "("; };
    if (std::ranges::adjacent_find(condition.operands, embeds) != condition.operands.end()) GiveUp(condition);
    const Settled settled = Settle(WithOperatorsAnswered(file, condition, true, certain),
                                   [](const ExpandedLine&) { return std::set<std::string>(); });
    certain &= settled.lines.size() == 1 && !settled.guessed;
    std::set<Truth> truths;
    for (const auto& [tokens, pasted] : settled.lines) {
      const bool tests =
          std::ranges::any_of(tokens, [](const std::string& one) { return one.starts_with("__has_include"); });
      // Blanks keep tokens apart, but would change the <name> of a __has_include that a macro gave.
      const std::string line = Join(tokens, tests ? "" : " ");
      const std::string answered = WithoutMarks(WithOperatorsAnswered(file, {"if", LineTokens(line)}, false, certain));
      // A driver that leaves in the quotes of -DN="1" fails the build.
      if (answered.find('"') != std::string::npos && answered.find("__") == std::string::npos) continue;
      truths.insert(macros_.Holds(LineTokens(answered), certain));
    }
    const bool doubtful = settled.guessed || (build_.other_driver && !settled.assumes.empty());
    return truths.size() == 1 && !doubtful ? *truths.begin() : Truth();
  }

  // With 1, 0 or Macros::kUnknown for each `defined` and __has_include.
  std::string WithOperatorsAnswered(size_t file, const Directive& condition, bool as_written, bool certain) {
    const SourceTokens tokens = condition.operands;
    const std::vector<SourceTokens> tested = HeaderOperands(condition);
    auto operand = tested.begin();
    std::string line;
    for (size_t at = 0; at < tokens.size(); ++at) {
      Truth truth;
      if (operand != tested.end() && static_cast<size_t>(operand->data() - tokens.data()) == at + 2) {
        truth = Exists(file, condition, *operand, as_written, certain);
        at += operand++->size() + 2;
      } else if (as_written && tokens[at] == "defined" && at + 1 < tokens.size()) {
        const bool enclosed = tokens[at + 1] == "(" && at + 3 < tokens.size();
        truth = macros_.IsDefined(WithLinesJoined(tokens[at + (enclosed ? 2 : 1)].text));
        at += enclosed ? 3 : 1;
      } else {
        line += (tokens[at].spaced ? " " : "") + Spelling(tokens.subspan(at, 1));
        continue;
      }
      line += Format(" {} ", !truth ? Macros::kUnknown : *truth ? "1" : "0");
    }
    return line;
  }

  Truth Exists(size_t file, const Directive& condition, SourceTokens operand, bool as_written, bool certain) {
    // A source can define a stand-in for a compiler without the operator.
    const bool stand_in = std::ranges::any_of(macros_.Of("__has_include"), [](const std::string& meaning) {
      return meaning != Macros::kUndefined && meaning != Macros::kFromDriver;
    });
    std::set<Truth> truths;
    for (HeaderLookup& lookup : LookupsOf(file, condition, operand, certain)) {
      if (!as_written) lookup.operand.clear();
      HeaderLookup& made = Look(lookup);
      const HeaderName& header = made.header;
      Truth truth;
      if (!made.found.empty()) {
        truth = true;
      } else if (build_.search_sees_all && !header.name.empty() && !lookup.guessed) {
        // A driver has headers of its own.
        const bool may_be_own = header.angled && !header.name.starts_with('/') && !made.next;
        truth = may_be_own ? macros_.Ask(PresenceQuestion(header)) : false;
        if (!may_be_own) made.lack = HeaderLookup::Lack::kAbsent;
      }
      truths.insert(stand_in || lookup.guessed ? Truth() : truth);
    }
    return truths.size() == 1 ? *truths.begin() : Truth();
  }

  static std::string PresenceQuestion(const HeaderName& header) { return "__has_include(" + AsOperand(header) + ")"; }

  void Include(size_t file, const Directive& directive) {
    std::vector<std::function<void()>> branches;
    for (const HeaderLookup& lookup : LookupsOf(file, directive, HeaderOperands(directive)[0], macros_.certain())) {
      const std::vector<size_t> found = Look(lookup).found;
      for (const size_t included : found)
        branches.emplace_back([&, included] { Read(included, directive.name == "import"); });
      if (!found.empty() && !lookup.guessed) continue;
      branches.emplace_back([] {});
      // A compiler can be given folders in ways of its own. Clang's headers for OpenCL C and C are part of the driver.
      const std::string& name = lookup.header.name;
      const bool may_be_hidden = lookup.certain && !lookup.next && !name.empty() && !name.starts_with('/') &&
                                 !name.starts_with("opencl-c") && !name.starts_with("std");
      if (may_be_hidden && macros_.Ask(PresenceQuestion(lookup.header)) == true) GiveUp(directive);
    }
    macros_.Either(branches);
  }

  // One for each name that an operand can give, or one without a name. The build fails if it gives none.
  std::vector<HeaderLookup> LookupsOf(size_t file, const Directive& directive, SourceTokens operand, bool certain) {
    HeaderLookup lookup{file, Spelling(operand), {}, directive.name.ends_with("if"), SeeksNext(directive, operand)};
    const auto name_in = [&](const ExpandedLine& line) {
      const std::string text = Join(line.tokens, "");
      const std::string_view trimmed =
          std::string_view(text).substr(std::min(text.find_first_not_of(' '), text.size()));
      if (!trimmed.starts_with("__FILE__") || file == 0) return HeaderName::Parse(trimmed);
      return std::optional(HeaderName{std::filesystem::path(build_.files[file].name).filename()});
    };
    // Any word of a name could be a macro of the driver. None is, if a file has the name as it stands.
    const auto doubtful_words = [&](const ExpandedLine& line) {
      HeaderLookup trial = lookup;
      trial.header = name_in(line).value_or(HeaderName());
      std::set<std::string> words = MarkedNames(trial.header.name);
      trial.header.name = WithoutMarks(trial.header.name);
      return words.empty() || Locate(build_, trial, search_).empty() ? words : std::set<std::string>();
    };
    const Settled settled = HeaderName::Parse(lookup.operand)
                                ? Settled{.lines = {ExpandedLine{.tokens = {lookup.operand}}}}
                                : Settle(lookup.operand, doubtful_words);

    std::set<HeaderName> names;
    bool unknown = settled.guessed || settled.lines.empty();
    bool driver_may_name = false;
    for (const ExpandedLine& line : settled.lines) {
      const std::string text = Join(line.tokens, "");
      std::set<std::string> words = doubtful_words(line);
      unknown |= !words.empty();
      if (const std::optional<HeaderName> header = name_in(line)) {
        names.insert({WithoutMarks(header->name), header->angled});
      } else {
        words = MarkedNames(text);
        driver_may_name |= !words.empty() || text.find("__") != std::string::npos;
      }
      for (const std::string& word : words) macros_.IsDefined(word);  // This asks the driver.
    }
    if (unknown || (names.empty() && driver_may_name)) GiveUp(directive);
    if (names.empty()) names.emplace();
    lookup.certain = certain && !unknown && settled.lines.size() == 1;
    lookup.assumes = settled.assumes;
    lookup.guessed = unknown;
    std::vector<HeaderLookup> lookups;
    for (const HeaderName& name : names) lookups.emplace_back(lookup).header = name;
    return lookups;
  }

  HeaderLookup& Look(HeaderLookup lookup) {
    const auto [known, is_new] = lookups_.try_emplace(
        {lookup.from, lookup.operand, lookup.header, lookup.only_tests, lookup.next}, build_.lookups.size());
    if (is_new) {
      if (!lookup.header.name.empty()) lookup.found = Locate(build_, lookup, search_);
      build_.lookups.push_back(lookup);
    }
    build_.lookups[known->second].certain |= lookup.certain;
    return build_.lookups[known->second];
  }

  BuildFiles& build_;
  const HeaderSearch& search_;
  Macros macros_;
  std::map<size_t, Outline> outlines_;
  std::map<std::tuple<size_t, std::string, HeaderName, bool, bool>, size_t> lookups_;
  size_t readings_ = 0;
  int depth_ = 0;
};

}  // namespace

void FindIncludes(BuildFiles& build, const HeaderSearch& search) {
  if (MentionsHeaders(JoinOptions(build.options)) || MentionsHeaders(build.files[0].text))
    IncludeFinder(build, search).Run();
}

bool FilesDependOnDriver(const BuildFiles& build) {
  std::set<std::pair<size_t, bool>> certain;  // Each file that is surely sought, and with false if it is surely read.
  for (const HeaderLookup& lookup : build.lookups) {
    for (const size_t file : lookup.found) {
      if (lookup.certain) certain.insert({{file, true}, {file, lookup.only_tests}});
    }
  }
  return !build.unresolved.empty() || std::ranges::any_of(build.lookups, [&](const HeaderLookup& lookup) {
    // A file of the program's own may appear later. A <name> in a doubtful branch is nearly always the host compiler's.
    if (lookup.found.empty()) return lookup.certain ? !lookup.only_tests : !lookup.header.angled;
    return lookup.found[0] >= build.given && !certain.contains({lookup.found[0], lookup.only_tests});
  });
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
    for (const auto& [name, operands, start] : Directives(build.files[file].text)) {
      if (!start.starts_with('#')) continue;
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
