// A host program on a simulator of its own. Its kernels are in C++, so it needs no driver.
#pragma once

#include <gmock/gmock.h>

#include <cstdlib>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "cltape/basic_simulator.h"
#include "cltape/work_item.h"
#include "recorder/host.h"

namespace cltape::test {

inline constexpr const char* kCopy =
    "kernel void copy(global const int* from, global int* to) { to[get_global_id(0)] = from[get_global_id(0)]; }";
inline constexpr const char* kPoke = "kernel void poke(global int* a, int at) { a[at] = -1; }";

inline DeviceProfile Portable() { return DeviceProfile::Named("portable"); }

// Whole pages, since only those can be watched.
inline constexpr size_t kPagesBytes = size_t{64} << 10;
inline std::shared_ptr<int[]> ZeroedPages() {
  auto* pages = static_cast<int*>(std::aligned_alloc(kPagesBytes, kPagesBytes));
  std::fill_n(pages, kPagesBytes / sizeof(int), 0);
  return {pages, std::free};
}

// A read that the compiler can't leave out.
inline int Peek(const int* at) { return *static_cast<const volatile int*>(at); }

// What must outlive the host, whose releases can still run commands.
struct OwnSimulator {
  Ints added;  // The argument of each launch of "add", in the order in which they ran.
  BasicSimulator gpu;
};

// A hazard that the test has not taken fails it.
class SimulatedHost : public OwnSimulator, public Host {
 public:
  explicit SimulatedHost(std::vector<DeviceProfile> profiles = {Portable()}, SimulatorOptions options = {})
      : OwnSimulator{{}, BasicSimulator(std::move(profiles), Quiet(std::move(options)))}, Host(gpu) {
    gpu.DefineKernel("add", [this](NDRange range, std::span<int> a, int n) {
      for (int& element : a.first(range.GlobalSize(0))) element += n;
      added.push_back(n);
    });
    gpu.DefineKernel("copy", [](WorkItem item, std::span<const int> from, std::span<int> to) {
      to[item.GlobalId(0)] = from[item.GlobalId(0)];
    });
    gpu.DefineKernel("poke", [](std::span<int> a, int at) { *(a.data() + at) = -1; });
  }
  ~SimulatedHost() { EXPECT_THAT(TakeHazards(), testing::IsEmpty()); }

  // All so far, with those that only the end of a program shows.
  std::vector<std::string> TakeHazards() {
    gpu.CheckUnfinished();
    std::vector<std::string> messages;
    for (const Hazard& hazard : gpu.hazards()) messages.push_back(hazard.message);
    for (const std::string& taken : taken_) std::erase(messages, taken);
    taken_.insert(taken_.end(), messages.begin(), messages.end());
    return messages;
  }

  cl_mem Image(cl_image_desc shape, cl_mem_flags flags = 0, void* host_ptr = nullptr,
               cl_image_format format = {CL_R, CL_SIGNED_INT32}) {
    cl_int error = CL_SUCCESS;
    cl_mem image = api.CreateImage(context, flags, &format, &shape, host_ptr, &error);
    EXPECT_EQ(error, CL_SUCCESS);
    return Keep(image);
  }

  cl_mem SubBuffer(cl_mem parent, cl_buffer_region region, cl_mem_flags flags = 0) {
    return Keep(api.CreateSubBuffer(parent, flags, CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr));
  }

  int* Svm(cl_svm_mem_flags flags = 0) { return static_cast<int*>(api.SVMAlloc(context, flags, kBytes, 0)); }

  cl_int Fill(cl_mem buffer, int value, cl_command_queue on = nullptr, const std::vector<cl_event>& waits = {},
              cl_event* done = nullptr) {
    return api.EnqueueFillBuffer(on != nullptr ? on : queue, buffer, &value, sizeof value, 0, kBytes, waits.size(),
                                 waits.empty() ? nullptr : waits.data(), done);
  }

  void Unmap(cl_mem memory, void* mapped) {
    EXPECT_EQ(api.EnqueueUnmapMemObject(queue, memory, mapped, 0, nullptr, nullptr), CL_SUCCESS);
  }

  // `query` is a clGet*Info call.
  template <typename T, typename Query, typename Handle>
  T Ask(Query query, Handle object, cl_uint name) {
    T value{};
    size_t size = 0;
    EXPECT_EQ((api.*query)(object, name, sizeof(T), &value, &size), CL_SUCCESS) << std::hex << name;
    EXPECT_EQ(size, sizeof(T)) << std::hex << name;
    return value;
  }

  cl_int Status(cl_event event) {
    return Ask<cl_int>(&Backend::GetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
  }

 private:
  static SimulatorOptions Quiet(SimulatorOptions options) {
    options.on_hazard = [](const Hazard&) {};
    return options;
  }

  std::vector<std::string> taken_;
};

}  // namespace cltape::test
