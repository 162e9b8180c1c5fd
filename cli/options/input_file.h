// Files that the command line names as input.
#pragma once

#include <array>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <string>

#include "base/os/file.h"
#include "base/text/text.h"

namespace cltape::cli {

// All of a file, which may be a pipe. Throws FileError, also if it has over `limit` bytes and so can't be `what`.
inline std::string ReadInputFile(const std::string& path, size_t limit, std::string_view what) {
  std::ifstream file(path, std::ios::binary);
  std::string contents;
  for (std::array<char, 4096> block{}; file;) {
    contents.append(block.data(), file.read(block.data(), block.size()).gcount());
    if (contents.size() > limit) throw FileError(Format("{} is too large to be {}", path, what));
  }
  if (!file.eof()) throw SystemError("read", path, errno);
  return contents;
}

inline bool IsSameFile(const std::string& first, const std::string& second) {
  std::error_code missing;
  return std::filesystem::equivalent(first, second, missing);
}

}  // namespace cltape::cli
