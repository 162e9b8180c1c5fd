#include "cli/output/simulation_files.h"

#include <filesystem>

#include "base/text/text.h"
#include "engine/run/program/coverage.h"

namespace cltape::cli {

SimulationFiles::SimulationFiles(const Settings& settings)
    : suppressions(settings.simulating.suppress), coverage_(settings.simulating.coverage) {
  if (!coverage_.empty() && settings.simulating.kernels != KernelRunner::kChecked)
    throw Error("--coverage needs --kernels checked");
  if (const std::string& path = settings.write_suppressions; !path.empty()) {
    try {
      if (std::filesystem::exists(path)) std::ignore = SuppressionTally(path);
    } catch (const FileError& error) {
      throw FileError(Format("--write-suppressions would replace a file of another kind: {}", error.what()));
    }
    needed_.emplace(FollowLinks(path), path);
  }
  if (!coverage_.empty()) engine::StartCoverage(coverage_);
}

void SimulationFiles::Finish(const std::vector<Notice>& notices) {
  suppressions.Note(notices);
  suppressions.Tell();
  if (!coverage_.empty()) engine::SumUpCoverage(coverage_);
  if (!needed_) return;
  needed_->file().WriteAt(0, suppressions.Needed());
  needed_->Install();
}

}  // namespace cltape::cli
