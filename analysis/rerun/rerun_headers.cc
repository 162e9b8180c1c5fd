#include "analysis/rerun/rerun_headers.h"

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "base/text/text.h"

namespace cltape::rerun {
namespace {

// Few drivers take an include path with a space in it.
std::string ParentForHeaders() {
  std::error_code error;
  const std::string parent = std::filesystem::temp_directory_path(error);
  return error || parent.find_first_of(" \"") != std::string::npos ? "/tmp" : parent;
}

}  // namespace

HeaderFolder::HeaderFolder(const std::vector<plan::Header>& headers) : folder_(ParentForHeaders()) {
  for (const plan::Header& header : headers) {
    const std::filesystem::path file = folder_.path() / header.name;
    std::error_code left_to_the_write;
    std::filesystem::create_directories(file.parent_path(), left_to_the_write);
    if (std::ofstream(file, std::ios::binary) << header.text << std::flush) continue;
    const std::string reason = std::strerror(errno);
    throw FileError(Format("cannot write the recorded header {} in {}: {}", Quote(header.name), path(), reason));
  }
}

}  // namespace cltape::rerun
