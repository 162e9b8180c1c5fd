// Values as C++. Text from a trace enters a program only through Literal() and Identifier().
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/walk/element_type.h"

namespace cltape::cpp {

// A string literal in printable ASCII, on one line. It is safe in a // comment too.
std::string Literal(std::string_view text);

// At most 40 of the text's letters, digits and underscores.
std::string Identifier(std::string_view text);

std::string Integer(uint64_t number);

// "float", "uchar"; "byte" if it is unknown. Normalized values count as the integers that hold them.
std::string ScalarName(ElementType type);

// One<cl_float>(2.0f), or Array<cl_int>({1, 2}). It has exactly these bytes, whatever `type` guesses.
struct Constant {
  std::string pointer;
  std::string size;  // sizeof(cl_float)
};
Constant ConstantOf(std::string_view bytes, ElementType type);

// {a, b, c}
std::string Braced(const std::vector<std::string>& items);

// The statement, indented, with its lines broken after commas and before methods.
std::string Wrapped(std::string_view statement);

}  // namespace cltape::cpp
