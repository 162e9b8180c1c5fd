#include "simulator/kernels/opencl_c/oclgrind.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <set>
#include <sstream>
#include <utility>

#include "base/os/process.h"
#include "simulator/calls/refusal.h"

namespace cltape::sim {
namespace {

// A report is a title, and indented lines such as "Kernel: k" and "At line 3 (column 9) of <source>:".
struct OclgrindReport {
  void Add(std::string_view line) {
    line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
    if (line.starts_with("Kernel: ")) {
      kernel = line.substr(line.rfind(' ') + 1);
    } else if (line.starts_with("At line ")) {
      const std::string_view number = line.substr(8, line.find(' ', 8) - 8);
      const std::string_view file = line.substr(line.find(" of ") + 4, line.size() - line.find(" of ") - 5);
      const std::string place = file == "<source>" ? Format("line {}", number) : Format("line {} of {}", number, file);
      if (std::ranges::find(places, place) == places.end()) places.push_back(place);
    } else if (kernel.empty() && !line.empty()) {
      title += Format("{}{}", title.empty() ? "" : ": ", line);
    }
  }

  // Without what differs between work-items, and between runs.
  std::string Summary() const {
    std::string what = title.substr(0, title.find(" address 0x"));
    if (!what.empty()) what[0] = static_cast<char>(std::tolower(static_cast<unsigned char>(what[0])));
    std::vector<std::string> sorted = places;
    std::ranges::sort(sorted, {}, [](const std::string& place) { return std::pair(place.size(), place); });
    return Format("{}, in kernel {}{}{}", what, Quote(kernel), places.empty() ? "" : " at ", Join(sorted, " and "));
  }

  std::string title;
  std::string kernel;
  std::vector<std::string> places;
};

}  // namespace

std::string OclgrindBuildLog(const std::string& log, size_t prelude_lines) {
  constexpr std::string_view kSource = "input.cl:";
  std::istringstream lines(log);
  std::string kept;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(kSource)) {
      char* rest = nullptr;
      const size_t number = std::strtoul(&line[kSource.size()], &rest, 10);
      line = number > prelude_lines ? Format("<source>:{}{}", number - prelude_lines, rest)
                                    : Format("<options>:1{}", rest);
    }
    kept += line + '\n';
  }
  return kept;
}

std::vector<std::string> OclgrindLog::Take() {
  const uint64_t end = file_.Size();
  if (end <= taken_) return {};
  std::string text(end - taken_, '\0');
  file_.ReadAt(std::exchange(taken_, end), text.data(), text.size());
  std::istringstream log(text);
  std::set<std::string> summaries;
  OclgrindReport report;
  const auto finish = [&] {
    if (!report.title.empty()) summaries.insert(report.Summary());
    report = {};
  };
  for (std::string line; std::getline(log, line);) {
    const bool indented = line.empty() || line[0] == '\t' || line[0] == ' ';
    if (!indented && !report.kernel.empty()) finish();
    report.Add(line);
  }
  finish();
  // Oclgrind keeps its position, so the file can't be cut.
  file_.DiscardStart(end);
  for (const std::string& summary : summaries) {
    if (summary.find("FATAL ERROR") == std::string::npos) continue;
    NotSimulated(Format("what Oclgrind can't run ({}); run it on PoCL", summary.substr(summary.find(": ") + 2)));
  }
  return {summaries.begin(), summaries.end()};
}

OclgrindSettings::OclgrindSettings(const OclgrindLog& log) {
  const auto set = [&](const char* name, const std::string& value) {
    saved_.emplace_back(name, GetVariable(name));
    SetVariable(name, value);
  };
  set("OCLGRIND_LOG", log.Path());
  set("OCLGRIND_DATA_RACES", "1");
  // It counts errors for the whole process, and the limits are the profile's to enforce.
  for (const char* limit : {"OCLGRIND_MAX_ERRORS", "OCLGRIND_GLOBAL_MEM_SIZE", "OCLGRIND_CONSTANT_MEM_SIZE",
                            "OCLGRIND_LOCAL_MEM_SIZE", "OCLGRIND_MAX_WGSIZE"}) {
    set(limit, "2147483647");
  }
}

OclgrindSettings::~OclgrindSettings() {
  for (const auto& [name, value] : saved_) SetVariable(name, value);
}

}  // namespace cltape::sim
