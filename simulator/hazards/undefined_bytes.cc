#include "simulator/hazards/undefined_bytes.h"

#include <algorithm>
#include <cstring>
#include <string>

#include "base/os/memory/pages.h"

namespace cltape::sim {
namespace {

constexpr uint64_t kMiB = uint64_t{1} << 20;

char ByteOfWord(const char* at, uint32_t word) {
  return reinterpret_cast<const char*>(&word)[reinterpret_cast<uintptr_t>(at) % sizeof word];
}

// Poisons pages so that each takes up room only once it is written. Returns how much of the range that covered.
uint64_t TilePoison(char* begin, uint64_t size) {
  const uint64_t tile = std::clamp(size / 16 / kMiB, uint64_t{1}, uint64_t{8}) * kMiB;
  const std::vector<uint32_t> words(tile / sizeof kPoisonWord, kPoisonWord);
  return TilePages(begin, size, {reinterpret_cast<const char*>(words.data()), tile});
}

// The first run of whole poison words that is at least `least` bytes long.
std::optional<Range> FindPoison(const char* data, Range range, uint64_t least) {
  const auto* words = reinterpret_cast<const uint32_t*>(data);
  const uint32_t* end = words + range.end() / 4;
  for (const uint32_t* at = words + (range.offset + 3) / 4; at < end;) {
    const uint32_t* first = std::find(at, end, kPoisonWord);
    at = std::find_if(first, end, [](uint32_t word) { return word != kPoisonWord; });
    const Range run = {static_cast<uint64_t>(first - words) * 4, static_cast<uint64_t>(at - first) * 4};
    if (run.size >= least) return run;
  }
  return std::nullopt;
}

}  // namespace

void Repeat(char* begin, uint64_t size, std::string_view pattern) {
  for (uint64_t done = pattern.copy(begin, size); done < size; done *= 2) {
    std::memcpy(begin + done, begin, std::min(done, size - done));
  }
}

void FillWords(char* begin, uint64_t size, uint32_t word) {
  std::array<char, sizeof word> pattern{};
  for (size_t at = 0; at < pattern.size(); ++at) pattern[at] = ByteOfWord(begin + at, word);
  Repeat(begin, size, {pattern.data(), pattern.size()});
}

std::optional<uint64_t> FirstForeignByte(const char* begin, uint64_t size, uint32_t word) {
  const bool repeats = size > sizeof word && std::memcmp(begin, begin + sizeof word, size - sizeof word) == 0;
  for (uint64_t at = 0; at < (repeats ? sizeof word : size); ++at) {
    if (begin[at] != ByteOfWord(begin + at, word)) return at;
  }
  return std::nullopt;
}

void Poison(char* base, const Region& region) {
  region.ForEachRun({0, region.size()},
                    [&](uint64_t offset, uint64_t, uint64_t size) { FillWords(base + offset, size, kPoisonWord); });
}

void Definedness::Prepare(Range range) {
  for (auto [part, state] : undefined_.Within(range)) {
    if (state != State::kBlank) continue;
    undefined_.Set(part, State::kPoisoned);
    if (part.size >= 8 * kMiB) {
      const uint64_t head = -part.offset % PageSize();
      FillWords(data_ + part.offset, head, kPoisonWord);
      const uint64_t done = head + TilePoison(data_ + part.offset + head, part.size - head);
      part = {part.offset + done, part.size - done};
    }
    FillWords(data_ + part.offset, part.size, kPoisonWord);
  }
}

void Definedness::Expose(Range range, Layout layout) {
  const State exposed = layout == Layout::kPlain ? State::kExposedPlain : State::kExposedPadded;
  for (const auto& [part, state] : undefined_.Within(range)) {
    if (state < exposed) undefined_.Set(part, exposed);
  }
}

void Definedness::CopyFrom(const Definedness& source, Range from, uint64_t to) {
  const auto runs = source.undefined_.Within(from);
  Define({to, from.size});
  for (const auto& [part, state] : runs) undefined_.Set({to + part.offset - from.offset, part.size}, state);
}

bool Definedness::IsUntouched(Range range) const {
  uint64_t untouched = 0;
  for (const auto& [part, state] : undefined_.Within(range)) untouched += state <= State::kPoisoned ? part.size : 0;
  return untouched == range.size;
}

std::optional<Range> Definedness::FirstUndefined(const Region& region) const {
  constexpr uint64_t kLongestPadding = 60;  // Before a float16.
  // Any 32 bits turn up in enough random data, so one word alone counts only in a short read, or at an end.
  constexpr uint64_t kShortRead = uint64_t{256} << 10;
  std::optional<Range> first;
  bool certain = false;
  if (undefined_.empty()) return first;
  const Range span = region.span();
  region.ForEachRun({0, region.size()}, [&](uint64_t offset, uint64_t, uint64_t size) {
    if (certain) return;
    for (auto [part, state] : undefined_.Within({offset, size})) {
      while (!certain) {
        const bool exact = state <= State::kPoisoned;
        const std::optional<Range> run =
            exact ? part : FindPoison(data_, part, state == State::kExposedPlain ? 4 : kLongestPadding + 4);
        if (!run) break;
        certain = exact || first || run->size > 4 || region.size() <= kShortRead || run->offset == span.offset ||
                  run->end() == span.end();
        if (!first) first = run;
        part = {run->end(), part.end() - run->end()};
      }
    }
  });
  return certain ? first : std::nullopt;
}

std::optional<uint64_t> Definedness::FirstSumWithPoison(const Region& region) const {
  constexpr uint32_t kReach = 1 << 17;  // INT_MAX and the usual NaNs are further off. One random word in 16,384 is not.
  constexpr uint64_t kWordsForEachSum = 16;
  const auto is_sum = [](uint32_t word) { return word != kPoisonWord && word - (kPoisonWord - kReach) < 2 * kReach; };
  const auto* words = reinterpret_cast<const uint32_t*>(data_);
  std::optional<uint64_t> first;
  uint64_t sums = 0;
  uint64_t all = 0;
  if (undefined_.empty()) return first;
  region.ForEachRun({0, region.size()}, [&](uint64_t offset, uint64_t, uint64_t size) {
    for (const auto& [part, state] : undefined_.Within({offset, size})) {
      if (state != State::kExposedPlain) continue;  // A small field beside its padding looks the same.
      const uint32_t* begin = words + (part.offset + 3) / 4;
      const uint32_t* end = std::max(begin, words + part.end() / 4);
      all += end - begin;
      sums += std::count_if(begin, end, is_sum);
      if (!first && sums != 0) first = (std::find_if(begin, end, is_sum) - words) * 4;
    }
  });
  return sums * kWordsForEachSum >= all ? first : std::nullopt;
}

}  // namespace cltape::sim
