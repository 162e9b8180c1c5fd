// Whether a pointer that a program passed can be read through. Calls fail on purpose, with wild
// pointers and absurd sizes, and must fail the same way under cltape.
#pragma once

#include <cstddef>

namespace cltape {

// Probes each page, but for those that this thread found readable lately. For small arguments.
bool IsReadable(const void* data, size_t size);

// Probes the first and the last page, every time. For memory that the program may have freed.
bool IsStillMapped(const void* data, size_t size);

}  // namespace cltape
