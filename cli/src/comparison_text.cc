#include "comparison_text.h"

#include "cltape/internal/text.h"

namespace cltape::cli {

std::string TextOf(const Difference& difference) {
  return difference.text.substr(0, difference.text.find_last_not_of('\n') + 1);
}

std::string Summary(const Comparison& comparison) {
  if (comparison.equal()) return "no differences";
  std::vector<std::string> parts;
  if (comparison.calls != 0) parts.push_back(Format("{} in the calls", comparison.calls));
  if (comparison.inputs != 0) parts.push_back(Format("{} in the program's input", comparison.inputs));
  if (comparison.outputs != 0) parts.push_back(Format("{} in the device's output", comparison.outputs));
  const uint64_t total = comparison.calls + comparison.inputs + comparison.outputs;
  const uint64_t listed = comparison.differences.size();
  return Format("{}: {}{}", Plural(total, "difference"), Join(parts, ", "),
                total > listed ? Format(" ({} not listed)", total - listed) : "");
}

}  // namespace cltape::cli
