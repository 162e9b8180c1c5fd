#include "analysis/rerun/rerun_lines.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <compare>
#include <cstdlib>
#include <limits>
#include <list>
#include <map>
#include <set>
#include <utility>

namespace cltape::rerun {
namespace {

struct PrintedNumber {
  std::string_view text;
  double value = 0;
  double unit = 0;  // Of its last digit.
  bool is_float = false;
};

struct PrintedLine {
  std::string_view text;
  std::string shape;  // The text with a line break for each number, and "%p" for each address.
  std::vector<PrintedNumber> numbers;
};

using PrintedList = std::vector<PrintedLine>;

bool IsLetterOrDigit(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0; }

// The one that starts `rest`, which a null character follows somewhere. Its text is empty if there is none.
PrintedNumber NumberAt(std::string_view rest) {
  if (std::string_view("+-0123456789nNiI").find(rest[0]) == rest.npos) return {};
  char* end = nullptr;
  const double value = std::strtod(rest.data(), &end);
  const std::string_view text = rest.substr(0, end - rest.data());
  if (text.empty() || text.ends_with('.')) return {text.substr(0, text.size() - 1), value, 1};
  const bool in_word = IsLetterOrDigit(*end);
  if (text.find_first_of("nN") != text.npos) return in_word ? PrintedNumber{} : PrintedNumber{text, value, 0, true};
  const bool hexadecimal = text.find_first_of("xX") != text.npos;
  const size_t exponent = std::min(text.find_first_of(hexadecimal ? "pP" : "eE"), text.size());
  const size_t point = text.find('.');
  // "12e4" is from a %x, since printf gives an exponent its sign.
  const bool scaled = text.find_first_of("+-", exponent) != text.npos;
  if (!std::isfinite(value) || (point == text.npos && !scaled)) return {text, value, 1};
  const double decimals = point == text.npos ? 0 : static_cast<double>(exponent - point - 1);
  const double power = scaled ? static_cast<double>(std::strtol(&text[exponent + 1], nullptr, 10)) : 0;
  return {text, value, hexadecimal ? 0 : std::pow(10.0, power - decimals), true};
}

std::weak_ordering OrderOf(const PrintedNumber& a, const PrintedNumber& b) {
  if (std::isnan(a.value) || std::isnan(b.value)) return std::isnan(a.value) <=> std::isnan(b.value);
  if (a.value == b.value && std::isinf(a.value)) return std::weak_ordering::equivalent;
  if (a.value == b.value) return a.text <=> b.text;
  return a.value < b.value ? std::weak_ordering::less : std::weak_ordering::greater;
}

class LineMatcher {
 public:
  LineMatcher(const Formats& formats, Tolerance tolerance) : formats_(formats), tolerance_(tolerance) {}

  PrintedLines Compare(const std::string& recorded, const std::string& now, bool cut_short) && {
    std::array<PrintedList, 2> sides = {Split(recorded), Split(now)};
    result_.compared = sides[0].size();
    if (recorded == now) return result_;
    for (auto& [key, group] : Grouped(std::move(sides))) Match(group[0], group[1]);
    if (!cut_short || !missing_.empty()) {
      Conclude();
    } else {
      result_.beyond_recording = added_.size();
    }
    return result_;
  }

 private:
  bool lenient() const { return tolerance_.ulp != 0 || tolerance_.relative > 0; }

  PrintedList Split(std::string_view text) {
    PrintedList lines;
    while (!text.empty()) {
      const std::string_view line = text.substr(0, text.find('\n'));
      text.remove_prefix(std::min(line.size() + 1, text.size()));
      formats_.CanPrint(line) ? lines.push_back(Parse(line)) : void(++result_.of_drivers);
    }
    return lines;
  }

  PrintedLine Parse(std::string_view text) const {
    PrintedLine line{text, {}, {}};
    const auto add_field = [&](std::string_view mark, bool any_width) {
      while (any_width && line.shape.ends_with(' ')) line.shape.pop_back();
      line.shape += mark;
    };
    for (std::string_view rest = text; !rest.empty();) {
      const PrintedNumber number = NumberAt(rest);
      const bool is_address = number.text.starts_with("0x") && !number.is_float;
      const std::string_view field = rest.starts_with("(nil)") ? rest.substr(0, 5) : number.text;
      if (field.empty()) {
        line.shape += rest[0];
      } else if (number.text.empty() || (is_address && formats_.IsAddress(field.size() - 2))) {
        add_field("%p", true);
      } else {
        add_field("\n", lenient() || std::isnan(number.value));
        line.numbers.push_back(number);
      }
      rest.remove_prefix(std::max<size_t>(field.size(), 1));
    }
    return line;
  }

  // Lines that are the same but for their floats. %g prints some floats as integers, so any line can show a place
  // to be a float's.
  static std::map<std::string, std::array<PrintedList, 2>> Grouped(std::array<PrintedList, 2> sides) {
    std::map<std::string, std::set<size_t>> floats;
    for (const PrintedList& side : sides) {
      for (const PrintedLine& line : side) {
        for (size_t i = 0; i < line.numbers.size(); ++i) {
          if (line.numbers[i].is_float) floats[line.shape].insert(i);
        }
      }
    }
    std::map<std::string, std::array<PrintedList, 2>> groups;
    for (size_t side = 0; side < sides.size(); ++side) {
      for (PrintedLine& line : sides[side]) {
        const std::set<size_t>& places = floats[line.shape];
        std::string key = std::to_string(line.numbers.size()) + ' ' + line.shape;
        const std::vector<PrintedNumber> numbers = std::exchange(line.numbers, {});
        for (size_t i = 0; i < numbers.size(); ++i) {
          places.contains(i) ? line.numbers.push_back(numbers[i]) : void(key.append(" ").append(numbers[i].text));
        }
        groups[key][side].push_back(std::move(line));
      }
    }
    return groups;
  }

  bool Agree(const PrintedNumber& was, const PrintedNumber& is) const {
    if (was.text == is.text || std::isnan(was.value) || std::isnan(is.value)) return std::is_eq(OrderOf(was, is));
    if (!was.is_float && !is.is_float) return false;
    if (!std::isfinite(was.value) || !std::isfinite(is.value)) return was.value == is.value;
    if (!lenient()) return false;
    const double size = std::abs(was.value);
    // The least difference can change the last digit. %g has six, unless it is told otherwise.
    const double unit = std::min({was.unit, is.unit, formats_.drops_zeros() ? size * 1e-5 : was.unit});
    const bool single =
        size <= std::numeric_limits<float>::max() && std::abs(static_cast<float>(size) - size) <= was.unit / 2;
    int power = 0;
    std::frexp(size, &power);
    const double ulp = size == 0 ? 0 : std::ldexp(1.0, power - (single ? 24 : 53));
    const double allowed =
        std::max(static_cast<double>(tolerance_.ulp) * ulp, tolerance_.relative * std::max(1.0, size));
    return std::abs(was.value - is.value) <= allowed + 1.01 * unit;
  }

  // In the order of their floats, a line's partner is among the next few.
  void Match(PrintedList& recorded, PrintedList& now) {
    constexpr int kMostTries = 256;
    const auto less = [](const PrintedLine& a, const PrintedLine& b) {
      return std::is_lt(std::lexicographical_compare_three_way(a.numbers.begin(), a.numbers.end(), b.numbers.begin(),
                                                               b.numbers.end(), OrderOf));
    };
    const auto agree = [&](const PrintedNumber& a, const PrintedNumber& b) { return Agree(a, b); };
    std::ranges::sort(recorded, less);
    std::ranges::sort(now, less);
    std::list<PrintedLine> left(std::make_move_iterator(now.begin()), std::make_move_iterator(now.end()));
    for (PrintedLine& line : recorded) {
      while (!left.empty() && less(left.front(), line) &&
             !(lenient() && Agree(line.numbers[0], left.front().numbers[0]))) {
        added_.push_back(std::move(left.front()));
        left.pop_front();
      }
      auto partner = left.begin();
      int tries = lenient() ? kMostTries : 1;
      for (; tries > 0 && partner != left.end() && !std::ranges::equal(line.numbers, partner->numbers, agree); --tries)
        ++partner;
      if (tries == 0 || partner == left.end()) {
        missing_.push_back(std::move(line));
        continue;
      }
      result_.tolerated += less(line, *partner) || less(*partner, line) ? 1 : 0;
      left.erase(partner);
    }
    std::ranges::move(left, std::back_inserter(added_));
  }

  void Conclude() {
    std::map<char, int64_t> surplus;
    for (const PrintedLine& line : missing_) std::ranges::for_each(line.text, [&](char c) { ++surplus[c]; });
    for (const PrintedLine& line : added_) std::ranges::for_each(line.text, [&](char c) { --surplus[c]; });
    if (formats_.shares_lines() && std::ranges::all_of(surplus, [](const auto& one) { return one.second == 0; })) {
      result_.shuffled = missing_.size();
      return;
    }
    result_.missing = missing_.size();
    result_.added = added_.size();
    const auto place = [](const PrintedLine& line) { return line.text.data(); };
    const auto was = std::ranges::min_element(missing_, {}, place);
    if (was != missing_.end()) result_.first_missing = was->text;
    // The one that is most like it: the longest common start.
    const std::string_view model = was != missing_.end() ? was->text : "";
    const auto is = std::ranges::min_element(added_, {}, [&](const PrintedLine& line) {
      return std::pair(model.end() - std::ranges::mismatch(model, line.text).in1, place(line));
    });
    if (is != added_.end()) result_.first_added = is->text;
  }

  const Formats& formats_;
  const Tolerance tolerance_;
  PrintedLines result_;
  PrintedList missing_;
  PrintedList added_;
};

}  // namespace

PrintedLines CompareLines(std::string_view recorded, std::string_view now, const Formats& formats, Tolerance tolerance,
                          bool cut_short) {
  return LineMatcher(formats, tolerance).Compare(std::string(recorded), std::string(now), cut_short);
}

}  // namespace cltape::rerun
