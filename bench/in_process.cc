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
  run(device);
  device.Verify();
}
