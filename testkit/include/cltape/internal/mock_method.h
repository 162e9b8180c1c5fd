// The typed face of a mocked function: it takes the matchers and actions that MOCK_METHOD would, and erases their
// types. Only the functions that a test file names are instantiated there.
#pragma once

#include <gmock/gmock.h>

#include <memory>
#include <tuple>
#include <type_traits>
#include <utility>

#include "cltape/internal/mock_spec.h"
#include "cltape/mock_actions.h"

namespace cltape::internal {

template <typename T>
class ArgumentCondition final : public CallCondition {
 public:
  ArgumentCondition(int position, const testing::Matcher<T>& matcher) : CallCondition(position), matcher_(matcher) {}

  bool MatchAndExplain(const Call& call, testing::MatchResultListener* listener) const override {
    return matcher_.MatchAndExplain(call.At<T>(position()), listener);
  }
  void DescribeTo(std::ostream* out) const override { matcher_.DescribeTo(out); }

 private:
  testing::Matcher<T> matcher_;
};

template <typename... Arguments, size_t... kPositions>
std::tuple<Arguments...> TypedArguments([[maybe_unused]] const Call& call, std::index_sequence<kPositions...>) {
  return {call.At<Arguments>(kPositions)...};
}

template <typename... Arguments>
class TupleCondition final : public CallCondition {
 public:
  using Matcher = testing::Matcher<const std::tuple<Arguments...>&>;

  explicit TupleCondition(const Matcher& matcher) : CallCondition(kAllArguments), matcher_(matcher) {}

  bool MatchAndExplain(const Call& call, testing::MatchResultListener* listener) const override {
    return matcher_.MatchAndExplain(TypedArguments<Arguments...>(call, std::index_sequence_for<Arguments...>()),
                                    listener);
  }
  void DescribeTo(std::ostream* out) const override { matcher_.DescribeTo(out); }

 private:
  Matcher matcher_;
};

template <typename Result, typename Perform>
ActionResult ResultOf(const Perform& perform) {
  if constexpr (std::is_void_v<Result>) {
    perform();
    return {};
  } else if constexpr (std::is_pointer_v<Result>) {
    return {.pointer = perform()};
  } else {
    return {.status = perform()};
  }
}

template <typename Result, typename... Arguments>
ErasedAction EraseAction(const testing::Action<Result(Arguments...)>& action) {
  if (action.IsDoDefault()) return {};
  return [action](const Call& call) {
    return ResultOf<Result>(
        [&] { return action.Perform(TypedArguments<Arguments...>(call, std::index_sequence_for<Arguments...>())); });
  };
}

// It may be move-only, and std::function copies.
template <typename Result, typename... Arguments, size_t... kPositions>
ErasedAction EraseAction(testing::OnceAction<Result(Arguments...)>&& action, std::index_sequence<kPositions...>) {
  auto shared = std::make_shared<testing::OnceAction<Result(Arguments...)>>(std::move(action));
  return [shared]([[maybe_unused]] const Call& call) {
    return ResultOf<Result>([&] { return std::move(*shared).Call(call.At<Arguments>(kPositions)...); });
  };
}

// What EXPECT_CALL gives.
template <typename Result, typename... Arguments>
class MockExpectation final : public MockSpec {
  using Action = testing::Action<Result(Arguments...)>;
  using OnceAction = testing::OnceAction<Result(Arguments...)>;

 public:
  using MockSpec::MockSpec;

  MockExpectation& With(const testing::Matcher<const std::tuple<Arguments...>&>& matcher) {
    AddCondition(new TupleCondition<Arguments...>(matcher));
    return *this;
  }

  MockExpectation& Times(int count) { return Times(testing::Exactly(count)); }
  MockExpectation& Times(const testing::Cardinality& times) {
    SetTimes(times);
    return *this;
  }

  template <typename... More>
  MockExpectation& InSequence(const testing::Sequence& sequence, const More&... more) {
    AddSequence(sequence);
    (AddSequence(more), ...);
    return *this;
  }

  template <typename... More>
  MockExpectation& After(const testing::ExpectationSet& earlier, const More&... more) {
    AddPrerequisites(earlier);
    (AddPrerequisites(more), ...);
    return *this;
  }

  template <typename Given>
  MockExpectation& WillOnce(Given&& action) {
    using Plain = std::decay_t<Given>;
    if constexpr (std::is_same_v<Plain, CallAction> || std::is_same_v<Plain, Action>) {
      AddOnce(Erase(action));
    } else if constexpr (std::is_convertible_v<Given, OnceAction>) {
      OnceAction once = std::forward<Given>(action);
      AddOnce(EraseAction(std::move(once), std::index_sequence_for<Arguments...>()));
    } else {
      AddOnce(Erase(std::forward<Given>(action)));
    }
    return *this;
  }

  template <typename Given>
  MockExpectation& WillRepeatedly(Given&& action) {
    SetRepeated(Erase(std::forward<Given>(action)));
    return *this;
  }

  MockExpectation& RetiresOnSaturation() {
    SetRetires();
    return *this;
  }

  operator testing::Expectation() const { return Handle(); }
  operator testing::ExpectationSet() const { return Handle(); }

  // cltape's own actions need no types, which spares the compiler an Action of this signature.
  template <typename Given>
  static ErasedAction Erase(Given&& action) {
    if constexpr (std::is_same_v<std::decay_t<Given>, CallAction>) {
      return action.erased();
    } else {
      const Action typed = std::forward<Given>(action);
      return EraseAction(typed);
    }
  }
};

// What ON_CALL gives.
template <typename Result, typename... Arguments>
class MockDefault final : public MockSpec {
 public:
  using MockSpec::MockSpec;

  MockDefault& With(const testing::Matcher<const std::tuple<Arguments...>&>& matcher) {
    AddCondition(new TupleCondition<Arguments...>(matcher));
    return *this;
  }

  template <typename Given>
  MockDefault& WillByDefault(Given&& action) {
    SetDefault(MockExpectation<Result, Arguments...>::Erase(std::forward<Given>(action)));
    return *this;
  }
};

// The macros call mock.gmock_Name(matchers...)(WithoutMatchers, nullptr), without the first pair of parentheses if
// the test gave none, and then one of the two methods here.
template <typename Result, typename... Arguments>
class TypedPattern : public CallPattern {
 public:
  using CallPattern::CallPattern;

  TypedPattern& operator()(const testing::internal::WithoutMatchers& /*tag*/, std::nullptr_t) { return *this; }

  MockExpectation<Result, Arguments...>& InternalExpectedAt(const char* file, int line, const char* mock,
                                                            const char* call) {
    auto* expectation = new MockExpectation<Result, Arguments...>(std::move(*this), {file, line, mock, call});
    expectation->RegisterExpectation();
    return *expectation;
  }

  MockDefault<Result, Arguments...>& InternalDefaultActionSetAt(const char* file, int line, const char* mock,
                                                                const char* call) {
    auto* spec = new MockDefault<Result, Arguments...>(std::move(*this), {file, line, mock, call});
    spec->RegisterDefault();
    return *spec;
  }
};

template <typename Signature>
struct MockMethod;

template <typename Result, typename... Arguments>
struct MockMethod<Result(Arguments...)> {
  Mockers& mockers;
  Function function;

  TypedPattern<Result, Arguments...> operator()(const testing::Matcher<Arguments>&... matchers) const {
    TypedPattern<Result, Arguments...> pattern(mockers, function);
    [[maybe_unused]] int position = 0;
    (pattern.Adopt(new ArgumentCondition<Arguments>(position++, matchers)), ...);
    return pattern;
  }

  TypedPattern<Result, Arguments...> operator()(const testing::internal::WithoutMatchers& /*tag*/,
                                                std::nullptr_t) const {
    return {mockers, function};
  }
};

}  // namespace cltape::internal
