#include "engine/run/shadow/poison.h"

#include <algorithm>
#include <cstring>

#include "base/os/memory/pages.h"

namespace cltape::engine {
namespace {

char ByteOfWord(const char* at, uint32_t word) {
  return reinterpret_cast<const char*>(&word)[reinterpret_cast<uintptr_t>(at) % sizeof word];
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

void PoisonPages(char* begin, uint64_t size) {
  constexpr uint64_t kMiB = uint64_t{1} << 20;
  uint64_t done = 0;
  if (size >= 8 * kMiB) {
    done = -reinterpret_cast<uintptr_t>(begin) % PageSize();
    FillWords(begin, done, kPoisonWord);
    const uint64_t tile = std::clamp(size / 16 / kMiB, uint64_t{1}, uint64_t{8}) * kMiB;
    const std::vector<uint32_t> words(tile / sizeof kPoisonWord, kPoisonWord);
    done += TilePages(begin + done, size - done, {reinterpret_cast<const char*>(words.data()), tile});
  }
  FillWords(begin + done, size - done, kPoisonWord);
}

}  // namespace cltape::engine
