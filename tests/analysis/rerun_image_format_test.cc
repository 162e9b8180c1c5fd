// A trace with an image whose format its driver knows, and cltape doesn't.
#include <gmock/gmock.h>

#include <sstream>

#include "analysis/rerun/rerun.h"
#include "analysis/text/trace_text.h"
#include "base/os/temporary_folder.h"
#include "cltape/layer.h"
#include "cltape/stub_backend.h"

namespace cltape::test {
namespace {

// Takes the vendor's format for one of its own.
class TakesAnyFormat : public Layer {
 public:
  using Layer::Layer;

  void Handle(Call& call) override {
    const cl_image_format known = {CL_RGBA, CL_UNORM_INT8};
    if (call.Has(Role::kImageFormat)) call.Set(Role::kImageFormat, &known);
    Invoke(next(), call);
  }
};

// A failure in the report is a finding, with status 3. An Error gives status 2.
TEST(RerunImageFormat, ATransferOfUnknownPixelsIsAnErrorAndNoFinding) {
  for (const char* transfer : {"clEnqueueReadImage(", "clEnqueueWriteImage("}) {
    std::istringstream text(R"(cltape text 1
trace program="p"
process program="p"
clCreateContext(device_list=[device#1]) = 0 -> result=context#1
clCreateCommandQueue(context=context#1, device=device#1, properties=0) = 0 -> result=queue#1
clCreateImage2D(context=context#1, flags=0, image_format=[0x4076, CL_UNORM_INT8], image_width=2, image_height=2, )"
                            "image_row_pitch=0) = 0 -> result=image#1\n" +
                            std::string(transfer) +
                            "command_queue=queue#1, image=image#1, blocking=1, origin=[0, 0, 0], region=[2, 2, 1], "
                            "row_pitch=0, slice_pitch=0) = 0\nending\n");
    const TemporaryFolder folder;
    ReadTraceText(text, "text", folder.path() / "t.cltape");
    StubBackend stub;
    TakesAnyFormat device(stub);
    const auto rerun = [&] { Rerun(TraceReader(folder.path() / "t.cltape"), {device, stub, DevicesOf(stub).at(0)}); };
    EXPECT_THAT(rerun, testing::ThrowsMessage<Error>(testing::HasSubstr("does not know the format of its image")));
  }
}

}  // namespace
}  // namespace cltape::test
