// Which suppressions a run has used, and which it would need.
#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "dropin/launch/report_channel.h"

namespace cltape {

// A SimulatorOptions::on_suppressible that tells the launcher, if there is one.
std::function<void(const std::string&, const std::string&)> SuppressionsTo(const ReportWriter& launcher);

class SuppressionTally {
 public:
  // Of the file at this path, if it is not empty. Throws FileError.
  explicit SuppressionTally(std::string path);

  // As SimulatorOptions::on_suppressible, or from what SuppressionsTo() has sent.
  void Note(const std::string& entry, const std::string& used);
  void Note(const std::vector<Notice>& notices);

  // Says how many were used, and which are stale.
  void Tell() const;

  // Those for all of the run's findings, as a file.
  std::string Needed() const;

 private:
  std::string path_;
  std::vector<std::string> entries_;
  std::set<std::string> needed_;
  std::set<std::string> used_;
};

}  // namespace cltape
