#include "backends/layers/sweep_plan.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <map>
#include <ostream>
#include <set>

#include "base/text/text.h"
#include "base/text/work_done.h"
#include "cltape/enums.h"
#include "cltape/error.h"
#include "cltape/leak_checker.h"

namespace cltape {
namespace {

using internal::SweepRun;

// In the order of SweepProblem.
constexpr std::array<std::string_view, 5> kProblemNames = {"crashed", "hung", "leaked", "swallowed", "failed-check"};

constexpr std::chrono::milliseconds kLeastTimeout = std::chrono::seconds(10);
constexpr int kTimeoutFactor = 10;

bool IsSwept(const Fault& call, const SweepOptions& options) {
  if (std::ranges::count(options.skip, call.function) != 0 || (options.first != 0 && call.nth > options.first))
    return false;
  const Category category = Info(call.function).category;
  return options.only.empty() ? category != Category::kRetain && category != Category::kRelease
                              : std::ranges::count(options.only, call.function) != 0;
}

std::vector<Fault> PlanFaults(const SweepRun& clean, const SweepOptions& options) {
  std::vector<Fault> plan;
  std::set<std::string_view> seen;  // Each process of a program counts its own calls.
  for (const std::string& text : clean.calls) {
    const Fault call = ParseFault(text);
    if (!IsSwept(call, options) || !seen.insert(text).second) continue;
    for (const cl_int error : options.all_errors ? RuntimeErrors(call.function) : std::vector{call.error}) {
      plan.push_back({call.function, call.nth, error});
    }
  }
  if (plan.empty()) {
    throw Error(clean.calls.empty() ? "there is nothing to sweep: no OpenCL call that can fail has succeeded"
                                    : "there is nothing to sweep: the choice of functions leaves out every call");
  }
  if (plan.size() > kMaxSweepRuns) {
    throw Error(
        Format("a sweep takes at most {} runs, and this needs more; sweep the first few calls of each function "
               "(--first), or fewer functions (--only, --skip)",
               kMaxSweepRuns));
  }
  return plan;
}

// What a leak's message says is left, and how many times; without the calls, whose numbers a fault shifts.
std::pair<std::string_view, int64_t> LeftOver(std::string_view leak) {
  constexpr std::string_view kOne = " was never released";
  constexpr std::string_view kSeveral = " has ";
  const std::string_view subject = leak.substr(0, leak.find(';'));
  if (subject.ends_with(kOne)) return {subject.substr(0, subject.size() - kOne.size()), 1};
  const size_t at = subject.rfind(kSeveral);
  int64_t count = 1;
  if (at != std::string_view::npos)
    std::from_chars(subject.data() + at + kSeveral.size(), subject.data() + subject.size(), count);
  return {subject.substr(0, at), count};
}

class Judge {
 public:
  Judge(const SweepRun& clean, const SweepOptions& options, const std::function<void(const SweepFinding&)>& on_finding)
      : options_(options), on_finding_(on_finding) {
    for (const std::string& leak : clean.leaks) {
      const auto [what, count] = LeftOver(leak);
      usual_leaks_[what] += count;
    }
  }

  // False if the faults would show nothing new.
  bool JudgeClean(const SweepRun& clean, bool leaks_count) {
    if (leaks_count && !clean.leaks.empty()) Add(SweepProblem::kLeaked, {}, "with no fault", clean.leaks);
    return clean.failed_checks.empty() || !Add(SweepProblem::kFailedCheck, {}, "with no fault", clean.failed_checks);
  }

  void JudgeFaulty(const Fault& fault, const SweepRun& run) {
    ++report_.runs;
    const std::string when = run.struck.empty() ? Format("before {} struck", ToString(fault))
                                                : Format("when {} gave {}", run.struck, StatusName(fault.error));
    if (run.end == SweepRun::End::kCrashed) Add(SweepProblem::kCrashed, fault, Format("{}, it {}", when, run.how));
    if (run.end == SweepRun::End::kHung) Add(SweepProblem::kHung, fault, Format("{}, it {}", when, run.how));
    if (run.struck.empty()) return report_.unreached.push_back(fault);

    if (run.end == SweepRun::End::kSucceeded) Add(SweepProblem::kSwallowed, fault, when + ", it still succeeded");
    if (const auto leaks = BeyondTheUsual(run.leaks); !leaks.empty()) Add(SweepProblem::kLeaked, fault, when, leaks);
    if (!run.failed_checks.empty()) Add(SweepProblem::kFailedCheck, fault, when, run.failed_checks);
  }

  const SweepReport& report() const { return report_; }

 private:
  std::vector<std::string> BeyondTheUsual(const std::vector<std::string>& leaks) const {
    std::map<std::string_view, int64_t> allowed = usual_leaks_;
    std::vector<std::string> beyond;
    for (const std::string& leak : leaks) {
      const auto [what, count] = LeftOver(leak);
      allowed[what] -= count;
      if (allowed[what] < 0) beyond.push_back(leak);
    }
    return beyond;
  }

  bool Add(SweepProblem problem, const std::optional<Fault>& fault, const std::string& what,
           std::vector<std::string> details = {}) {
    if (std::ranges::count(options_.allow, problem) != 0) return false;
    if (const size_t count = details.size(); count > LeakError::kMaxListed) {
      details.resize(LeakError::kMaxListed);
      details.push_back(Format("and {} more", count - details.size()));
    }
    report_.findings.push_back({problem, fault, Format("sweep: {}: {}", ToString(problem), what), std::move(details)});
    if (on_finding_) on_finding_(report_.findings.back());
    return true;
  }

  const SweepOptions& options_;
  const std::function<void(const SweepFinding&)>& on_finding_;
  std::map<std::string_view, int64_t> usual_leaks_;
  SweepReport report_;
};

}  // namespace

std::string_view ToString(SweepProblem problem) { return kProblemNames[static_cast<size_t>(problem)]; }

std::string SweepReport::Summary() const {
  std::vector<std::string> counts;
  for (size_t problem = 0; problem < kProblemNames.size(); ++problem) {
    const auto count = std::ranges::count(findings, static_cast<SweepProblem>(problem), &SweepFinding::problem);
    if (count > 0) counts.push_back(Format("{} {}", count, kProblemNames[problem]));
  }
  if (!unreached.empty()) {
    counts.push_back(Format("{} never reached, such as {}: the calls differ from run to run", unreached.size(),
                            ToString(unreached.front())));
  }
  return Format("sweep: {}: {}", Plural(runs, "run"), counts.empty() ? "no finding" : Join(counts, ", "));
}

std::ostream& operator<<(std::ostream& out, const SweepReport& report) {
  for (const SweepFinding& finding : report.findings) {
    out << finding.message << '\n';
    for (const std::string& detail : finding.details) out << "  " << detail << '\n';
    if (finding.fault) out << "  The fault, for ParseFault(): " << ToString(*finding.fault) << '\n';
  }
  return out << report.Summary() << '\n';
}

namespace internal {

SweepReport Sweep(const SweepRun& clean, bool clean_leaks_count, const SweepOptions& options, const SweepRunner& run,
                  const std::function<void(const SweepFinding&)>& on_finding) {
  const std::vector<Fault> plan = PlanFaults(clean, options);
  const auto timeout = options.timeout.value_or(std::max(kLeastTimeout, kTimeoutFactor * clean.time));
  Judge judge(clean, options, on_finding);
  if (!judge.JudgeClean(clean, clean_leaks_count)) return judge.report();
  for (const Fault& fault : plan) {
    WorkDone::Note(judge.report().runs, plan.size());
    judge.JudgeFaulty(fault, run(fault, timeout));
  }
  return judge.report();
}

SweepProblem ParseSweepProblem(std::string_view name) {
  const auto* found = std::ranges::find(kProblemNames, name);
  if (found != kProblemNames.end()) return static_cast<SweepProblem>(found - kProblemNames.begin());
  throw Error(Format("{} is none of {}", Quote(name), Join({kProblemNames.begin(), kProblemNames.end()}, ", ")));
}

}  // namespace internal
}  // namespace cltape
