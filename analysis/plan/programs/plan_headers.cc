#include "analysis/plan/programs/plan_headers.h"

#include <algorithm>
#include <filesystem>
#include <set>
#include <tuple>

#include "analysis/plan/plan_sequence.h"
#include "base/text/text.h"
#include "language/includes.h"
#include "recorder/data/build_inputs.h"

namespace cltape::plan {
namespace {

// The files that were found, by the file that asked and the name that it gave.
using HeaderLinks = std::map<std::pair<size_t, HeaderName>, std::vector<size_t>>;

// Format 1.0 has no links. It has each header once, in the order in which the recorder met it, under the name in that
// directive. So a walk in the same order tells which directive brought it, and the paths that it may have had tell
// which later directives mean it too. A directive that could mean several is linked to them all.
HeaderLinks LinksOfFormat10(BuildFiles build) {
  using Paths = std::set<std::filesystem::path>;
  struct Met {
    Paths paths;
    size_t from;
    std::vector<size_t> namesakes;  // Earlier files that its directive could have meant.
  };
  std::map<size_t, Met> met;
  size_t next = build.given;
  HeaderLinks links;
  const auto same = [&](size_t a, size_t b) { return build.files[a] == build.files[b]; };
  FindUnevaluatedIncludes(build, [&](const BuildFiles&, const HeaderLookup& lookup) {
    const auto [link, is_new] = links.try_emplace({lookup.from, lookup.header});
    if (!is_new) return link->second;
    const std::string& name = lookup.header.name;
    Paths paths = {std::filesystem::path(name).lexically_normal()};
    for (const BuildOption& option : build.options) {
      if (option.name == "-I" || option.name == "-isystem")
        paths.insert((std::filesystem::path(option.value) / name).lexically_normal());
    }
    for (const auto& path : met.contains(lookup.from) ? met.at(lookup.from).paths : Paths())
      paths.insert((path.parent_path() / name).lexically_normal());
    std::vector<size_t> alike;
    std::vector<size_t> possible;
    for (const auto& [file, earlier] : met) {
      if (earlier.paths == paths) alike.push_back(file);
      if (std::ranges::any_of(earlier.paths, [&](const auto& path) { return paths.contains(path); }))
        possible.push_back(file);
    }
    // The working folder's copy of a file follows it, and either will do.
    while (next < build.files.size() && build.files[next].name != name &&
           std::ranges::any_of(met, [&](const auto& earlier) { return same(earlier.first, next); }))
      ++next;
    if (next < build.files.size() && build.files[next].name == name) {
      met[next] = {paths, lookup.from, possible};
      return link->second = {next++};
    }
    // If no file has come since but those that it brought, this directive may be the one that brought it.
    for (size_t file = met.empty() ? 0 : met.rbegin()->first; met.contains(file); file = met.at(file).from) {
      if (build.files[file].name == name && !met.at(file).namesakes.empty() && std::ranges::count(possible, file) != 0)
        return link->second = possible;
    }
    return link->second = alike.size() == 1 ? alike : possible;
  });
  // A file that is left over came from the working folder, for a directive that has another one already.
  for (; next < build.files.size(); ++next) {
    for (auto& [key, files] : links) {
      if (key.second.name == build.files[next].name) files.push_back(next);
    }
  }
  return links;
}

// What the recorded compiler did, as far as the trace tells.
struct RecordedReading {
  std::set<std::pair<size_t, HeaderName>> sought;
  std::set<size_t> read;  // The trace has only the names of the other files.
};

RecordedReading ReadingOf(BuildFiles recorded, HeaderLinks& links) {
  FindIncludes(recorded, [&](const BuildFiles&, const HeaderLookup& lookup) {
    return links[{lookup.from, lookup.header}];
  });
  RecordedReading reading;
  for (const HeaderLookup& lookup : recorded.lookups) {
    if (!lookup.header.name.empty()) reading.sought.emplace(lookup.from, lookup.header);
    if (!lookup.only_tests) reading.read.insert(lookup.found.begin(), lookup.found.end());
  }
  return reading;
}

// The text of the file that a compiler would find here and now.
std::optional<std::string> TextOnDisk(const HeaderName& header, std::vector<BuildOption> options) {
  BuildFiles build("", std::move(options));
  const std::vector<size_t> found = SearchFolders()(build, {0, "", header});
  return found.empty() ? std::nullopt : std::optional(build.files[found[0]].text);
}

// Only what an edit asks for may come from the disk.
void MarkLacking(BuildFiles& build, const BuildFiles& recorded, const RecordedReading& reading, bool edited) {
  using Lack = HeaderLookup::Lack;
  for (HeaderLookup& lookup : build.lookups) {
    if (!lookup.found.empty()) continue;
    const bool sought = reading.sought.contains({lookup.from, lookup.header});
    const bool is_new = lookup.from < build.given && build.files[lookup.from] != recorded.files[lookup.from] &&
                        WithLinesJoined(recorded.files[lookup.from].text).find(lookup.operand) == std::string::npos;
    if (is_new || (edited && lookup.certain && !(sought && lookup.only_tests))) continue;
    // No stand-in could have such a name where macros give several, and the compiler says that the file is missing.
    const bool outside = !lookup.only_tests && !lookup.header.name.empty() && !StaysInFolder(lookup.header.name);
    if (!sought && !outside) {
      lookup.lack = Lack::kNotSought;
    } else if ((lookup.only_tests && !lookup.header.angled) || TextOnDisk(lookup.header, build.options)) {
      lookup.lack = Lack::kAbsent;
    }
  }
}

// A header from the disk can define any macro, so no branch is ruled out for the recorded ones.
void AddRuledOut(BuildFiles& build, HeaderLinks& links) {
  std::set<std::tuple<size_t, std::string, bool>> met;
  for (const HeaderLookup& lookup : build.lookups) met.emplace(lookup.from, lookup.operand, lookup.only_tests);
  for (size_t file = 0; file < build.files.size(); ++file) {
    for (const Directive& directive : Directives(build.files[file].text)) {
      for (const SourceTokens operand : HeaderOperands(directive)) {
        HeaderLookup lookup{file, Spelling(operand), {}, directive.name.ends_with("if")};
        lookup.header = HeaderName::Parse(lookup.operand).value_or(HeaderName());
        const std::vector<size_t>& found = links[{file, lookup.header}];
        if (found.empty() || build.files[found[0]].text.empty() || SeeksNext(directive, operand)) continue;
        lookup.found = {found[0]};
        if (met.emplace(file, lookup.operand, lookup.only_tests).second) build.lookups.push_back(lookup);
      }
    }
  }
}

// Some drivers search the working folder first, so a file there hides a local header that has kept its name.
void RefuseHidden(const TracedCall& call, const BuildFiles& build, const LocalHeaders& local) {
  for (const HeaderLookup& lookup : build.lookups) {
    if (lookup.only_tests || !local.files.contains(lookup.header.name)) continue;
    const std::optional<std::string> text = TextOnDisk(lookup.header, {});
    if (!text || (!lookup.found.empty() && text == build.files[lookup.found[0]].text && !MentionsHeaders(*text)))
      continue;
    Unsupported(call,
                Format("a driver could take {} from the working folder, and not from the trace; use another folder",
                       Quote(lookup.header.name)));
  }
}

}  // namespace

BuildHeaders HeadersFromTrace(const TraceReader& trace, const TracedCall& call, BuildFiles recorded, BuildFiles build) {
  const bool edited = build.files != recorded.files || build.options != recorded.options;
  HeaderLinks links;
  for (const Transfer& transfer : call.transfers) {
    if (transfer.purpose != Purpose::kHeader) continue;
    if (HoldsAnswers(transfer)) {
      recorded.answers = build.answers = ParseAnswers(trace.Read(transfer.data));
      continue;
    }
    for (const auto& [file, name, angled] : transfer.included_by)
      links[{file, {name, angled}}].push_back(build.files.size());
    recorded.files.push_back(build.files.emplace_back(SourceFile{transfer.name, trace.Read(transfer.data)}));
  }
  const bool unlinked = links.empty() && build.files.size() > build.given;
  if (unlinked) links = LinksOfFormat10(recorded);
  std::set<size_t> linked;
  for (const auto& [key, files] : links) linked.insert(files.begin(), files.end());
  for (size_t i = build.given; i < build.files.size(); ++i) {
    const auto is_copy = [&](size_t file) { return build.files[file] == build.files[i]; };
    if (std::ranges::none_of(linked, is_copy)) Unsupported(call, UnclearHeader(build.files[i].name));
  }

  const bool complete = !unlinked && !trace.header().unevaluated_includes;
  const RecordedReading reading = complete ? ReadingOf(recorded, links) : RecordedReading();
  build.search_sees_all = complete && !edited;
  build.other_driver = true;
  FindIncludes(build, [&](const BuildFiles&, const HeaderLookup& lookup) {
    std::vector<size_t> found = links[{lookup.from, lookup.header}];
    // An edited source may include any recorded header.
    const bool by_name = found.empty() && edited && lookup.from < build.given && !lookup.only_tests;
    for (size_t i = build.given; by_name && i < build.files.size(); ++i) {
      if (build.files[i].name == lookup.header.name) found.push_back(i);
    }
    if (complete && !lookup.only_tests) std::erase_if(found, [&](size_t file) { return !reading.read.contains(file); });
    return found;
  });
  if (complete) MarkLacking(build, recorded, reading, edited);
  if (!build.search_sees_all) AddRuledOut(build, links);
  BuildHeaders headers{Localize(build)};
  if (!headers.doubt.empty()) Unsupported(call, headers.doubt);
  if (complete) RefuseHidden(call, build, headers);
  headers.needed = std::ranges::any_of(build.lookups, [&](const HeaderLookup& lookup) {
    if (lookup.found.empty()) return lookup.only_tests || lookup.lack != HeaderLookup::Lack::kCompilerMayHaveIt;
    return lookup.found[0] >= build.given || !StaysInFolder(build.files[lookup.found[0]].name);
  });
  return headers;
}

}  // namespace cltape::plan
