// The recorder leaves a program's commands as free to overlap as they were.
#include <gmock/gmock.h>

#include "cltape/stub_backend.h"
#include "model/state/model.h"
#include "recorder/host.h"

namespace cltape::test {
namespace {

std::vector<std::string> CommandsAndWaits(const StubBackend& stub) {
  std::vector<std::string> lines;
  for (const StubCall& call : stub.calls()) {
    if (call.info().category == Category::kCommand || call.info().category == Category::kWait) {
      lines.push_back(std::string(call.info().name) + (IsBlocking(call) ? ", blocking" : ""));
    }
  }
  return lines;
}

void Pipeline(Backend& backend) {
  Ints in(kCount, 1);
  Ints out(kCount);
  Ints shared(kCount);
  Host host(backend);
  cl_command_queue copies = host.Queue();
  cl_kernel kernel = host.Kernel();
  cl_mem buffer = host.Buffer();
  cl_event* done = host.NewEvent();
  host.api.EnqueueWriteBuffer(copies, buffer, CL_FALSE, 0, kBytes, in.data(), 0, nullptr, nullptr);
  host.Add(kernel, host.Buffer(CL_MEM_USE_HOST_PTR, shared.data()), 1, nullptr, done);
  host.api.EnqueueReadBuffer(copies, buffer, CL_FALSE, 0, kBytes, out.data(), 1, done, nullptr);
  host.api.EnqueueWriteBuffer(copies, host.Buffer(), CL_FALSE, 0, kBytes, out.data(), 0, nullptr, nullptr);
  void* mapped =
      host.api.EnqueueMapBuffer(copies, buffer, CL_FALSE, CL_MAP_READ, 0, kBytes, 0, nullptr, nullptr, nullptr);
  host.api.Finish(copies);
  host.api.EnqueueUnmapMemObject(copies, buffer, mapped, 0, nullptr, nullptr);
}

TEST(Waits, TheRecorderAddsNoneAndMakesNoCommandBlock) {
  const ScratchFolder folder;
  StubBackend bare;
  Pipeline(bare);
  ASSERT_THAT(CommandsAndWaits(bare), testing::Contains("clFinish, blocking"));
  StubBackend beneath;
  Recorder recorder(beneath, folder / "t.cltape");
  Pipeline(recorder);
  recorder.Close();
  EXPECT_EQ(CommandsAndWaits(beneath), CommandsAndWaits(bare));
}

}  // namespace
}  // namespace cltape::test
