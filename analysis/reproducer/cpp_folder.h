// The folder of a reproducer. Its files are written aside, and take their places together.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>

#include "analysis/reports/output_file.h"
#include "cltape/data.h"
#include "cltape/trace_reader.h"

namespace cltape::cpp {

// All methods throw FileError.
class Folder {
 public:
  Folder(const TraceReader& trace, const std::string& path);

  // Refuses a name that is not a relative path into the folder.
  void Write(const std::string& name, std::string_view text);

  // These return the name of the file with these contents: an earlier one, or one that starts with `stem`.
  std::string WriteOnce(const std::string& stem, std::string_view extension, std::string_view text);
  std::string WriteOnce(const std::string& stem, const Data& data);

  void Commit();

 private:
  std::string NewName(const std::string& stem, std::string_view extension);

  const TraceReader& trace_;
  std::filesystem::path path_;
  OutputFolder output_;
  std::map<Digest, std::string> texts_;
  std::map<Digest, std::string> data_;
  std::map<std::string, int> stems_;
};

}  // namespace cltape::cpp
