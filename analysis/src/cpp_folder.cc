#include "cpp_folder.h"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <vector>

#include "cltape/error.h"
#include "cltape/internal/text.h"

namespace cltape::cpp {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void CannotWrite(const fs::path& path, std::error_code error) {
  throw FileError(Format("cannot write {}: {}", Quote(path.string()), error.message()));
}

bool HoldsExport(const fs::path& folder) {
  std::string line;
  std::getline(std::ifstream(folder / "harness.h"), line);
  return line.starts_with("// Written by cltape export");
}

// Only some exports have these, and what an earlier one left would be compiled or read with the next.
bool IsOptionalEntry(const std::string& name) {
  return name == "data" || name == "kernels" || name == "objects.h" ||
         (name.starts_with("calls_") && name.ends_with(".cpp"));
}

std::vector<fs::path> EntriesOf(const fs::path& folder) {
  return {fs::directory_iterator(folder), fs::directory_iterator()};
}

}  // namespace

Folder::Folder(const TraceReader& trace, const std::string& path) : trace_(trace), path_(path) {
  if (path == "-") throw FileError("a C++ export is a folder, and can't go to standard output");
  std::error_code error;
  created_ = fs::create_directory(path_, error);
  if (error) CannotWrite(path_, error);
  std::string draft = path_ / ".draft-XXXXXX";
  if (mkdtemp(draft.data()) == nullptr) CannotWrite(path_, {errno, std::generic_category()});
  draft_ = draft;
}

Folder::~Folder() {
  std::error_code ignored;
  fs::remove_all(draft_, ignored);
  if (created_) fs::remove(path_, ignored);  // Only if it is empty.
}

std::ofstream Folder::Open(const std::string& name) const {
  const fs::path relative(name);
  if (relative.is_absolute() || name.find('\0') != std::string::npos ||
      std::find(relative.begin(), relative.end(), "..") != relative.end()) {
    throw FileError(Format("{} is not the name of a file in {}", Quote(name), path_.string()));
  }
  std::error_code error;
  fs::create_directories((draft_ / relative).parent_path(), error);
  if (error) CannotWrite(path_ / name, error);
  std::ofstream file(draft_ / relative, std::ios::binary);
  if (!file) CannotWrite(path_ / name, {errno, std::generic_category()});
  return file;
}

void Folder::Close(std::ofstream& file, const std::string& name) const {
  file.close();
  if (!file) CannotWrite(path_ / name, {errno, std::generic_category()});
}

void Folder::Write(const std::string& name, std::string_view text) {
  std::ofstream file = Open(name);
  file << text;
  Close(file, name);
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
  std::string key = Format("{} {}", data.size, data.bytes);
  for (const Digest& digest : data.chunks) key += ToString(digest);
  std::string& name = data_[Hash(key)];
  if (!name.empty()) return name;
  name = NewName(stem, ".bin");
  std::ofstream file = Open(name);
  file << data.bytes;
  for (const Digest& digest : data.chunks) file << trace_.ReadChunk(digest);
  Close(file, name);
  return name;
}

void Folder::Commit() {
  try {
    const bool replaces = HoldsExport(path_);
    std::vector<fs::path> earlier;
    for (const fs::path& entry : EntriesOf(path_)) {
      const bool collides = fs::exists(draft_ / entry.filename());
      if (collides && !replaces) {
        throw FileError(
            Format("{} is not from an earlier export, and would be replaced; choose another folder", entry.string()));
      }
      if (collides || (replaces && IsOptionalEntry(entry.filename()))) earlier.push_back(entry);
    }
    for (const fs::path& entry : earlier) fs::remove_all(entry);
    for (const fs::path& entry : EntriesOf(draft_)) fs::rename(entry, path_ / entry.filename());
  } catch (const fs::filesystem_error& error) {
    CannotWrite(error.path1(), error.code());
  }
}

}  // namespace cltape::cpp
