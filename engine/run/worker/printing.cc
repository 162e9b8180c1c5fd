// printf, as "printf format string" of OpenCL C has it.
#include <CL/cl_half.h>

#include <bit>
#include <cstdio>

#include "base/os/driver_output.h"
#include "base/text/parse.h"
#include "base/text/text.h"
#include "engine/run/worker/worker.h"

namespace cltape::engine {
namespace {

// A conversion, from its % to its letter.
struct Conversion {
  bool is_for_floats() const { return std::string_view("fFeEgGaA").find(letter) != std::string_view::npos; }

  std::string start = "%";  // With the flags, the width and the precision.
  uint32_t lanes = 1;
  std::string_view length;
  char letter = 0;
};

// Takes it from the text after the %. None if it is not valid.
std::optional<Conversion> TakeConversion(std::string_view& text) {
  constexpr size_t kLongestNumber = 5;
  const auto take = [&](std::string_view set, size_t most) {
    const std::string_view taken = text.substr(0, std::min(text.find_first_not_of(set), most));
    text.remove_prefix(taken.size());
    return taken;
  };
  Conversion conversion;
  conversion.start += take("-+ #0", text.size());
  conversion.start += take("0123456789", kLongestNumber);
  if (!take(".", 1).empty()) conversion.start.append(".").append(take("0123456789", kLongestNumber));
  if (!take("v", 1).empty()) conversion.lanes = WholeNumber(take("0123456789", 2)).value_or(0);
  conversion.length = take("hlzjt", 2);
  const std::string_view letter = take("diouxXfFeEgGaAcsp", 1);
  if (letter.empty() || conversion.lanes == 0) return {};
  conversion.letter = letter.front();
  return conversion;
}

template <typename Value>
std::string Printed(const std::string& format, Value value) {
  std::string text(std::snprintf(nullptr, 0, format.c_str(), value), '\0');
  std::snprintf(text.data(), text.size() + 1, format.c_str(), value);
  return text;
}

std::string PrintNumber(const Conversion& conversion, uint64_t bits, const PrintedValue& type) {
  const std::string& start = conversion.start;
  const char letter = conversion.letter;
  if (conversion.is_for_floats()) {
    return Printed(start + letter, type.size == 8   ? std::bit_cast<double>(bits)
                                   : type.size == 4 ? std::bit_cast<float>(static_cast<uint32_t>(bits))
                                                    : cl_half_to_float(bits));
  }
  if (letter == 'c') return Printed(start + letter, static_cast<int>(bits));
  if (letter == 'p') return Printed(start + 's', Format("{:#x}", bits).c_str());
  const std::string_view length = conversion.length;
  const uint32_t size = length == "hh"                                          ? 1
                        : length == "h"                                         ? 2
                        : length == "hl" || (length.empty() && type.lanes == 1) ? 4
                                                                                : 8;
  const uint32_t unused = 64 - 8 * std::min(size, type.size);
  if (letter == 'd' || letter == 'i') return Printed(start + "lld", static_cast<long long>(bits << unused) >> unused);
  return Printed(start + "ll" + letter, static_cast<unsigned long long>(bits << unused >> unused));
}

}  // namespace

std::optional<std::string_view> Worker::TextAt(uint64_t address) {
  const Target target = Search(address, 1);
  if (target.object == nullptr || target.object == &host_ ||
      static_cast<uint64_t>(target.offset) >= target.object->size)
    return {};
  return UpToNul({target.object->base + target.offset, target.object->size - target.offset});
}

uint32_t Worker::Print(uint32_t site, const char* arguments) {
  constexpr size_t kMostHeld = 1 << 16;
  const std::vector<PrintedValue>& types = sites_[site].printed;
  const auto lane_of = [&](size_t argument, size_t lane) {
    uint64_t bits = 0;
    std::memcpy(&bits, arguments + argument * kLargestValue + lane * types[argument].size, types[argument].size);
    return bits;
  };
  const auto fail = [&](const char* what) {
    Note({.kind = FindingKind::kOther, .by = Self(site), .detail = what});
    return UINT32_MAX;
  };
  const std::optional<std::string_view> format = TextAt(lane_of(0, 0));
  if (!format) return fail("its printf has no format");
  size_t next = 1;
  for (std::string_view rest = *format; !rest.empty();) {
    const size_t plain = rest.starts_with("%%") ? 1 : std::min(rest.find('%'), rest.size());
    printed_ += rest.substr(0, plain);
    rest.remove_prefix(rest.starts_with("%%") ? 2 : std::max<size_t>(plain, 1));
    if (plain != 0) continue;
    const std::optional<Conversion> conversion = TakeConversion(rest);
    if (!conversion) return fail("the format of its printf has a conversion that OpenCL C lacks");
    if (next == types.size()) return fail("its printf has too few arguments for the format");
    if (conversion->lanes != types[next].lanes)
      return fail("its printf has an argument with other lanes than the format");
    if (conversion->is_for_floats() != (types[next].kind == PrintedValue::Kind::kFloat))
      return fail("its printf has a float where the format has an integer, or the other way round");
    if (conversion->letter == 's') {
      const std::optional<std::string_view> text = TextAt(lane_of(next, 0));
      if (!text) return fail("its printf has no text for a %s");
      printed_ += Printed(conversion->start + 's', std::string(*text).c_str());
    }
    for (size_t lane = 0; lane < conversion->lanes && conversion->letter != 's'; ++lane)
      printed_.append(lane != 0 ? "," : "").append(PrintNumber(*conversion, lane_of(next, lane), types[next]));
    ++next;
  }
  if (printed_.size() > kMostHeld || scene_->kernel.for_debugger) FlushPrinted();
  return 0;
}

void Worker::FlushPrinted() {
  if (!printed_.empty()) PrintAsDriver(std::exchange(printed_, {}), PrintedBy::kWrite);
}

}  // namespace cltape::engine
