// A layer that makes chosen calls fail, in the ways that drivers do.
//
//   cltape::FaultInjector faults(device);
//   faults.Fail(cltape::Function::kCreateBuffer, CL_OUT_OF_RESOURCES, {.nth = 3});
//   EXPECT_FALSE(Saxpy(faults));
//   faults.Verify();  // throws if there was no third clCreateBuffer
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "cltape/fault.h"
#include "cltape/layer.h"

namespace cltape {

struct WhichCall {
  uint64_t nth = 0;  // Of the function's calls from now on, counted from 1; 0 for all.
};

// The methods that add a fault throw Error if it makes no sense for its function. If two faults apply to one call, the
// one that was added first wins. Safe to use from many threads.
class FaultInjector final : public Layer {
 public:
  // Called when a fault first takes effect, with the call as text: `call 7, clCreateBuffer(context#1, ...)`.
  using Listener = std::function<void(const Fault& fault, const std::string& call)>;

  explicit FaultInjector(ICL10& next, Listener on_fault = {});
  ~FaultInjector() override;

  void Handle(Call& call) override;

  // The call doesn't reach the backend. But clFinish and clWaitForEvents still wait before they fail: otherwise the
  // device could write to host memory that the program's error path has freed.
  void Fail(Function function, cl_int error, WhichCall which = {});

  // clBuildProgram gives CL_BUILD_PROGRAM_FAILURE, and the program has this log.
  void FailBuild(std::string log, WhichCall which = {});

  // The command is accepted and doesn't run; its event ends in the error. So do the commands that wait for that
  // event, and those that follow it in its queue until a wait or a poll has told the program.
  void FailLater(Function command, cl_int error, WhichCall which = {});

  // The buffer or image is made, and each command that uses it gives CL_MEM_OBJECT_ALLOCATION_FAILURE.
  void FailAtFirstUse(Function creation, WhichCall which = {});

  // From now on, or from that call on, all work gives the error, and so do the events that are not known to be
  // complete. Queries, unmaps and releases still work.
  void LoseDevice(cl_int error = CL_OUT_OF_RESOURCES);
  void LoseDeviceAt(Function function, cl_int error, WhichCall which = {});

  void Add(const Fault& fault);

  // Drops the faults, and brings a lost device back. Objects that have failed stay so.
  void ClearFaults();

  // The faults whose calls have not come yet.
  std::vector<Fault> pending() const;

  // Throws Error if any is pending: a test of an error path proves nothing then.
  void Verify() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace cltape
