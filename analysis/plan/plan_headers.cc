// A trace has no paths of headers. It has each file once, in the order in which the recorder met it, under the name
// in that directive. Walking the directives in the same order tells which one brought each file.
#include "analysis/plan/plan_headers.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "analysis/plan/plan_sequence.h"
#include "analysis/plan/plan_source_text.h"
#include "analysis/reports/file_name.h"
#include "base/text/text.h"
#include "language/include_directives.h"

namespace cltape::plan {
namespace {

std::string LastPartOf(const std::string& name) { return name.substr(name.rfind('/') + 1); }

// No file in the working folder, which some drivers search first, has such a name.
std::string FlatHeaderName(const std::string& name, const std::string& distinction = "") {
  return Format("{}-{}", ToString(Hash(distinction + name)).substr(0, 8), SafeFileName(LastPartOf(name)));
}

class HeaderResolver {
 public:
  HeaderResolver(const CallRecord& call, const BuildTexts& texts)
      : call_(call), texts_(texts), directives_(texts.options) {}

  LocalHeaders Run() {
    for (const std::string& name : directives_.forced()) Follow(name, false, {"."}, top_);
    Scan(texts_.source, {"."}, top_);
    if (const Header* left = Upcoming()) CannotTell(left->name);
    // An edited source may include any of them.
    Targets others;
    for (size_t i = 0; i < met_.size(); ++i) {
      if (!met_[i].is_copy && !others.emplace(texts_.recorded[i].name, i).second) {
        others[texts_.recorded[i].name] = kUnknown;
      }
    }
    top_.merge(others);
    return Files();
  }

 private:
  using Paths = std::set<std::filesystem::path>;
  using Targets = std::map<std::string, size_t>;  // Positions in `met_`, or one of these:
  static constexpr size_t kAbsent = ~size_t{0};   // Not in the trace: a driver's own, or in a branch not taken.
  static constexpr size_t kUnknown = kAbsent - 1;

  struct Met {
    Paths paths;  // It was at one of these.
    Targets includes = {};
    bool has_namesake = false;  // Its directive could have meant an earlier file.
    bool is_copy = false;
    size_t end = 0;  // After the files that it brought.
    std::string local = {};
  };

  [[noreturn]] void CannotTell(const std::string& name) const {
    Unsupported(call_, Format("the trace doesn't tell which #include meant which file called {}", Quote(name)));
  }

  const Header* Upcoming() const {
    return met_.size() < texts_.recorded.size() ? &texts_.recorded[met_.size()] : nullptr;
  }

  void Scan(std::string_view text, const Paths& folders, Targets& targets) {
    directives_.Scan(text, [&](const std::string& name, bool by_macro) { Follow(name, by_macro, folders, targets); });
  }

  void Follow(const std::string& name, bool by_macro, Paths folders, Targets& targets) {
    const auto embedded = texts_.embedded.find(name);
    if (embedded != texts_.embedded.end()) {
      if (scanned_.insert(name).second) Scan(embedded->second, {"."}, top_);
    } else if (!targets.contains(name)) {
      folders.insert(directives_.folders().begin(), directives_.folders().end());
      folders.emplace(".");
      Paths paths;
      for (const std::filesystem::path& folder : folders) paths.insert((folder / name).lexically_normal());
      const size_t target = Resolve(name, paths);
      targets[name] = target;
    }
    const size_t target = embedded != texts_.embedded.end() ? kAbsent : targets.at(name);
    if (!by_macro || (target == kAbsent && embedded == texts_.embedded.end())) return;
    // What a macro gives can't be rewritten, so a file must have that very name.
    if (!StaysInFolder(name)) {
      Unsupported(call_, Format("a macro names the header {}, which is outside the folder of headers", Quote(name)));
    }
    if (target != kAbsent && by_macro_.emplace(name, target).first->second != target) CannotTell(name);
  }

  size_t Resolve(const std::string& name, const Paths& paths) {
    std::vector<size_t> alike;
    std::vector<size_t> possible;
    bool similar = false;
    for (size_t i = 0; i < met_.size(); ++i) {
      if (met_[i].is_copy || LastPartOf(texts_.recorded[i].name) != LastPartOf(name)) continue;
      similar = true;
      if (met_[i].paths == paths) alike.push_back(i);
      if (std::ranges::any_of(paths, [&](const auto& path) { return met_[i].paths.contains(path); })) {
        possible.push_back(i);
      }
    }
    if (Upcoming() != nullptr && Upcoming()->name == name) {
      const size_t first = Meet({.paths = paths, .has_namesake = !possible.empty()});
      // The recorder takes a file from the working folder too. If they are the same, either will do.
      while (Upcoming() != nullptr && Upcoming()->name == name && Upcoming()->text == texts_.recorded[first].text) {
        const size_t copy = Meet({.paths = paths, .is_copy = true});
        if (met_[copy].includes != met_[first].includes) CannotTell(name);
      }
      return first;
    }
    for (const size_t i : possible) {
      // This directive may be the one that brought it.
      if (met_[i].has_namesake && met_[i].end == met_.size() && texts_.recorded[i].name == name) CannotTell(name);
    }
    if (alike.size() == 1) return alike[0];
    if (possible.size() == 1) return possible[0];
    return similar ? kUnknown : kAbsent;
  }

  size_t Meet(const Met& file) {
    constexpr int kMaxDepth = 200;  // As in compilers.
    constexpr size_t kMaxPaths = 1 << 14;
    const size_t index = met_.size();
    if (++depth_ > kMaxDepth || file.paths.size() > kMaxPaths) Unsupported(call_, "its headers are nested too deeply");
    met_.push_back(file);
    Paths folders;
    for (const std::filesystem::path& path : file.paths) folders.insert(path.parent_path());
    Targets includes;
    Scan(texts_.recorded[index].text, folders, includes);
    met_[index].includes = std::move(includes);
    met_[index].end = met_.size();
    --depth_;
    return index;
  }

  LocalHeaders Files() {
    LocalHeaders local;
    std::map<std::string, std::string> files;
    // The compiler stops only if it takes that branch.
    const auto stand_in = [&](const std::string& name, size_t target) {
      return target == kUnknown ? Format("#error cltape: the trace does not tell which file {} is here\n", Quote(name))
                                : Format("#include <{}>\n", met_[target].local);
    };
    for (const auto& [name, text] : texts_.embedded) {
      if (!StaysInFolder(name)) local.names[name] = FlatHeaderName(name);
    }
    const HeaderNames embedded = local.names;
    for (const auto& [name, target] : top_) {
      if (target == kAbsent) continue;
      const std::string& flat = local.names[name] = FlatHeaderName(name);
      if (target != kUnknown && met_[target].local.empty()) {
        met_[target].local = flat;
      } else {
        files[flat] = stand_in(name, target);
      }
    }
    for (size_t i = 0; i < met_.size(); ++i) {
      if (met_[i].local.empty()) met_[i].local = FlatHeaderName(texts_.recorded[i].name, Format("{}\n", i));
    }
    for (const auto& [name, target] : by_macro_) files[name] = stand_in(name, target);
    for (size_t i = 0; i < met_.size(); ++i) {
      if (met_[i].is_copy) continue;
      HeaderNames names = embedded;
      for (const auto& [name, target] : met_[i].includes) {
        if (target == kAbsent) continue;
        names[name] = target == kUnknown ? FlatHeaderName(name, "unknown\n") : met_[target].local;
        if (target == kUnknown) files[names[name]] = stand_in(name, target);
      }
      files[met_[i].local] = WithHeaderNames(call_, texts_.recorded[i].text, names);
    }
    for (auto& [name, text] : files) local.files.push_back({name, std::move(text)});
    return local;
  }

  const CallRecord& call_;
  const BuildTexts& texts_;
  IncludeDirectives directives_;
  std::vector<Met> met_;  // One for each recorded header so far.
  Targets top_;           // Of the texts that have no folder.
  Targets by_macro_;
  std::set<std::string> scanned_;  // Embedded headers.
  int depth_ = 0;
};

}  // namespace

LocalHeaders Localize(const CallRecord& call, const BuildTexts& texts) { return HeaderResolver(call, texts).Run(); }

std::string WithHeaderNames(const CallRecord& call, std::string_view text, const HeaderNames& names) {
  if (names.empty()) return std::string(text);
  std::string result = WithIncludesRenamed(text, names);
  IncludeDirectives().Scan(result, [&](const std::string& name, bool by_macro) {
    if (!by_macro && names.contains(name)) {
      Unsupported(call, Format("the #include of {} spans lines, and can't be rewritten", Quote(name)));
    }
  });
  return result;
}

}  // namespace cltape::plan
