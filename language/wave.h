// Expands macros and computes the value of an #if, with Boost.Wave. Both can be called from any thread.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "language/lexer.h"

namespace cltape {

// What follows the #define of a name, such as "F(x) #x"; empty if it is no macro. Asked once for each name that is met.
using DefinitionOf = std::function<std::string_view(const std::string& name)>;

// The tokens that a line expands to, with " " where there is a blank. None if a macro is misused, or if it takes more
// than 1,000 expansions or 2,000 tokens.
std::optional<std::vector<std::string>> ExpandMacros(std::string_view line, const DefinitionOf& definition_of);

// Of an expression of numbers and operators. None if it is malformed, overflows, divides by zero, could be negative,
// computes with a truth value, or has more than 32 levels of parentheses; and late in the exit of the process.
std::optional<bool> EvaluateCondition(SourceTokens expression);

}  // namespace cltape
