#include <set>

#include "backends/stub_fixture.h"
#include "cltape/error.h"
#include "cltape/logger.h"

namespace cltape {
namespace {

constexpr const char* kSource = R"(
    // kernel void commented(int x) {}
    #define MAKE(name) kernel void name(int x) {} \
        kernel void continued() {}
    float helper(float x) { return x; }
    __kernel __attribute__((reqd_work_group_size(8, 1, 1)))
    void saxpy(const float a, __global const float* restrict x, /* y, z */ local unsigned int* y) {}
    void kernel paint(write_only image2d_t image) {}
    kernel void idle(void) {})";

template <char kMark, typename Handle>
void Note(Handle /*object*/, void* text) {
  *static_cast<std::string*>(text) += kMark;
}

class StubPrograms : public StubTest {
 protected:
  cl_program Build() {
    const char* source = kSource;
    cl_program program = stub.CreateProgramWithSource(context, 1, &source, nullptr, nullptr);
    stub.BuildProgram(program, 0, nullptr, "-DN=1", nullptr, nullptr);
    return program;
  }
};

TEST_F(StubTest, EveryCallSucceedsAndEveryNewHandleIsDistinct) {
  std::set<void*> handles;
  for (const FunctionInfo& info : kFunctions) {
    if (info.Has(Role::kQuery) || info.id == Function::kEnqueueMapImage) continue;
    Call call(info.id);
    if (call.Has(Param::kSize)) call.Set(Param::kSize, 16);
    cl_event event = nullptr;
    if (call.Has(Role::kNewEvent)) call.Set(Role::kNewEvent, &event);
    Invoke(stub, call);
    EXPECT_EQ(call.status(), CL_SUCCESS) << info.name;
    EXPECT_EQ(call.result() != nullptr, info.returns == Returns::kObject || info.returns == Returns::kMapping)
        << info.name;
    EXPECT_EQ(event != nullptr, info.Has(Role::kNewEvent)) << info.name;
    for (void* handle : {call.result(), static_cast<void*>(event)}) {
      EXPECT_TRUE(handle == nullptr || handles.insert(handle).second) << info.name;
    }
  }
}

TEST_F(StubTest, EveryQueryHasAnAnswerOfItsTypeEvenForAHandleOfAnotherKind) {
  for (const FunctionInfo& info : kFunctions) {
    for (const QueryInfo& query : AllQueries()) {
      if (!info.Has(Role::kQuery) || info.parameters[info.Position(Role::kQuery)].group != query.group) continue;
      size_t size = 99;
      Call call(info.id, queue);
      call.Set(Role::kQuery, query.name);
      call.Set(Role::kAnswerSize, &size);
      Invoke(stub, call);
      EXPECT_EQ(call.status(), CL_SUCCESS) << stub.calls().back();
      const size_t element = ElementSize(query.type);
      EXPECT_TRUE(query.array || query.type == AnswerType::kText ? size % element == 0 : size == element)
          << stub.calls().back();
    }
  }
}

TEST_F(StubTest, AnAnswerThatDoesNotFitIsRefused) {
  char letter = 'x';
  EXPECT_EQ(stub.GetDeviceInfo(device, CL_DEVICE_NAME, 1, &letter, nullptr), CL_INVALID_VALUE);
  EXPECT_EQ(letter, 'x');
}

TEST_F(StubTest, ObjectsAnswerAsTheyWereMade) {
  const std::vector<cl_device_partition_property> split = {CL_DEVICE_PARTITION_BY_COUNTS, 2, 3, 0, 0};
  std::vector<cl_device_id> parts(2);
  stub.CreateSubDevices(device, split.data(), 2, parts.data(), nullptr);
  EXPECT_EQ(Ask<cl_uint>(&Backend::GetDeviceInfo, parts[1], CL_DEVICE_MAX_COMPUTE_UNITS), 3U);
  EXPECT_EQ(Ask<cl_device_id>(&Backend::GetDeviceInfo, parts[1], CL_DEVICE_PARENT_DEVICE), device);
  EXPECT_EQ(AskAll<intptr_t>(&Backend::GetDeviceInfo, parts[1], CL_DEVICE_PARTITION_TYPE), split);

  const std::vector<intptr_t> properties = {CL_CONTEXT_PLATFORM,
                                            Ask<intptr_t>(&Backend::GetDeviceInfo, device, CL_DEVICE_PLATFORM), 0};
  cl_context pair = stub.CreateContext(properties.data(), 2, parts.data(), nullptr, nullptr, nullptr);
  EXPECT_EQ(AskAll<cl_device_id>(&Backend::GetContextInfo, pair, CL_CONTEXT_DEVICES), parts);
  EXPECT_EQ(AskAll<intptr_t>(&Backend::GetContextInfo, pair, CL_CONTEXT_PROPERTIES), properties);

  stub.RetainCommandQueue(queue);
  EXPECT_EQ(Ask<cl_uint>(&Backend::GetCommandQueueInfo, queue, CL_QUEUE_REFERENCE_COUNT), 2U);
  EXPECT_EQ(Ask<cl_context>(&Backend::GetCommandQueueInfo, queue, CL_QUEUE_CONTEXT), context);
  EXPECT_EQ(Ask<cl_ulong>(&Backend::GetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES),
            cl_ulong{CL_QUEUE_PROFILING_ENABLE});

  const std::vector<cl_sampler_properties> linear = {CL_SAMPLER_FILTER_MODE, CL_FILTER_LINEAR, 0};
  cl_sampler sampler = stub.CreateSamplerWithProperties(context, linear.data(), nullptr);
  EXPECT_EQ(Ask<cl_int>(&Backend::GetSamplerInfo, sampler, CL_SAMPLER_FILTER_MODE), CL_FILTER_LINEAR);
  EXPECT_EQ(Ask<cl_int>(&Backend::GetSamplerInfo, sampler, CL_SAMPLER_ADDRESSING_MODE), CL_ADDRESS_CLAMP);
}

TEST_F(StubTest, EachCommandsEventIsCompleteAndHasItsTypeAndRisingTimes) {
  cl_ulong last = 0;
  std::set<cl_int> types;
  for (const FunctionInfo& info : kFunctions) {
    if (!info.Has(Role::kNewEvent) || info.returns == Returns::kMapping) continue;
    SCOPED_TRACE(info.name);
    cl_event event = nullptr;
    Call call(info.id, queue);
    call.Set(Role::kNewEvent, &event);
    Invoke(stub, call);
    EXPECT_EQ(Ask<cl_int>(&Backend::GetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS), CL_COMPLETE);
    const bool is_new = types.insert(Ask<cl_int>(&Backend::GetEventInfo, event, CL_EVENT_COMMAND_TYPE)).second;
    EXPECT_TRUE(info.fetched || is_new == (info.id != Function::kEnqueueMarkerWithWaitList));
    for (cl_uint time = CL_PROFILING_COMMAND_QUEUED; time <= CL_PROFILING_COMMAND_END; ++time) {
      const auto now = Ask<cl_ulong>(&Backend::GetEventProfilingInfo, event, time);
      EXPECT_GT(now, std::exchange(last, now));
    }
  }
  EXPECT_FALSE(types.contains(CL_COMMAND_USER));
}

TEST_F(StubPrograms, KernelsAndTheirArgumentsComeFromTheSource) {
  cl_program program = Build();
  EXPECT_EQ(AskText(&Backend::GetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES), "saxpy;paint;idle");
  EXPECT_EQ(AskText(&Backend::GetProgramInfo, program, CL_PROGRAM_SOURCE), kSource);
  EXPECT_EQ(AskText(&Backend::GetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_OPTIONS), "-DN=1");
  std::array<cl_kernel, 3> kernels{};
  ASSERT_EQ(stub.CreateKernelsInProgram(program, kernels.size(), kernels.data(), nullptr), CL_SUCCESS);
  const auto [saxpy, paint, idle] = kernels;
  EXPECT_EQ(AskText(&Backend::GetKernelInfo, paint, CL_KERNEL_FUNCTION_NAME), "paint");
  EXPECT_EQ(Ask<cl_uint>(&Backend::GetKernelInfo, saxpy, CL_KERNEL_NUM_ARGS), 3U);
  EXPECT_EQ(Ask<cl_uint>(&Backend::GetKernelInfo, idle, CL_KERNEL_NUM_ARGS), 0U);
  EXPECT_EQ(AskText(&Backend::GetKernelArgInfo, saxpy, 1, CL_KERNEL_ARG_NAME), "x");
  EXPECT_EQ(AskText(&Backend::GetKernelArgInfo, saxpy, 2, CL_KERNEL_ARG_TYPE_NAME), "uint*");
  EXPECT_EQ(Ask<cl_long>(&Backend::GetKernelArgInfo, saxpy, 1, CL_KERNEL_ARG_TYPE_QUALIFIER),
            CL_KERNEL_ARG_TYPE_CONST | CL_KERNEL_ARG_TYPE_RESTRICT);
  EXPECT_EQ(Ask<cl_int>(&Backend::GetKernelArgInfo, paint, 0, CL_KERNEL_ARG_ACCESS_QUALIFIER),
            CL_KERNEL_ARG_ACCESS_WRITE_ONLY);
  stub.SetKernelArg(saxpy, 2, 96, nullptr);
  EXPECT_EQ(Ask<cl_ulong>(&Backend::GetKernelWorkGroupInfo, saxpy, device, CL_KERNEL_LOCAL_MEM_SIZE), 96U);
}

TEST_F(StubPrograms, KernelsInIncludedHeadersCount) {
  std::array texts = {"#define S(x) #x\n/* c */ #include S(a.h)\n#if 0\n#include \"b.h\"\n#endif",
                      "kernel void a(int x) {}", "kernel void b(int x) {}"};
  std::array<cl_program, 3> programs{};
  for (size_t i = 0; i < 3; ++i) programs[i] = stub.CreateProgramWithSource(context, 1, &texts[i], nullptr, nullptr);
  std::array names = {"a.h", "b.h"};
  stub.CompileProgram(programs[0], 0, nullptr, "", 2, &programs[1], names.data(), nullptr, nullptr);
  cl_program linked = stub.LinkProgram(context, 0, nullptr, "", 1, programs.data(), nullptr, nullptr, nullptr);
  EXPECT_EQ(AskText(&Backend::GetProgramInfo, linked, CL_PROGRAM_KERNEL_NAMES), "a");
}

TEST_F(StubPrograms, SourceThatIsCutAnywhereIsStillAccepted) {
  const char* source = kSource;
  for (size_t length = 1; source[length] != '\0'; ++length) {
    cl_program program = stub.CreateProgramWithSource(context, 1, &source, &length, nullptr);
    EXPECT_LE(Ask<size_t>(&Backend::GetProgramInfo, program, CL_PROGRAM_NUM_KERNELS), 3U);
  }
}

TEST_F(StubPrograms, ABinaryAndALinkKeepTheKernels) {
  cl_program program = Build();
  std::vector<unsigned char> binary(Ask<size_t>(&Backend::GetProgramInfo, program, CL_PROGRAM_BINARY_SIZES));
  const unsigned char* bytes = binary.data();
  stub.GetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof bytes, &bytes, nullptr);
  const size_t size = binary.size();
  cl_int loaded_status = -1;
  cl_program loaded = stub.CreateProgramWithBinary(context, 1, &device, &size, &bytes, &loaded_status, nullptr);
  EXPECT_EQ(loaded_status, CL_SUCCESS);
  cl_program linked = stub.LinkProgram(context, 0, nullptr, "", 1, &loaded, nullptr, nullptr, nullptr);
  EXPECT_EQ(AskText(&Backend::GetProgramInfo, linked, CL_PROGRAM_KERNEL_NAMES), "saxpy;paint;idle");
}

TEST_F(StubPrograms, CallbacksRunWhenTheyAreDue) {
  std::string order;
  const EventCallback on_event = [](cl_event, cl_int status, void* text) {
    *static_cast<std::string*>(text) += std::to_string(status);
  };
  cl_program program = Build();
  stub.BuildProgram(program, 0, nullptr, "", Note<'b'>, &order);
  cl_event gate = stub.CreateUserEvent(context, nullptr);
  stub.SetEventCallback(gate, CL_COMPLETE, on_event, &order);
  stub.SetEventCallback(gate, CL_SUBMITTED, on_event, &order);
  EXPECT_EQ(order, "b2");
  stub.SetUserEventStatus(gate, -5);
  cl_mem buffer = NewBuffer(4);
  stub.SetMemObjectDestructorCallback(buffer, Note<'x'>, &order);
  stub.SetMemObjectDestructorCallback(buffer, Note<'y'>, &order);
  stub.SetContextDestructorCallback(context, Note<'c'>, &order);
  stub.ReleaseContext(context);
  stub.ReleaseCommandQueue(queue);
  stub.ReleaseProgram(program);
  stub.ReleaseEvent(gate);
  EXPECT_EQ(order, "b2-5");
  stub.ReleaseMemObject(buffer);
  EXPECT_EQ(order, "b2-5yxc");
}

TEST_F(StubPrograms, CallsCanBeLookedAtByFunctionAndByArgument) {
  cl_kernel kernel = stub.CreateKernel(Build(), "saxpy", nullptr);
  cl_mem buffer = NewBuffer(16);
  stub.ClearCalls();
  const std::vector<float> values = {2, 3};
  const std::array<size_t, 2> size = {8, 4};
  stub.SetKernelArg(kernel, 0, sizeof(float), values.data());
  stub.SetKernelArg(kernel, 1, sizeof buffer, &buffer);
  stub.EnqueueWriteBuffer(queue, buffer, CL_TRUE, 4, 8, values.data(), 0, nullptr, nullptr);
  stub.EnqueueNDRangeKernel(queue, kernel, 2, nullptr, size.data(), nullptr, 0, nullptr, nullptr);

  const std::vector<StubCall> calls = stub.calls();
  ASSERT_EQ(calls.size(), 4U);
  EXPECT_EQ(stub.calls(Function::kSetKernelArg).size(), 2U);
  EXPECT_EQ(calls[0].Argument<float>(Param::kArgValue), 2);
  EXPECT_EQ(calls[1].Argument<cl_mem>(Param::kArgValue), buffer);
  EXPECT_EQ(calls[1].Argument<cl_uint>(Param::kArgIndex), 1U);
  EXPECT_EQ(calls[2].DataAs<float>(), values);
  EXPECT_EQ(calls[2].text, "clEnqueueWriteBuffer(queue#1, buffer#1, blocking, offset 4, 8 bytes) = CL_SUCCESS");
  EXPECT_EQ((calls[3].Argument<std::array<size_t, 2>>(Param::kGlobalWorkSize)), size);
  EXPECT_THROW(calls[0].Argument<double>(Param::kArgValue), Error);
  EXPECT_THROW(calls[0].Argument<int>(Param::kOffset), Error);
}

TEST(Stub, ASubclassOverridesAFewMethodsUnderALayer) {
  struct SmallDevice : StubBackend {
    cl_mem CreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* host, cl_int* status) override {
      if (size > 8) return Failure<cl_mem>(CL_INVALID_BUFFER_SIZE, status);
      return StubBackend::CreateBuffer(context, flags, size, host, status);
    }
  } device;
  Logger logger(device, [](std::string_view /*line*/) {});
  cl_int status = CL_SUCCESS;
  EXPECT_NE(logger.CreateBuffer(nullptr, 0, 8, nullptr, &status), nullptr);
  EXPECT_EQ(logger.CreateBuffer(nullptr, 0, 9, nullptr, &status), nullptr);
  EXPECT_EQ(status, CL_INVALID_BUFFER_SIZE);
  EXPECT_EQ(device.calls().size(), 1U);
}

}  // namespace
}  // namespace cltape
