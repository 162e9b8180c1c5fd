#include "dropin/launch/setting_values.h"

#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <cmath>

#include "base/os/signals.h"
#include "base/text/parse.h"
#include "base/text/text.h"
#include "cltape/version_limit.h"
#include "trace/write/trace_writer.h"

namespace cltape::setting {

void WithName(std::string_view name, const std::function<void()>& parse) {
  try {
    parse();
  } catch (const Error& error) {
    throw Error(Format("{}: {}", name, error.what()));
  }
}

size_t ReadChoice(std::string_view text, Texts names) {
  if (const auto found = std::ranges::find(names, text); found != names.end()) return found - names.begin();
  const std::string last = names.back();
  names.pop_back();
  throw BadValue(Format("{} is neither {} nor {}", Quote(text), Join(names, ", "), last),
                 Format("{} or {}", Join(names, ", "), last));
}

void ReadValue(std::string_view text, uint64_t& to) {
  const std::optional<uint64_t> number = WholeNumber(text);
  if (!number) throw BadValue(Quote(text) + " is not a whole number of at most 64 bits", "a whole number");
  to = *number;
}

void ReadValue(std::string_view text, double& to) {
  to = WholeNumber<double>(text).value_or(-1);
  if (!std::isfinite(to) || to < 0)
    throw BadValue(Quote(text) + " is not a number of at least 0, such as 1e-5", "a number of at least 0");
}

void ReadValue(std::string_view text, std::chrono::milliseconds& to) {
  constexpr double kYear = 365.0 * 24 * 3600;
  const double seconds = WholeNumber<double>(text).value_or(0);
  if (!(seconds > 0 && seconds <= kYear)) {
    throw BadValue(Quote(text) + " is not a time in seconds", "a positive number of seconds");
  }
  to = std::chrono::milliseconds(std::max<int64_t>(1, std::llround(seconds * 1000)));
}

void ReadCount(std::string_view text, uint64_t& to) {
  to = WholeNumber(text).value_or(0);
  if (to == 0) throw Error(Quote(text) + " is not a whole number above 0");
}

void ReadNames(std::string_view text, Texts& to) {
  for (size_t end = 0; !text.empty(); text.remove_prefix(std::min(end + 1, text.size()))) {
    end = std::min(text.find(','), text.size());
    if (end == 0) throw Error("a name is empty");
    to.emplace_back(text.substr(0, end));
  }
}

void ReadVersion(std::string_view text, std::string& to) {
  ParseOpenClVersion(text);
  to = text;
}

void ReadTraceSize(std::string_view text, std::optional<uint64_t>& to) {
  const size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const std::optional<uint64_t> number = WholeNumber(text.substr(0, digits));
  const std::string unit = boost::to_upper_copy(std::string(text.substr(digits)), std::locale::classic());
  std::optional<int> shift = unit.empty() || unit == "B" ? std::optional(0) : std::nullopt;
  for (int bits = 10; const std::string letter : {"K", "M", "G", "T"}) {
    if (unit == letter || unit == letter + "B" || unit == letter + "IB") shift = bits;
    bits += 10;
  }
  if (!number || !shift || *number > UINT64_MAX >> *shift) {
    throw Error(Format("{} is not a size such as 500000, 64K, 500M or 2G", Quote(text)));
  }
  to = *number << *shift;
  if (*to < kSmallestMaxSize) throw Error(Format("a trace needs at least {}", ByteSize(kSmallestMaxSize)));
}

void ReadStartAt(std::string_view text, RecordOptions& to) {
  const std::string name = boost::to_upper_copy(std::string(text), std::locale::classic());
  to.start_at_launch = WholeNumber(text).value_or(0);
  if (name == "SIGUSR1" || name == "USR1") to.start_at_signal = kUserSignals[0];
  if (name == "SIGUSR2" || name == "USR2") to.start_at_signal = kUserSignals[1];
  if (to.start_at_launch != 0 || to.start_at_signal != 0) return;
  throw Error(Format("{} is neither the number of a launch, from 1, nor SIGUSR1 or SIGUSR2", Quote(text)));
}

Texts WriteValue(double number) { return {Format("{}", number)}; }

Texts WriteValue(std::chrono::milliseconds time) { return {Format("{}", std::chrono::duration<double>(time).count())}; }

Texts WriteValue(const std::vector<Fault>& faults) {
  Texts texts(faults.size());
  std::ranges::transform(faults, texts.begin(), [](const Fault& fault) { return ToString(fault); });
  return texts;
}

}  // namespace cltape::setting
