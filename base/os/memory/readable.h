// Whether a pointer that a program passed can be read through. Calls fail on purpose, with wild pointers and absurd
// sizes, and must fail the same way under cltape. No answer is remembered, since the program may unmap at any time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace cltape {

// For arguments. It costs a system call for each page, and none for the calling thread's local variables.
bool IsReadable(const void* data, size_t size);

// For large ranges, which the program may have freed: all of it is mapped, and its first and last byte are readable.
bool IsStillMapped(const void* data, size_t size);

// For a range that a driver would touch now. It may also be protected, if the program handles faults: its handler may
// be there to supply such pages.
bool MayBeTouched(const void* data, size_t size);

// The C string at `text`. None if it runs into memory that can't be read, or is longer than `limit`.
std::optional<std::string_view> ReadableText(const char* text, size_t limit = SIZE_MAX);

}  // namespace cltape
