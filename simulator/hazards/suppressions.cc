#include "simulator/hazards/suppressions.h"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <sstream>

#include "base/os/file.h"
#include "base/text/parse.h"
#include "base/text/text.h"
#include "base/text/text_lines.h"

namespace cltape::sim {
namespace {

constexpr uint64_t kLargestSuppressions = uint64_t{4} << 20;

std::string AsPattern(const std::string& name) {
  std::string pattern;
  for (const char c : name)
    pattern.append(std::string_view("*?[\\").find(c) != std::string_view::npos ? 1 : 0, '\\') += c;
  return pattern;
}

}  // namespace

std::string Suppressible::Entry() const {
  return Format("{} {} {}{}", ToString(kind), AsPattern(kernel), AsPattern(file), line != 0 ? Format(":{}", line) : "");
}

Suppressions::Pattern Suppressions::Parse(const std::string& line) {
  Pattern pattern;
  std::istringstream words(line);
  if (!std::getline(words >> pattern.kind >> pattern.kernel >> std::ws, pattern.file))
    throw Error(Format("{} is not of the form KIND KERNEL FILE[:LINE]; * stands for any", Quote(line, 80)));
  if (pattern.kind.find_first_of("*?[") == std::string::npos) ParseHazardKind(pattern.kind);
  pattern.entry = Format("{} {} {}", pattern.kind, pattern.kernel, pattern.file);
  const size_t colon = pattern.file.rfind(':');
  if (colon == std::string::npos) return pattern;
  const std::string number = pattern.file.substr(colon + 1);
  pattern.line = WholeNumber<uint32_t>(number).value_or(0);
  if (pattern.line == 0 && number != "*") throw Error(Format("{} is no number of a line", Quote(number, 80)));
  pattern.file.resize(colon);
  return pattern;
}

Suppressions::Suppressions(const std::string& path) {
  if (path.empty()) return;
  const File file(path, FileAccess::kRead, path);
  if (file.Size() > kLargestSuppressions)
    throw FileError(Format("{} has over {}, which is too much for suppressions", path, ByteSize(kLargestSuppressions)));
  std::istringstream text(file.ReadAll());
  TextLines lines(text);
  try {
    for (std::string line; lines.Next(line);) {
      boost::replace_all(line, "\u00a0", " ");
      for (const char* comment : {" #", "\t#"}) line.erase(std::min(line.find(comment), line.size()));
      boost::trim(line, std::locale::classic());
      if (!line.empty() && line.front() != '#') patterns_.push_back(Parse(line));
    }
  } catch (const Error& error) {
    throw FileError(Format("{}, line {}: {}", path, lines.number(), error.what()));
  }
}

std::vector<std::string> Suppressions::Find(const std::vector<Suppressible>& names) const {
  std::vector<std::string> entries;
  for (const Pattern& pattern : patterns_) {
    const auto matches = [&](const Suppressible& name) {
      return (pattern.line == 0 || pattern.line == name.line) &&
             MatchesGlob(pattern.kind, std::string(ToString(name.kind))) && MatchesGlob(pattern.kernel, name.kernel) &&
             MatchesGlob(pattern.file, name.file);
    };
    if (std::ranges::any_of(names, matches)) entries.push_back(pattern.entry);
  }
  return entries;
}

std::vector<std::string> Suppressions::Entries() const {
  std::vector<std::string> entries(patterns_.size());
  std::ranges::transform(patterns_, entries.begin(), &Pattern::entry);
  return entries;
}

}  // namespace cltape::sim
