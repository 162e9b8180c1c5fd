// A bug in a kernel, as it is told.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace cltape::engine {

struct SourceLine {
  auto operator<=>(const SourceLine&) const = default;

  std::string file;
  uint32_t number = 0;
  std::string text = {};
};

enum class FindingKind : uint8_t {
  kOutOfBounds,
  kMisaligned,
  kNullPointer,
  kFreed,
  kUnnamedSvm,
  kReadOfWriteOnly,
  kWriteToReadOnly,
  kUndefined,
  kRace,
  kDivergence,
  kUnawaitedCopy,
  kSameImage,
  kEndless,
  kOther,
};

struct Finding {
  struct Row {
    std::string role;  // "item (1,0,0) reads"
    SourceLine line;
    bool guilty = true;  // If not, it only explains.
  };

  // Each row after a line break.
  std::string Rows() const;

  FindingKind kind = FindingKind::kOther;
  std::string kernel;
  std::string fact = {};
  std::vector<Row> rows = {};
  std::string cure = {};
  uint64_t count = 1;

  // Findings with one `bug` have one cause, and need one report. So do those of the bugs that it `explains`.
  std::string bug = {};
  std::vector<std::string> explains = {};
  std::string may_cause = {};  // A bug that can wait until this one is mended, but not if it is suppressed.
};

}  // namespace cltape::engine
