#include "recorder/data/binary_index.h"

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <map>

#include "base/os/file.h"
#include "base/os/user_files.h"
#include "base/text/text.h"
#include "cltape/digest.h"

namespace cltape {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kSuffixStart = "-cltape-";
constexpr size_t kSuffixDigits = 8;
constexpr size_t kMostOrigins = 16;
constexpr uint64_t kIndexLimit = uint64_t{256} << 20;

// It holds kernels' source, so only its user may enter.
fs::path IndexFolder() {
  const fs::path folder = CacheFolder() / "binaries";
  fs::create_directories(folder);
  fs::permissions(folder, fs::perms::owner_all);
  return folder;
}

// The suffix goes with the entries, so that no cache offers a binary which has been forgotten.
void RemoveIfFull() {
  uint64_t size = 0;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(IndexFolder())) {
    size += entry.is_regular_file() ? entry.file_size() : 0;
  }
  if (size > kIndexLimit) fs::remove_all(IndexFolder());
}

// A link is made with its contents in one step, so processes that start together agree.
std::string SuffixDigits() {
  std::string fresh = Format("{:08x}", static_cast<uint32_t>(UniqueNumber()));
  try {
    const fs::path link = IndexFolder() / "suffix";
    std::error_code exists;
    fs::create_symlink(fresh, link, exists);
    return fs::read_symlink(link);
  } catch (const std::runtime_error&) {
    return fresh;
  }
}

}  // namespace

const std::string& DriverVersionSuffix() {
  // Never destroyed: exit handlers call OpenCL too.
  static const std::string* suffix = new std::string(std::string(kSuffixStart) + SuffixDigits());
  return *suffix;
}

std::string_view WithoutDriverVersionSuffix(std::string_view version) {
  const size_t start = version.rfind(kSuffixStart);
  const bool has_suffix =
      start != std::string_view::npos && version.size() == start + kSuffixStart.size() + kSuffixDigits;
  return has_suffix ? version.substr(0, start) : version;
}

void SetSuffixOfAcceptedChanges(std::span<char> version) {
  const std::string_view text(version.data(), std::ranges::find(version, '\0') - version.begin());
  if (WithoutDriverVersionSuffix(text) != text) std::ranges::fill(version.first(text.size()).last(kSuffixDigits), 'x');
}

bool HasSuffixOfAcceptedChanges(std::string_view version) {
  return version.substr(WithoutDriverVersionSuffix(version).size()).ends_with(std::string(kSuffixDigits, 'x'));
}

void IndexBinaries(const std::vector<std::string_view>& binaries, std::string_view origin) try {
  static std::atomic<bool> measured = false;
  if (!measured.exchange(true)) RemoveIfFull();
  for (const std::string_view binary : binaries) {
    if (binary.empty()) continue;
    const fs::path draft = IndexFolder() / Format("{:x}.new", UniqueNumber());
    File(draft, FileAccess::kCreateNew, draft).WriteAt(0, origin);
    const fs::path folder = draft.parent_path() / ToString(Hash(binary));
    fs::create_directory(folder);
    fs::rename(draft, folder / ToString(Hash(origin)));
  }
} catch (const std::runtime_error&) {
  return;  // A later run then says that it doesn't know the binary.
}

std::vector<std::string> IndexedOrigins(const std::vector<std::string>& binaries) try {
  std::vector<fs::path> folders;
  for (const std::string& binary : binaries) {
    if (!binary.empty()) folders.push_back(CacheFolder() / "binaries" / ToString(Hash(binary)));
  }
  if (folders.empty()) return {};
  std::multimap<fs::file_time_type, fs::path, std::greater<>> shared;
  for (const fs::directory_entry& entry : fs::directory_iterator(folders[0])) {
    const auto has_it = [&](const fs::path& folder) { return fs::exists(folder / entry.path().filename()); };
    if (std::ranges::all_of(folders, has_it)) shared.emplace(entry.last_write_time(), entry.path());
  }
  std::vector<std::string> origins;
  for (const auto& [time, path] : shared) {
    if (origins.size() < kMostOrigins) origins.push_back(ReadWholeFile(path));
  }
  return origins;
} catch (const std::runtime_error&) {
  return {};
}

}  // namespace cltape
