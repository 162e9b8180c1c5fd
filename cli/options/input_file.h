// Files that the command line names as input.
#pragma once

#include <array>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <string>

#include "base/os/file.h"
#include "base/text/text.h"
#include "cltape/trace_reader.h"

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

// The position of the process that --process names, from 1. With 0, the trace must have only one.
inline size_t OnlyProcess(const TraceReader& trace, int option) {
  const size_t count = trace.processes().size();
  if (count == 0) throw Error(Format("{} has no calls", trace.path()));
  if (option == 0 ? count > 1 : static_cast<size_t>(option) > count) {
    throw Error(Format("{} has {}; choose one with --process, from 1", trace.path(), Plural(count, "process")));
  }
  return option == 0 ? 0 : option - 1;
}

// `what` is the kind of the input: "trace".
inline void RequireOtherOutput(const std::string& input, const std::string& output, std::string_view what) {
  if (IsSameFile(input, output)) throw Error(Format("{} is the {} itself; choose another output", output, what));
}

}  // namespace cltape::cli
