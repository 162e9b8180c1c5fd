#include "base/os/user_files.h"

#include "base/os/file.h"
#include "base/os/process.h"

namespace cltape {

std::filesystem::path CacheFolder() {
  const std::string home = GetVariable("HOME");
  std::error_code missing;
  const std::filesystem::path caches =
      GetVariable("XDG_CACHE_HOME", std::filesystem::is_directory(home, missing) ? home + "/.cache" : "");
  if (!caches.is_absolute()) throw FileError("neither XDG_CACHE_HOME nor HOME names a folder");
  return caches / "cltape";
}

std::string ReadWholeFile(const std::string& path) { return File(path, FileAccess::kRead, path).ReadAll(); }

}  // namespace cltape
