// An EXPECT_CALL or an ON_CALL of a MockBackend, without the types of its function.
//
// MOCK_METHOD would compile GoogleMock's machinery once for each signature, in every test file, and print handles as
// addresses. Here all functions share one signature, whose argument is the whole call. Cardinalities, sequences,
// strictness and verification remain GoogleMock's own.
#pragma once

#include <gmock/gmock.h>

// GoogleTest has no version macro. This header came with 1.12, as did the OnceAction that the mock needs.
#if !__has_include(<gtest/gtest-assertion-result.h>)
#error "cltape's test kit needs GoogleTest 1.12 or later"
#endif

#include <functional>
#include <memory>
#include <vector>

#include "cltape/call.h"

namespace cltape::internal {

class Mockers;

// What an action returns. It converts to the result of any function.
struct ActionResult {
  void* pointer = nullptr;
  cl_int status = CL_SUCCESS;

  operator cl_int() const { return status; }
  template <typename T>
  operator T*() const {
    return static_cast<T*>(pointer);
  }
};

// An empty one stands for DoDefault().
using ErasedAction = std::function<ActionResult(const Call&)>;

// The matcher of one argument, or of a With() clause.
class CallCondition {
 public:
  static constexpr int kAllArguments = -1;

  explicit CallCondition(int position) : position_(position) {}
  virtual ~CallCondition();

  int position() const { return position_; }
  virtual bool MatchAndExplain(const Call& call, testing::MatchResultListener* listener) const = 0;
  virtual void DescribeTo(std::ostream* out) const = 0;

 private:
  int position_;
};

// The calls that a specification is about.
class CallPattern {
 public:
  CallPattern(Mockers& mockers, Function function);
  CallPattern(CallPattern&& other) noexcept;
  ~CallPattern();

  // Takes ownership. A unique_ptr of each condition's type would cost every test file compile time.
  void Adopt(const CallCondition* condition);

  Mockers& mockers() const { return mockers_; }
  Function function() const { return function_; }

  // One of GoogleMock's matchers, in all but name.
  bool MatchAndExplain(const Call& call, std::ostream* explanation) const;
  void DescribeTo(std::ostream* out) const;

 private:
  Mockers& mockers_;
  Function function_;
  std::vector<std::unique_ptr<const CallCondition>> conditions_;
};

// The arguments that the macros pass.
struct SpecSource {
  const char* file;
  int line;
  const char* mock;
  const char* call;
};

// Made with new. Once it is registered it belongs to GoogleMock's own specification, and lives as long.
class MockSpec {
 public:
  MockSpec(CallPattern&& pattern, const SpecSource& source);
  virtual ~MockSpec();

  void RegisterExpectation();
  void RegisterDefault();

 protected:
  void AddCondition(const CallCondition* condition);
  void SetTimes(const testing::Cardinality& times);
  void AddSequence(const testing::Sequence& sequence);
  void AddPrerequisites(const testing::ExpectationSet& earlier);
  void AddOnce(ErasedAction action);
  void SetRepeated(ErasedAction action);
  void SetRetires();
  testing::Expectation Handle() const;

  void SetDefault(ErasedAction action);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace cltape::internal
