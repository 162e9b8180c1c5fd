#include "cli/options/rerun_flags.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/text/parse.h"
#include "base/text/text.h"
#include "cli/options/input_file.h"
#include "dropin/launch/setting_values.h"

namespace cltape::cli {
namespace {

constexpr std::string_view kSourceForm = "--source KERNEL=FILE";

std::pair<std::string, std::string> SplitAtEquals(std::string_view form, const std::string& text) {
  const size_t equals = text.find('=');
  if (equals == 0 || equals == std::string::npos || equals + 1 == text.size()) {
    throw Error(Format("{} is not of the form {}", Quote(text), form));
  }
  return {text.substr(0, equals), text.substr(equals + 1)};
}

std::string ReadEditedSource(const std::string& path) {
  std::string text = ReadInputFile(path, size_t{256} << 20, "a kernel's source");
  if (text.empty()) throw FileError(Format("{} is empty", path));
  return text;
}

}  // namespace

Tolerance ParseTolerance(const std::string& ulp, const std::string& relative) {
  const std::optional<uint64_t> units = WholeNumber(ulp);
  if (!units) throw Error(Format("--ulp: {} is not a whole number", Quote(ulp)));
  const double share = WholeNumber<double>(relative).value_or(-1);
  if (!std::isfinite(share) || share < 0) {
    throw Error(Format("--tolerance: {} is not a number of at least 0, such as 1e-5", Quote(relative)));
  }
  return {*units, share};
}

Usage RerunFlags::AddTo(Usage usage) {
  PlanOptions& plan = options_.plan;
  const std::vector<Option> own = {
      {"--ulp", "N", &ulp_, "Floats may differ by this many units in the last place"},
      {"--tolerance", "X", &tolerance_, "Floats may differ by X times the recorded value, or by X if that is below 1"},
      {"--type", "NAME=TYPE", &types_,
       "The element type of KERNEL:INDEX, buffer#3 or a type such as real; can be repeated"},
      {"--compare-unwritten", "", &options_.compare_unwritten,
       "Count bytes that nothing wrote in this run as differences"},
      {"--isolate", "", &plan.isolate, "Give each launch its recorded inputs, and rank the kernels by their own error"},
      {"--nan", "", &plan.watch_floats, "Name the first launch that makes a NaN or an infinity"},
      {"--no-snapshots", "", &no_snapshots_, "Compare only reads and maps, and don't wait after launches"},
      {"--source", "KERNEL=FILE", &sources_,
       "Build FILE in place of a kernel's program, or of program#3; can be repeated"},
      {"--add-option", "OPTION", &plan.add_options, "Add a build option, as in --add-option=-cl-opt-disable"},
      {"--remove-option", "OPTION", &plan.remove_options, "Remove one, as in --remove-option=-cl-mad-enable"},
      {"--no-baseline", "", &no_baseline_, "Don't compare those three edits with a rerun without them"},
      {"--finish-each", "", &plan.finish_each, "Call clFinish after each command"}};
  usage.options.insert(usage.options.end(), own.begin(), own.end());
  return usage;
}

RerunOptions RerunFlags::ToOptions() const {
  RerunOptions options = options_;
  if (no_snapshots_ && options.plan.isolate) throw Error("--isolate needs the snapshots; leave out --no-snapshots");
  options.plan.snapshots = !no_snapshots_;
  options.tolerance = ParseTolerance(ulp_, tolerance_);
  for (const std::string& source : sources_) {
    const auto [name, path] = SplitAtEquals(kSourceForm, source);
    if (!options.plan.sources.emplace(name, ReadEditedSource(path)).second) {
      throw Error(Format("--source names {} twice", Quote(name)));
    }
  }
  for (const std::string& given : types_) {
    const auto [name, word] = SplitAtEquals("--type NAME=TYPE", given);
    const std::optional<ElementType> type = ParseElementType(word);
    if (!type) throw Error(Format("--type: {} is not a type of OpenCL C, such as float or uchar4", Quote(word)));
    options.plan.types[name] = *type;
  }
  return options;
}

bool RerunFlags::WantsBaseline() const {
  const PlanOptions& plan = options_.plan;
  return !no_baseline_ && !(sources_.empty() && plan.add_options.empty() && plan.remove_options.empty());
}

bool RerunFlags::Reads(const std::string& path) const {
  return std::ranges::any_of(
      sources_, [&](const std::string& source) { return IsSameFile(SplitAtEquals(kSourceForm, source).second, path); });
}

}  // namespace cltape::cli
