// Layers wrap a backend, and pass on what they don't deal with themselves.
//
//   class Counter final : public cltape::Layer {
//    public:
//     using Layer::Layer;
//     void Handle(cltape::Call& call) override { ++calls; Invoke(next(), call); }
//     int calls = 0;
//   };
#pragma once

#include <memory>

#include "cltape/generic_backend.h"

namespace cltape {

// Makes a Backend of any ICL interface. Functions that are newer than the interface give CL_INVALID_OPERATION.
class Adapter final : public GenericBackend {
 public:
  explicit Adapter(ICL10& api);
  void Handle(Call& call) override;

 private:
  ICL10& api_;
  int version_;
};

class Layer : public GenericBackend {
 public:
  // `next` is any backend or interface, and must outlive the layer.
  explicit Layer(ICL10& next);
  void Handle(Call& call) override { Invoke(next(), call); }

 protected:
  Backend& next() const { return *next_; }

 private:
  std::unique_ptr<Adapter> adapter_;
  Backend* next_;
};

}  // namespace cltape
