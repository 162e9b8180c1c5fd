// Takes the records of one process of a text trace, fills in what the text leaves out, and writes them.
#pragma once

#include <deque>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "cltape/error.h"
#include "model/state/model.h"
#include "trace/write/trace_builder.h"

namespace cltape::text {

// A fault in another line than the one being read.
class ErrorAt : public Error {
 public:
  ErrorAt(uint64_t line, const std::string& message) : Error(message), line_(line) {}
  uint64_t line() const { return line_; }

 private:
  uint64_t line_;
};

// A record, with the lines beneath it.
struct Statement {
  uint64_t line = 0;
  Record record;
  bool size_is_next = false;
  bool returns_later = false;
  uint64_t returning_call = 0;  // For a "return" line, which has no record.
};

// Methods throw Error.
class ProcessStatements {
 public:
  explicit ProcessStatements(TraceBuilder& builder) : builder_(builder) {}

  void Add(Statement statement);
  void EndCheckpoint(uint64_t absent_calls);
  void Finish();

  // What decides whether a reader finds the process whole.
  bool exited() const { return exited_; }
  bool has_unfinished_calls() const { return has_unfinished_calls_; }

 private:
  void Flush();
  void Write(const Statement& statement);
  void WriteCall(const Statement& statement, const TracedCall& call);
  void WriteReturn(uint64_t number);
  void CheckSizes(const TracedCall& call);

  TraceBuilder& builder_;
  Model model_;
  std::deque<Statement> held_;  // From one that needs something of a later line.
  Statement* checkpoint_ = nullptr;
  std::map<uint32_t, std::vector<Statement>> open_calls_;  // Of each thread, innermost last.
  std::map<uint64_t, uint32_t> threads_of_later_calls_;
  std::map<std::pair<uint64_t, Purpose>, uint64_t> late_sizes_;  // By call.
  bool starts_late_ = false;
  bool exited_ = false;
  bool has_unfinished_calls_ = false;
};

}  // namespace cltape::text
