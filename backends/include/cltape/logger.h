// A layer that prints one line for each call, when it returns, and one for each callback.
//
//   cltape::StubBackend stub;
//   cltape::Logger logger(stub, std::cout);
//   Saxpy(logger);
//
//   clCreateBuffer(context#1, CL_MEM_READ_ONLY, 4 KiB) = CL_SUCCESS -> buffer#1
//   clSetKernelArg(kernel#1 "saxpy", index 0, value 2.0f) = CL_SUCCESS
#pragma once

#include <functional>
#include <iosfwd>
#include <memory>
#include <string_view>

#include "cltape/layer.h"

namespace cltape {

class Logger final : public Layer {
 public:
  // Gets each line without its line break, from one thread at a time. It must not call this logger.
  using Sink = std::function<void(std::string_view line)>;

  // The stream is flushed after each line, and must outlive the logger.
  Logger(ICL10& next, std::ostream& out);
  Logger(ICL10& next, Sink sink);
  ~Logger() override;

  void Handle(Call& call) override;

  // Prints the calls that are running, each with "did not return". The logger does so itself when a driver
  // calls exit(). For a crash handler: it allocates nothing, and gives up if the logger is busy.
  void LogUnfinished();

 private:
  class Impl;
  std::shared_ptr<Impl> impl_;
};

}  // namespace cltape
