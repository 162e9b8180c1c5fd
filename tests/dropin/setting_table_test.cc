// Holds docs/command.md against the table of settings.
#include "dropin/launch/setting_table.h"

#include <gmock/gmock.h>

#include <fstream>
#include <regex>
#include <set>

#include "dropin/launch/settings.h"

namespace cltape::setting {
namespace {

std::string CommandPage() {
  std::ifstream file(COMMAND_PAGE);
  return {std::istreambuf_iterator<char>(file), {}};
}

std::vector<std::smatch> Matches(const std::string& text, const char* pattern) {
  const std::regex regex(pattern);
  return {std::sregex_iterator(text.begin(), text.end(), regex), std::sregex_iterator()};
}

// "sim: --seed N, CLTAPE_SEED, default 0", for each of the subcommands.
void AddUses(std::set<std::string>& uses, Tags subcommands, const std::string& option, const std::string& variable,
             const std::string& help) {
  std::string use = ": " + option + ", " + variable;
  for (const std::smatch& match : Matches(help, R"(\(default `?([\w.]+))")) use += ", default " + match.str(1);
  for (Tags tag = 1; !SubcommandName(tag).empty(); tag <<= 1) {
    if ((subcommands & tag) != 0) uses.insert(std::string(SubcommandName(tag)) + use);
  }
}

Tags SubcommandsIn(const std::string& cell) {
  Tags tags = cell.starts_with("launchers") ? kLaunchers : 0;
  for (Tags tag = 1; !SubcommandName(tag).empty(); tag <<= 1) {
    if (cell.find('`' + std::string(SubcommandName(tag)) + '`') != std::string::npos) tags ^= tag;  // "launchers but"
  }
  return tags;
}

TEST(SettingTable, TheManualGivesEachOptionItsSubcommandsVariableAndDefault) {
  std::set<std::string> tabled;
  for (const Row& row : Table()) {
    std::string option(row.option.substr(0, row.option.find(',')));
    if (!row.value.empty()) option += ' ' + std::string(row.value);
    AddUses(tabled, row.tags, option, std::string(row.variable), row.Help());
  }

  std::set<std::string> documented;
  const std::string page = CommandPage();
  // | `option` | subcommands | what it does | `VARIABLE` |
  for (const std::smatch& row : Matches(page, R"(\n\| `([^`]+)` \| ([^|\n]+) \| ([^|\n]+) \|(?: `(\w+)`)?[^|\n]*\|)")) {
    const std::string option = std::regex_replace(row.str(1), std::regex(R"(\\\|)"), "|");
    AddUses(documented, SubcommandsIn(row.str(2)), option, row.str(4), row.str(3));
  }
  EXPECT_THAT(documented, testing::ContainerEq(tabled));
}

TEST(SettingTable, TheManualNamesEachVariable) {
  const std::string page = CommandPage();
  for (const Row& row : Table()) {
    const std::string variable(row.variable);
    EXPECT_TRUE(variable.empty() || page.find('`' + variable + '`') != std::string::npos) << variable;
  }
}

}  // namespace
}  // namespace cltape::setting
