#include "cltape/mock_backend.h"

#include "testkit/mock/mockers.h"

namespace cltape {

MockBackend::MockBackend() : mockers_(std::make_unique<internal::Mockers>(this, nullptr)) {}
MockBackend::MockBackend(ICL10& next) : mockers_(std::make_unique<internal::Mockers>(this, &next)) {}
MockBackend::~MockBackend() = default;

void MockBackend::Handle(Call& call) { mockers_->Handle(call); }

}  // namespace cltape
