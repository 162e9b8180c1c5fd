// The real driver that runs OpenCL C for the simulator in place of the engine: PoCL, or Oclgrind.
#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "cltape/basic_simulator.h"
#include "language/kernel_signatures.h"
#include "simulator/kernels/opencl_c/program_code.h"

namespace cltape::sim {

class KernelDriver;
class OclgrindLog;
struct State;

struct DriverKernel {
  KernelSignature signature;
  uint64_t local_size = 0;  // Of the variables that it declares.
  cl_kernel handle = nullptr;
};

// The outcome of a build on the driver.
struct DriverProgram {
  explicit DriverProgram(std::shared_ptr<KernelDriver> driver) : driver(std::move(driver)) {}
  DriverProgram(const DriverProgram&) = delete;
  DriverProgram& operator=(const DriverProgram&) = delete;
  ~DriverProgram();

  const DriverKernel* Find(std::string_view name) const;

  const std::shared_ptr<KernelDriver> driver;
  bool built = false;
  std::string log;
  std::vector<DriverKernel> kernels;
  std::vector<cl_program> handles;  // The last is the whole; the others are its parts.
};

// Once the process has begun to exit, the driver may be torn down, and is not called: it then counts as absent.
class KernelDriver : public std::enable_shared_from_this<KernelDriver> {
 public:
  // Opens it, the first time. If there is none, the result says so.
  static KernelDriver& Of(State& state);

  explicit KernelDriver(const SimulatorOptions& options);
  KernelDriver(const KernelDriver&) = delete;
  KernelDriver& operator=(const KernelDriver&) = delete;
  ~KernelDriver();

  // Why nothing can be built or run; empty if all is well.
  std::string_view Absence() const;

  // Compiles the code as the device would, and links it unless it is a compiled object. `macros` go before each source.
  std::shared_ptr<DriverProgram> Build(const ProgramCode& code, const DeviceProfile& profile,
                                       std::string_view macros = {});

  // Runs a uniform launch to its end, in place. Returns what Oclgrind reports, as it is. Refuses what the driver can't
  // run.
  std::vector<std::string> Run(const DriverKernel& kernel, const Launch& launch);

 private:
  friend struct DriverProgram;
  class Arguments;

  void Open(const SimulatorOptions& options);
  cl_program NewProgram(const std::string& source, DriverProgram& program);
  bool Compile(const TranslationUnit& unit, const DeviceProfile& profile, std::string_view macros, bool and_link,
               DriverProgram& program);
  DriverKernel Describe(cl_kernel handle);
  void ReleaseUnused();
  void WatchForExit();

  // Refuses, as not simulated, what the driver has turned down.
  void Check(cl_int status, std::string_view what) const;

  const bool is_oclgrind_;
  std::string absence_;
  std::unique_ptr<Backend> api_;
  std::unique_ptr<OclgrindLog> reports_;
  cl_device_id device_ = nullptr;
  cl_context context_ = nullptr;
  cl_command_queue queue_ = nullptr;
  cl_ulong local_mem_size_ = 0;
  std::vector<std::string> macros_;  // Its extensions and features.
  std::function<void()> before_exit_;
  bool has_built_ = false;
  bool has_run_ = false;

  std::mutex mutex_;
  // Programs are released in exit handlers, so theirs are released only with the next build.
  std::vector<cl_kernel> unused_kernels_;
  std::vector<cl_program> unused_programs_;
};

}  // namespace cltape::sim
