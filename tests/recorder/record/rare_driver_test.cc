// What PoCL never does, recorded from fakes: failing commands, error callbacks, IL, vendor functions.
#include <gmock/gmock.h>

#include <future>
#include <thread>

#include "cltape/error.h"
#include "cltape/stub_backend.h"
#include "recorder/host.h"

namespace cltape::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class RareDriver : public testing::Test {
 protected:
  std::vector<int64_t> RecordOn(Backend& driver, const Program& program, const RecordOptions& options = {}) {
    Recorder recorder(driver, path_, options);
    Host host(recorder);
    program(host);
    return host.seen;
  }

  void ExpectReplays(const Program& program, const std::vector<int64_t>& seen) {
    const Replayed replayed = Replay(path_, program);
    EXPECT_EQ(replayed.mismatch, "");
    EXPECT_EQ(replayed.seen, seen);
  }

  const std::string& path() const { return path_; }

 private:
  ScratchFolder folder_;
  std::string path_ = folder_ / "t.cltape";
};

TEST_F(RareDriver, AFailedCommandCallsBackWithItsErrorAndDeliversNothing) {
  struct Failing : StubBackend {
    cl_int SetEventCallback(cl_event event, cl_int /*type*/, EventCallback notify, void* data) override {
      caller = std::jthread([=] { notify(event, CL_OUT_OF_RESOURCES, data); });
      return CL_SUCCESS;
    }
    std::jthread caller;
  } driver;
  const auto program = [](Host& host) {
    int out = 7;
    cl_event* done = host.NewEvent();
    std::promise<cl_int> called;
    host.api.EnqueueReadBuffer(host.queue, host.Buffer(), CL_FALSE, 0, 4, &out, 0, nullptr, done);
    host.api.SetEventCallback(
        *done, CL_COMPLETE,
        [](cl_event, cl_int status, void* data) { static_cast<std::promise<cl_int>*>(data)->set_value(status); },
        &called);
    host.See(called.get_future().get());
    host.api.Finish(host.queue);
    EXPECT_TRUE(!host.replaying || out == 7);
  };
  EXPECT_THAT(RecordOn(driver, program), ElementsAre(CL_OUT_OF_RESOURCES));
  ExpectReplays(program, {CL_OUT_OF_RESOURCES});
}

TEST_F(RareDriver, AReadOfAnImageOfUnknownFormatIsRecordedWithAWarning) {
  StubBackend driver;
  testing::internal::CaptureStderr();
  RecordOn(driver, [](Host& host) {
    const cl_image_format vendors = {CL_R, 0x4444};
    cl_mem image = host.api.CreateImage2D(host.context, 0, &vendors, 1, 1, 0, nullptr, nullptr);
    const size_t origin[] = {0, 0, 0};
    const size_t region[] = {1, 1, 1};
    int pixel = 0;
    host.api.EnqueueReadImage(host.queue, image, CL_TRUE, origin, region, 0, 0, &pixel, 0, nullptr, nullptr);
    host.api.ReleaseMemObject(image);
  });
  EXPECT_THAT(testing::internal::GetCapturedStderr(),
              HasSubstr("clEnqueueReadImage: cltape does not know the format of its image"));
}

TEST_F(RareDriver, AContextsErrorCallbackComesInsideEachFailingCall) {
  struct Complaining : StubBackend {
    cl_context CreateContextFromType(const cl_context_properties* properties, cl_device_type type, ErrorCallback notify,
                                     void* data, cl_int* status) override {
      complain = [=](const char* text) { notify(text, "\1\2", 2, data); };
      return StubBackend::CreateContextFromType(properties, type, nullptr, nullptr, status);
    }
    cl_int Finish(cl_command_queue /*queue*/) override {
      complain(++count == 1 ? "first" : "second!");
      return CL_OUT_OF_RESOURCES;
    }
    std::function<void(const char*)> complain;
    int count = 0;
  } driver;
  const auto program = [](Host& host) {
    host.api.CreateContextFromType(
        nullptr, CL_DEVICE_TYPE_ALL,
        [](const char* text, const void* info, size_t size, void* data) {
          static_cast<Host*>(data)->See(static_cast<int64_t>(std::string(text).size()));
          static_cast<Host*>(data)->SeeBytes(info, size);
        },
        &host, nullptr);
    host.See(host.api.Finish(host.queue));
    host.See(host.api.Finish(host.queue));
  };
  const auto seen = RecordOn(driver, program);
  EXPECT_THAT(seen, ElementsAre(5, 1, 2, CL_OUT_OF_RESOURCES, 7, 1, 2, CL_OUT_OF_RESOURCES));
  ExpectReplays(program, seen);
}

TEST_F(RareDriver, ContextAndProgramDestructorsRunWhenTheLastChildGoes) {
  StubBackend driver;
  const auto program = [](Host& host) {
    cl_context context = host.api.CreateContext(nullptr, 1, &host.device, nullptr, nullptr, nullptr);
    const char* source = kAdd;
    cl_program code = host.api.CreateProgramWithSource(context, 1, &source, nullptr, nullptr);
    host.api.SetContextDestructorCallback(
        context, [](cl_context, void* data) { static_cast<Host*>(data)->See(2); }, &host);
    host.api.SetProgramReleaseCallback(
        code, [](cl_program, void* data) { static_cast<Host*>(data)->See(1); }, &host);
    host.api.ReleaseContext(context);
    host.See(0);
    host.api.ReleaseProgram(code);
  };
  EXPECT_THAT(RecordOn(driver, program), ElementsAre(0, 1, 2));
  ExpectReplays(program, {0, 1, 2});
}

TEST_F(RareDriver, IlAndSpecializationConstantsAreCompared) {
  const auto program = [](char last, int constant) {
    return [=](Host& host) {
      const std::string il = std::string(1000, '\3') + last;
      cl_program code = host.api.CreateProgramWithIL(host.context, il.data(), il.size(), nullptr);
      host.api.SetProgramSpecializationConstant(code, 1, sizeof constant, &constant);
      host.See(host.api.BuildProgram(code, 0, nullptr, nullptr, nullptr, nullptr));
    };
  };
  StubBackend driver;
  ExpectReplays(program('a', 1), RecordOn(driver, program('a', 1)));
  EXPECT_THAT(Replay(path(), program('b', 1)).mismatch, HasSubstr("the first at byte 1000"));
  EXPECT_THAT(Replay(path(), program('a', 2)).mismatch, HasSubstr("now       spec_value 2"));
}

struct Vendor : StubBackend {
  void* GetExtensionFunctionAddress(const char* /*name*/) override { return this; }
  cl_int GetDeviceInfo(cl_device_id device, cl_device_info query, size_t room, void* answer, size_t* size) override {
    if (query != CL_DEVICE_EXTENSIONS) return StubBackend::GetDeviceInfo(device, query, room, answer, size);
    const std::string list = "cl_khr_fp64 cl_nv_create_buffer cl_khr_gl_event cl_khr_d3d11_sharing";
    if (answer != nullptr) std::copy_n(list.c_str(), list.size() + 1, static_cast<char*>(answer));
    if (size != nullptr) *size = list.size() + 1;
    return CL_SUCCESS;
  }
};

std::string AskVendor(Host& host) {
  host.See(host.api.GetExtensionFunctionAddress("clCreateBufferNV") != nullptr);
  host.See(host.api.GetExtensionFunctionAddress("clCreateEventFromGLsyncKHR") != nullptr);
  std::array<char, 200> list{};
  host.api.GetDeviceInfo(host.device, CL_DEVICE_EXTENSIONS, list.size(), list.data(), nullptr);
  return list.data();
}

TEST_F(RareDriver, AUserEventCountsAsSetThoughTheTraceEndedBeforeThatCallReturned) {
  struct Slow : StubBackend {
    cl_int SetUserEventStatus(cl_event /*event*/, cl_int /*status*/) override {
      set.set_value();
      closed.get_future().wait();
      return CL_SUCCESS;
    }
    cl_int WaitForEvents(cl_uint /*count*/, const cl_event* /*events*/) override {
      set.get_future().wait();
      return CL_SUCCESS;
    }
    std::promise<void> set;
    std::promise<void> closed;
  } driver;
  const auto program = [](Host& host, const std::function<void()>& end) {
    cl_event gate = host.UserEvent();
    const std::jthread setter([&] { host.api.SetUserEventStatus(gate, CL_COMPLETE); });
    host.See(host.api.WaitForEvents(1, &gate));
    end();
  };
  Recorder recorder(driver, path());
  Host host(recorder);
  program(host, [&] {
    recorder.Close();
    driver.closed.set_value();
  });
  ExpectReplays([&](Host& again) { program(again, [] {}); }, {CL_SUCCESS});
}

TEST_F(RareDriver, FunctionsOutsideTheTableAreHiddenWithTheirExtensions) {
  Vendor driver;
  const auto program = [](Host& host) { EXPECT_EQ(AskVendor(host), "cl_khr_fp64 cl_khr_gl_event"); };
  EXPECT_THAT(RecordOn(driver, program), ElementsAre(0, 1));
  ExpectReplays(program, {0, 1});
}

TEST_F(RareDriver, PassthroughKeepsThemAndTheTraceCantBeReplayed) {
  Vendor driver;
  EXPECT_THAT(RecordOn(driver, [](Host& host) { EXPECT_THAT(AskVendor(host), HasSubstr("cl_nv_create_buffer")); },
                       {.passthrough = true}),
              ElementsAre(1, 1));
  EXPECT_THAT([&] { Replayer{path()}; }, testing::ThrowsMessage<FileError>(HasSubstr("--passthrough")));
}

}  // namespace
}  // namespace cltape::test
