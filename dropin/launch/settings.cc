#include "dropin/launch/settings.h"

#include <algorithm>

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

std::string VariableText(const setting::Row& row, const Settings& settings) {
  std::string text;
  for (const std::string& item : row.Changed(settings)) {
    if (row.field.shape != setting::Shape::kList) return item;
    if (!text.empty()) text += ',';
    for (const char c : item) text.append(c == ',' || c == '\\' ? 1 : 0, '\\') += c;
  }
  return text;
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
  for (const setting::Row& row : setting::Table()) {
    if (row.Has(tags)) ReadVariable(row, settings);
  }
  return settings;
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
      if (row.field.shape != setting::Shape::kFlag) command += ' ' + ShellQuote(text);
    }
  }
  command += " --";
  for (const std::string& word : program) {
    if (command.size() + word.size() > limit) return command + " ...";
    command += ' ' + ShellQuote(word);
  }
  return command;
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
  return options;
}

}  // namespace cltape
