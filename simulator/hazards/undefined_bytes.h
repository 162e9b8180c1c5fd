// What undefined bytes hold, and which bytes of a storage are undefined.
#pragma once

#include <optional>
#include <string_view>

#include "base/bytes/interval_map.h"
#include "cltape/internal/region.h"

namespace cltape::sim {

// A NaN as a float and as a double, and as an integer far too large.
inline constexpr uint32_t kPoisonWord = 0x7ffd'a7c3;

// Fills memory with a pattern, over and over.
void Repeat(char* begin, uint64_t size, std::string_view pattern);

// Repeats a word so that it stands at each multiple of four in the address space.
void FillWords(char* begin, uint64_t size, uint32_t word);

// The offset of the first byte that FillWords would change.
std::optional<uint64_t> FirstForeignByte(const char* begin, uint64_t size, uint32_t word);

void Poison(char* base, const Region& region);

// Transfers say exactly what they write. What a kernel or the host has written shows only as poison that is gone.
class Definedness {
 public:
  // Where data of unknown layout may have been written, a short run of poison is taken for padding.
  enum class Layout : uint8_t { kPlain, kPadded };

  // All is undefined, and no page is touched. `data` is page-aligned, and in a private mapping.
  Definedness(char* data, uint64_t size) : data_(data) { undefined_.Set({0, size}, State::kBlank); }

  // Puts the poison in place, before anything looks at the range.
  void Prepare(Range range);

  void Define(Range range) { undefined_.Erase(range); }
  void Undefine(Range range) { undefined_.Set(range, State::kBlank); }

  // Anything in a prepared range may be written from now on.
  void Expose(Range range, Layout layout);

  // For bytes that have been copied here from a prepared range.
  void CopyFrom(const Definedness& source, Range from, uint64_t to);

  // Nothing can have written any byte of it.
  bool IsUntouched(Range range) const;

  // The first run of undefined bytes in a prepared region.
  std::optional<Range> FirstUndefined(const Region& region) const;

  // Where a kernel seems to have counted up or down from poison: the first such word, if too many are for chance.
  std::optional<uint64_t> FirstSumWithPoison(const Region& region) const;

 private:
  enum class State : uint8_t { kBlank, kPoisoned, kExposedPlain, kExposedPadded };

  char* data_;
  IntervalMap<State> undefined_;
};

}  // namespace cltape::sim
