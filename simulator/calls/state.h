// All that one simulator knows.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "cltape/basic_simulator.h"
#include "simulator/calls/registry.h"
#include "simulator/objects/device.h"

namespace cltape::engine {
class Engine;
}

namespace cltape::sim {

class HostMemory;
class KernelDriver;
class Notifier;
class Reporter;
class Scheduler;
class Storage;
class SvmTable;

// Members are destroyed last to first, and need only those above them.
struct State {
  explicit State(SimulatorOptions options);
  ~State();

  // Runs pending commands at exit. Does nothing if exit() came from a kernel or the lock is held, to avoid a deadlock.
  void RunLeftoversUnlessBusy();
  void RunLeftovers();

  engine::Engine& Engine();

  const SimulatorOptions options;
  std::mutex mutex;
  CallSite latest;
  uint64_t activity = 0;  // Counts the calls that are not queries.
  uint64_t clock = 0;     // The virtual time, in nanoseconds.
  bool ending = false;    // The leftovers are running, so the memory of the program may be gone.

  std::shared_ptr<Reporter> reporter;
  std::unique_ptr<engine::Engine> engine;       // Null until Engine() makes it.
  std::shared_ptr<KernelDriver> kernel_driver;  // Null until a program first needs it.
  std::map<std::string, std::shared_ptr<const KernelDefinition>, std::less<>> definitions;
  Registry objects;
  std::shared_ptr<Platform> platform;
  std::vector<DevicePtr> devices;
  std::deque<std::weak_ptr<Storage>> armed;  // Memory with active guard pages, oldest first.
  std::unique_ptr<HostMemory> host;
  std::unique_ptr<SvmTable> svm;
  std::unique_ptr<Scheduler> scheduler;
  std::unique_ptr<Notifier> notifier;
};

}  // namespace cltape::sim
