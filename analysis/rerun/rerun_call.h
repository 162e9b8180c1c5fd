// A call of a plan with this run's handles and pointers, and the arrays that they point to.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "analysis/plan/plan.h"
#include "analysis/rerun/rerun_memory.h"
#include "cltape/call.h"

namespace cltape::rerun {

class LiveCall {
 public:
  // `planned` must outlive it.
  LiveCall(const plan::Call& planned, const Resources& resources);
  LiveCall(const LiveCall&) = delete;
  LiveCall& operator=(const LiveCall&) = delete;
  ~LiveCall() = default;

  Call& call() { return call_; }

  // What the call wrote through a parameter.
  template <typename Key>
  uint64_t Output(Key key) const {
    return outputs_[call_.info().Position(key)];
  }

 private:
  uint64_t Word(size_t position);
  uint64_t Code(const ParameterInfo& parameter);
  uint64_t Packed(const Value& value, bool as_argument, size_t number_size = sizeof(uint64_t));
  uint64_t Dispatch(const Value& config);
  uint64_t Item(const Value& value) const;
  uint64_t Keep(const void* bytes, size_t size);

  const plan::Call& planned_;
  const Resources& resources_;
  Call call_;
  std::array<uint64_t, kMaxParameters> outputs_{};
  std::deque<std::vector<uint64_t>> arrays_;
};

}  // namespace cltape::rerun
