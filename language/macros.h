// What each macro can be at one place in a build, when the driver's own macros are known in part or not at all.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "language/build_files.h"
#include "language/lexer.h"

namespace cltape {

// In an expansion, each name that may be a macro of the driver stands between two marks. So it still shows after # or
// ## has made it part of another token.
std::string WithoutMarks(std::string_view text);
std::set<std::string> MarkedNames(std::string_view text);

struct ExpandedLine {
  auto operator<=>(const ExpandedLine&) const = default;

  std::vector<std::string> tokens;
  std::set<std::string> pasted = {};  // The marked names that ## has joined to something.
};

class Macros {
 public:
  // What follows a #define, such as "F(x) #x", or one of the two below. A name that nothing has defined or undefined
  // can be either of those, unless the driver has said which. One that starts with # is a note of the caller's, and
  // is undefined at first.
  using Meanings = std::set<std::string>;
  static constexpr const char* kUndefined = "";
  static constexpr const char* kFromDriver = "?";

  // Stands in a condition for a value that no question can tell.
  static constexpr const char* kUnknown = "__cltape_unknown";

  // Takes the build's options and answers, and adds to its questions.
  explicit Macros(BuildFiles& build);

  const Meanings& Of(const std::string& name) const;
  void Set(const std::string& name, Meanings meanings);

  // #pragma push_macro and pop_macro.
  void Push(const std::string& name);
  void Pop(const std::string& name);

  // Rules out that the driver defines a name, unless that is known already.
  void NotFromDriver(const std::string& name) { meanings_.try_emplace(name, Meanings{kUndefined}); }

  Truth IsDefined(const std::string& name) const;
  void Assume(const std::string& name, bool defined);

  // Of a condition on the driver's own macros. If it has not answered, that becomes a question, unless `may_ask` is
  // false.
  Truth Ask(const std::string& condition, bool may_ask = true) const;

  // Of a macro of the driver, if that is a number from 1 to 65535.
  std::optional<unsigned> ValueOf(const std::string& name) const;

  // Runs each from the present state. Afterwards a macro can be whatever any of them left it as.
  void Either(const std::vector<std::function<void()>>& branches);

  // Whether none of several such branches is running.
  bool certain() const { return replaced_.empty(); }

  // Grows with each change.
  size_t version() const { return version_; }

  // What a line gives with each choice among the definitions that it uses. `settled` has definitions, or kUndefined,
  // for names that would be marked. None if a choice can't be expanded, or if there are more than 64.
  using Definitions = std::map<std::string, std::string>;
  std::optional<std::set<ExpandedLine>> Expansions(std::string_view line, const Definitions& settled) const;

  // Of the condition of an #if whose macros are expanded. It may be malformed, so `may_ask` is only for one that the
  // compiler is sure to meet.
  Truth Holds(SourceTokens expression, bool may_ask) const;

 private:
  std::string WithDefinedAnswered(const std::string& definition) const;
  Truth Evaluate(SourceTokens expression, int depth) const;
  Truth Compute(SourceTokens expression) const;

  BuildFiles& build_;
  std::map<std::string, Meanings> meanings_;
  std::vector<std::map<std::string, Meanings>> replaced_;  // For each branch that is running, what it began with.
  size_t version_ = 0;
  mutable std::map<std::string, Truth> computed_;
};

}  // namespace cltape
