#include "cltape/layer.h"

#include <limits>

namespace cltape {
namespace {

constexpr int kWithExtensions = std::numeric_limits<int>::max();

int VersionOf(ICL10& api) {
  if (dynamic_cast<Backend*>(&api) != nullptr) return kWithExtensions;
  if (dynamic_cast<ICL31*>(&api) != nullptr) return 31;
  if (dynamic_cast<ICL30*>(&api) != nullptr) return 30;
  if (dynamic_cast<ICL22*>(&api) != nullptr) return 22;
  if (dynamic_cast<ICL21*>(&api) != nullptr) return 21;
  if (dynamic_cast<ICL20*>(&api) != nullptr) return 20;
  if (dynamic_cast<ICL12*>(&api) != nullptr) return 12;
  if (dynamic_cast<ICL11*>(&api) != nullptr) return 11;
  return 10;
}

}  // namespace

Adapter::Adapter(ICL10& api) : api_(api), version_(VersionOf(api)) {}

void Adapter::Handle(Call& call) {
  const int needed = call.info().extension ? kWithExtensions : call.info().version;
  if (needed <= version_) return internal::InvokeUnchecked(api_, call);
  ReportMissing(call.function());
  call.Fail(CL_INVALID_OPERATION);
}

Layer::Layer(ICL10& next) : next_(dynamic_cast<Backend*>(&next)) {
  if (next_ != nullptr) return;
  adapter_ = std::make_unique<Adapter>(next);
  next_ = adapter_.get();
}

}  // namespace cltape
