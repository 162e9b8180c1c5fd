// Runs a workload as any OpenCL program would, and prints its seconds.
//
//   plain WORKLOAD COUNT [THREADS]
//   plain write-file COUNT PATH      the bytes of write-fresh, to a file
#include <fcntl.h>
#include <unistd.h>

#include "loader.h"
#include "workloads.h"

namespace {

double WriteFile(int count, const char* path) {
  const int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  bench::Noise noise(bench::kTransferSize);
  const auto append = [&] { bench::Require(write(file, noise.data(), bench::kTransferSize) == bench::kTransferSize); };
  append();
  double seconds = 0;
  for (int i = 0; i < count; ++i) {
    noise.Renew();
    seconds += bench::Seconds(append);
  }
  close(file);
  return seconds;
}

}  // namespace

int main(int argc, char** argv) {
  bench::Require(argc == 3 || argc == 4);
  const std::string name = argv[1];
  const int count = std::atoi(argv[2]);
  bench::Loader loader;
  std::printf("%.9f\n", name == "write-file" && argc == 4
                            ? WriteFile(count, argv[3])
                            : bench::Workloads(loader).Run(name, count, argc == 4 ? std::atoi(argv[3]) : 1));
}
