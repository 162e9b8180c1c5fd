// Finds the files that a build includes, or tests for with __has_include.
#pragma once

#include "language/build_files.h"

namespace cltape {

// Fills in the files, lookups, unresolved directives and questions of `build`, as a preprocessor would meet them.
//
// The driver has macros of its own, and any name that neither the source nor the options define or undefine may be one.
// Where a condition depends on such a name and the build has no answer for it, both branches are followed, and
// afterwards a macro can have the definition of either. So the result has every file that the compiler opens, and no
// other once the questions are answered. Three things are taken as known: __OPENCL_VERSION__ is defined, __cplusplus
// isn't unless an option selects C++, and the driver does not define the macro that guards a whole header, unless that
// is named like one of OpenCL's own. An #error stops nothing.
//
// A directive is unresolved if its name depends on a macro of the driver whose value is not known, if the driver finds
// a file that the search does not, or if it lies under 200 levels of #include and #if or includes files without end. So
// is an #embed, and a _Pragma that may pop a macro.
void FindIncludes(BuildFiles& build, const HeaderSearch& search);

// After FindIncludes(): whether more answers could change which files count.
bool FilesDependOnDriver(const BuildFiles& build);

// The same as traces of format 1.0 have it, with each file once. No condition is evaluated, a __has_include is not
// seen, and an operand can only be a name, or a macro without parameters that some #define leads to one.
void FindUnevaluatedIncludes(BuildFiles& build, const HeaderSearch& search);

}  // namespace cltape
