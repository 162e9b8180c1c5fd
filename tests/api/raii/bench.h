// A simulated device with a queue, on which a test must leave no leak and no hazard.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "cltape/cltape.h"

namespace cltape::test {

// Lists the calls, and fails the next one of a function.
class Spy final : public Layer {
 public:
  using Layer::Layer;

  void Handle(Call& call) override {
    calls.push_back(call.function());
    if (call.function() != fail_next) return Invoke(next(), call);
    fail_next.reset();
    call.Fail(CL_OUT_OF_RESOURCES);
  }

  size_t Count(Function function) const { return std::ranges::count(calls, function); }

  std::vector<Function> calls;
  std::optional<Function> fail_next;
};

class ObjectBench : public ::testing::Test {
 protected:
  void TearDown() override {
    queue = {};
    context = {};
    EXPECT_THAT(checker.leaks(), ::testing::IsEmpty());
    device.Verify();
  }

  // A kernel in C++ that takes a buffer or SVM, and adds a number to its first element.
  Kernel NewAdder() {
    device.DefineKernel("add", [](std::span<int> data, int term) { data[0] += term; });
    return {Program(context, "kernel void add(global int* data, int term) {}"), "add"};
  }

  Simulator device;
  LeakChecker checker{device};
  Spy api{checker};
  Context context{api};
  Queue queue{context};
};

template <typename Exception = Error>
auto ThrowsWith(const std::string& text) {
  return ::testing::ThrowsMessage<Exception>(::testing::HasSubstr(text));
}

}  // namespace cltape::test
