#include "recorder/replay/progress_file.h"

#include <filesystem>
#include <fstream>

#include "base/bytes/raw.h"
#include "base/text/parse.h"
#include "base/text/text.h"

namespace cltape {
namespace {

constexpr std::string_view kPrefix = "progress-";

}  // namespace

ProgressFile::ProgressFile(std::string folder) : folder_(std::move(folder)) {
  if (folder_.empty()) return;
  std::error_code reported_below;
  if (std::filesystem::create_directory(folder_, reported_below)) {
    std::filesystem::permissions(folder_, std::filesystem::perms::owner_all, reported_below);
  }
  const File file(Format("{}/{}{:x}", folder_, kPrefix, UniqueNumber()), FileAccess::kCreateNew,
                  Format("the replay's progress in {}", Quote(folder_)));
  // A process that dies before it has read the trace must not pass for finished.
  const Progress start{.owed = 1};
  file.WriteAt(0, BytesOf(start));
  mapping_ = FileMapping(file, 0, sizeof start, /*for_children=*/true);
  progress_ = reinterpret_cast<Progress*>(mapping_.data());
}

bool ProgressFile::Claim(uint32_t process) const {
  std::error_code ignored;
  return folder_.empty() || std::filesystem::create_directory(Format("{}/claim-{}", folder_, process), ignored);
}

bool ProgressFile::IsClaimed(uint32_t process) const {
  std::error_code ignored;
  return !folder_.empty() && std::filesystem::exists(Format("{}/claim-{}", folder_, process), ignored);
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

void RefuseLimit(const Progress& progress, const std::string& trace) {
  if (progress.limit[0] == '\0') return;
  throw FileError(Format(
      "{} can't be replayed: {}\n  To accept a replay that may differ from the device in this: --ignore unreplayable",
      Quote(trace), UpToNul({progress.limit.data(), progress.limit.size()})));
}

std::string UncheckedRemark(uint64_t bytes, uint64_t calls) {
  return Format("the replay left {} of {} unchecked", Plural(bytes, "byte"), Plural(calls, "call"));
}

}  // namespace cltape
