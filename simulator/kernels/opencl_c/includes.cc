// Makes a source independent of the file system: each #include that can be followed is pointed at a copy.
#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "base/text/text.h"
#include "simulator/kernels/opencl_c/program_code.h"

namespace cltape::sim {
namespace {

class IncludeCollector {
 public:
  IncludeCollector(const BuildOptions& options, const Headers& embedded, Headers& copies)
      : folders_(options.Values("-I")), embedded_(embedded), copies_(copies) {
    folders_.emplace_back(".");
  }

  // `origin` is the path of the text, or its name as an embedded header.
  std::string Rewrite(std::string_view text, const std::filesystem::path& origin) {
    constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
    if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
    std::string rewritten;
    while (!text.empty()) rewritten += RewriteLine(TakeSourceLine(text), origin);
    return rewritten;
  }

  // A macro names some header, so the compiler must look for it itself.
  bool computed() const { return computed_; }

 private:
  std::string RewriteLine(std::string_view line, const std::filesystem::path& origin) {
    std::string_view rest = line;
    const auto take = [&](std::string_view word) {
      rest.remove_prefix(std::min(rest.find_first_not_of(" \t"), rest.size()));
      const bool there = rest.starts_with(word);
      if (there) rest.remove_prefix(word.size());
      return there;
    };
    if (!take("#") || !take("include")) return std::string(line);
    const size_t end = take("\"") ? rest.find('"') : take("<") ? rest.find('>') : std::string_view::npos;
    computed_ |= end == std::string_view::npos;
    const std::string copy = end != std::string_view::npos ? CopyOf(std::string(rest.substr(0, end)), origin) : "";
    return copy.empty() ? std::string(line) : Format("#include \"{}\"{}", copy, rest.substr(end + 1));
  }

  // Empty if there is no such header, which is no fault in a branch that is not taken.
  std::string CopyOf(const std::string& name, const std::filesystem::path& origin) {
    const std::filesystem::path beside = origin.parent_path() / name;
    for (const std::string& key : {beside.lexically_normal().string(), name}) {
      if (embedded_.contains(key)) return Copy(key, name, embedded_.at(key));
    }
    std::vector<std::filesystem::path> paths;
    if (origin.is_absolute()) paths.push_back(beside);
    for (const std::string_view folder : folders_) paths.push_back(std::filesystem::path(folder) / name);
    for (const std::filesystem::path& path : paths) {
      std::error_code error;
      if (!std::filesystem::is_regular_file(path, error)) continue;
      std::ostringstream content;
      content << std::ifstream(path).rdbuf();
      return Copy(std::filesystem::canonical(path, error).string(), name, content.str());
    }
    return {};
  }

  std::string Copy(const std::string& origin, const std::string& name, const std::string& content) {
    const auto [entry, is_new] = names_.try_emplace(origin, Format("cltape_header_{:04}.h", names_.size()));
    if (is_new) copies_[entry->second] = Format("#line 1 {}\n{}\n", Quote(name), Rewrite(content, origin));
    return entry->second;
  }

  std::vector<std::string_view> folders_;
  const Headers& embedded_;
  Headers& copies_;
  std::map<std::string, std::string> names_;  // Of the copies, by origin.
  bool computed_ = false;
};

}  // namespace

TranslationUnit TranslationUnit::Read(std::string_view source, BuildOptions options, const Headers& embedded) {
  TranslationUnit unit;
  IncludeCollector collector(options, embedded, unit.headers);
  unit.source = collector.Rewrite(source, {});
  if (collector.computed()) {
    unit.headers.insert(embedded.begin(), embedded.end());
  } else {
    // Folders often have a new name in each run, and would change the binary and miss the driver's cache.
    std::erase_if(options.words, [](const std::string& word) { return word.starts_with("-I"); });
  }
  unit.options = std::move(options);
  return unit;
}

}  // namespace cltape::sim
