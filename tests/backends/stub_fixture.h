// A stub with a context and a queue, and short ways to ask it things.
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "cltape/stub_backend.h"

namespace cltape {

class StubTest : public testing::Test {
 protected:
  // Asks for the size and then for the value, as programs do.
  template <typename T, typename Method, typename... Arguments>
  std::vector<T> AskAll(Method method, Arguments... arguments) {
    size_t size = 0;
    EXPECT_EQ((stub.*method)(arguments..., 0, nullptr, &size), CL_SUCCESS);
    EXPECT_EQ(size % sizeof(T), 0U);
    std::vector<T> values(size / sizeof(T));
    EXPECT_EQ((stub.*method)(arguments..., size, values.data(), nullptr), CL_SUCCESS);
    return values;
  }

  template <typename T, typename... Arguments>
  T Ask(Arguments... arguments) {
    const std::vector<T> values = AskAll<T>(arguments...);
    EXPECT_EQ(values.size(), 1U);
    return values.at(0);
  }

  template <typename... Arguments>
  std::string AskText(Arguments... arguments) {
    std::vector<char> text = AskAll<char>(arguments...);
    EXPECT_EQ(text.at(text.size() - 1), '\0');
    return {text.begin(), text.end() - 1};
  }

  cl_device_id FirstDevice() {
    cl_device_id first = nullptr;
    stub.GetDeviceIDs(nullptr, CL_DEVICE_TYPE_ALL, 1, &first, nullptr);
    return first;
  }

  cl_mem NewBuffer(size_t size) { return stub.CreateBuffer(context, CL_MEM_READ_WRITE, size, nullptr, nullptr); }

  StubBackend stub;
  cl_device_id device = FirstDevice();
  cl_context context = stub.CreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  cl_command_queue queue = stub.CreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, nullptr);
};

}  // namespace cltape
