#include "base/os/temporary_folder.h"

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "base/os/process.h"
#include "base/text/text.h"
#include "cltape/error.h"

namespace cltape {

TemporaryFolder::TemporaryFolder() : TemporaryFolder(GetVariable("TMPDIR", "/tmp")) {}

TemporaryFolder::TemporaryFolder(const std::filesystem::path& parent) {
  std::string name = std::filesystem::absolute(parent) / "cltape-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    const char* cause = std::strerror(errno);
    throw FileError(Format("cannot make a temporary folder in {}: {}; set TMPDIR to another", parent.string(), cause));
  }
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace cltape
