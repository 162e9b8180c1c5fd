// Finds the files that a build includes, or tests for with __has_include.
#pragma once

#include "language/build_files.h"

namespace cltape {

// Fills in the files, lookups and unresolved operands of `build`, as a preprocessor would meet them.
//
// The driver has macros of its own, and any name that neither the source nor the options define or undefine may be one.
// Where a condition depends on such a name, both branches are followed, and afterwards a macro can have the definition
// of either. So the result has every file that the compiler opens, and perhaps some more. Three things are taken as
// known: __OPENCL_VERSION__ is defined, __cplusplus isn't unless an option selects C++, and the driver does not define
// the macro that guards a whole header. An #error stops nothing.
//
// A file that is named in so many words is found even in a branch that is ruled out. A rerun may change the options,
// and a mistake about a condition must not leave a header unchecked.
//
// An operand is unresolved if macros compute it and no such file is found, if it is that of an #include_next, or if its
// file has been read 256 times or lies under 200 levels of #include and #if.
void FindIncludes(BuildFiles& build, const HeaderSearch& search);

// The same as traces of format 1.0 have it, with each file once. No condition is evaluated, a __has_include is not
// seen, and an operand can only be a name, or a macro without parameters that some #define leads to one.
void FindUnevaluatedIncludes(BuildFiles& build, const HeaderSearch& search);

}  // namespace cltape
