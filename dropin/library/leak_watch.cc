#include "dropin/library/leak_watch.h"

#include "base/os/process.h"
#include "base/text/text.h"

namespace cltape::dropin {

LeakWatch::LeakWatch(Backend& next, const ReportWriter& launcher, Reporter report)
    : Layer(next),
      launcher_(launcher),
      report_(std::move(report)),
      checker_(next, [this](const Leak& leak) { report_(leak.message); }) {}

void LeakWatch::Handle(Call& call) {
  checker_.Handle(call);
  NoteHolding(checker_.holds_any());
}

void LeakWatch::ForgetParent() {
  checker_.ClearLeaks();
  holding_ = false;
}

void LeakWatch::ReportLeaks(size_t limit) {
  size_t count = 0;
  for (const Leak& leak : checker_.leaks()) {
    if (leak.kind != LeakKind::kDoubleRelease && ++count <= limit) report_(leak.message);
  }
  if (count > limit) report_(Format("leak: and {} more", count - limit));
  NoteHolding(false);
}

// No report comes from a process that leaves through _exit, so the launcher must know beforehand.
void LeakWatch::NoteHolding(bool holding) {
  if (holding_.exchange(holding) == holding) return;
  launcher_.Notify({holding ? Notice::Kind::kHolds : Notice::Kind::kHoldsNothing,
                    Format("{} (pid {})", ProgramName(), ThisProcessId())});
}

}  // namespace cltape::dropin
