#include "engine/run/program/coverage.h"

#include <algorithm>
#include <sstream>

#include "base/text/parse.h"
#include "base/text/text.h"
#include "base/text/text_lines.h"

namespace cltape::engine {
namespace {

struct FileCounts {
  std::map<std::string, uint64_t> function_lines;
  std::map<std::string, uint64_t> calls;
  std::map<uint64_t, uint64_t> lines;
  std::map<std::array<uint64_t, 2>, std::map<uint64_t, uint64_t>> branches;  // By line and number, for each way.
};
using Tracefile = std::map<std::string, FileCounts>;

template <typename Counts>
size_t HitsIn(const Counts& counts) {
  return std::ranges::count_if(counts, [](const auto& entry) { return entry.second != 0; });
}

// As geninfo(1) describes it.
std::string TextOf(const Tracefile& tracefile) {
  std::string text;
  for (const auto& [path, file] : tracefile) {
    text += Format("TN:\nSF:{}\n", path);
    for (const auto& [name, line] : file.function_lines) text += Format("FN:{},{}\n", line, name);
    for (const auto& [name, calls] : file.calls) text += Format("FNDA:{},{}\n", calls, name);
    text += Format("FNF:{}\nFNH:{}\n", file.calls.size(), HitsIn(file.calls));
    size_t found = 0;
    size_t hit = 0;
    for (const auto& [place, ways] : file.branches) {
      found += ways.size();
      hit += HitsIn(ways);
      for (const auto& [way, count] : ways)
        text += Format("BRDA:{},{},{},{}\n", place[0], place[1], way, HitsIn(ways) != 0 ? std::to_string(count) : "-");
    }
    text += Format("BRF:{}\nBRH:{}\n", found, hit);
    for (const auto& [line, count] : file.lines) text += Format("DA:{},{}\n", line, count);
    text += Format("LF:{}\nLH:{}\nend_of_record\n", file.lines.size(), HitsIn(file.lines));
  }
  return text;
}

// False for a line that no tracefile has.
bool AddEntry(std::string_view key, std::string_view rest, FileCounts& file) {
  const std::vector<std::string_view> fields = SplitAt(rest, ',');
  const auto number = [&](size_t index) { return WholeNumber(fields[index]).value_or(0); };
  if (key == "FN" && fields.size() >= 2) {
    file.function_lines[std::string(fields.back())] = number(0);
  } else if (key == "FNDA" && fields.size() == 2) {
    file.calls[std::string(fields[1])] += number(0);
  } else if (key == "DA" && fields.size() >= 2) {
    file.lines[number(0)] += number(1);
  } else if (key == "BRDA" && fields.size() == 4) {
    file.branches[{number(0), number(1)}][number(2)] += number(3);
  } else {
    return key == "FNF" || key == "FNH" || key == "BRF" || key == "BRH" || key == "LF" || key == "LH";
  }
  return true;
}

Tracefile ReadTracefile(const File& file) {
  Tracefile tracefile;
  FileCounts* current = nullptr;
  std::istringstream text(file.ReadAll());
  TextLines lines(text, TextLines::BadBytes::kSkip);
  for (std::string line; lines.Next(line);) {
    const std::string_view key = std::string_view(line).substr(0, line.find(':'));
    const std::string_view rest = std::string_view(line).substr(std::min(key.size() + 1, line.size()));
    if (key == "SF") {
      current = &tracefile[std::string(rest)];
    } else if (!key.empty() && key != "TN" && key != "end_of_record" &&
               (current == nullptr || !AddEntry(key, rest, *current))) {
      throw FileError(
          Format("{} is no lcov tracefile (see its line {}), so it is left alone; name another file for the coverage",
                 file.name(), lines.number()));
    }
  }
  if (tracefile.empty() && file.Size() > sizeof "TN:\r\n")
    throw FileError(
        Format("{} is no lcov tracefile, so it is left alone; name another file for the coverage", file.name()));
  return tracefile;
}

void Rewrite(const File& file, const Tracefile& tracefile) {
  const std::string text = TextOf(tracefile);
  file.WriteAt(0, text);
  file.Truncate(text.size());
}

struct LockedFile {
  explicit LockedFile(const std::string& path) : file(path, FileAccess::kWriteOrCreate, path), lock(file) {}
  const File file;
  const FileLock lock;
};

}  // namespace

void StartCoverage(const std::string& path) {
  const LockedFile locked(path);
  ReadTracefile(locked.file);
  Rewrite(locked.file, {});
}

void SumUpCoverage(const std::string& path) {
  const LockedFile locked(path);
  Rewrite(locked.file, ReadTracefile(locked.file));
}

ProgramCoverage::ProgramCoverage(std::string path, const Program& program) : path_(std::move(path)), program_(program) {
  const BuildReply& built = program.built();
  files_ = program.PlaceFiles(path_ + ".sources", built.kernels.empty() ? "source" : built.kernels[0].signature.name);
  Append(std::vector<uint64_t>(built.counters), true);
}

void ProgramCoverage::Add(const std::vector<uint64_t>& counters) { Append(counters, false); }

void ProgramCoverage::Append(const std::vector<uint64_t>& counters, bool with_zeros) {
  Tracefile added;
  std::map<std::pair<std::string_view, uint32_t>, uint64_t> branches_in_line;
  for (const Counted& counted : program_.built().counted) {
    const Location& at = counted.at;
    const uint64_t branch = counted.kind == Counted::Kind::kBranch ? branches_in_line[{at.file, at.line}]++ : 0;
    uint64_t most = 0;
    for (const uint32_t counter : counted.counters) most = std::max(most, counters[counter]);
    if ((most == 0 && !with_zeros) || !files_.contains(at.file)) continue;
    FileCounts& file = added[files_[at.file]];
    if (counted.kind == Counted::Kind::kFunction) {
      file.function_lines.emplace(at.function, at.line);
      file.calls[at.function] += most;
    } else if (counted.kind == Counted::Kind::kLine) {
      file.lines[at.line] += most;
    } else {
      for (uint64_t way = 0; const uint32_t counter : counted.counters)
        file.branches[{at.line, branch}][way++] += counters[counter];
    }
  }
  constexpr uint64_t kSmall = uint64_t{1} << 20;
  const LockedFile locked(path_);
  if (sum_up_at_ == 0) sum_up_at_ = std::max(kSmall, 2 * locked.file.Size());
  locked.file.WriteAt(locked.file.Size(), TextOf(added));
  if (locked.file.Size() < sum_up_at_) return;
  Rewrite(locked.file, ReadTracefile(locked.file));
  sum_up_at_ = 0;
}

}  // namespace cltape::engine
