#include "recorder/record/notes.h"

#include "api/call/addresses.h"
#include "base/os/memory/readable.h"
#include "base/text/text.h"
#include "cltape/error.h"

namespace cltape {
namespace {

bool HasAtomics(const Use& use) {
  Memory* memory = As<Memory>(use.object);
  return memory != nullptr && IsFineGrained(*memory) && (memory->root().flags & CL_MEM_SVM_ATOMICS) != 0;
}

bool SharesSemaphore(const CallRecord& call) {
  return call.function == Function::kGetSemaphoreHandleForTypeKHR ||
         call.function == Function::kReImportSemaphoreSyncFdKHR ||
         (call.info().result_kind == ObjectKind::kSemaphore &&
          std::ranges::count(call[Role::kProperties].items, Value::Type::kPointer, &Value::type) != 0);
}

}  // namespace

void Notes::AddLimitsOf(const CallRecord& record, const Step& step, std::string_view unknown_effects) {
  if (!unknown_effects.empty() && record.function != Function::kEnqueueNativeKernel) {
    Add(Note::Kind::kLimit, Format("{}: {}", record.info().name, unknown_effects));
  } else if (IsLaunch(record.function) && std::ranges::any_of(step.uses, HasAtomics)) {
    Add(Note::Kind::kLimit, "a kernel has SVM with atomics, through which it can talk with the host while it runs");
  } else if (record[Role::kArgument].type == Value::Type::kPointer && IsReadable(record[Role::kArgument].pointer, 1)) {
    Add(Note::Kind::kLimit, "the driver has read a kernel argument that cltape could not");
  } else if (SharesSemaphore(record)) {
    Add(Note::Kind::kLimit, Format("{}: it shares a semaphore with another API", record.info().name));
  } else if (record.info().returns == Returns::kFunction && !record.result.null() &&
             FunctionAtAddress(record[Param::kFuncName].bytes) == nullptr) {
    Add(Note::Kind::kNotReplayable, Format("calls to {} are not recorded", Quote(record[Param::kFuncName].bytes)));
  }
}

void Notes::Write(Note::Kind kind, const std::string& text, bool warns) {
  const std::lock_guard lock(mutex_);
  if (!texts_.insert(text).second) return;
  held_ ? waiting_.push_back({kind, 0, text}) : writer_.Write(Note{kind, current_call_(), text});
  if (warns) Warn(Format("warning: {}{}", kind == Note::Kind::kRemark ? "" : "this run can't be replayed: ", text));
}

void Notes::Release() {
  const std::lock_guard lock(mutex_);
  held_ = false;
  for (const Note& note : std::exchange(waiting_, {})) writer_.Write(note);
}

}  // namespace cltape
