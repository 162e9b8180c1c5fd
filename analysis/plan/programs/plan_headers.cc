#include "analysis/plan/programs/plan_headers.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "analysis/plan/plan_sequence.h"
#include "language/includes.h"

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

}  // namespace

BuildHeaders HeadersFromTrace(const TraceReader& trace, const TracedCall& call, BuildFiles recorded, BuildFiles build) {
  const bool edited = build.files != recorded.files || build.options != recorded.options;
  HeaderLinks links;
  for (const Transfer& transfer : call.transfers) {
    if (transfer.purpose != Purpose::kHeader) continue;
    for (const auto& [file, name, angled] : transfer.included_by)
      links[{file, {name, angled}}].push_back(build.files.size());
    recorded.files.push_back(build.files.emplace_back(SourceFile{transfer.name, trace.Read(transfer.data)}));
  }
  const bool unlinked = links.empty() && build.files.size() > build.given;
  if (unlinked) links = LinksOfFormat10(std::move(recorded));
  std::set<size_t> linked;
  for (const auto& [key, files] : links) linked.insert(files.begin(), files.end());
  for (size_t i = build.given; i < build.files.size(); ++i) {
    const auto is_copy = [&](size_t file) { return build.files[file] == build.files[i]; };
    if (std::ranges::none_of(linked, is_copy)) Unsupported(call, UnclearHeader(build.files[i].name));
  }

  build.search_sees_all = !edited && !unlinked && !trace.header().unevaluated_includes;
  FindIncludes(build, [&](const BuildFiles&, const HeaderLookup& lookup) {
    std::vector<size_t> found = links[{lookup.from, lookup.header}];
    // An edited source may include any recorded header.
    const bool by_name = found.empty() && edited && lookup.from < build.given && !lookup.only_tests;
    for (size_t i = build.given; by_name && i < build.files.size(); ++i) {
      if (build.files[i].name == lookup.header.name) found.push_back(i);
    }
    return found;
  });
  BuildHeaders headers{Localize(build)};
  if (!headers.doubt.empty()) Unsupported(call, headers.doubt);
  headers.needed = std::ranges::any_of(build.lookups, [&](const HeaderLookup& lookup) {
    if (lookup.found.empty()) return lookup.only_tests;
    return lookup.found[0] >= build.given || !StaysInFolder(build.files[lookup.found[0]].name);
  });
  return headers;
}

}  // namespace cltape::plan
