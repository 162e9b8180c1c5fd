#include "cli/options/command_line.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <type_traits>

#include "base/text/parse.h"
#include "base/text/text.h"
#include "cltape/error.h"
#include "dropin/launch/setting_values.h"

namespace cltape::cli {
namespace {

constexpr const char* kSummary =
    "Records OpenCL programs, replays them with no driver, and runs them on a simulated GPU.";
constexpr const char* kDetails =
    "'cltape SUBCOMMAND --help' lists a subcommand's options.\n\n"
    "Exit status: 0 if all is well, 2 for wrong usage or a file that can't be read or written, 3 for a\n"
    "finding (a mismatch, a hazard, a leak, a difference, an incomplete trace), and otherwise the program's own.";

// Shows what follows a launcher's options, of which CLI11 knows nothing.
class LauncherFormatter final : public CLI::Formatter {
 public:
  std::string make_usage(const CLI::App* app, std::string name) const override {
    std::string usage = Formatter::make_usage(app, name);
    return usage.insert(usage.rfind('\n'), " -- PROGRAM [ARGUMENT...]");
  }
};

struct HelpShown {};

std::string CheckPositive(const std::string& text) {
  return WholeNumber<int>(text) > 0 ? "" : Quote(text) + " is not a whole number above 0";
}

template <typename Value>
CLI::Option* Add(CLI::App& app, const Option& option, Value& target) {
  if constexpr (std::is_same_v<Value, bool>) {
    return app.add_flag(option.names, target, option.help);
  } else {
    CLI::Option* added = app.add_option(option.names, target, option.help)->allow_extra_args(false);
    if constexpr (std::is_arithmetic_v<Value>) added->check(CheckPositive);
    // An empty value is most often a shell variable that was never set.
    added->check([](const std::string& text) { return text.empty() ? "the value is empty" : ""; });
    return added->option_text(option.value.empty() ? " " : option.value);
  }
}

// Returns false if it printed the help or the version. `name` is the command with its subcommand, if any.
bool ParseWords(CLI::App& app, const std::string& name, std::vector<std::string> words, bool lacks_program) {
  std::ranges::reverse(words);  // CLI11 takes them from the back.
  std::string problem;
  try {
    app.parse(words);
    if (!lacks_program) return true;
    problem = "no program to run; name it after \"--\"";
  } catch (const CLI::Success& request) {
    app.exit(request);
    return false;
  } catch (const CLI::ExtrasError&) {
    const std::string word = app.remaining().front();
    problem = word.starts_with('-') ? "there is no option " + word : "unexpected argument " + Quote(word);
    if (lacks_program && !word.starts_with('-')) problem += "; the program goes after \"--\"";
  } catch (const CLI::ParseError& error) {
    problem = error.what();
  }
  throw Error(Format("{} (see '{} --help')", problem, name));
}

}  // namespace

void CommandLine::Parse(const Usage& usage) {
  const std::string name = Format("cltape {}", subcommand.name);
  CLI::App app(subcommand.summary, name);
  app.footer(usage.details);
  for (const Option& option : usage.options) {
    std::visit([&](auto* target) { Add(app, option, *target)->required(option.required); }, option.target);
  }
  const bool launches = usage.program != nullptr;
  const auto separator = launches ? std::ranges::find(words, "--") : words.end();
  if (launches) app.formatter(std::make_shared<LauncherFormatter>());
  if (separator != words.end()) usage.program->assign(separator + 1, words.end());
  if (!ParseWords(app, name, {words.begin() + 2, separator}, launches && usage.program->empty())) throw HelpShown();
  // Under a launcher, the terminal is the program's.
  if (!launches) progress.emplace(subcommand.name).RefreshInBackground();
}

int RunSubcommand(std::span<const Subcommand> subcommands, const std::vector<std::string>& words) {
  const std::string first = words.size() > 1 ? words[1] : "";
  CLI::App app(kSummary, "cltape");
  std::vector<std::string> names;
  for (const Subcommand& subcommand : subcommands) {
    try {
      CommandLine command{subcommand, words};
      if (first == subcommand.name) return subcommand.run(command);
    } catch (const HelpShown&) {
      return kExitOk;
    }
    app.add_subcommand(names.emplace_back(subcommand.name), subcommand.summary);
  }
  app.footer(kDetails)->require_subcommand(0, 1);
  app.set_version_flag("--version", "cltape " CLTAPE_VERSION);
  app.get_formatter()->column_width(16);
  if (first.starts_with('-') && first != "--" && !ParseWords(app, "cltape", {first}, false)) return kExitOk;
  throw Error(Format("{}; choose one of {} (see 'cltape --help')",
                     words.size() < 2 ? "no subcommand" : Quote(first) + " is not a subcommand", Join(names, ", ")));
}

}  // namespace cltape::cli
