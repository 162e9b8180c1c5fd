#include "cli/output/comparison_text.h"

#include "base/text/text.h"

namespace cltape::cli {

std::string TextOf(const Difference& difference) {
  return difference.text.substr(0, difference.text.find_last_not_of('\n') + 1);
}

std::string Summary(const Comparison& comparison) {
  if (comparison.equal()) return "no differences";
  std::vector<std::string> parts;
  if (comparison.call_differences != 0) parts.push_back(Format("{} in the calls", comparison.call_differences));
  if (comparison.input_differences != 0)
    parts.push_back(Format("{} in the program's input", comparison.input_differences));
  if (comparison.output_differences != 0)
    parts.push_back(Format("{} in the device's output", comparison.output_differences));
  const uint64_t total = comparison.call_differences + comparison.input_differences + comparison.output_differences;
  const uint64_t listed = comparison.differences.size();
  return Format("{}: {}{}", Plural(total, "difference"), Join(parts, ", "),
                total > listed ? Format(" ({} not listed)", total - listed) : "");
}

}  // namespace cltape::cli
