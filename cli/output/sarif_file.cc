#include "cli/output/sarif_file.h"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <cctype>
#include <filesystem>
#include <fstream>
#include <set>

#include "base/text/text.h"
#include "cli/output/finding_facts.h"
#include "cli/output/trace_json.h"

namespace cltape::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* kSchema = "https://json.schemastore.org/sarif-2.1.0.json";

bool IsFile(const std::string& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

// Services take a relative path from the root of the repository.
fs::path RepositoryRoot() {
  std::error_code ignored;
  for (fs::path folder = fs::current_path(); folder.has_relative_path(); folder = folder.parent_path()) {
    if (fs::exists(folder / ".git", ignored)) return folder;
  }
  return fs::current_path();
}

std::string UriOf(const std::string& file) {
  const fs::path absolute = fs::absolute(file).lexically_normal();
  const fs::path relative = absolute.lexically_relative(RepositoryRoot());
  const bool inside = !relative.empty() && *relative.begin() != "..";
  std::string uri = inside ? "" : "file://";
  for (const unsigned char c : (inside ? relative : absolute).native()) {
    const bool plain = (c < 128 && std::isalnum(c) != 0) || std::string_view("/-._~").find(c) != std::string_view::npos;
    uri += plain ? std::string(1, c) : Format("%{:02X}", c);
  }
  return uri;
}

// In SARIF, braces mark arguments, and "[text](target)" is a link.
Json MessageOf(std::string text) {
  for (const auto& [from, to] : {std::pair{"{", "{{"}, {"}", "}}"}, {"](", "] ("}}) boost::replace_all(text, from, to);
  return {{"text", text}};
}

Json LocationOf(const FindingFacts::Place& place) {
  return {{"physicalLocation",
           {{"artifactLocation", {{"uri", UriOf(place.file)}}}, {"region", {{"startLine", place.line}}}}},
          {"message", MessageOf(place.role)}};
}

// A kernel in a string has no file. Its line may stand in the source of a function that launched it, or in a .cl file
// beside that.
void FindInSources(FindingFacts::Place& place, const std::vector<FindingFacts::Place>& calls) {
  std::set<fs::path> files;
  for (const FindingFacts::Place& call : calls) {
    if (!call.quoted.empty() || !IsFile(call.file)) continue;
    files.insert(fs::absolute(call.file));
    std::error_code ignored;
    for (const auto& entry : fs::directory_iterator(fs::absolute(call.file).parent_path(), ignored)) {
      if (entry.path().extension() == ".cl" && IsFile(entry.path())) files.insert(entry.path());
    }
  }
  std::vector<FindingFacts::Place> found;
  for (const fs::path& file : files) {
    std::ifstream text(file);
    uint32_t number = 1;
    for (std::string line; std::getline(text, line); ++number) {
      if (line.find(boost::trim_copy(place.quoted)) != std::string::npos)
        found.push_back({place.role, file, number, place.quoted});
    }
  }
  if (found.size() == 1) place = found[0];
}

Json ResultOf(const std::string& message, const FindingFacts& facts, const std::string& program) {
  Json locations = Json::array();
  for (FindingFacts::Place place : facts.places) {
    if (!place.quoted.empty() && !IsFile(place.file)) FindInSources(place, facts.places);
    if (!place.quoted.empty() && !IsFile(place.file)) continue;
    locations.push_back(LocationOf(place));
    locations.back()["id"] = locations.size();
  }
  if (locations.empty()) locations.push_back(LocationOf({"the program", program, 1}));
  const Json first = locations[0];
  locations.erase(0);
  return {{"ruleId", facts.kind},
          {"level", "error"},
          {"message", MessageOf(message)},
          {"locations", Json::array({first})},
          {"relatedLocations", locations}};
}

}  // namespace

SarifFile::SarifFile(const std::string& path) {
  if (path.empty()) return;
  RequireRegular(path, "write", path);
  std::string start(256, '\0');
  start.resize(std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start)).gcount());
  if (!start.empty() && start.find("sarif-") == std::string::npos)
    throw FileError(Format("--sarif would replace {}, which is a file of another kind", path));
  draft_.emplace(FollowLinks(path), path);
}

void SarifFile::Write(const std::vector<std::string>& findings, const std::string& program) {
  if (!draft_) return;
  Json rules = Json::array();
  Json results = Json::array();
  std::set<std::string> kinds;
  std::set<std::string_view> written;
  for (const std::string& message : findings) {
    if (!written.insert(message).second) continue;
    const FindingFacts facts(message);
    if (kinds.insert(facts.kind).second)
      rules.push_back({{"id", facts.kind}, {"shortDescription", MessageOf("cltape: " + facts.kind)}});
    results.push_back(ResultOf(message, facts, program));
  }
  const Json run = {{"tool", {{"driver", {{"name", "cltape"}, {"rules", rules}}}}}, {"results", results}};
  const Json log = {{"$schema", kSchema}, {"version", "2.1.0"}, {"runs", Json::array({run})}};
  draft_->file().WriteAt(0, JsonText(log, 2), "\n");
  draft_->Install();
}

}  // namespace cltape::cli
