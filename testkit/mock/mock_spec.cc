#include "cltape/internal/mock_spec.h"

#include <tuple>
#include <utility>

#include "testkit/mock/mockers.h"

namespace cltape::internal {
namespace {

// The With() clause of GoogleMock's specification. It owns ours, since GoogleMock keeps it for just as long.
struct PatternMatcher {
  using is_gtest_matcher = void;

  std::shared_ptr<const MockSpec> owner;
  const CallPattern* pattern;
  SpecSource source;

  bool MatchAndExplain(const std::tuple<MockEntry>& arguments, std::ostream* explanation) const {
    MockCall& call = *std::get<0>(arguments).call;
    call.SetSource(source);
    return pattern->MatchAndExplain(call.call(), explanation);
  }
  void DescribeTo(std::ostream* out) const { pattern->DescribeTo(out); }
  void DescribeNegationTo(std::ostream* out) const { pattern->DescribeTo(&(*out << "not: ")); }
};

testing::Action<MockSignature> AsMockerAction(ErasedAction action, const SpecSource& source) {
  if (!action) return testing::DoDefault();
  return [action = std::move(action), source](MockEntry entry) {
    entry.call->SetSource(source);
    entry.call->Perform(action);
    return MockOutcome{entry.call};
  };
}

}  // namespace

struct MockSpec::State {
  CallPattern pattern;
  SpecSource source;
  testing::internal::TypedExpectation<MockSignature>* expectation = nullptr;
  testing::internal::OnCallSpec<MockSignature>* on_call = nullptr;
};

MockSpec::MockSpec(CallPattern&& pattern, const SpecSource& source) : state_(new State{std::move(pattern), source}) {}
MockSpec::~MockSpec() = default;

void MockSpec::RegisterExpectation() {
  auto& [pattern, source, expectation, on_call] = *state_;
  expectation = &pattern.mockers()
                     .Specify(pattern.function())
                     .InternalExpectedAt(source.file, source.line, source.mock, source.call);
  expectation->With(PatternMatcher{std::shared_ptr<const MockSpec>(this), &pattern, source});
}

void MockSpec::RegisterDefault() {
  auto& [pattern, source, expectation, on_call] = *state_;
  on_call = &pattern.mockers()
                 .Specify(pattern.function())
                 .InternalDefaultActionSetAt(source.file, source.line, source.mock, source.call);
  on_call->With(PatternMatcher{std::shared_ptr<const MockSpec>(this), &pattern, source});
}

void MockSpec::AddCondition(const CallCondition* condition) { state_->pattern.Adopt(condition); }
void MockSpec::SetTimes(const testing::Cardinality& times) { state_->expectation->Times(times); }
void MockSpec::AddSequence(const testing::Sequence& sequence) { state_->expectation->InSequence(sequence); }
void MockSpec::AddPrerequisites(const testing::ExpectationSet& earlier) { state_->expectation->After(earlier); }
void MockSpec::SetRetires() { state_->expectation->RetiresOnSaturation(); }
testing::Expectation MockSpec::Handle() const { return *state_->expectation; }

void MockSpec::AddOnce(ErasedAction action) {
  state_->expectation->WillOnce(AsMockerAction(std::move(action), state_->source));
}

void MockSpec::SetRepeated(ErasedAction action) {
  state_->expectation->WillRepeatedly(AsMockerAction(std::move(action), state_->source));
}

void MockSpec::SetDefault(ErasedAction action) {
  state_->on_call->WillByDefault(AsMockerAction(std::move(action), state_->source));
}

}  // namespace cltape::internal
