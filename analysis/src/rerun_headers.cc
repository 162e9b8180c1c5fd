#include "rerun_headers.h"

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "cltape/internal/text.h"

namespace cltape::rerun {

HeaderFolder::HeaderFolder(const std::vector<plan::Header>& headers) {
  std::error_code error;
  const std::string parent = std::filesystem::temp_directory_path(error);
  // Few drivers take an include path with a space in it.
  path_ = (error || parent.find_first_of(" \"") != std::string::npos ? "/tmp" : parent) + "/cltape-XXXXXX";
  if (mkdtemp(path_.data()) == nullptr) throw FileError(Format("cannot make {}: {}", path_, std::strerror(errno)));
  for (const plan::Header& header : headers) {
    const std::filesystem::path file = std::filesystem::path(path_) / header.name;
    std::filesystem::create_directories(file.parent_path(), error);
    if (std::ofstream(file, std::ios::binary) << header.text << std::flush) continue;
    const std::string reason = std::strerror(errno);
    std::filesystem::remove_all(path_, error);
    throw FileError(Format("cannot write the recorded header {} in {}: {}", Quote(header.name), path_, reason));
  }
}

HeaderFolder::~HeaderFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace cltape::rerun
