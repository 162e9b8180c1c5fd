#pragma once

#include <string>
#include <utility>
#include <vector>

#include "cltape/generic_backend.h"
#include "cltape/handles.h"
#include "model/decode/decode.h"
#include "model/effects/effects.h"

namespace cltape {

using Numbers = std::vector<uint64_t>;
using Names = std::vector<std::string>;

// Makes up an outcome for each call, runs it through a model, and keeps what the model said.
class Follower : public GenericBackend {
 public:
  void Handle(Call& call) override {
    record = {.number = record.number + 1};
    DecodeEntry(call, model.objects(), record);
    step = model.Begin(record);
    ObservedCall observed(call);
    if (call.info().returns == Returns::kObject) observed.call().Return(NewHandle());
    if (next_result != nullptr) observed.call().Return(std::exchange(next_result, nullptr));
    if (call.Has(Role::kNewEvent) && call.Get(Role::kNewEvent) != 0) {
      *observed.call().Get<void**>(Role::kNewEvent) = NewHandle();
    }
    if (failure != CL_SUCCESS) observed.call().Fail(failure);
    observed.Finish();
    DecodeOutcome(observed, model.objects(), record);
    effects = EffectsOf(record, step);
    model.End(record, step);
    completed.clear();
    for (const CommandPtr& command : Model::Learn(record, step)) completed.push_back(command->call());
  }

  Names Destroyed() const {
    Names names;
    for (const ObjectPtr& object : step.destroyed) names.push_back(ToString(object->name));
    return names;
  }

  void* next_result = nullptr;
  cl_int failure = CL_SUCCESS;
  Model model;
  CallRecord record;
  Step step;
  Effects effects;
  Numbers completed;
};

}  // namespace cltape
