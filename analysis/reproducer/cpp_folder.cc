#include "analysis/reproducer/cpp_folder.h"

#include <fstream>
#include <set>

#include "analysis/walk/transfers.h"
#include "base/text/text.h"
#include "cltape/error.h"

namespace cltape::cpp {
namespace {

// The names of an export's files, each with a NUL after it. The next export replaces these, and no others.
constexpr const char* kFileList = ".cltape-files";

std::set<std::string> ListedFiles(const std::filesystem::path& folder) {
  std::set<std::string> names;
  std::ifstream list(folder / kFileList);
  if (list) names.insert(kFileList);
  for (std::string name; std::getline(list, name, '\0');) names.insert(name);
  return names;
}

}  // namespace

Folder::Folder(const TraceReader& trace, const std::string& path)
    : trace_(trace), path_(path), output_(path, Readers::Of(trace.path())) {
  if (path == "-") throw FileError("a C++ export is a folder, and can't go to standard output");
}

void Folder::Write(const std::string& name, std::string_view text) { output_.Write(name, text); }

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
  output_.Write(name = NewName(stem, ".bin"), [&](std::ostream& file) {
    file << data.bytes;
    for (const Digest& digest : data.chunks) file << trace_.ReadChunk(digest);
  });
  return name;
}

void Folder::Commit() {
  std::string list;
  for (const std::string& name : output_.names()) list += name + '\0';
  Write(kFileList, list);
  output_.Commit(ListedFiles(path_));
}

}  // namespace cltape::cpp
