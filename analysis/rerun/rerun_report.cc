// A rerun's findings as text.
#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <tuple>

#include "analysis/rerun/rerun.h"
#include "analysis/rerun/rerun_comparison.h"
#include "base/text/text.h"

namespace cltape {
namespace rerun {
namespace {

std::string ArgumentText(const plan::Check& check) {
  if (check.writer.argument >= kFirstIndirectSlot) return "memory that it reaches through a pointer";
  return Format("argument {}{}", check.writer.argument,
                check.writer.argument_name.empty() ? "" : " " + Quote(check.writer.argument_name));
}

std::string PositionText(const RerunFinding& finding) {
  const plan::Check& check = finding.check;
  if (!check.image || check.image->pixel_size == 0) {
    return Format("{} {}", check.type == ElementType{} ? "byte" : "element", finding.first / check.type.size);
  }
  const Triple extent = check.image->Extent();
  const uint64_t pixel = finding.first / check.image->pixel_size;
  const uint64_t row = pixel / extent[0];
  return Format("pixel ({}, {}{}), {} {}", pixel % extent[0], row % extent[1],
                extent[2] > 1 ? Format(", {}", row / extent[1]) : "", check.type == ElementType{} ? "byte" : "channel",
                finding.first % check.image->pixel_size / check.type.size);
}

std::string FindingText(const RerunReport& report, std::string_view title, const RerunFinding& finding,
                        std::string_view verb) {
  const plan::Check& check = finding.check;
  std::string text = Format("{}: {}\n  {:<9} {}\n", title, PlaceText(report, finding), verb, ElementsText(finding));
  if (!finding.recorded.empty()) text += Format("  recorded  {}\n", finding.recorded);
  text += Format("  now       {}\n", finding.now);
  if (check.writer.launch != check.call && check.writer.launch != 0) {
    text += Format("  after     call {}, kernel {}, {}\n", check.writer.launch, Quote(check.writer.kernel),
                   ArgumentText(check));
  }
  return text;
}

std::string RankingText(const RerunReport& report) {
  std::vector<std::pair<std::string, KernelError>> ranking(report.kernels.begin(), report.kernels.end());
  std::ranges::stable_sort(ranking, std::greater(), [](const auto& entry) {
    return std::tuple(entry.second.worst.has_value(), entry.second.error);
  });
  std::string text = Format("{:<10} {:<18} {:<11} kernel\n", "error", "launches differ", "worst call");
  for (const auto& [name, kernel] : ranking) {
    text += Format("{:<10.3g} {:<18} {:<11} {}\n", kernel.error,
                   Format("{} of {}", kernel.differing_launches, kernel.launches),
                   kernel.worst ? std::to_string(kernel.worst->check.call) : "-", Quote(name));
  }
  if (ranking.empty()) return "";
  const std::optional<RerunFinding>& worst = ranking[0].second.worst;
  return worst ? text + FindingText(report, "worst launch", *worst, "differ") : text;
}

std::string PrintedFindingText(const RerunReport& report) {
  constexpr size_t kShown = 200;
  const PrintedLines& lines = report.printed;
  std::string text = Format("printed text differs{}: {} of {} missing, {} new\n",
                            report.processes > 1 ? Format(", first in process {}", lines.process + 1) : "",
                            lines.missing, Plural(lines.compared, "recorded line"), lines.added);
  if (lines.first_missing) text += Format("  recorded  {}\n", Quote(*lines.first_missing, kShown));
  if (lines.first_added) text += Format("  now       {}\n", Quote(*lines.first_added, kShown));
  return text + "--ulp and --tolerance apply to printed floats; --no-printed leaves the text out.\n";
}

std::string PrintedSummaryText(const PrintedLines& lines) {
  std::string text;
  const auto add = [&](std::string_view title, uint64_t count, std::string_view which) {
    if (count != 0) text += Format("  {}: {}{}\n", title, Plural(count, "printed line"), which);
  };
  add("within the tolerance", lines.tolerated, "");
  add("not checked", lines.shuffled, " whose parts came in another order");
  add("not checked", lines.of_drivers, " that no kernel has the words for");
  add("not checked", lines.beyond_recording, " that the recorded program didn't wait for");
  return text;
}

std::string SummaryText(const RerunReport& report) {
  std::string verdict = report.compared_nothing() ? "nothing to compare" : "no difference";
  if (report.differing_checks != 0) {
    verdict = Format("{} of {} differ{}", report.differing_checks, Plural(report.checks, "result"),
                     report.differing_checks == 1 ? "s" : "");
  } else if (report.printed.differ()) {
    verdict = "the printed text differs";
  } else if (!report.failures.empty()) {
    verdict = "stopped early";
  } else if (report.wrote_nothing()) {
    verdict = "no kernel wrote any result that can be compared";
  }
  std::string text =
      Format("{}: {} with {} launch{} on {}; compared {} in {}{}\n", verdict, Plural(report.calls, "call"),
             report.launches, report.launches == 1 ? "" : "es", Quote(report.device), ByteSize(report.compared_bytes),
             Plural(report.checks, "result"),
             report.printed.compared != 0 ? ", and " + Plural(report.printed.compared, "printed line") : "");
  if (report.differing_checks != 0 && report.wrote_nothing()) text += "  no kernel wrote any result\n";
  if (report.tolerated != 0) text += Format("  within the tolerance: {}\n", Plural(report.tolerated, "element"));
  if (const uint64_t bytes = report.unwritten_bytes(); bytes != 0 && report.differing_checks == 0) {
    text +=
        Format("  not checked: {} that nothing wrote in this run (--compare-unwritten counts them)\n", ByteSize(bytes));
  }
  text += PrintedSummaryText(report.printed);
  for (const auto& [reason, omission] : report.omissions) text += Format("  not checked: {}\n", omission.Text());
  for (const std::string& remark : report.remarks) text += Format("  note: {}\n", remark);
  return text;
}

}  // namespace

std::string PlaceText(const RerunReport& report, const RerunFinding& finding) {
  const plan::Check& check = finding.check;
  const std::string call =
      Format("{}call {}", report.processes > 1 ? Format("process {}, ", finding.process + 1) : "", check.call);
  if (check.writer.launch != check.call) {
    return Format("{}, {} of {}", call, Info(check.function).name, ToString(check.object));
  }
  return Format("{}, kernel {}, {} ({})", call, Quote(check.writer.kernel), ArgumentText(check),
                ToString(check.object));
}

std::string ElementsText(const RerunFinding& finding) {
  const ElementType type = finding.check.type;
  return Format("{} of {} {}, first at {}", finding.count, finding.of,
                type == ElementType{} ? "bytes" : ToString(type) + " elements", PositionText(finding));
}

}  // namespace rerun

void RerunReport::Remark(const std::string& text) {
  if (std::ranges::count(remarks, text) == 0) remarks.push_back(text);
}

uint64_t RerunReport::unwritten_bytes() const {
  uint64_t bytes = 0;
  for (const auto& [result, part] : unwritten) bytes += TotalSize(*part.ranges);
  return bytes;
}

std::string RerunReport::Doubt() const {
  if (compared_nothing()) {
    const std::string none = "there is nothing to compare: the trace has no result";
    if (launches != 0) return none + " after a launch; record with --snapshots";
    return checks != 0 ? none + " that anything wrote" : none;
  }
  if (undecided_bytes != 0) {
    return Format(
        "nothing wrote {} here that the recorded kernels may have written; snapshots, or a rerun on the "
        "recorded device, would tell",
        ByteSize(undecided_bytes));
  }
  if (printed.shuffled != 0) {
    return "the kernels printed the same characters in another order, which work-items that share a line may do";
  }
  for (const auto& [reason, omission] : omissions) {
    if (omission.may_hide_fault) return "a fault could hide in " + omission.Text();
  }
  return "";
}

std::string ToString(const RerunReport& report) {
  std::string text;
  const auto add = [&](std::string_view title, const std::optional<RerunFinding>& finding, std::string_view verb) {
    if (finding) text += rerun::FindingText(report, title, *finding, verb);
  };
  if (report.isolated) {
    text += rerun::RankingText(report);
  } else {
    add("first launch that differs", report.first_launch, "differ");
  }
  add("first read that differs", report.first_read, "differ");
  if (const std::optional<RerunFinding>& first = report.first_launch ? report.first_launch : report.first_read) {
    if (first->check.type == ElementType{} && first->check.writer.launch != 0) {
      text += "The type is not known, so bytes were compared; --type gives it.\n";
    }
    if (report.kernels.empty() && first->check.writer.launch != 0) {
      text += "With the snapshots of 'cltape record --snapshots', rerun names the first launch that differs.\n";
    }
  }
  if (report.printed.differ()) text += rerun::PrintedFindingText(report);
  add("first NaN or infinity", report.first_nan, "made");
  add("first NaN or infinity in the recording", report.first_recorded_nan, "made");
  for (const std::string& failure : report.failures)
    text += Format("stopped: {}\n", boost::replace_all_copy(failure, "\n", "\n  "));
  return text + rerun::SummaryText(report);
}

}  // namespace cltape
