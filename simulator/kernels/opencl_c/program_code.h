// What a build, a compilation or a link yields: sources that need nothing from outside. A binary is this, written out.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "language/build_files.h"
#include "simulator/kernels/opencl_c/build_options.h"

namespace cltape::sim {

using Headers = std::map<std::string, std::string>;  // By the name that #include gives.

struct TranslationUnit {
  // Reads the headers that the source includes, since they may be gone or changed when it is compiled.
  static TranslationUnit Read(std::string_view source, BuildOptions options, const std::vector<SourceFile>& embedded);

  std::string source;  // Or SPIR-V.
  BuildOptions options;
  Headers headers;
  std::map<std::string, std::string> paths = {};  // Of the headers on disk. No binary has them.
};

struct ProgramCode {
  // None for bytes that Encode() did not make.
  static std::optional<ProgramCode> Decode(std::string_view binary);
  std::string Encode() const;

  bool HasSpirv() const;
  bool AnyUnitHas(std::string_view option) const;

  // All headers and sources, for a search by look.
  std::string Text() const;

  cl_program_binary_type type = CL_PROGRAM_BINARY_TYPE_NONE;
  std::string device;  // Its name.
  std::vector<TranslationUnit> units;
};

}  // namespace cltape::sim
