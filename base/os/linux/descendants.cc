#include "base/os/descendants.h"

#include <sys/wait.h>
#include <unistd.h>

#include <cctype>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>

#include "base/text/text.h"

namespace cltape::cli {
namespace {

namespace fs = std::filesystem;

// A folder of /proc can vanish at any time; it then ends early.
std::vector<fs::path> Entries(const fs::path& folder) {
  std::vector<fs::path> entries;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); entry != fs::directory_iterator(); entry.increment(error)) {
    entries.push_back(entry->path());
  }
  return entries;
}

// The fields of /proc/PID/stat are in proc(5).
std::multimap<pid_t, Descendant> ProcessesByParent() {
  std::multimap<pid_t, Descendant> processes;
  for (const fs::path& folder : Entries("/proc")) {
    if (std::isdigit(static_cast<unsigned char>(folder.filename().native().front())) == 0) continue;
    std::string line;
    std::getline(std::ifstream(folder / "stat"), line, '\0');
    const size_t name_end = line.rfind(')');
    if (name_end == std::string::npos) continue;
    const size_t name_begin = line.find('(') + 1;

    std::istringstream fields(line.substr(name_end + 1));
    char state = 0;
    pid_t parent = 0;
    fields >> state >> parent;
    std::string skipped;
    for (int field = 5; field < 14; ++field) fields >> skipped;
    uint64_t user_ticks = 0;
    uint64_t system_ticks = 0;
    if (!(fields >> user_ticks >> system_ticks)) continue;
    processes.emplace(parent, Descendant{.pid = std::stoi(line),
                                         .name = line.substr(name_begin, name_end - name_begin),
                                         .runnable = state == 'R' || state == 'D',
                                         .cpu_ticks = user_ticks + system_ticks});
  }
  return processes;
}

bool HasChildren() {
  siginfo_t ignored = {};
  return waitid(P_ALL, 0, &ignored, WEXITED | WNOHANG | WNOWAIT) == 0;
}

}  // namespace

bool Descendant::HasOpen(const std::string& path) const {
  for (const fs::path& descriptor : Entries(Format("/proc/{}/fd", pid))) {
    std::error_code ignored;
    if (fs::equivalent(descriptor, path, ignored)) return true;
  }
  return false;
}

std::vector<Descendant> ListDescendants(const std::set<pid_t>& strangers) {
  std::vector<Descendant> found;
  if (!HasChildren()) return found;
  auto processes = ProcessesByParent();
  const auto add_children = [&](pid_t parent) {
    while (auto child = processes.extract(parent)) {
      if (!strangers.contains(child.mapped().pid)) found.push_back(std::move(child.mapped()));
    }
  };
  add_children(getpid());
  for (size_t i = 0; i < found.size(); ++i) add_children(found[i].pid);
  return found;
}

}  // namespace cltape::cli
