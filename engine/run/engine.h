// Runs OpenCL C on the host, and checks each access. docs/architecture.md says how.
//
//   Program program(engine.compiler(), request, {});
//   const Outcome outcome = engine.Run(program.Load({.kernel = "saxpy"}), launch);
#pragma once

#include <memory>

#include "engine/run/launch.h"
#include "engine/run/program/program.h"

namespace cltape::engine {

class CellPool;
class Scene;
class Worker;

// For one launch at a time.
class Engine {
 public:
  explicit Engine(const std::string& compiler);
  ~Engine();

  const Compiler& compiler() const { return compiler_; }
  const Origins& origins() const { return origins_; }

  // Throws Error, whose text fits "not simulated: ", before anything has run.
  Outcome Run(const Kernel& kernel, const Launch& launch);

 private:
  size_t RunGroups(Scene& scene);

  Compiler compiler_;
  Origins origins_;
  std::unique_ptr<CellPool> pool_;
  std::vector<std::unique_ptr<Worker>> workers_;
};

}  // namespace cltape::engine
