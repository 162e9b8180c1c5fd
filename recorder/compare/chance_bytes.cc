// The data's types are unknown, so it is taken as words of 4 bytes. Words that differ near each other form an array.
// Its period gives the size of an element, and the words at one place in each element are a *field*. How often a field
// is equal, and which values it takes, says which of its equal words vary too. A field that never differs stays
// checked, and so does an equal word among values that hardly ever repeat.
#include "recorder/compare/chance_bytes.h"

#include <algorithm>
#include <array>
#include <bit>
#include <chrono>
#include <cmath>
#include <map>
#include <optional>
#include <span>

#include "api/call/unset_fill.h"
#include "base/bytes/raw.h"

namespace cltape {
namespace {

using Words = std::span<const size_t>;  // The numbers of words that differ, in order.

// Whether 8 bytes look like a heap or stack address on x86-64 or AArch64 Linux, by their top bits.
bool IsAddress(uint64_t value) {
  const uint64_t top = value >> 44;
  return top == 0x5 || top == 0x7 || top == 0xa || top == 0xf;
}

template <typename Clock>
double SecondsOf() {
  return std::chrono::duration<double>(Clock::now().time_since_epoch()).count();
}

// Whether two numbers are what a clock, which shows `now` seconds, showed in the two runs that have just ended.
bool AreTimes(double first, double second, double now) {
  const double slack = std::min(60.0, now / 8);  // On a machine that has just started, any small number would be one.
  return second > first && std::ranges::any_of(std::array{1.0, 1e3, 1e6, 1e9}, [&](double unit) {
           return first >= unit && second <= (now + 1) * unit &&
                  now * unit - second <= 4 * (second - first) + slack * unit;
         });
}

// Calls visit(part) for the parts between those gaps that are too long for chance, going by the gaps around them.
template <typename Visit>
void ForEachArray(Words words, size_t step, const Visit& visit) {
  constexpr size_t kNeighbours = 32;
  constexpr double kChance = 1e-9;
  const auto equal_share = [&](size_t from, size_t to) {
    const size_t steps = (words[to] - words[from]) / step;
    return static_cast<double>(steps - (to - from) + 1) / static_cast<double>(steps + 2);
  };
  size_t first = 0;
  for (size_t i = 1; i < words.size(); ++i) {
    const size_t gap = (words[i] - words[i - 1]) / step - 1;
    if (gap == 0) continue;
    const size_t from = i - 1 - std::min(i - 1 - first, kNeighbours);
    const size_t to = std::min(i + kNeighbours, words.size() - 1);
    const double before = equal_share(from, i - 1);
    const double after = equal_share(i, to);
    // A side with few words says little, so the other decides.
    const size_t left = i - 1 - from;
    const size_t right = to - i;
    const double share = left > 2 * right ? before : right > 2 * left ? after : std::max(before, after);
    if (std::pow(share, gap) >= kChance) continue;
    visit(words.subspan(first, i - first));
    first = i;
  }
  if (first < words.size()) visit(words.subspan(first));
}

// The bits that it takes to say which `some` of `all` are meant.
double BitsToChoose(size_t some, size_t all) {
  if (some == 0 || some == all) return 0;
  const double share = static_cast<double>(some) / static_cast<double>(all);
  return -static_cast<double>(all) * (share * std::log2(share) + (1 - share) * std::log2(1 - share));
}

// The number of words in an element: the one that gives the shortest description of which words differ.
size_t PeriodOf(Words words) {
  constexpr size_t kSample = 1024;
  constexpr size_t kLongestTried = 64;
  constexpr double kBitsForAnyPeriod = 4;
  words = words.first(std::min(words.size(), kSample));
  const size_t length = words.back() - words.front() + 1;
  if (length == words.size()) return 1;
  const auto bits = [&](size_t period) {
    std::vector<size_t> differing(period);
    for (const size_t word : words) ++differing[(word - words.front()) % period];
    double total = period == 1 ? 0 : kBitsForAnyPeriod + 2 * std::log2(period);
    for (size_t field = 0; field < period; ++field) {
      const size_t elements = (length - field + period - 1) / period;
      if (differing[field] != 0) total += BitsToChoose(differing[field], elements) + std::log2(elements) / 2 + 1;
    }
    return total + BitsToChoose(std::ranges::count(differing, 0U), period);
  };
  std::pair best{bits(1), size_t{1}};
  const auto consider = [&](size_t period) {
    if (2 * period < length) best = std::min(best, {bits(period), period});
  };
  for (size_t period = 2; period <= kLongestTried; ++period) consider(period);
  // Longer elements, such as an image's rows: from the first run of words to the second.
  consider(std::ranges::adjacent_find(words, [](size_t a, size_t b) { return b != a + 1; })[1] - words.front());
  return best.second;
}

// Calls visit(field) for each place in an element.
template <typename Visit>
void ForEachField(Words words, size_t period, const Visit& visit) {
  if (period == 1) return visit(words);
  std::map<size_t, std::vector<size_t>> fields;
  for (const size_t word : words) fields[word % period].push_back(word);
  for (const auto& [place, field] : fields) visit(field);
}

uint8_t ByteOf(uint32_t word, int byte) { return static_cast<uint8_t>(word >> (8 * byte)); }

// What the differing words of a field held.
class FieldValues {
 public:
  void Add(uint32_t first, uint32_t second) {
    ++count_;
    changed_bits_ |= first ^ second;
    last_ = second;
    for (int byte = 0; byte < 4; ++byte) {
      const uint8_t a = ByteOf(first, byte);
      const uint8_t b = ByteOf(second, byte);
      possible_bits_ |= ((1U << std::bit_width(static_cast<uint8_t>(a | b))) - 1) << (8 * byte);
      if (std::abs(a - b) > INT8_MAX) ++(a < b ? leaps_up_ : leaps_down_)[byte];
    }
  }

  bool CouldBe(uint32_t value) const { return (value & ~possible_bits_) == 0; }

  // A few words with large values are more likely the members of a struct, and are hardly ever equal by chance.
  bool IsArray() const {
    constexpr size_t kFew = 8;
    constexpr int kSmallBits = 14;
    return count_ >= kFew || AreBools() || (count_ > 1 && std::popcount(possible_bits_) <= kSmallBits);
  }

  // How often a word is equal by chance, if none was seen to be.
  double LeastChance() const {
    return std::min(std::ldexp(1.0, -std::popcount(changed_bits_)), 3 / static_cast<double>(count_ + 3));
  }

  // Those of a word that belong to the value.
  Range Bytes() const {
    constexpr size_t kMany = 32;
    if (changed_bits_ == 0) return {0, kWordSize};
    const int low = std::countr_zero(changed_bits_) / 8;
    const int high = (31 - std::countl_zero(changed_bits_)) / 8;
    // A number varies from its lowest bits that are in use. Otherwise it is padding, or a member after a short one.
    const bool follows_member = (possible_bits_ & ((1U << (8 * low)) - 1)) != 0;
    const bool like_padding = count_ == 1 && !AreBools() && ByteOf(last_, low) == ByteOf(last_, high);
    if (follows_member && (like_padding || count_ >= kMany)) return {uint64_t(low), uint64_t(high - low + 1)};
    // It could carry into the next byte, unless this one has run through all its values and never did.
    const bool ends = count_ >= kMany && std::min(leaps_up_[high], leaps_down_[high]) >= count_ / 16;
    return {0, ends ? uint64_t(high + 1) : kWordSize};
  }

 private:
  bool AreBools() const { return (possible_bits_ & 0xfefefefe) == 0; }

  size_t count_ = 0;
  uint32_t changed_bits_ = 0;
  uint32_t possible_bits_ = 0;
  uint32_t last_ = 0;
  std::array<size_t, 4> leaps_up_ = {};
  std::array<size_t, 4> leaps_down_ = {};
};

// How often the differing words of a field repeat a value, which shows whether chance can explain an equal word.
class Repeats {
 public:
  Repeats(std::string_view first, std::string_view second, Words field) {
    // Repeats grow with the square of a sample's size, so one of this size shows enough of them.
    const auto stride = std::max<size_t>(1, static_cast<size_t>(std::sqrt(field.size())) / 64);
    std::vector<uint32_t> steps;
    for (size_t i = 0; i < field.size(); i += stride) {
      const auto a = ValueIn<uint32_t>(first, field[i] * kWordSize);
      const auto b = ValueIn<uint32_t>(second, field[i] * kWordSize);
      values_.insert(values_.end(), {a, b});
      steps.push_back(b - a);
    }
    std::ranges::sort(values_);
    std::ranges::sort(steps);
    many_ = steps.size() >= kMany;
    // With so many repeats, the whole field has an equal word by chance in one pair of runs out of 500.
    const size_t few = steps.size() * steps.size() / (250 * field.size());
    // A value that occurs more often is a favourite, such as 0 in sparse data, and says nothing about the others.
    size_t twice = 0;
    for (auto run = values_.begin(); run != values_.end();) {
      const auto end = std::upper_bound(run, values_.end(), *run);
      twice += end - run == 2 ? 1 : 0;
      run = end;
    }
    // Noise on a slope repeats no value, but the steps from one run to the other.
    wide_ = twice <= few && std::ranges::unique(steps).size() <= few;
  }

  // For a word that has this value in both runs.
  bool RuleOutChance(uint32_t value) const {
    constexpr uint32_t kLowBytes = 0xffffff;
    constexpr uint32_t kLargestCount = 0xffff;
    if (!many_) return wide_ && value != 0 && value <= kLargestCount && !HasAny(1, kLowBytes / 16);
    return wide_ ? !HasAny(value, value) : !HasAny(value & ~kLowBytes, value | kLowBytes);
  }

 private:
  static constexpr size_t kMany = 48;  // Fewer values can be from a small set, and still not repeat.

  bool HasAny(uint32_t least, uint32_t most) const {
    const auto found = std::ranges::lower_bound(values_, least);
    return found != values_.end() && *found <= most;
  }

  std::vector<uint32_t> values_;  // Of both runs, sorted.
  bool many_ = false;
  bool wide_ = false;
};

class ChanceFinder {
 public:
  ChanceFinder(std::string_view first, std::string_view second) : first_(first), second_(second) {}

  Ranges Find(const Ranges& differing, size_t period) && {
    std::vector<size_t> words;
    for (const Range range : Subtract(differing, MarkFills(differing))) {
      for (size_t word = range.offset / kWordSize; word * kWordSize < range.end(); ++word) {
        if (words.empty() || words.back() != word) words.push_back(word);
      }
    }
    MarkAddresses(words);
    if (period != 0) {
      ForEachField(words, period,
                   [&](Words field) { ForEachArray(field, period, [&](Words array) { MarkField(array, period); }); });
    } else {
      ForEachArray(words, 1, [&](Words array) {
        const size_t found = PeriodOf(array);
        ForEachField(array, found, [&](Words field) { MarkField(field, found); });
      });
    }
    marked_.insert(marked_.end(), differing.begin(), differing.end());
    return Normalized(std::move(marked_));
  }

 private:
  void Mark(Range range) {
    range = Intersection(range, {0, first_.size()});
    if (marked_.empty() || marked_.back().end() != range.offset) return marked_.push_back(range);
    marked_.back().size += range.size;
  }

  // Poison, and padding that one byte fills, end where the fill does. Returns them: they are no numbers.
  Ranges MarkFills(const Ranges& differing) {
    constexpr uint64_t kShortest = 3;
    const auto is_number = [](uint8_t byte) { return byte <= 1 || byte == UINT8_MAX; };  // Bools, or a sign.
    const auto is_fill = [](std::string_view bytes) { return bytes.find_first_not_of(bytes[0]) == bytes.npos; };
    Ranges fills;
    const std::string poison(kShortest, static_cast<char>(kPoison));
    for (size_t at = second_.find(poison); at != second_.npos; at = second_.find(poison, fills.back().end())) {
      fills.push_back({at, std::min(second_.find_first_not_of(poison[0], at), second_.size()) - at});
    }
    std::erase_if(fills, [&](Range fill) {
      return first_.substr(fill.offset, fill.size) == second_.substr(fill.offset, fill.size);
    });
    for (const Range range : differing) {
      const std::string_view a = first_.substr(range.offset, range.size);
      const std::string_view b = second_.substr(range.offset, range.size);
      if (range.size >= kShortest && is_fill(a) && is_fill(b) && !(is_number(a[0]) && is_number(b[0])))
        fills.push_back(range);
    }
    marked_ = Normalized(std::move(fills));
    return marked_;
  }

  // Whether the 8 bytes that start with this word pass `test`, which gets their value in each run.
  template <typename Test>
  bool StartsPair(size_t word, const Test& test) const {
    const size_t offset = word * kWordSize;
    return offset % sizeof(uint64_t) == 0 && offset + sizeof(uint64_t) <= first_.size() &&
           test(ValueIn(first_, offset), ValueIn(second_, offset));
  }

  // The high half of an address or a time is the same in two runs, and not on another day or machine.
  void MarkAddresses(Words words) {
    const auto are_addresses = [](uint64_t a, uint64_t b) { return IsAddress(a) && IsAddress(b); };
    for (const size_t word : words) {
      if (StartsPair(word, are_addresses)) Mark({word * kWordSize, sizeof(uint64_t)});
    }
  }

  void MarkTimes(Words field, size_t period) {
    const auto are_times = [&](uint64_t a, uint64_t b) {
      return std::ranges::any_of(clocks_, [&](double now) {
        // With a high half of 0 it can as well be a time in 4 bytes, and the next member.
        return (b > UINT32_MAX && AreTimes(static_cast<double>(a), static_cast<double>(b), now)) ||
               AreTimes(std::bit_cast<double>(a), std::bit_cast<double>(b), now);
      });
    };
    const auto is_time = [&](size_t word) { return StartsPair(word, are_times); };
    // Of many elements, each with a random member before its index, one may read as a time by chance. A real time
    // is in most of the elements, or stands before or after them.
    constexpr size_t kMany = 8;
    const bool by_chance = period > 1 && field.size() >= kMany &&
                           2 * static_cast<size_t>(std::ranges::count_if(field, is_time)) < field.size();
    for (const size_t word : field) {
      const bool at_an_end = word == field.front() || word == field.back();
      if ((at_an_end || !by_chance) && is_time(word)) Mark({word * kWordSize, sizeof(uint64_t)});
    }
  }

  // How many elements before the first difference, or after the last, may be equal by chance.
  static size_t MarginOf(Words field, size_t period, const FieldValues& values) {
    constexpr double kChance = 1e-5;
    constexpr size_t kManyGaps = 8;
    const size_t elements = (field.back() - field.front()) / period + 1;
    const size_t equal = elements - field.size();
    const double share = equal == 0 ? 0 : static_cast<double>(equal + 1) / static_cast<double>(elements + 1);
    const auto margin = static_cast<size_t>(std::log(kChance) / std::log(std::max(share, values.LeastChance())));
    // Neighbours that are equal together, such as a vector's lanes, make for longer gaps than that.
    size_t gaps = 0;
    size_t longest = 0;
    for (size_t i = 1; i < field.size(); ++i) {
      const size_t gap = (field[i] - field[i - 1]) / period - 1;
      gaps += gap != 0 ? 1 : 0;
      longest = std::max(longest, gap);
    }
    return std::max(margin, gaps >= kManyGaps ? 2 * longest : 0);
  }

  void MarkField(Words field, size_t period) {
    MarkTimes(field, period);
    FieldValues values;
    for (const size_t word : field) values.Add(WordAt(first_, word), WordAt(second_, word));
    const Range bytes = values.Bytes();
    const auto mark = [&](size_t word) { Mark({word * kWordSize + bytes.offset, bytes.size}); };
    if (!values.IsArray()) return void(std::ranges::for_each(field, mark));
    std::optional<Repeats> repeats;
    const auto is_constant = [&](size_t word) {
      if (WordAt(first_, word) != WordAt(second_, word)) return false;
      if (!repeats) repeats.emplace(first_, second_, field);
      return repeats->RuleOutChance(WordAt(first_, word));
    };
    // A word before the start has wrapped around, and so is past the end.
    const auto mark_if_alike = [&](size_t word) {
      const bool alike =
          word <= (first_.size() - 1) / kWordSize && values.CouldBe(WordAt(first_, word)) && !is_constant(word);
      if (alike) mark(word);
      return alike;
    };
    for (size_t word = field.front(); word <= field.back(); word += period) mark_if_alike(word);
    const size_t margin = MarginOf(field, period, values);
    for (size_t i = 1; i <= margin && mark_if_alike(field.back() + i * period); ++i) {
    }
    for (size_t i = 1; i <= margin && mark_if_alike(field.front() - i * period); ++i) {
    }
  }

  static uint32_t WordAt(std::string_view bytes, size_t word) { return ValueIn<uint32_t>(bytes, word * kWordSize); }

  std::string_view first_;
  std::string_view second_;
  std::array<double, 2> clocks_ = {SecondsOf<std::chrono::system_clock>(), SecondsOf<std::chrono::steady_clock>()};
  Ranges marked_;
};

}  // namespace

Ranges WithChanceBytes(std::string_view first, std::string_view second, const Ranges& differing, size_t element_size) {
  return ChanceFinder(first, second).Find(differing, element_size / kWordSize);
}

}  // namespace cltape
