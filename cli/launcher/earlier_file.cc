#include "cli/launcher/earlier_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

#include "base/text/text.h"
#include "cltape/error.h"

namespace cltape::cli {

namespace fs = std::filesystem;

// A descriptor, unlike a second name, leaves nothing behind if the launcher is killed.
EarlierFile::EarlierFile(std::string path) : path_(std::move(path)) {
  std::error_code missing;
  if (fs::file_size(path_, missing) != 0 && !missing) descriptor_ = open(path_.c_str(), O_RDONLY | O_CLOEXEC);
}

EarlierFile::~EarlierFile() {
  if (exists()) close(descriptor_);
}

void EarlierFile::Restore() const {
  std::error_code error;
  fs::copy_file(Format("/proc/self/fd/{}", descriptor_), path_, fs::copy_options::overwrite_existing, error);
  if (error) throw FileError(Format("cannot put back the earlier {}: {}", path_, error.message()));
}

}  // namespace cltape::cli
