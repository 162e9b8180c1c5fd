#include "language/build_options.h"

#include <algorithm>

namespace cltape {
namespace {

// Removes the first word from `text`. Its `written` is empty if there is none.
BuildOption TakeWord(std::string_view& text) {
  constexpr std::string_view kBlanks = " \t\r\n\v\f";
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  BuildOption word;
  size_t at = 0;
  for (; at < text.size() && (word.open_quote || kBlanks.find(text[at]) == std::string_view::npos); ++at) {
    if (text[at] == '"') {
      word.open_quote = !word.open_quote;
    } else {
      word.name += text[text.substr(at).starts_with("\\\"") ? ++at : at];
    }
  }
  word.written = text.substr(0, at);
  text.remove_prefix(at);
  return word;
}

}  // namespace

std::vector<BuildOption> SplitOptions(std::string_view text) {
  std::vector<BuildOption> options;
  for (BuildOption option; !(option = TakeWord(text)).written.empty(); options.push_back(option)) {
    const std::string start = option.name.substr(0, 2);
    const bool is_letter = start == "-D" || start == "-U" || start == "-I";
    if (is_letter && option.name != start) {
      option.value = option.name.substr(2);
      option.name = start;
    } else if (is_letter || option.name == "-isystem" || option.name == "-include") {
      const BuildOption value = TakeWord(text);
      option = {option.name, value.name, option.name + (is_letter ? "" : " ") + value.written, value.open_quote};
    }
  }
  return options;
}

std::string JoinOptions(const std::vector<BuildOption>& options) {
  std::string text;
  for (const BuildOption& option : options) text += (text.empty() ? "" : " ") + option.written;
  return text;
}

bool HasOption(const std::vector<BuildOption>& options, std::string_view name) {
  return std::ranges::count(options, name, &BuildOption::name) != 0;
}

int LanguageVersion(const std::vector<BuildOption>& options) {
  constexpr std::string_view kStart = "-cl-std=CL";
  int version = 0;
  for (const BuildOption& option : options) {
    if (!option.name.starts_with(kStart)) continue;
    const std::string digits = option.name.substr(kStart.size());
    version = digits.size() == 3 && digits[1] == '.' ? (digits[0] - '0') * 10 + (digits[2] - '0') : 0;
  }
  return version;
}

std::string WithoutIncludePaths(std::string_view options) {
  std::vector<BuildOption> kept = SplitOptions(options);
  std::erase_if(kept, [](const BuildOption& option) {
    return option.name == "-I" || option.name == "-isystem" || option.name == "-include";
  });
  return JoinOptions(kept);
}

}  // namespace cltape
