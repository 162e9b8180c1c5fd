#include "test_route.h"

#include <algorithm>

#include "cltape/internal/dropin_hook.h"
#include "cltape/internal/text.h"
#include "running_test.h"

namespace cltape::testkit {
namespace {

constinit std::atomic<TestRoute*> open_route = nullptr;

// What api() returns. A static of the code under test may call it in later tests, and in its destructor.
class Entrance final : public GenericBackend {
 public:
  void Handle(Call& call) override {
    if (TestRoute* route = open_route) return route->Handle(call);
    if (RefuseStaleHandles(call)) return;
    const bool releases = call.info().category == Category::kRelease;
    if (!told_.exchange(true)) {
      Warn(Format("stale handle: {} is called through api() after its test has ended, and {}.\n{}", call.info().name,
                  releases ? "does nothing" : "fails", kStaleHandleCure));
    }
    call.Fail(releases ? CL_SUCCESS : CL_INVALID_OPERATION);
  }

 private:
  std::atomic<bool> told_ = false;
};

}  // namespace

TestRoute::TestRoute(Backend& backend) : leaks_(backend), guard_(leaks_) {
  if (internal::FindDropInHook() != nullptr) scope_.emplace(Api());
  open_route = this;
}

Backend& TestRoute::Api() {
  static auto* const entrance = new Entrance;
  return *entrance;
}

void TestRoute::Handle(Call& call) {
  called_ = true;
  guard_.Handle(call);
}

bool TestRoute::ExpectCalls() const {
  if (called_) return true;
  FailTest(Format("the test made no OpenCL call, so nothing was checked. {}",
                  scope_ ? "The code may have fallen back to the CPU, or it was given another backend than api()."
                         : "Hand api() to the code; if it calls clFoo() itself, link cltape::opencl in place of "
                           "OpenCL::OpenCL."));
  return false;
}

void TestRoute::ExpectNoLeaks() const {
  try {
    leaks_.Verify();
  } catch (const LeakError& error) {
    const std::vector<Leak> leaks = leaks_.leaks();
    // Libraries keep a context of their own, or a cache of programs in the caller's.
    const bool may_be_static = std::ranges::any_of(leaks, [](const Leak& leak) {
      const ObjectKind kind = leak.object.kind;
      return leak.kind == LeakKind::kObject && (kind == ObjectKind::kContext || kind == ObjectKind::kProgram);
    });
    FailTest(may_be_static ? Format("{}\n{}", error.what(), kStaleHandleCure) : error.what());
  }
}

void TestRoute::Close() {
  TestRoute* self = this;
  open_route.compare_exchange_strong(self, nullptr);
  scope_.reset();
}

}  // namespace cltape::testkit
