#include "recorder/data/build_inputs.h"

#include <filesystem>
#include <fstream>
#include <map>
#include <set>
#include <sstream>

#include "base/text/text.h"
#include "language/include_directives.h"

namespace cltape {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kSpace = " \t\r\n";

std::string_view TrimFront(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(kSpace), text.size()));
}

std::string_view FirstWord(std::string_view text) { return text.substr(0, text.find_first_of(" \t\r\n(/")); }

// Splits at spaces outside double quotes. The quotes stay.
std::vector<std::string> Words(std::string_view options) {
  std::vector<std::string> words;
  bool quoted = false;
  bool in_word = false;
  for (const char c : options) {
    quoted ^= c == '"';
    const bool separates = !quoted && kSpace.find(c) != std::string_view::npos;
    if (!separates && !in_word) words.emplace_back();
    if (!separates) words.back() += c;
    in_word = !separates;
  }
  return words;
}

struct Options {
  std::vector<std::string> folders;
  std::vector<std::string> forced;                       // -include FILE
  std::set<std::pair<std::string, std::string>> macros;  // Every definition, as any may be the one in force.
  std::vector<std::string> rest;
};

Options ParseOptions(std::string_view text) {
  Options options;
  const std::vector<std::string> words = Words(text);
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    const auto value = [&](size_t flag) {
      return word.size() == flag && i + 1 < words.size() ? words[++i] : word.substr(flag);
    };
    if (word.starts_with("-I") || word == "-isystem" || word == "-include") {
      std::string path = value(word.starts_with("-I") ? 2 : word.size());
      std::erase(path, '"');
      (word == "-include" ? options.forced : options.folders).push_back(path);
    } else if (word.starts_with("-D")) {
      const std::string macro = value(2);
      const size_t equals = macro.find('=');
      if (equals != std::string::npos) options.macros.emplace(macro.substr(0, equals), macro.substr(equals + 1));
      options.rest.push_back("-D" + macro);
    } else {
      options.rest.push_back(word);
    }
  }
  return options;
}

// What follows "#keyword" in a line; none if the line is something else.
std::optional<std::string_view> Directive(std::string_view line, std::string_view keyword) {
  if (line.starts_with("\xEF\xBB\xBF")) line.remove_prefix(3);
  line = TrimFront(line);
  if (!line.starts_with('#')) return std::nullopt;
  line = TrimFront(line.substr(1));
  if (!line.starts_with(keyword)) return std::nullopt;
  return TrimFront(line.substr(keyword.size()));
}

// The name in "name" or <name>; empty if the text starts with neither.
std::string_view FileName(std::string_view text) {
  if (!text.starts_with('"') && !text.starts_with('<')) return {};
  return text.substr(1, text.find_first_of("\">", 1) - 1);
}

template <typename Visit>
void ForEachLine(std::string_view text, Visit visit) {
  while (!text.empty()) visit(TakeSourceLine(text));
}

// As the preprocessor sees it: with continued lines joined, and a space for each comment.
std::string WithoutComments(std::string_view source) {
  std::string joined;
  ForEachLine(source, [&](std::string_view line) {
    const bool continues = line.ends_with("\\\n") || line.ends_with("\\\r\n");
    joined += continues ? line.substr(0, line.rfind('\\')) : line;
  });
  std::string text;
  char quote = 0;
  for (size_t i = 0; i < joined.size(); ++i) {
    const char c = joined[i];
    if (quote == 0 && c == '/' && (joined[i + 1] == '*' || joined[i + 1] == '/')) {
      const bool block = joined[i + 1] == '*';
      i = std::min(joined.find(block ? "*/" : "\n", i + 2), joined.size()) + (block ? 2 : 0) - 1;
      text += ' ';
      continue;
    }
    text += c;
    if (quote != 0 && c == '\\') text += joined[++i];
    if (c == '\n' || c == quote) {
      quote = 0;
    } else if (quote == 0 && (c == '"' || c == '\'')) {
      quote = c;
    }
  }
  return text;
}

class IncludeScanner {
 public:
  explicit IncludeScanner(std::string_view options) : directives_(options) {}

  // A header of clCompileProgram, which comes before any file of its name.
  void Embed(const std::string& name, const std::string& text) { embedded_.emplace(name, text); }

  Includes Run(std::string_view source) {
    for (const std::string& name : directives_.forced()) Follow(name, ".");
    Scan(source, ".");
    includes_.unresolved = directives_.unresolved();
    return std::move(includes_);
  }

 private:
  void Scan(std::string_view text, const fs::path& folder) {
    directives_.Scan(text, [&](const std::string& name, bool) { Follow(name, folder); });
  }

  void Follow(const std::string& name, const fs::path& folder) {
    if (const auto embedded = embedded_.find(name); embedded != embedded_.end()) {
      if (seen_.insert("embedded:" + name).second) Scan(embedded->second, ".");
      return;
    }
    std::vector<fs::path> folders = {folder};
    folders.insert(folders.end(), directives_.folders().begin(), directives_.folders().end());
    folders.emplace_back(".");
    // Drivers differ in whether the working folder comes first, so a file of this name in each counts.
    bool found_by_option = false;
    for (size_t i = 0; i < folders.size(); ++i) {
      const bool working = folders[i] == ".";
      if (found_by_option && !working) continue;
      std::error_code error;
      const fs::path path = fs::canonical(folders[i] / name, error);
      if (error || !fs::is_regular_file(path, error)) continue;
      found_by_option |= !working;
      if (!seen_.insert(path).second) continue;
      std::ostringstream text;
      text << std::ifstream(path, std::ios::binary).rdbuf();
      includes_.files.push_back({name, text.str()});
      Scan(text.view(), (folders[i] / name).parent_path());
    }
  }

  IncludeDirectives directives_;
  std::map<std::string, std::string> embedded_;
  std::set<std::string> seen_;
  Includes includes_;
};

}  // namespace

IncludeDirectives::IncludeDirectives(std::string_view options) {
  Options parsed = ParseOptions(options);
  folders_ = std::move(parsed.folders);
  forced_ = std::move(parsed.forced);
  macros_ = std::move(parsed.macros);
}

void IncludeDirectives::Scan(std::string_view text, const Visit& visit) {
  ForEachLine(WithoutComments(text), [&](std::string_view line) {
    if (const auto definition = Directive(line, "define")) {
      const std::string_view macro = FirstWord(*definition);
      macros_.emplace(macro, TrimFront(definition->substr(macro.size())));
    } else if (const auto target = Directive(line, "include"); target && !FollowTarget(*target, visit, 0)) {
      unresolved_.emplace_back(target->substr(0, target->find_last_not_of(kSpace) + 1));
    }
  });
}

// False if some definition of a macro is neither a file name nor another macro.
bool IncludeDirectives::FollowTarget(std::string_view target, const Visit& visit, int depth) {
  constexpr int kMaxMacroDepth = 4;
  if (!FileName(target).empty()) {
    visit(std::string(FileName(target)), depth > 0);
    return true;
  }
  const std::string macro(FirstWord(target));
  std::vector<std::string> definitions;
  for (auto entry = macros_.lower_bound({macro, ""}); entry != macros_.end() && entry->first == macro; ++entry) {
    definitions.push_back(entry->second);
  }
  if (definitions.empty() || depth == kMaxMacroDepth) return false;
  bool all = true;
  for (const std::string& definition : definitions) all &= FollowTarget(definition, visit, depth + 1);
  return all;
}

Includes FindIncludes(const CallRecord& call, const Step& step) {
  const ObjectPtr& program = step.Named(call, Param::kProgram);
  const ProgramSource* source = program ? program->FindPart<ProgramSource>() : nullptr;
  if (source == nullptr || call.info().category != Category::kBuild) return {};
  IncludeScanner scanner(call[Role::kOptions].bytes);
  const Value& headers = call[Param::kInputHeaders];
  for (size_t i = 0; i < headers.items.size(); ++i) {
    const ObjectPtr& header = step.Find(headers[i].object);
    if (header) scanner.Embed(call[Param::kHeaderIncludeNames][i].bytes, header->Part<ProgramSource>().text);
  }
  return scanner.Run(source->text);
}

std::string WithoutIncludePaths(std::string_view options) { return Join(ParseOptions(options).rest, " "); }

std::string WithoutIncludeFolders(std::string_view source) {
  std::string result;
  ForEachLine(source, [&](std::string_view line) {
    const std::string_view name = FileName(Directive(line, "include").value_or(""));
    if (!name.starts_with('/')) {
      result += line;
      return;
    }
    const size_t start = name.data() - line.data();
    result.append(line.substr(0, start)).append(line.substr(start + name.rfind('/')));
  });
  return result;
}

}  // namespace cltape
