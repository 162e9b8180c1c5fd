// The model of a layer or a backend, which is given live calls and numbers them.
#pragma once

#include "cltape/format.h"
#include "model/decode/decode.h"
#include "model/state/model.h"

namespace cltape {

class LiveModel : public Model {
 public:
  const Labeler label = [this](ObjectName name) { return Label(name); };

  Step Enter(const Call& call, CallRecord& record) {
    record.number = ++calls_;
    DecodeEntry(call, objects(), record);
    return Begin(record);
  }

  // Also hands the outcome to the original call.
  void Leave(ObservedCall& observed, CallRecord& record, Step& step) {
    observed.Finish();
    DecodeOutcome(observed, objects(), record);
    End(record, step);
  }

 private:
  uint64_t calls_ = 0;
};

}  // namespace cltape
