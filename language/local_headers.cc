#include "language/local_headers.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/text/text.h"

namespace cltape {
namespace {

// No file in the working folder, which some drivers search first, has such a name.
std::string LocalName(const std::string& spelling, const std::string& distinction = "") {
  constexpr size_t kMaxLength = 80;
  std::string name = Format("{:08x}-", static_cast<uint32_t>(std::hash<std::string>()(distinction + spelling)));
  for (const char c : spelling.substr(spelling.rfind('/') + 1, kMaxLength)) {
    const bool plain = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
    if (plain || (c == '.' && name.back() != '.')) name += c;
  }
  return name;
}

std::string KeyOf(const std::string& operand, bool only_tests) { return only_tests ? '?' + operand : operand; }

// Stands in for a header, and fails the build that opens it.
std::string LackingHeader(const std::string& name) {
  return Format("#error the trace lacks the header {}, which the recorded build did not read\n", Quote(name));
}

std::string DependsOnDriver(const HeaderLookup& lookup) {
  return Format("it depends on the driver whether {} is asked for", Quote(lookup.header.name));
}

class Localizer {
 public:
  explicit Localizer(const BuildFiles& build) : build_(build) {}

  LocalHeaders Run() {
    std::map<std::pair<size_t, std::string>, std::set<HeaderName>> meanings;
    const auto meanings_of = [&](const HeaderLookup& lookup) -> auto& {
      return meanings[{lookup.from, KeyOf(lookup.operand, lookup.only_tests)}];
    };
    for (const HeaderLookup& lookup : build_.lookups) meanings_of(lookup).insert(lookup.header);
    for (const HeaderLookup& lookup : build_.lookups) {
      const auto differs = [&](size_t file) { return build_.files[file].text != build_.files[lookup.found[0]].text; };
      if (std::ranges::any_of(lookup.found, differs) && !lookup.only_tests)
        local_.doubt = UnclearHeader(lookup.header.name);
      if (!lookup.found.empty() && !lookup.assumes.empty() && !build_.other_driver)
        local_.doubt = DependsOnDriver(lookup);
      const bool has_one_meaning = !lookup.operand.empty() && meanings_of(lookup).size() == 1;
      has_one_meaning ? Rename(lookup) : KeepName(lookup);
    }
    for (const auto& [file, name] : own_names_)
      local_.files[name] = {build_.files[file].name, WithLocalNames(build_.files[file].text, names_[file])};
    local_.names = names_[0];
    return local_;
  }

 private:
  using Lack = HeaderLookup::Lack;

  // Lets `name` lead to a file. The first name that is wanted becomes its own, and any other includes that.
  void Provide(const std::string& name, size_t file, const std::string& wanted) {
    const std::string& own = own_names_.try_emplace(file, wanted).first->second;
    if (own != name) local_.files[name] = {build_.files[file].name, Format("#include <{}>\n", own)};
  }

  void Rename(const HeaderLookup& lookup) {
    if (lookup.found.empty() && lookup.lack == Lack::kCompilerMayHaveIt) return;
    const std::string key = KeyOf(lookup.operand, lookup.only_tests);
    const std::string name = LocalName(key, lookup.from == 0 ? "" : std::to_string(lookup.from));
    std::string& replacement = names_[lookup.from][key] = name;
    if (lookup.only_tests) {
      if (!lookup.found.empty()) local_.files[name] = {lookup.header.name, ""};
      // No #error can stand inside a condition, but a compiler stops at an unknown call or a division by zero too.
      if (lookup.lack == Lack::kNotSought) {
        replacement = Format("\"{}\") + THE_TRACE_DOES_NOT_SAY_WHETHER_THIS_HEADER_EXISTS(", name);
      } else if (!lookup.assumes.empty()) {
        replacement = Format("\"{}\") / ({}", name, lookup.assumes);
      }
    } else if (lookup.found.empty()) {
      ProvideLack(lookup, name);
    } else if (!lookup.assumes.empty()) {
      const std::string inner = LocalName(lookup.header.name, Format("#{}", lookup.found[0]));
      Provide(inner, lookup.found[0], inner);
      local_.files[name] = {lookup.header.name, Format("#if {}\n#include <{}>\n#else\n{}#endif\n", lookup.assumes,
                                                       inner, LackingHeader(lookup.operand))};
    } else {
      const auto own = own_names_.find(lookup.found[0]);
      if (lookup.from != 0 && own != own_names_.end()) replacement = own->second;
      Provide(replacement, lookup.found[0], name);
    }
  }

  void ProvideLack(const HeaderLookup& lookup, const std::string& name) {
    const std::string& shown = lookup.header.name.empty() ? lookup.operand : lookup.header.name;
    local_.files[name] = {shown, LackingHeader(shown)};
  }

  // An operand that gives several names must stay, so a file must have each of them.
  void KeepName(const HeaderLookup& lookup) {
    const std::string& name = lookup.header.name;
    const size_t file = lookup.found.empty() ? 0 : lookup.found[0];
    if (kept_names_.try_emplace(name, file).first->second != file) local_.doubt = UnclearHeader(name);
    if (lookup.only_tests && lookup.lack == Lack::kNotSought) local_.doubt = DependsOnDriver(lookup);
    const bool lacks = !lookup.only_tests && lookup.lack != Lack::kCompilerMayHaveIt;
    if (name.empty() || (lookup.found.empty() && !lacks)) return;
    if (lookup.next || !lookup.assumes.empty()) local_.doubt = UnclearHeader(name);
    if (!StaysInFolder(name)) {
      local_.doubt = Format("a macro names the header {}, which is outside the folder of headers", Quote(name));
    } else {
      lacks ? ProvideLack(lookup, name) : Provide(name, file, LocalName(name, Format("#{}", file)));
    }
  }

  const BuildFiles& build_;
  LocalHeaders local_;
  std::map<size_t, LocalNames> names_;  // For each file's operands.
  std::map<size_t, std::string> own_names_;
  std::map<std::string, size_t> kept_names_;
};

}  // namespace

LocalHeaders Localize(const BuildFiles& build) { return Localizer(build).Run(); }

std::string WithLocalNames(std::string_view source, const LocalNames& names) {
  return WithHeaderOperands(source, [&](const std::string& operand, bool only_tests) -> std::optional<std::string> {
    const auto name = names.find(KeyOf(operand, only_tests));
    if (name == names.end()) return {};
    return name->second.starts_with('"') ? name->second : '"' + name->second + '"';
  });
}

std::string UnclearHeader(const std::string& name) {
  return Format("the trace doesn't tell which #include meant which file called {}", Quote(name));
}

bool StaysInFolder(const std::string& name) {
  const std::filesystem::path path(name);
  return path.is_relative() && path.has_filename() && name.find('\0') == std::string::npos &&
         std::none_of(path.begin(), path.end(), [](const auto& part) { return part == ".."; });
}

}  // namespace cltape
