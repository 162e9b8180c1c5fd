// The folder of a reproducer. Its files are written aside, and take their places together.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <ostream>
#include <string>
#include <string_view>

#include "cltape/data.h"
#include "cltape/trace_reader.h"

namespace cltape::cpp {

// All methods throw FileError.
class Folder {
 public:
  Folder(const TraceReader& trace, const std::string& path);
  ~Folder();
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;

  // Refuses a name that is not a relative path into the folder.
  void Write(const std::string& name, std::string_view text);

  // These return the name of the file with these contents: an earlier one, or one that starts with `stem`.
  std::string WriteOnce(const std::string& stem, std::string_view extension, std::string_view text);
  std::string WriteOnce(const std::string& stem, const Data& data);

  void Commit();

 private:
  void Write(const std::string& name, const std::function<void(std::ostream&)>& write) const;
  std::string NewName(const std::string& stem, std::string_view extension);

  const TraceReader& trace_;
  std::filesystem::path path_;
  std::filesystem::path draft_;
  bool created_ = false;
  std::map<Digest, std::string> texts_;
  std::map<Digest, std::string> data_;
  std::map<std::string, int> stems_;
};

}  // namespace cltape::cpp
