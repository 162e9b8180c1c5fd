#include "base/os/descendants.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cctype>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>

#include "base/text/text.h"

namespace cltape {
namespace {

namespace fs = std::filesystem;

// A folder of /proc can vanish at any time; it then ends early.
std::vector<fs::path> ProcEntries(const fs::path& folder) {
  std::vector<fs::path> entries;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); entry != fs::directory_iterator(); entry.increment(error)) {
    entries.push_back(entry->path());
  }
  return entries;
}

// The fields of /proc/PID/stat are in proc(5).
std::multimap<ProcessId, Descendant> ProcessesByParent() {
  std::multimap<ProcessId, Descendant> processes;
  for (const fs::path& folder : ProcEntries("/proc")) {
    if (std::isdigit(static_cast<unsigned char>(folder.filename().native().front())) == 0) continue;
    std::string line;
    std::getline(std::ifstream(folder / "stat"), line, '\0');
    const size_t name_end = line.rfind(')');
    if (name_end == std::string::npos) continue;
    const size_t name_begin = line.find('(') + 1;

    std::istringstream fields(line.substr(name_end + 1));
    char state = 0;
    ProcessId parent = 0;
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
  for (const fs::path& descriptor : ProcEntries(Format("/proc/{}/fd", pid))) {
    std::error_code ignored;
    if (fs::equivalent(descriptor, path, ignored)) return true;
  }
  return false;
}

Descendants::Descendants() {
  prctl(PR_SET_CHILD_SUBREAPER, 1);  // Orphans become this process's children, and so stay in sight.
  for (const Descendant& process : List()) strangers_.insert(process.pid);
}

void Descendants::KillAll() const {
  for (const Descendant& process : List()) kill(process.pid, SIGKILL);
}

std::optional<ProcessEnd> Descendants::Reap(ProcessId wanted) {
  std::optional<ProcessEnd> end;
  int status = 0;
  for (ProcessId child = 0; (child = waitpid(-1, &status, WNOHANG)) > 0;) {
    strangers_.erase(child);
    if (child == wanted) end = ProcessEnd::FromWaitStatus(status);
  }
  return end;
}

std::vector<Descendant> Descendants::List() const {
  std::vector<Descendant> found;
  if (!HasChildren()) return found;
  auto processes = ProcessesByParent();
  const auto add_children = [&](ProcessId parent) {
    while (auto child = processes.extract(parent)) {
      if (!strangers_.contains(child.mapped().pid)) found.push_back(std::move(child.mapped()));
    }
  };
  add_children(getpid());
  for (size_t i = 0; i < found.size(); ++i) add_children(found[i].pid);
  return found;
}

}  // namespace cltape
