#include "dropin/launch/settings.h"

#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>

#include "base/text/parse.h"
#include "base/text/text.h"
#include "cltape/error.h"
#include "dropin/launch/setting_values.h"

namespace cltape {
namespace {

// A variable holds a list with commas between the items, and a backslash before a comma or a backslash in one.
std::vector<std::string> SplitList(std::string_view text) {
  std::vector<std::string> items(1);
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == ',') {
      items.emplace_back();
    } else {
      items.back() += text[at] == '\\' && at + 1 < text.size() ? text[++at] : text[at];
    }
  }
  std::erase(items, "");
  return items;
}

std::string JoinList(const std::vector<std::string>& items) {
  std::string text;
  for (const std::string& item : items) {
    if (!text.empty()) text += ',';
    for (const char c : item) text.append(c == ',' || c == '\\' ? 1 : 0, '\\') += c;
  }
  return text;
}

std::string VariableText(const setting::Row& row, const Settings& settings) {
  const std::vector<std::string> items = row.Changed(settings);
  return row.field.shape == setting::Shape::kList || items.empty() ? JoinList(items) : items.front();
}

// A path means nothing on another machine, and none from a trace may get into a command. The others change no trace.
bool IsKeptInTrace(const setting::Row& row, setting::Tags subcommand) {
  constexpr auto kLeftOut =
      std::to_array<std::string_view>({"-o,--output", "--driver", "--pick", "--log", "--break", "--coverage",
                                       "--suppress", "--write-suppressions", "--sarif"});
  return row.Has(subcommand) && std::ranges::count(kLeftOut, row.option) == 0;
}

bool IsProfileName(const std::string& device) { return std::ranges::count(DeviceProfile::Names(), device) != 0; }

// A value that this version doesn't take is left out, as an unknown option is.
void ReadKeptOptions(const std::vector<std::string>& words, setting::Tags subcommand, Settings& settings) {
  for (const setting::Row& row : setting::Table()) {
    std::vector<std::string> texts;
    const std::string prefix = Format("{}=", row.option);
    for (const std::string& word : words) {
      if (word.starts_with(prefix)) texts.push_back(word.substr(prefix.size()));
    }
    try {
      if (!texts.empty() && IsKeptInTrace(row, subcommand)) row.field.read(settings, texts);
    } catch (const Error&) {
      continue;
    }
  }
}

void ReadVariable(const setting::Row& row, Settings& settings) {
  const std::string text = row.variable.empty() ? "" : GetVariable(std::string(row.variable));
  if (text.empty()) return;
  try {
    row.field.read(settings, row.field.shape == setting::Shape::kList ? SplitList(text) : std::vector{text});
  } catch (const setting::BadValue& error) {
    throw Error(Format("{} is {}; it must be {}", row.variable, Quote(text), error.wanted));
  } catch (const Error& error) {
    throw Error(Format("{}: {}", row.variable, error.what()));
  }
}

void CheckConsistent(const Settings& settings) {
  setting::WithName("CLTAPE_BREAK", [&] { BreaksOf(settings); });
  if (settings.replay.empty()) return;
  const RecordOptions& options = settings.recording;
  if (!settings.record.empty() && (options.snapshots || !options.snapshot_kernels.empty() ||
                                   options.start_at_launch != 0 || options.start_at_signal != 0)) {
    throw Error("snapshots and CLTAPE_START_AT read a device's memory, and under CLTAPE_REPLAY there is none");
  }
  if (settings.backend != BackendKind::kReal) {
    throw Error(Format("CLTAPE_REPLAY and CLTAPE_BACKEND={} are both set; only one of them can answer the program",
                       GetVariable("CLTAPE_BACKEND")));
  }
  if (settings.replay == settings.record) {
    throw Error(Format("CLTAPE_RECORD and CLTAPE_REPLAY both name {}; unset one of them", settings.record));
  }
}

}  // namespace

Settings Settings::FromEnvironment() {
  Settings settings;
  for (const setting::Row& row : setting::Table()) {
    if (!row.Has(setting::kNotForDropIn)) ReadVariable(row, settings);
  }
  CheckConsistent(settings);
  return settings;
}

Settings Settings::FromEnvironment(setting::Tags tags) {
  Settings settings;
  settings.ReadEnvironment(tags);
  return settings;
}

void Settings::ReadEnvironment(setting::Tags tags) {
  for (const setting::Row& row : setting::Table()) {
    if (row.Has(tags)) ReadVariable(row, *this);
  }
}

std::vector<Variable> Settings::Variables() const {
  std::vector<Variable> variables;
  for (const setting::Row& row : setting::Table()) {
    if (row.variable.empty() || row.Has(setting::kNotForDropIn)) continue;
    auto variable = std::ranges::find(variables, row.variable, &Variable::name);
    if (variable == variables.end()) variable = variables.insert(variable, {std::string(row.variable), ""});
    if (variable->value.empty()) variable->value = VariableText(row, *this);
  }
  return variables;
}

std::string Settings::Assignments(setting::Tags tags) const {
  std::string assignments;
  for (const setting::Row& row : setting::Table()) {
    const std::string text = row.Has(tags) ? VariableText(row, *this) : "";
    if (!text.empty()) assignments += Format("{}={} ", row.variable, ShellQuote(text));
  }
  return assignments;
}

std::string Settings::Command(setting::Tags subcommand, const std::vector<std::string>& program, size_t limit) const {
  std::string command = Format("cltape {}", setting::SubcommandName(subcommand));
  for (const setting::Row& row : setting::Table()) {
    if (!row.Has(subcommand)) continue;
    for (const std::string& text : row.Changed(*this)) {
      if (row.option.starts_with('-')) command += Format(" {}", row.option.substr(0, row.option.find(',')));
      if (row.field.shape == setting::Shape::kFlag) continue;
      // Or it could pass for an option, for standard output, or for the "--" before the program.
      const bool is_trace = row.option == "FILE" || row.value == "FILE";
      command += (!text.starts_with('-') ? " " : is_trace ? " ./" : "=") + ShellQuote(text);
    }
  }
  command += " --";
  for (const std::string& word : program) {
    if (command.size() + word.size() > limit) return command + " ...";
    command += ' ' + ShellQuote(word);
  }
  return command;
}

std::string LauncherOptionsOf(Settings settings) {
  const setting::Tags subcommand = settings.backend == BackendKind::kSim ? setting::kSim : setting::kRecord;
  if (!IsProfileName(settings.device)) settings.device = "file";
  std::vector<std::string> words = {std::string(setting::SubcommandName(subcommand))};
  for (const setting::Row& row : setting::Table()) {
    if (!IsKeptInTrace(row, subcommand)) continue;
    for (const std::string& text : row.Changed(settings)) words.push_back(Format("{}={}", row.option, text));
  }
  return settings.recording.no_data || (words.size() == 1 && subcommand == setting::kRecord) ? "" : JoinList(words);
}

std::string CommandToRecordAgain(const TraceReader& trace, const Settings& replaying,
                                 const std::vector<std::string>& program) {
  constexpr size_t kLongestCommand = 32'768;  // It travels in a variable, and exec refuses a very long one.
  const TraceHeader& header = trace.header();
  // What shows even in a trace that no launcher wrote.
  Settings again = {.record = trace.path(), .recording = {.timing = header.timing, .from_source = header.from_source}};
  if (trace.ending() && !trace.ending()->unchecked.empty()) again.runs = 2;

  const std::vector<std::string> words = SplitList(header.launcher_options);
  const setting::Tags subcommand = !words.empty() && words.front() == "sim" ? setting::kSim : setting::kRecord;
  ReadKeptOptions(words, subcommand, again);
  if (!IsProfileName(again.device)) again.device = trace.path();  // It describes the device that a file did.

  for (const setting::Row& row : setting::Table()) {
    if (!row.Has(setting::kReplay) || !row.Has(setting::kRecord)) continue;
    if (const std::vector<std::string> texts = row.Changed(replaying); !texts.empty()) row.field.read(again, texts);
  }
  if (!again.driver.empty()) again.backend = BackendKind::kReal;  // --stub would contradict it.
  const std::string command = again.Command(subcommand, program, kLongestCommand);
  return command.size() <= 2 * kLongestCommand ? command : "";
}

// A suggestion follows a colon or a verb. In a command that a message gives, no option does.
std::string SuggestingVariables(std::string message, setting::Tags tags) {
  for (const setting::Row& row : setting::Table()) {
    if (!row.Has(tags) || row.variable.empty() || !row.option.starts_with("--")) continue;
    boost::replace_all(message, Format("raise {} ", row.option), Format("raise {} ", row.variable));
    for (const char* before : {": ", "; "})
      boost::replace_all(message, Format("{}{} ", before, row.option), Format("{}{}=", before, row.variable));
  }
  return message;
}

Breaks BreaksOf(const Settings& settings) {
  const std::string_view finding = settings.replay.empty() ? "hazard" : "mismatch";
  Breaks breaks;
  for (const std::string& place : settings.breaks) {
    const uint64_t call = WholeNumber(place).value_or(0);
    if (place != finding && call == 0)
      throw Error(Format("{} is neither a call's number nor {}", Quote(place), finding));
    if (call != 0 && breaks.call != 0) throw Error("only one call can be named; go on from there in the debugger");
    breaks = {std::max(breaks.call, call), breaks.finding || call == 0};
  }
  return breaks;
}

ReplayOptions ReplayOptionsOf(const Settings& settings) {
  ReplayOptions options = settings.replaying;
  options.ignore = settings.ignore;
  options.break_at = BreaksOf(settings).call;
  options.progress_folder = settings.report;
  if (!settings.report.empty()) options.changed_kernels = settings.changed_kernels;
  return options;
}

}  // namespace cltape
