#include "recorder/replay/progress_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <fstream>

#include "base/text/text.h"
#include "cltape/error.h"

namespace cltape {
namespace {

constexpr std::string_view kPrefix = "progress-";

}  // namespace

ProgressFile::ProgressFile(std::string folder) : folder_(std::move(folder)) {
  constexpr int kAccess = PROT_READ | PROT_WRITE;
  void* mapped = MAP_FAILED;
  // Until it has read its recorded process, a process owes the first call.
  const Progress start{.owed = 1};
  if (folder_.empty()) {
    mapped = mmap(nullptr, sizeof start, kAccess, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  } else {
    mkdir(folder_.c_str(), S_IRWXU);
    std::string path = Format("{}/{}XXXXXX", folder_, kPrefix);
    const int file = mkostemp(path.data(), O_CLOEXEC);
    if (file >= 0 && write(file, &start, sizeof start) == sizeof start)
      mapped = mmap(nullptr, sizeof start, kAccess, MAP_SHARED, file, 0);
    if (file >= 0) close(file);
  }
  if (mapped == MAP_FAILED)
    throw FileError(Format("can't keep the replay's progress in {}: {}", Quote(folder_), std::strerror(errno)));
  progress_ = static_cast<Progress*>(mapped);
}

ProgressFile::~ProgressFile() { munmap(progress_, sizeof *progress_); }

bool ProgressFile::Claim(uint32_t process) const {
  return folder_.empty() || mknod(Format("{}/claim-{}", folder_, process).c_str(), S_IFREG | S_IRUSR, 0) == 0;
}

std::vector<Progress> ReadProgressFiles(const std::string& folder) {
  std::vector<Progress> entries;
  std::error_code missing;
  for (const auto& entry : std::filesystem::directory_iterator(folder, missing)) {
    if (!entry.path().filename().string().starts_with(kPrefix)) continue;
    std::ifstream(entry.path(), std::ios::binary)
        .read(reinterpret_cast<char*>(&entries.emplace_back(Progress{.owed = 1})), sizeof(Progress));
  }
  return entries;
}

std::string UncheckedRemark(uint64_t bytes, uint64_t calls) {
  return Format("the replay left {} of {} unchecked", Plural(bytes, "byte"), Plural(calls, "call"));
}

}  // namespace cltape
