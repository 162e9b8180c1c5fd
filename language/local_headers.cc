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

class Localizer {
 public:
  explicit Localizer(const BuildFiles& build) : build_(build) {}

  LocalHeaders Run() {
    std::map<std::pair<size_t, std::string>, std::set<HeaderName>> meanings;
    for (const HeaderLookup& lookup : build_.lookups) meanings[{lookup.from, lookup.operand}].insert(lookup.header);
    for (const HeaderLookup& lookup : build_.lookups) {
      const auto differs = [&](size_t file) { return build_.files[file].text != build_.files[lookup.found[0]].text; };
      if (std::ranges::any_of(lookup.found, differs) && lookup.reached && !lookup.only_tests)
        local_.doubt = UnclearHeader(lookup.header.name);
      const bool has_one_meaning = !lookup.operand.empty() && meanings.at({lookup.from, lookup.operand}).size() == 1;
      has_one_meaning ? Rename(lookup) : KeepName(lookup);
    }
    for (const auto& [file, name] : own_names_)
      local_.files[name] = {build_.files[file].name, WithLocalNames(build_.files[file].text, names_[file])};
    local_.names = names_[0];
    return local_;
  }

 private:
  // Lets `name` lead to a file. The first name that is wanted becomes its own, and any other includes that.
  void Provide(const std::string& name, size_t file, const std::string& wanted) {
    const std::string& own = own_names_.try_emplace(file, wanted).first->second;
    if (own != name) local_.files[name] = {build_.files[file].name, Format("#include <{}>\n", own)};
  }

  void Rename(const HeaderLookup& lookup) {
    const std::string name = LocalName(lookup.operand, lookup.from == 0 ? "" : std::to_string(lookup.from));
    if (!lookup.found.empty()) {
      const auto own = own_names_.find(lookup.found[0]);
      const bool direct = lookup.from != 0 && own != own_names_.end();
      Provide(names_[lookup.from][lookup.operand] = direct ? own->second : name, lookup.found[0], name);
    } else if (lookup.only_tests && build_.search_sees_all && !lookup.header.angled && !lookup.header.name.empty()) {
      // No file has this name, whatever the folders hold by now.
      names_[lookup.from][lookup.operand] = name;
    }
  }

  // An operand that gives several names must stay, so a file must have each of them.
  void KeepName(const HeaderLookup& lookup) {
    const std::string& name = lookup.header.name;
    const size_t file = lookup.found.empty() ? 0 : lookup.found[0];
    if (kept_names_.try_emplace(name, file).first->second != file) local_.doubt = UnclearHeader(name);
    if (lookup.found.empty()) return;
    if (StaysInFolder(name)) return Provide(name, file, LocalName(name, Format("#{}", file)));
    local_.doubt = Format("a macro names the header {}, which is outside the folder of headers", Quote(name));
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
  return WithHeaderOperands(source, [&](const std::string& operand) {
    return names.contains(operand) ? std::optional('"' + names.at(operand) + '"') : std::nullopt;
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
