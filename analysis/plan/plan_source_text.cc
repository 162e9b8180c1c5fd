#include "analysis/plan/plan_source_text.h"

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "base/text/text.h"
#include "language/include_directives.h"

namespace cltape::plan {
namespace {

// Identifiers, and each other character on its own, up to a comment.
std::vector<std::string_view> LineTokens(std::string_view line) {
  const auto in_name = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  line = line.substr(0, std::min(line.find("//"), line.find("/*")));
  std::vector<std::string_view> tokens;
  for (size_t at = 0; at < line.size();) {
    size_t end = at + 1;
    while (in_name(line[at]) && end < line.size() && in_name(line[end])) ++end;
    if (std::isspace(static_cast<unsigned char>(line[at])) == 0) tokens.push_back(line.substr(at, end - at));
    at = end;
  }
  return tokens;
}

// "unsigned char" as "uchar".
template <typename Iterator>
std::string TypeFromTokens(Iterator begin, Iterator end) {
  std::string name;
  for (; begin != end; ++begin) name += *begin == "unsigned" ? "u" : *begin;
  return name == "u" ? "uint" : name;
}

}  // namespace

bool StaysInFolder(const std::string& name) {
  const std::filesystem::path path(name);
  return path.is_relative() && path.has_filename() && name.find('\0') == std::string::npos &&
         std::none_of(path.begin(), path.end(), [](const auto& part) { return part == ".."; });
}

std::string WithIncludesRenamed(std::string_view source, const std::map<std::string, std::string>& names) {
  std::string result;
  while (!source.empty()) {
    std::string line(TakeSourceLine(source));
    bool includes = line.find("__has_include") != std::string::npos;
    IncludeDirectives().Scan(line, [&](const std::string&, bool) { includes = true; });
    for (size_t at = 0; includes && (at = line.find_first_of("\"<", at)) != std::string::npos;) {
      ++at;
      const auto name = names.find(line.substr(at, line.find_first_of("\">", at) - at));
      if (name != names.end()) line.replace(at, name->first.size(), name->second);
    }
    result += line;
  }
  return result;
}

std::vector<std::string> OptionWords(std::string_view options) {
  std::vector<std::string> words;
  bool quoted = false;
  bool in_word = false;
  for (const char c : options) {
    quoted ^= c == '"';
    const bool separates = !quoted && std::isspace(static_cast<unsigned char>(c)) != 0;
    const bool continues = !words.empty() && (words.back() == "-D" || words.back() == "-I");
    if (!separates && !in_word && !continues) words.emplace_back();
    if (!separates) words.back() += c;
    in_word = !separates;
  }
  return words;
}

std::set<std::string> Definitions(std::string_view name, std::string_view source, std::string_view options) {
  std::set<std::string> found;
  const std::string option = "-D" + std::string(name) + "=";
  for (const std::string& word : OptionWords(options)) {
    if (word.starts_with(option)) found = {word.substr(option.size())};
  }
  // A source that defines the name too does so as a default.
  if (!found.empty()) return found;
  while (!source.empty()) {
    const std::string_view line = TakeSourceLine(source);
    if (line.find(name) == std::string_view::npos) continue;
    const std::vector<std::string_view> tokens = LineTokens(line);
    if (tokens.size() > 3 && tokens[0] == "#" && tokens[1] == "define" && tokens[2] == name) {
      found.insert(TypeFromTokens(tokens.begin() + 3, tokens.end()));
    }
    for (auto start = tokens.begin(); (start = std::find(start, tokens.end(), "typedef")) != tokens.end(); ++start) {
      const auto end = std::find(start, tokens.end(), ";");
      if (end - start > 2 && end[-1] == name) found.insert(TypeFromTokens(start + 1, end - 1));
    }
  }
  return found;
}

}  // namespace cltape::plan
