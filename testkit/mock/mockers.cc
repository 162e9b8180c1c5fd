#include "testkit/mock/mockers.h"

#include <mutex>
#include <ostream>

#include "cltape/own_calls.h"

namespace cltape::internal {
namespace {

MockOutcome DelegateCurrentCall() {
  MockCall& call = MockCall::Current();
  call.Perform([&](const Call& /*arguments*/) { return call.Delegate(); });
  return {&call};
}

}  // namespace

// GoogleMock adds the function's name and the parentheses.
void PrintTo(const MockEntry& entry, std::ostream* out) {
  const std::string text = entry.call->EntryText();
  const size_t start = text.find('(') + 1;
  *out << text.substr(start, text.size() - 1 - start);
}

void PrintTo(const MockOutcome& outcome, std::ostream* out) { *out << outcome.call->OutcomeText(); }

Mockers::Mockers(const void* owner, ICL10* next)
    : owner_(owner),
      stub_(next == nullptr ? std::make_unique<StubBackend>(StubOptions{.keep_calls = false}) : nullptr),
      next_(next != nullptr ? *next : *stub_) {
  // As the default value, and not an ON_CALL, delegation outlasts Mock::VerifyAndClear().
  static std::once_flag once;
  std::call_once(once, [] { testing::DefaultValue<MockOutcome>::SetFactory(&DelegateCurrentCall); });
  for (const FunctionInfo& info : kFunctions) MethodOf(info.id).mocker.SetOwnerAndName(owner, info.name.data());
}

void Mockers::Handle(Call& call) {
  // Expectations are about the code under test, which a layer's own query must neither meet nor break.
  if (OwnCalls::active() && call.Has(Role::kAnswer)) return Invoke(next_, call);
  Method& method = MethodOf(call.function());
  MockCall current(call, known_, next_);
  // Not when a matcher needs it: that is under GoogleMock's lock, which the backend may need too.
  if (method.specified) current.LearnKernelName();
  method.mocker.Invoke({&current});
}

testing::MockSpec<MockSignature> Mockers::Specify(Function function) {
  Method& method = MethodOf(function);
  method.specified = true;
  method.mocker.RegisterOwner(owner_);
  return method.mocker.With(testing::_);
}

}  // namespace cltape::internal
