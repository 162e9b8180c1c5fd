#include "cli/options/capture_options.h"

#include <cstdlib>
#include <sstream>

#include "cltape/error.h"

namespace cltape::cli {
namespace {

constexpr const char* kSnapshots = "--snapshots";
constexpr const char* kSnapshotKernel = "--snapshot-kernel";
constexpr const char* kNoData = "--no-data";
constexpr const char* kMaxSize = "--max-size";
constexpr const char* kStartAt = "--start-at";

}  // namespace

Usage CaptureOptions::AddTo(Usage usage) {
  usage.options.insert(
      usage.options.end(),
      {{.names = kSnapshots, .target = &snapshots_, .help = "Store the memory of each launch, before and after it"},
       {.names = kSnapshotKernel,
        .value = "NAME",
        .target = &kernels_,
        .help = "Take snapshots of this kernel's launches only; can be repeated"},
       {.names = kNoData,
        .target = &no_data_,
        .help = "Store hashes in place of buffer contents and kernel source; the trace will not replay or rerun"},
       {.names = kMaxSize,
        .value = "SIZE",
        .target = &max_size_,
        .help = "Stop recording at this size, such as 500M, and let the program go on"},
       {.names = kStartAt,
        .value = "LAUNCH|SIGNAL",
        .target = &start_at_,
        .help =
            "Begin with a checkpoint at this launch, from 1, or after SIGUSR1 or SIGUSR2; the trace will not replay"}});
  return usage;
}

void CaptureOptions::ApplyTo(Settings& settings) const {
  if (!max_size_.empty()) WithName(kMaxSize, [&] { ParseMaxSize(max_size_); });
  if (!start_at_.empty()) WithName(kStartAt, [&] { ParseStartAt(start_at_); });
  settings.snapshots = snapshots_;
  for (const std::string& list : kernels_) {
    std::istringstream names(list);
    for (std::string name; std::getline(names, name, ',');) {
      if (name.empty()) throw Error(std::string(kSnapshotKernel) + ": a name is empty");
      settings.snapshot_kernels.push_back(name);
    }
  }
  // A launcher drops the variables of options that it was not given. Whoever set this one would then share their data.
  const char* no_data = std::getenv("CLTAPE_NO_DATA");
  if (!no_data_ && no_data != nullptr && std::string_view(no_data) == "1") {
    throw Error("CLTAPE_NO_DATA is set, but a launcher reads only its options; add --no-data, or unset it");
  }
  settings.no_data = no_data_;
  settings.max_size = max_size_;
  settings.start_at = start_at_;
}

std::string CaptureOptions::FirstGiven() const {
  return snapshots_ ? kSnapshots : !kernels_.empty() ? kSnapshotKernel : FirstAgainstReplay();
}

std::string CaptureOptions::FirstAgainstReplay() const {
  return no_data_ ? kNoData : !max_size_.empty() ? kMaxSize : !start_at_.empty() ? kStartAt : "";
}

bool CaptureOptions::RulesOutReplay(const Option& option) {
  return option.names == kNoData || option.names == kMaxSize || option.names == kStartAt;
}

}  // namespace cltape::cli
