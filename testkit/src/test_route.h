// The way from a test's code to its backend, which both fixtures share:
//
//   api() or clFoo()  ->  TestRoute  ->  HandleGuard  ->  LeakChecker  ->  the backend
#pragma once

#include <atomic>
#include <optional>

#include "cltape/leak_checker.h"
#include "cltape/scoped_backend.h"
#include "handle_guard.h"

namespace cltape::testkit {

class TestRoute final : public GenericBackend {
 public:
  // From here on, api() and plain OpenCL calls lead to `backend`.
  explicit TestRoute(Backend& backend);
  ~TestRoute() override { Close(); }

  // One for the process, and never destroyed.
  static Backend& Api();

  void Handle(Call& call) override;

  LeakChecker& leak_checker() { return leaks_; }

  // Fails the test and returns false if no call has come this way.
  bool ExpectCalls() const;
  void ExpectNoLeaks() const;

  // Takes no more calls, so that the backend can be destroyed.
  void Close();

 private:
  LeakChecker leaks_;
  HandleGuard guard_;
  std::optional<ScopedBackend> scope_;
  std::atomic<bool> called_ = false;
};

}  // namespace cltape::testkit
