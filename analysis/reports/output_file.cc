#include "analysis/reports/output_file.h"

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <iostream>
#include <system_error>
#include <utility>

#include "base/text/text.h"
#include "cltape/error.h"
#include "trace/write/trace_writer.h"

namespace cltape {

OutputFile::OutputFile(std::string path) : name_(std::move(path)), target_(name_) {
  namespace fs = std::filesystem;
  if (name_ == "-") return;
  std::error_code error;
  const fs::file_status status = fs::status(name_, error);
  if (!fs::exists(status) || fs::is_regular_file(status)) {
    const fs::path target = fs::weakly_canonical(name_, error);
    if (error) Fail(error.value());
    target_ = target;
    draft_ = target.parent_path() / Format(".cltape-{:016x}", NewRunId());
  }
  file_.open(draft_.empty() ? target_ : draft_, std::ios::binary);
  if (!file_) Fail(errno);
  if (fs::is_regular_file(status)) fs::permissions(draft_, status.permissions(), error);
}

OutputFile::~OutputFile() {
  if (!draft_.empty()) std::remove(draft_.c_str());
}

std::ostream& OutputFile::stream() { return name_ == "-" ? std::cout : file_; }

void OutputFile::Commit() {
  if (file_.is_open()) file_.close();
  if (!stream().flush()) Fail(errno != 0 ? errno : EIO);
  if (!draft_.empty() && std::rename(draft_.c_str(), target_.c_str()) != 0) Fail(errno);
  draft_.clear();
}

void OutputFile::Fail(int error) const {
  throw FileError(Format("cannot write {}: {}", name_ == "-" ? "to standard output" : name_,
                         std::generic_category().message(error)));
}

}  // namespace cltape
