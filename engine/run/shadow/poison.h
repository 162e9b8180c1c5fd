// What undefined bytes hold.
#pragma once

#include <optional>
#include <string_view>

#include "cltape/internal/region.h"

namespace cltape::engine {

// A NaN as a float and as a double, and as an integer far too large.
inline constexpr uint32_t kPoisonWord = 0x7ffd'a7c3;

// Fills memory with a pattern, over and over.
void Repeat(char* begin, uint64_t size, std::string_view pattern);

// Repeats a word so that it stands at each multiple of four in the address space.
void FillWords(char* begin, uint64_t size, uint32_t word);

// The offset of the first byte that FillWords would change.
std::optional<uint64_t> FirstForeignByte(const char* begin, uint64_t size, uint32_t word);

void Poison(char* base, const Region& region);

// As FillWords, but many whole pages of a Pages take up room only once they are written.
void PoisonPages(char* begin, uint64_t size);

}  // namespace cltape::engine
