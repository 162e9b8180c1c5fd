#include "analysis/reports/output_file.h"

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <iostream>

#include "base/os/file.h"
#include "base/text/text.h"

namespace cltape {

void WriteOutput(const std::string& path, const std::function<void(std::ostream&)>& write) {
  namespace fs = std::filesystem;
  const auto require = [&](bool done, int code) {
    if (!done) throw SystemError("write", path == "-" ? "to standard output" : path, code != 0 ? code : EIO);
  };
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  const bool direct = path == "-" || (fs::exists(status) && !fs::is_regular_file(status));
  // With links followed, since rename() would replace them.
  const fs::path target = direct ? fs::path(path) : fs::weakly_canonical(path, error);
  require(direct || !error, error.value());
  const fs::path draft = direct ? target : target.parent_path() / Format(".cltape-{:016x}", UniqueNumber());
  std::ofstream file;
  if (path != "-") file.open(draft, std::ios::binary);
  require(file.good(), errno);
  try {
    if (!direct && fs::exists(status)) fs::permissions(draft, status.permissions(), error);
    std::ostream& out = path == "-" ? std::cout : file;
    write(out);
    if (file.is_open()) file.close();
    const bool done = out.flush() && (direct || std::rename(draft.c_str(), target.c_str()) == 0);
    require(done, errno);
  } catch (...) {
    if (!direct) std::remove(draft.c_str());
    throw;
  }
}

void WriteOutput(const std::string& path, std::string_view bytes) {
  WriteOutput(path, [&](std::ostream& out) { out << bytes; });
}

}  // namespace cltape
