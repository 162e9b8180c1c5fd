// The way to the compiler, which is a program of its own. Its answers are kept on disk.
#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "cltape/digest.h"
#include "engine/protocol/messages.h"

namespace cltape::engine {

class Compiler {
 public:
  // With no path, it is the one that CLTAPE_COMPILER names, or that is on the run path.
  explicit Compiler(const std::string& path);

  // Why there is none, and what to install; empty if there is one.
  const std::string& absence() const { return absence_; }

  // Both throw Error if the compiler can't start or breaks down. `digest` is that of the bitcode.
  BuildReply Build(const BuildRequest& request) const;
  KernelReply Compile(KernelRequest request, const std::string& bitcode, const Digest& digest) const;

 private:
  std::string Ask(const char* command, const std::string& request) const;
  std::filesystem::path EntryFor(const std::string& question) const;

  std::string path_;
  std::string installation_;
  std::string absence_;
  std::filesystem::path cache_;  // Empty if the user has no folder for one.
};

}  // namespace cltape::engine
