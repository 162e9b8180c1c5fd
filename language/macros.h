// What each macro can be at one place in a build, when the driver's own macros are not known.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "language/build_options.h"
#include "language/lexer.h"

namespace cltape {

// None if it depends on the driver, or can't be worked out.
using Truth = std::optional<bool>;

class Macros {
 public:
  // What follows a #define, such as "F(x) #x", or one of the two below. A name that nothing has defined or undefined
  // can be either of those.
  using Meanings = std::set<std::string>;
  static constexpr const char* kUndefined = "";
  static constexpr const char* kFromDriver = "?";

  explicit Macros(const std::vector<BuildOption>& options);

  const Meanings& Of(const std::string& name) const;
  void Set(const std::string& name, Meanings meanings);

  // Rules out that the driver defines a name, unless that is known already.
  void NotFromDriver(const std::string& name) { meanings_.try_emplace(name, Meanings{kUndefined}); }

  Truth IsDefined(const std::string& name) const;
  void Assume(const std::string& name, bool defined);

  // Runs each from the present state. Afterwards a macro can be whatever any of them left it as.
  void Either(const std::vector<std::function<void()>>& branches);

  // Grows with each change.
  size_t version() const { return version_; }

  // The tokens that a line gives with each choice among the definitions that it uses. None if a choice can't be
  // expanded, or if there are more than 64.
  std::optional<std::set<std::vector<std::string>>> Expansions(std::string_view line) const;

  // Of the condition of an #if whose macros are expanded.
  Truth Evaluate(SourceTokens expression, int depth = 0) const;

 private:
  Truth Compute(SourceTokens expression) const;

  std::map<std::string, Meanings> meanings_;
  std::vector<std::map<std::string, Meanings>> replaced_;  // For each branch that is running, what it began with.
  size_t version_ = 0;
  mutable std::map<std::string, Truth> computed_;
};

}  // namespace cltape
