#include "cltape/scoped_backend.h"

#include <exception>
#include <new>

#include "backends/real/dropin_hook.h"
#include "base/text/text.h"
#include "cltape/error.h"
#include "cltape/layer.h"
#include "model/state/stale_handles.h"

namespace cltape {
namespace {

const internal::DropInHook& RequireHook() {
  if (const internal::DropInHook* hook = internal::FindDropInHook()) return *hook;
  throw Error(
      "ScopedBackend needs cltape's drop-in libOpenCL, which is not loaded; link cltape::opencl in place of "
      "OpenCL::OpenCL");
}

// Statics release their objects after the last scope. The drop-in, with its own copy of cltape, can't tell that those
// are stale, and would load a driver for them in the middle of exit().
class Gate final : public GenericBackend {
 public:
  static void Install(const internal::DropInHook& hook) {
    static auto* const gate = new Gate(hook);
    hook.set_gate(gate);
  }

  void Handle(Call& call) override {
    if (!RefuseStaleHandles(call)) Invoke(*hook_.default_backend(), call);
  }

 private:
  explicit Gate(const internal::DropInHook& hook) : hook_(hook) {}

  const internal::DropInHook& hook_;
};

}  // namespace

class ScopedBackend::Route final : public Layer {
 public:
  explicit Route(ICL10& backend) : Layer(backend), hook_(RequireHook()) {
    Gate::Install(hook_);
    if (!hook_.add_scope(this)) throw std::bad_alloc();
  }
  ~Route() override { hook_.remove_scope(this); }

  // An exception ends here, in the C++ runtime that threw it: the drop-in has its own.
  void Handle(Call& call) override {
    try {
      Invoke(next(), call);
    } catch (const std::exception& error) {
      Warn(Format("{} returns CL_OUT_OF_RESOURCES, because its backend threw: {}", call.info().name, error.what()));
      call.Fail(CL_OUT_OF_RESOURCES);
    }
  }

 private:
  const internal::DropInHook& hook_;
};

ScopedBackend::ScopedBackend(ICL10& backend) : route_(std::make_unique<Route>(backend)) {}
ScopedBackend::~ScopedBackend() = default;

}  // namespace cltape
