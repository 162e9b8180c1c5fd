// A program that the front end has built, and its kernels as host code.
#pragma once

#include <memory>

#include "base/os/loaded_code.h"
#include "engine/run/finding.h"
#include "engine/run/program/compiler.h"
#include "engine/run/program/program_memory.h"

namespace cltape::engine {

class Program;

struct Kernel {
  Kernel(const Program& program, std::string name, KernelReply reply, bool for_debugger);

  SourceLine LineOf(uint32_t site) const;

  const Program& program;
  const std::string name;
  const KernelFacts facts;
  const bool for_debugger;
  const LoadedCode code;
  const Entry entry;
  const RowEntry row_entry;  // May be null.
  char* const* const constants;
};

class Program {
 public:
  // `paths` has the files on disk, by the names that the source gives them.
  Program(const Compiler& compiler, const BuildRequest& request, std::map<std::string, std::string> paths);

  const BuildReply& built() const { return built_; }

  // The same for all builds of one source.
  const std::string& identity() const { return identity_; }

  // Compiles it, the first time. Throws Error, whose text fits "not simulated: ".
  const Kernel& Load(KernelRequest request);

  const ProgramMemory& memory() const { return memory_; }

  // A source that has no file goes by the name of the kernel: "saxpy.cl".
  SourceLine LineAt(const Location& at, const std::string& kernel) const;

  // The path of each file, by its name. Those that are not on disk are written below `folder`. Throws FileError.
  std::map<std::string, std::string> PlaceFiles(const std::filesystem::path& folder, const std::string& kernel) const;

 private:
  const Compiler compiler_;
  const BuildReply built_;
  const Digest digest_;
  const ProgramMemory memory_;
  const std::map<std::string, std::string> paths_;
  std::string identity_;
  std::map<std::string, std::unique_ptr<Kernel>> kernels_;
};

}  // namespace cltape::engine
