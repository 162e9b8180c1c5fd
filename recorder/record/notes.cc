#include "recorder/record/notes.h"

#include "base/text/text.h"
#include "cltape/error.h"

namespace cltape {

void Notes::AddLimitsOf(const CallRecord& record, std::string_view unknown_effects) {
  if (!unknown_effects.empty()) {
    Add(Note::Kind::kLimit,
        Format("{}: {}; a replay neither checks nor fills that memory", record.info().name, unknown_effects));
  } else if (record.function == Function::kSVMAlloc && (record[Param::kFlags].number & CL_MEM_SVM_ATOMICS) != 0) {
    Add(Note::Kind::kLimit,
        "the program uses SVM atomics; a replay can't show what a kernel does to that memory while it runs");
  } else if (record.info().returns == Returns::kFunction && !record.result.null() &&
             FindFunction(record[Param::kFuncName].bytes) == nullptr) {
    Add(Note::Kind::kNotReplayable,
        Format("calls to {} are not recorded, so this trace can't be replayed", Quote(record[Param::kFuncName].bytes)));
  }
}

void Notes::Write(Note::Kind kind, const std::string& text, bool warns) {
  const std::lock_guard lock(mutex_);
  if (!texts_.insert(text).second) return;
  held_ ? waiting_.push_back({kind, 0, text}) : writer_.Write(Note{kind, current_call_(), text});
  if (warns) Warn("warning: " + text);
}

void Notes::Release() {
  const std::lock_guard lock(mutex_);
  held_ = false;
  for (const Note& note : std::exchange(waiting_, {})) writer_.Write(note);
}

}  // namespace cltape
