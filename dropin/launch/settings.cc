#include "dropin/launch/settings.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <csignal>
#include <cstdlib>
#include <span>

#include "base/text/text.h"
#include "cltape/error.h"
#include "cltape/fault.h"
#include "cltape/version_limit.h"
#include "trace/write/trace_writer.h"

namespace cltape {
namespace {

using Stall = std::optional<std::chrono::milliseconds>;

constexpr const char* kReportVariable = "CLTAPE_REPORT";

// In the order of the enums. The first is the default.
constexpr std::array<std::string_view, 3> kBackendNames = {"real", "stub", "sim"};
constexpr std::array<std::string_view, 2> kKernelsNames = {"pocl", "oclgrind"};

// The table of settings.
template <typename Self, typename Visit>
void ForEachSetting(Self& settings, Visit visit) {
  visit("CLTAPE_BACKEND", settings.backend);
  visit("CLTAPE_DRIVER", settings.driver);
  visit("CLTAPE_RECORD", settings.record);
  visit("CLTAPE_REPLAY", settings.replay);
  visit("CLTAPE_LOG", settings.log);
  visit("CLTAPE_IGNORE", settings.ignore);
  visit("CLTAPE_STALL", settings.stall);
  visit("CLTAPE_TIMING", settings.timing);
  visit("CLTAPE_FROM_SOURCE", settings.from_source);
  visit("CLTAPE_PASSTHROUGH", settings.passthrough);
  visit("CLTAPE_SNAPSHOTS", settings.snapshots);
  visit("CLTAPE_SNAPSHOT_KERNELS", settings.snapshot_kernels);
  visit("CLTAPE_NO_DATA", settings.no_data);
  visit("CLTAPE_MAX_SIZE", settings.max_size);
  visit("CLTAPE_START_AT", settings.start_at);
  visit("CLTAPE_LEAKS", settings.leaks);
  visit("CLTAPE_FAIL", settings.fail);
  visit("CLTAPE_MAX_VERSION", settings.max_version);
  visit("CLTAPE_BREAK", settings.breaks);
  visit("CLTAPE_DEVICE", settings.device);
  visit("CLTAPE_PICK", settings.pick);
  visit("CLTAPE_SEED", settings.seed);
  visit("CLTAPE_KERNELS", settings.kernels);
  visit("CLTAPE_ALL_EXTENSIONS", settings.all_extensions);
  visit("CLTAPE_RUN", settings.run);
  visit(kReportVariable, settings.report);
  visit("CLTAPE_RECORD_COMMAND", settings.record_command);
  visit("CLTAPE_POISON", settings.poison);
  visit("CLTAPE_SWEEP", settings.sweep);
}

template <typename Number>
std::optional<Number> ParseNumber(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

// A setting in a process that runs with raised privileges could load any library into it.
std::string_view ValueOf(const char* name) {
  const char* text = secure_getenv(name);
  return text != nullptr ? text : "";
}

class Reader {
 public:
  explicit Reader(const char* name) : name_(name), text_(ValueOf(name)) {}

  bool is_set() const { return !text_.empty(); }

  void Read(std::string& to) const { to = text_; }
  void Read(bool& to) const {
    Require(text_ == "0" || text_ == "1", "0 or 1");
    to = text_ == "1";
  }
  void Read(Settings::BackendKind& to) const { Choose(to, kBackendNames, "real, stub or sim"); }
  void Read(Settings::Kernels& to) const { Choose(to, kKernelsNames, "pocl or oclgrind"); }
  void Read(std::vector<std::string>& to) const {
    to.emplace_back();
    for (size_t at = 0; at < text_.size(); ++at) {
      if (text_[at] == ',') {
        to.emplace_back();
      } else {
        to.back() += text_[at] == '\\' && at + 1 < text_.size() ? text_[++at] : text_[at];
      }
    }
    std::erase(to, "");
  }
  void Read(Stall& to) const {
    to = ParseSeconds(text_);
    Require(to.has_value(), "a positive number of seconds");
  }
  void Read(std::optional<uint64_t>& to) const {
    to = ParseWholeNumber(text_);
    Require(to.has_value(), "a whole number");
  }

 private:
  template <typename Enum, typename Names>
  void Choose(Enum& to, const Names& names, std::string_view expected) const {
    const auto found = std::ranges::find(names, text_);
    Require(found != names.end(), expected);
    to = static_cast<Enum>(found - names.begin());
  }

  void Require(bool valid, std::string_view expected) const {
    if (!valid) throw Error(Format("{} is {}; it must be {}", name_, Quote(text_), expected));
  }

  std::string_view name_;
  std::string_view text_;
};

std::string Written(const std::string& text) { return text; }
std::string Written(bool on) { return on ? "1" : ""; }
std::string Chosen(size_t choice, std::span<const std::string_view> names) {
  return std::string(choice == 0 ? "" : names[choice]);
}
std::string Written(Settings::BackendKind kind) { return Chosen(static_cast<size_t>(kind), kBackendNames); }
std::string Written(Settings::Kernels kind) { return Chosen(static_cast<size_t>(kind), kKernelsNames); }
std::string Written(const std::vector<std::string>& list) {
  std::string text;
  for (const std::string& item : list) {
    if (!text.empty()) text += ',';
    for (const char c : item) text.append(c == ',' || c == '\\' ? 1 : 0, '\\') += c;
  }
  return text;
}
std::string Written(Stall time) { return time ? Format("{}", std::chrono::duration<double>(*time).count()) : ""; }
std::string Written(std::optional<uint64_t> number) { return number ? std::to_string(*number) : ""; }

std::string InCapitals(std::string_view text) {
  std::string capitals(text);
  for (char& c : capitals) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  return capitals;
}

void CheckConsistent(const Settings& settings) {
  WithName("CLTAPE_BREAK", [&] { BreaksOf(settings); });
  WithName("CLTAPE_FAIL", [&] { std::ranges::for_each(settings.fail, ParseFault); });
  if (!settings.max_version.empty()) WithName("CLTAPE_MAX_VERSION", [&] { ParseOpenClVersion(settings.max_version); });
  if (!settings.max_size.empty()) WithName("CLTAPE_MAX_SIZE", [&] { ParseMaxSize(settings.max_size); });
  if (!settings.start_at.empty()) WithName("CLTAPE_START_AT", [&] { ParseStartAt(settings.start_at); });
  const bool reads_memory = settings.snapshots || !settings.snapshot_kernels.empty() || !settings.start_at.empty();
  if (!settings.replay.empty() && !settings.record.empty() && reads_memory) {
    throw Error("snapshots and CLTAPE_START_AT read a device's memory, and under CLTAPE_REPLAY there is none");
  }
  if (!settings.replay.empty() && settings.backend != Settings::BackendKind::kReal) {
    throw Error(Format("CLTAPE_REPLAY and CLTAPE_BACKEND={} are both set; only one of them can answer the program",
                       Written(settings.backend)));
  }
  if (!settings.replay.empty() && settings.replay == settings.record) {
    throw Error(Format("CLTAPE_RECORD and CLTAPE_REPLAY both name {}; unset one of them", settings.record));
  }
}

}  // namespace

Settings Settings::FromEnvironment() {
  Settings settings;
  ForEachSetting(settings, [](const char* name, auto& setting) {
    const Reader reader(name);
    if (reader.is_set()) reader.Read(setting);
  });
  CheckConsistent(settings);
  return settings;
}

std::string Settings::ReportFolderFromEnvironment() { return std::string(ValueOf(kReportVariable)); }

std::vector<Settings::Variable> Settings::Variables() const {
  std::vector<Variable> variables;
  ForEachSetting(*this, [&](const char* name, const auto& setting) { variables.push_back({name, Written(setting)}); });
  return variables;
}

Breaks BreaksOf(const Settings& settings) {
  const std::string_view finding = settings.replay.empty() ? "hazard" : "mismatch";
  Breaks breaks;
  for (const std::string& place : settings.breaks) {
    const uint64_t call = ParseWholeNumber(place).value_or(0);
    if (place != finding && call == 0)
      throw Error(Format("{} is neither a call's number nor {}", Quote(place), finding));
    if (call != 0 && breaks.call != 0) throw Error("only one call can be named; go on from there in the debugger");
    breaks = {std::max(breaks.call, call), breaks.finding || call == 0};
  }
  return breaks;
}

void WithName(std::string_view name, const std::function<void()>& parse) {
  try {
    parse();
  } catch (const Error& error) {
    throw Error(Format("{}: {}", name, error.what()));
  }
}

std::optional<uint64_t> ParseWholeNumber(std::string_view text) { return ParseNumber<uint64_t>(text); }

uint64_t ParseMaxSize(std::string_view text) {
  const size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const std::optional<uint64_t> number = ParseWholeNumber(text.substr(0, digits));
  const std::string unit = InCapitals(text.substr(digits));
  std::optional<int> shift = unit.empty() || unit == "B" ? std::optional(0) : std::nullopt;
  for (int bits = 10; const std::string letter : {"K", "M", "G", "T"}) {
    if (unit == letter || unit == letter + "B" || unit == letter + "IB") shift = bits;
    bits += 10;
  }
  if (!number || !shift || *number > UINT64_MAX >> *shift) {
    throw Error(Format("{} is not a size such as 500000, 64K, 500M or 2G", Quote(text)));
  }
  if (*number << *shift < kSmallestMaxSize)
    throw Error(Format("a trace needs at least {}", ByteSize(kSmallestMaxSize)));
  return *number << *shift;
}

StartAt ParseStartAt(std::string_view text) {
  if (const uint64_t launch = ParseWholeNumber(text).value_or(0); launch != 0) return {.launch = launch};
  const std::string name = InCapitals(text);
  if (name == "SIGUSR1" || name == "USR1") return {.signal = SIGUSR1};
  if (name == "SIGUSR2" || name == "USR2") return {.signal = SIGUSR2};
  throw Error(Format("{} is neither the number of a launch, from 1, nor SIGUSR1 or SIGUSR2", Quote(text)));
}

std::optional<std::chrono::milliseconds> ParseSeconds(std::string_view text) {
  constexpr double kYear = 365.0 * 24 * 3600;
  const double seconds = ParseNumber<double>(text).value_or(0);
  if (!(seconds > 0 && seconds <= kYear)) return std::nullopt;
  return std::chrono::milliseconds(std::max<int64_t>(1, std::llround(seconds * 1000)));
}

}  // namespace cltape
