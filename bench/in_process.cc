// Runs a workload on a backend in this process, and prints its seconds.
//
//   in_process real|simulator WORKLOAD COUNT
#include <cltape/real_backend.h>
#include <cltape/simulator.h>

#include "workloads.h"

int main(int argc, char** argv) {
  bench::Require(argc == 4);
  const auto run = [&](cltape::ICL12& api) {
    std::printf("%.9f\n", bench::Workloads(api).Run(argv[2], std::atoi(argv[3]), 1));
  };
  if (std::string_view(argv[1]) == "real") {
    cltape::RealBackend real;
    run(real);
    return 0;
  }
  cltape::Simulator device;
  device.DefineKernel("add", [](cltape::WorkItem, cl_uint amount, std::span<cl_uint> sum) { sum[0] += amount; });
  device.DefineKernel("spin", [](cltape::WorkItem, cl_uint rounds, std::span<cl_uint> state) {
    for (cl_uint i = 0; i < rounds; ++i) state[0] = state[0] * state[0] + i;
  });
  device.DefineKernel("shift", [](cltape::WorkItem item, cl_uint amount, std::span<const cl_uint> in,
                                  std::span<cl_uint> out) { out[item.GlobalId(0)] = in[item.GlobalId(0)] + amount; });
  run(device);
  device.Verify();
}
