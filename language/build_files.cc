#include "language/build_files.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <set>
#include <sstream>

namespace cltape {
namespace {

class FolderSearch {
 public:
  explicit FolderSearch(bool as_format_1_0) : as_format_1_0_(as_format_1_0) {}

  std::vector<size_t> operator()(BuildFiles& build, const HeaderLookup& lookup) {
    if (!named_) named_ = FoldersIn(build.options);
    std::vector<Folder> folders = *named_;
    const auto asker = places_.find(lookup.from);
    if (lookup.next && asker != places_.end() && asker->second.next &&
        !build.files[lookup.from].name.starts_with('/')) {
      for (size_t i = *asker->second.next; i < folders.size(); ++i) {
        if (const std::optional<size_t> file = Read(build, folders[i], lookup.header.name)) return {*file};
      }
      return {};
    }
    const bool looks_beside = asker != places_.end() && (!lookup.header.angled || as_format_1_0_);
    if (looks_beside || as_format_1_0_) folders.insert(folders.begin(), {looks_beside ? asker->second.path : "."});
    folders.push_back({".", 0});
    std::vector<size_t> found;
    bool only_working_folder = false;
    for (const Folder& folder : folders) {
      if (only_working_folder && folder.path != ".") continue;
      const std::optional<size_t> file = Read(build, folder, lookup.header.name);
      if (!file) continue;
      if (std::ranges::count(found, *file) == 0) found.push_back(*file);
      // No driver prefers another file to the one beside the header, or to one in a working folder that comes first.
      if (!as_format_1_0_ && (folder.path == "." || (looks_beside && &folder == folders.data()))) break;
      only_working_folder |= folder.path != ".";
    }
    return found;
  }

 private:
  struct Folder {
    std::filesystem::path path;
    // The first folder of the options that an #include_next searches from here. None beside a header: Clang takes it
    // for a plain #include there.
    std::optional<size_t> next = {};
  };

  // A compiler searches a folder once, however often it is named.
  static std::vector<Folder> FoldersIn(const std::vector<BuildOption>& options) {
    std::vector<Folder> folders;
    std::set<std::filesystem::path> met;
    for (const char* kind : {"-I", "-isystem"}) {
      for (const BuildOption& option : options) {
        std::error_code error;
        if (option.name == kind && (met.insert(std::filesystem::canonical(option.value, error)).second || error))
          folders.push_back({option.value, folders.size() + 1});
      }
    }
    return folders;
  }

  std::optional<size_t> Read(BuildFiles& build, const Folder& folder, const std::string& name) {
    std::error_code error;
    const std::filesystem::path path = std::filesystem::canonical(folder.path / name, error);
    if (error || !std::filesystem::is_regular_file(path, error)) return {};
    const auto [file, is_new] = files_.try_emplace(path, build.files.size());
    if (is_new) {
      std::ostringstream text;
      text << std::ifstream(path, std::ios::binary).rdbuf();
      build.files.push_back({name, std::move(text).str(), path});
      places_[file->second] = {(folder.path / name).parent_path(), folder.next};
    }
    return file->second;
  }

  bool as_format_1_0_;
  std::optional<std::vector<Folder>> named_;
  std::map<std::filesystem::path, size_t> files_;
  std::map<size_t, Folder> places_;
};

constexpr std::string_view kNext = "_next";

// The directive's start, or the operator before the operand.
std::string_view KeywordOf(const Directive& directive, SourceTokens operand) {
  const size_t at = operand.data() - directive.operands.data();
  return at == 0 ? directive.start : directive.operands[at - 2].text;
}

}  // namespace

std::optional<HeaderName> HeaderName::Parse(std::string_view text) {
  const bool angled = text.starts_with('<');
  const size_t end = angled || text.starts_with('"') ? text.find(angled ? '>' : '"', 1) : std::string_view::npos;
  if (end == std::string_view::npos || end == 1) return {};
  return HeaderName{std::string(text.substr(1, end - 1)), angled};
}

BuildFiles::BuildFiles(std::string source, std::vector<BuildOption> options) : options(std::move(options)) {
  files.push_back({"", std::move(source)});
}

void BuildFiles::Embed(std::string name, std::string text) {
  files.push_back({std::move(name), std::move(text)});
  given = files.size();
}

std::string BuildFiles::HeaderText() const {
  std::set<size_t> included;
  for (const HeaderLookup& lookup : lookups) {
    if (!lookup.only_tests) included.insert(lookup.found.begin(), lookup.found.end());
  }
  std::string text;
  for (const size_t file : included) text.append(WithoutByteOrderMark(files[file].text)).append("\n\n");
  return text;
}

HeaderSearch SearchFolders(bool as_format_1_0) { return FolderSearch(as_format_1_0); }

bool MentionsHeaders(std::string_view text) {
  const std::string joined = WithLinesJoined(text);
  const auto has = [&](const char* word) { return joined.find(word) != std::string::npos; };
  return has("include") || has("import") || has("embed");
}

std::vector<SourceTokens> HeaderOperands(const Directive& directive) {
  const SourceTokens tokens = directive.operands;
  if ((directive.name == "include" || directive.name == "include_next" || directive.name == "import") &&
      !tokens.empty())
    return {tokens[0].kind == SourceToken::Kind::kLiteral ? tokens.first(1) : tokens};
  std::vector<SourceTokens> operands;
  for (size_t at = 0; at + 1 < tokens.size() && (directive.name == "if" || directive.name == "elif"); ++at) {
    if ((tokens[at] != "__has_include" && tokens[at] != "__has_include_next") || tokens[at + 1] != "(") continue;
    const size_t end = ClosingParenthesis(tokens, at + 1);
    if (end != tokens.size() && end > at + 2) operands.push_back(tokens.subspan(at + 2, end - at - 2));
    at = end;
  }
  return operands;
}

bool SeeksNext(const Directive& directive, SourceTokens operand) {
  return KeywordOf(directive, operand).ends_with(kNext);
}

std::string_view WithoutAbsoluteFolder(std::string_view name) {
  return name.substr(name.starts_with('/') ? name.rfind('/') : 0);
}

std::string WithoutIncludeFolders(std::string_view source) {
  return WithHeaderOperands(source, [](const std::string& operand, bool) -> std::optional<std::string> {
    const std::optional<HeaderName> header = HeaderName::Parse(operand);
    if (!header || !header->name.starts_with('/')) return {};
    return operand.front() + std::string(WithoutAbsoluteFolder(header->name)) + operand.back();
  });
}

std::string WithHeaderOperands(std::string_view source, const OperandReplacement& replacement) {
  if (!MentionsHeaders(source)) return std::string(source);
  std::string result;
  const char* copied = source.data();
  for (const Directive& directive : Directives(source)) {
    for (const SourceTokens operand : HeaderOperands(directive)) {
      const std::optional<std::string> text = replacement(Spelling(operand), directive.name.ends_with("if"));
      if (!text) continue;
      if (const std::string_view keyword = KeywordOf(directive, operand); keyword.ends_with(kNext)) {
        result.append(copied, keyword.data() + keyword.size() - kNext.size());
        copied = keyword.data() + keyword.size();
      }
      const char* begin = operand.front().text.data();
      result.append(copied, begin).append(*text);
      copied = operand.back().text.data() + operand.back().text.size();
      for (auto lines = std::count(begin, copied, '\n'); lines != 0; --lines) result += "\\\n";
    }
  }
  return result.append(copied, source.data() + source.size());
}

}  // namespace cltape
