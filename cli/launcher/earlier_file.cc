#include "cli/launcher/earlier_file.h"

#include <filesystem>

#include "base/text/text.h"
#include "cltape/error.h"

namespace cltape::cli {

namespace fs = std::filesystem;

// An open file, unlike a second name, leaves nothing behind if the launcher is killed.
EarlierFile::EarlierFile(std::string path) : path_(std::move(path)) {
  std::error_code missing;
  if (fs::file_size(path_, missing) == 0 || missing || AccessError(path_, FileAccess::kRead) != 0) return;
  file_.emplace(path_, FileAccess::kRead, path_);
}

void EarlierFile::Restore() const {
  std::error_code error;
  fs::copy_file(file_->OwnPath(), path_, fs::copy_options::overwrite_existing, error);
  if (error) throw FileError(Format("cannot put back the earlier {}: {}", path_, error.message()));
}

}  // namespace cltape::cli
