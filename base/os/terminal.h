// The three standard streams, beneath the buffers of C and C++.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace cltape {

enum class StandardStream : uint8_t { kInput, kOutput, kError };

// Leaves errno as it was.
bool IsTerminal(StandardStream stream);

bool IsPipe(StandardStream stream);

// Writes the parts to standard error in one piece. Safe in a signal handler.
void WriteToStandardError(std::string_view first, std::string_view second, std::string_view third);

// None if standard input is no file, and so can't be read again.
std::optional<int64_t> InputPosition();
void SetInputPosition(int64_t position);

}  // namespace cltape
