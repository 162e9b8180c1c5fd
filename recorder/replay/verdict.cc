// Judges a launched replay from the progress files of its processes.
#include "recorder/replay/verdict.h"

#include "base/text/text.h"
#include "recorder/replay/replay.h"

namespace cltape {
namespace {

class Judge {
 public:
  Judge(const std::string& path, const ReplayOptions& options)
      : trace_(OpenForMatching(path)),
        options_(options),
        rules_(options),
        live_(ReadProgressFiles(options.progress_folder)) {}

  ReplayVerdict Verdict() {
    Progress total;
    for (const Progress& progress : live_) {
      RefuseLimit(progress, trace_->path());
      total.failed += progress.failed;
      total.unchecked_bytes += progress.unchecked_bytes;
      total.unchecked_calls += progress.unchecked_calls;
    }
    if (total.failed != 0) return {false, {}};
    if (const std::optional<std::string> finding = Finding()) return {false, {*finding}};
    const Integrity& integrity = trace_->integrity();
    if (integrity.state != Integrity::State::kComplete) {
      return {
          false,
          {Format("the program did all that the trace holds, but {} is {}", Quote(trace_->path()), integrity.reason)}};
    }
    if (total.unchecked_bytes == 0) return {};
    return {true, {UncheckedRemark(total.unchecked_bytes, total.unchecked_calls)}};
  }

 private:
  // The first finding; none if the processes did all the recorded work, each piece once.
  std::optional<std::string> Finding() {
    if (live_.empty()) {
      return Missing(0,
                     "the program made no OpenCL call. It may have fallen back to the CPU, or it loads OpenCL "
                     "in a way that cltape can't reach (in a static program, or with a cleared environment)");
    }
    for (const Progress& progress : live_) {
      const auto unawaited = progress.owed == 0 ? ExplainUnawaited(trace_, progress, rules_) : std::nullopt;
      if (unawaited) return unawaited->Report(options_);
    }
    if (EachFollowedOne()) return std::nullopt;
    // Processes that began alike may have followed the same recorded one, so pair them by a hash of the work they did.
    std::vector<uint32_t> unmatched;
    for (uint32_t index = 0; index < trace_->processes().size(); ++index) {
      RecordedProcess process(trace_, index, rules_);
      const auto same = std::ranges::find(live_, TotalWork(process), &Progress::work);
      same != live_.end() ? void(live_.erase(same)) : unmatched.push_back(index);
    }
    for (const Progress& progress : live_) {
      if (progress.owed != 0 && (progress.work != Digest{} || std::ranges::count(unmatched, progress.process) != 0))
        return LeftOut(progress);
    }
    if (!unmatched.empty()) return Missing(unmatched[0], Name(unmatched[0]) + " of the recording was left out");
    for (const Progress& progress : live_) {
      if (progress.work == Digest{}) continue;
      return Explanation{0, Format("more processes than in the recording did the work of {}", Name(progress.process))}
          .Report(options_);
    }
    return std::nullopt;
  }

  bool EachFollowedOne() const {
    std::set<uint64_t> followed;
    for (const Progress& progress : live_) {
      if (progress.owed != 0 || !followed.insert(progress.process).second) return false;
    }
    return followed.size() == trace_->processes().size();
  }

  std::string Name(uint64_t process) const {
    return Format("process {} ({})", process + 1, Quote(trace_->processes().at(process).program));
  }

  std::string Missing(uint32_t index, const std::string& headline) const {
    RecordedProcess process(trace_, index, rules_);
    Explanation explanation{0, headline};
    if (const RecordedPtr first = process.FirstOwed())
      explanation.Add("recorded", Format("{}  {}", first->call.number, FormatRecorded(*first)));
    return explanation.Report(options_);
  }

  std::string LeftOut(const Progress& progress) const {
    RecordedProcess process(trace_, progress.process, rules_);
    const RecordedPtr owed = process.FirstOwed(progress.owed);
    if (!owed) return Missing(progress.process, Name(progress.process) + " ended before its replay began");
    Explanation explanation = ExplainLeftOut(*owed);
    if (trace_->processes().size() > 1) explanation.Add("in", Name(progress.process));
    return explanation.Report(options_);
  }

  std::shared_ptr<const TraceReader> trace_;
  const ReplayOptions& options_;
  IgnoreRules rules_;
  std::vector<Progress> live_;
};

}  // namespace

ReplayVerdict JudgeReplay(const std::string& path, const ReplayOptions& options) {
  return Judge(path, options).Verdict();
}

}  // namespace cltape
