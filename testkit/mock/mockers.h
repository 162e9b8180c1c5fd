// GoogleMock's side of a MockBackend: a function mocker for each function, all of one type.
#pragma once

#include <gmock/gmock.h>

#include <array>
#include <memory>

#include "cltape/layer.h"
#include "cltape/stub_backend.h"
#include "testkit/mock/mock_call.h"

namespace cltape::internal {

// The mockers' argument and result. They are there to be printed.
struct MockEntry {
  MockCall* call;
};
struct MockOutcome {
  const MockCall* call;
};
void PrintTo(const MockEntry& entry, std::ostream* out);
void PrintTo(const MockOutcome& outcome, std::ostream* out);

using MockSignature = MockOutcome(MockEntry);

class Mockers {
 public:
  // `owner` is the address by which GoogleMock knows the mock. With no `next`, a stub stands in.
  Mockers(const void* owner, ICL10* next);

  void Handle(Call& call);

  // For a new EXPECT_CALL or ON_CALL.
  testing::MockSpec<MockSignature> Specify(Function function);

  MockModel& known() const { return *known_; }

 private:
  struct Method {
    testing::FunctionMocker<MockSignature> mocker;
    bool specified = false;
  };

  Method& MethodOf(Function function) { return methods_[static_cast<size_t>(function) - 1]; }

  const void* owner_;
  std::unique_ptr<StubBackend> stub_;
  Adapter next_;
  std::shared_ptr<MockModel> known_ = std::make_shared<MockModel>();  // A callback may come after the mock is gone.
  std::array<Method, kFunctionCount> methods_;  // Last: their destructors verify, and print the objects' names.
};

}  // namespace cltape::internal
