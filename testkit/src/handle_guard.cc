#include "handle_guard.h"

#include "cltape/internal/decode.h"
#include "cltape/internal/text.h"
#include "running_test.h"

namespace cltape::testkit {

void HandleGuard::Handle(Call& call) {
  if (const std::optional<HandleArgument> stranger = FindStranger(call)) {
    const ObjectKind kind = stranger->kind != ObjectKind::kNone ? stranger->kind : ObjectKind::kBuffer;
    if (!reported_.exchange(true)) {
      FailTestFatally(
          Format("stale handle: the {} that {} is given was made by an earlier test, or past the fixture.\n{}",
                 IsMemory(kind) ? "memory object" : ToString(kind), call.info().name, kStaleHandleCure));
    }
    return RefuseHandle(call, kind);
  }

  ObjectTable no_objects;  // So each handle in the outcome is decoded as a new object.
  CallRecord record;
  DecodeEntry(call, no_objects, record);
  ObservedCall observed(call);
  const int links = call.function() == Function::kLinkProgram ? 1 : 0;
  links_ += links;
  Invoke(next(), observed.call());
  observed.Finish();
  DecodeOutcome(observed, no_objects, record);

  const std::lock_guard lock(mutex_);
  Learn(record.result);
  for (const Value& output : record.outputs) Learn(output);
  links_ -= links;
}

std::optional<HandleArgument> HandleGuard::FindStranger(const Call& call) {
  const std::lock_guard lock(mutex_);
  for (const HandleArgument& argument : HandleArguments(call)) {
    if (given_.contains(argument.handle)) continue;
    if (IsStale(argument.handle)) return argument;
    // A link hands its program to the callback before it returns.
    if (argument.kind == ObjectKind::kNone || (argument.kind == ObjectKind::kProgram && links_ != 0)) continue;
    // Mere garbage is for the backend to refuse: tests pass it on purpose.
    if (LooksLikeHandle(argument.handle)) return argument;
  }
  return std::nullopt;
}

void HandleGuard::Learn(const Value& value) {
  if (value.type == Value::Type::kObject) given_.insert(value.pointer);
  for (const Value& item : value.items) Learn(item);
}

}  // namespace cltape::testkit
