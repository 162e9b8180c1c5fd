#include "cltape/internal/sweep_plan.h"

#include <algorithm>
#include <ostream>
#include <set>

#include "cltape/enums.h"
#include "cltape/error.h"
#include "cltape/internal/text.h"
#include "cltape/leak_checker.h"
#include "cltape/own_calls.h"

namespace cltape {
namespace {

using internal::SweepRun;

// In the order of SweepProblem.
constexpr std::array<std::string_view, 5> kProblemNames = {"crashed", "hung", "leaked", "swallowed", "failed-check"};

constexpr std::chrono::milliseconds kLeastTimeout = std::chrono::seconds(10);
constexpr int kTimeoutFactor = 10;

template <typename Value>
bool Lists(const std::vector<Value>& list, const Value& value) {
  return std::ranges::find(list, value) != list.end();
}

bool IsSwept(const Fault& call, const SweepOptions& options) {
  if (Lists(options.skip, call.function) || (options.first != 0 && call.nth > options.first)) return false;
  const Category category = Info(call.function).category;
  return options.only.empty() ? category != Category::kRetain && category != Category::kRelease
                              : Lists(options.only, call.function);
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

// What is wrong, without the calls, whose numbers a fault shifts.
std::string_view SubjectOf(std::string_view leak) { return leak.substr(0, leak.find(';')); }

class Judge {
 public:
  Judge(const SweepRun& clean, const SweepOptions& options, const std::function<void(const SweepFinding&)>& on_finding)
      : options_(options), on_finding_(on_finding) {
    for (const std::string& leak : clean.leaks) usual_leaks_.insert(SubjectOf(leak));
  }

  // False if the faults would show nothing new.
  bool JudgeClean(const SweepRun& clean, bool leaks_count) {
    if (leaks_count && !clean.leaks.empty()) Add(SweepProblem::kLeaked, {}, "with no fault", clean.leaks);
    return clean.failed_checks.empty() || !Add(SweepProblem::kFailedCheck, {}, "with no fault", clean.failed_checks);
  }

  void JudgeFaulty(const Fault& fault, const SweepRun& run) {
    ++report_.runs;
    if (run.struck.empty()) return report_.unreached.push_back(fault);
    const std::string when = Format("when {} gave {}", run.struck, StatusName(fault.error));
    std::vector<std::string> leaks = run.leaks;
    std::erase_if(leaks, [&](const std::string& leak) { return usual_leaks_.contains(SubjectOf(leak)); });

    if (run.end == SweepRun::End::kCrashed) Add(SweepProblem::kCrashed, fault, Format("{}, it {}", when, run.how));
    if (run.end == SweepRun::End::kHung) Add(SweepProblem::kHung, fault, Format("{}, it {}", when, run.how));
    if (run.end == SweepRun::End::kSucceeded) Add(SweepProblem::kSwallowed, fault, when + ", it still succeeded");
    if (!leaks.empty()) Add(SweepProblem::kLeaked, fault, when, leaks);
    if (!run.failed_checks.empty()) Add(SweepProblem::kFailedCheck, fault, when, run.failed_checks);
  }

  const SweepReport& report() const { return report_; }

 private:
  bool Add(SweepProblem problem, const std::optional<Fault>& fault, const std::string& what,
           std::vector<std::string> details = {}) {
    if (Lists(options_.allow, problem)) return false;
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
  std::set<std::string_view> usual_leaks_;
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

void FallibleCalls::Handle(Call& call) {
  if (OwnCalls::active()) return Invoke(next(), call);
  const uint64_t nth = ++counts_[static_cast<size_t>(call.function())];
  Invoke(next(), call);
  // One call beyond the limit is enough to refuse the sweep.
  if (call.status() != CL_SUCCESS || nth > kMaxSweepRuns + 1) return;
  const std::vector<cl_int> errors = RuntimeErrors(call.function());
  if (!errors.empty()) on_call_(ToString(Fault{call.function(), nth, errors.front()}));
}

SweepReport Sweep(const SweepRun& clean, bool clean_leaks_count, const SweepOptions& options, const SweepRunner& run,
                  const std::function<void(const SweepFinding&)>& on_finding) {
  const std::vector<Fault> plan = PlanFaults(clean, options);
  const auto timeout = options.timeout.value_or(std::max(kLeastTimeout, kTimeoutFactor * clean.time));
  Judge judge(clean, options, on_finding);
  if (!judge.JudgeClean(clean, clean_leaks_count)) return judge.report();
  for (const Fault& fault : plan) judge.JudgeFaulty(fault, run(fault, timeout));
  return judge.report();
}

SweepProblem ParseSweepProblem(std::string_view name) {
  const auto* found = std::ranges::find(kProblemNames, name);
  if (found != kProblemNames.end()) return static_cast<SweepProblem>(found - kProblemNames.begin());
  throw Error(Format("{} is none of {}", Quote(name), Join({kProblemNames.begin(), kProblemNames.end()}, ", ")));
}

}  // namespace internal
}  // namespace cltape
