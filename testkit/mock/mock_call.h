// One call of a mock, from its entry to its outcome. GoogleMock shows a matcher only its own argument, so matchers
// and actions find the rest of the call here.
#pragma once

#include <memory>
#include <set>
#include <string>

#include "cltape/format.h"
#include "cltape/internal/mock_spec.h"
#include "model/decode/decode.h"
#include "testkit/mock/mock_model.h"

namespace cltape::internal {

class MockCall {
 public:
  MockCall(Call& call, std::shared_ptr<MockModel> known, Backend& next);
  MockCall(const MockCall&) = delete;
  MockCall& operator=(const MockCall&) = delete;
  ~MockCall();

  // The innermost call of this thread. If there is none, fails the test in the name of `user`, and gives null.
  static MockCall* Current(std::string_view user);
  static MockCall& Current() { return *innermost_; }

  const Call& call() const { return call_; }
  const CallRecord& record() const { return record_; }

  // Hold known().mutex to read the objects of the step.
  const Step& step() const { return step_; }
  MockModel& known() const { return *known_; }

  // Asks the backend for the name of a kernel that no CreateKernel through this mock has named.
  void LearnKernelName();

  // Has the backend answer, and gives its outcome as an action would.
  ActionResult Delegate();
  ActionResult Return(void* pointer, cl_int status);

  // The bytes replace what the call reads, if it succeeds.
  void FillRead(const HostAccess& target, std::string bytes);

  // Runs the action, and makes its result the outcome.
  void Perform(const ErasedAction& action);

  // Fails the test at the specification that is being tried, once for each message.
  void SetSource(const SpecSource& source) { source_ = source; }
  void ReportMisuse(const std::string& message);

  std::string EntryText() const;
  std::string ArgumentText(size_t position) const;
  std::string OutcomeText() const;

 private:
  void Finish();
  void InvokeNext();
  Labeler labeler() const;

  static inline thread_local MockCall* innermost_ = nullptr;

  Call& call_;
  ObservedCall observed_;
  std::shared_ptr<MockModel> known_;
  Backend& next_;
  CallRecord record_;
  Step step_;
  std::optional<FilledRead> read_;
  cl_int spare_errcode_ = CL_SUCCESS;
  cl_int* errcode_ = &spare_errcode_;  // Actions can write it even if the program passed null.
  SpecSource source_{__FILE__, __LINE__, "", ""};
  std::set<std::string> reported_;
  MockCall* outer_;
};

}  // namespace cltape::internal
