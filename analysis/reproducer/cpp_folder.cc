#include "analysis/reproducer/cpp_folder.h"

#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <set>
#include <system_error>
#include <vector>

#include "analysis/walk/transfers.h"
#include "base/os/file.h"
#include "base/text/text.h"
#include "cltape/error.h"
#include "language/local_headers.h"

namespace cltape::cpp {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void CannotWrite(const fs::path& path, std::error_code error) {
  throw FileError(Format("cannot write {}: {}", Quote(path.string()), error.message()));
}

// The names of an export's files, each with a NUL after it. The next export replaces these, and no others.
constexpr const char* kFileList = ".cltape-files";

std::set<fs::path> ListedFiles(const fs::path& folder) {
  std::set<fs::path> names;
  std::ifstream list(folder / kFileList);
  if (list) names.insert(kFileList);
  for (std::string name; std::getline(list, name, '\0');) names.insert(name);
  return names;
}

// Relative to `folder`, each folder before what it holds. Links are not followed.
std::vector<fs::path> EntriesOf(const fs::path& folder) {
  std::vector<fs::path> names;
  for (const fs::path& entry :
       fs::recursive_directory_iterator(folder, fs::directory_options::skip_permission_denied)) {
    names.push_back(entry.lexically_relative(folder));
  }
  return names;
}

bool IsFolder(const fs::path& path) { return fs::is_directory(fs::symlink_status(path)); }

}  // namespace

Folder::Folder(const TraceReader& trace, const std::string& path) : trace_(trace), path_(path) {
  if (path == "-") throw FileError("a C++ export is a folder, and can't go to standard output");
  std::error_code error;
  created_ = fs::create_directory(path_, error);
  if (error) CannotWrite(path_, error);
  draft_ = path_ / Format(".draft-{:x}", UniqueNumber());
  if (!fs::create_directory(draft_, error)) CannotWrite(path_, error);
}

Folder::~Folder() {
  std::error_code ignored;
  fs::remove_all(draft_, ignored);
  if (created_) fs::remove(path_, ignored);  // Only if it is empty.
}

void Folder::Write(const std::string& name, const std::function<void(std::ostream&)>& write) const {
  if (!StaysInFolder(name)) {
    throw FileError(Format("{} is not the name of a file in {}", Quote(name), path_.string()));
  }
  std::error_code error;
  fs::create_directories((draft_ / name).parent_path(), error);
  if (error) CannotWrite(path_ / name, error);
  std::ofstream file(draft_ / name, std::ios::binary);
  if (file) write(file);
  file.close();
  if (!file) CannotWrite(path_ / name, {errno, std::generic_category()});
}

void Folder::Write(const std::string& name, std::string_view text) {
  Write(name, [&](std::ostream& file) { file << text; });
}

std::string Folder::NewName(const std::string& stem, std::string_view extension) {
  const int count = ++stems_[stem];
  return count == 1 ? Format("{}{}", stem, extension) : Format("{}-{}{}", stem, count, extension);
}

std::string Folder::WriteOnce(const std::string& stem, std::string_view extension, std::string_view text) {
  std::string& name = texts_[Hash(text)];
  if (name.empty()) Write(name = NewName(stem, extension), text);
  return name;
}

std::string Folder::WriteOnce(const std::string& stem, const Data& data) {
  std::string& name = data_[IdentityOf(data)];
  if (!name.empty()) return name;
  Write(name = NewName(stem, ".bin"), [&](std::ostream& file) {
    file << data.bytes;
    for (const Digest& digest : data.chunks) file << trace_.ReadChunk(digest);
  });
  return name;
}

void Folder::Commit() {
  try {
    std::string list;
    for (const fs::path& name : EntriesOf(draft_)) {
      if (!IsFolder(draft_ / name)) list += name.string() + '\0';
    }
    Write(kFileList, list);

    const std::set<fs::path> earlier = ListedFiles(path_);
    const std::vector<fs::path> names = EntriesOf(draft_);
    for (const fs::path& name : names) {
      const bool fits = IsFolder(draft_ / name) ? IsFolder(path_ / name) : earlier.contains(name);
      if (!fits && fs::exists(fs::symlink_status(path_ / name))) {
        throw FileError(Format("{} is not from an earlier export, and would be replaced; choose another folder",
                               (path_ / name).string()));
      }
    }
    for (const fs::path& name : earlier.empty() ? std::vector<fs::path>() : EntriesOf(path_)) {
      if (earlier.contains(name)) fs::remove(path_ / name);
    }
    for (const fs::path& name : names) {
      IsFolder(draft_ / name) ? static_cast<void>(fs::create_directory(path_ / name))
                              : fs::rename(draft_ / name, path_ / name);
    }
  } catch (const fs::filesystem_error& error) {
    CannotWrite(error.path1(), error.code());
  }
}

}  // namespace cltape::cpp
