#include "cli/options/setting_options.h"

#include <algorithm>

#include "base/text/text.h"
#include "cltape/error.h"
#include "dropin/launch/setting_values.h"

namespace cltape::cli {

std::vector<std::string> SettingOptions::Words::texts() const {
  if (flag) return {"1"};
  return value.empty() ? list : std::vector{value};
}

SettingOptions::SettingOptions(setting::Tags subcommand) : subcommand_(subcommand) {
  for (const setting::Row& row : setting::Table()) words_.push_back({&row});
}

Usage SettingOptions::AddTo(Usage usage) {
  for (auto& [row, flag, value, list] : words_) {
    if (!row->Has(subcommand_)) continue;
    const setting::Shape shape = row->field.shape;
    usage.options.push_back({.names = std::string(row->option),
                             .value = std::string(row->value),
                             .target = shape == setting::Shape::kFlag   ? Option::Target(&flag)
                                       : shape == setting::Shape::kList ? Option::Target(&list)
                                                                        : Option::Target(&value),
                             .help = row->Help(),
                             .required = row->Has(setting::kRequired)});
  }
  if ((subcommand_ & setting::kLaunchers) != 0) usage.program = &program_;
  return usage;
}

Settings SettingOptions::ReadAs(setting::Tags subcommand) const {
  Settings settings;
  for (const Words& words : words_) {
    const setting::Row& row = *words.row;
    if (!row.Has(subcommand)) continue;
    if (!words.texts().empty()) {
      setting::WithName(words.name(), [&] { row.field.read(settings, words.texts()); });
    } else if (row.Has(setting::kNeverDropped) && GetVariable(std::string(row.variable)) == "1") {
      throw Error(
          Format("{} is set, but a launcher reads only its options; add {}, or unset it", row.variable, words.name()));
    }
  }
  if (settings.backend == BackendKind::kStub && !settings.driver.empty()) {
    throw Error("--stub uses no driver; leave out either it or --driver");
  }
  return settings;
}

std::string_view SettingOptions::FirstGiven(setting::Tags tags) const {
  const auto found =
      std::ranges::find_if(words_, [&](const Words& words) { return words.row->Has(tags) && !words.texts().empty(); });
  return found != words_.end() ? found->name() : "";
}

bool SettingOptions::Given(std::string_view option) const {
  return std::ranges::any_of(words_,
                             [&](const Words& words) { return words.name() == option && !words.texts().empty(); });
}

}  // namespace cltape::cli
