#include "recorder/host.h"

#include <gtest/gtest.h>

#include "cltape/comparison.h"
#include "cltape/error.h"
#include "cltape/real_backend.h"

namespace cltape::test {
namespace {

// Zero where the device is too old to know the query.
template <typename Value>
Value AskFirstDevice(cl_device_info query) {
  RealBackend real;
  const Host host(real);
  Value value = 0;
  real.GetDeviceInfo(host.device, query, sizeof value, &value, nullptr);
  return value;
}

}  // namespace

bool HasFineGrainedSvm() {
  return (AskFirstDevice<cl_bitfield>(CL_DEVICE_SVM_CAPABILITIES) & CL_DEVICE_SVM_FINE_GRAIN_BUFFER) != 0;
}

bool SharesHostMemory() { return AskFirstDevice<cl_bool>(CL_DEVICE_HOST_UNIFIED_MEMORY) == CL_TRUE; }

Host::Host(Backend& backend) : api(backend) {
  api.GetPlatformIDs(1, &platform, nullptr);
  api.GetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr);
  context = api.CreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  queue = Queue();
}

Host::~Host() {
  for (auto release = releases_.rbegin(); release != releases_.rend(); ++release) (*release)();
  api.ReleaseContext(context);
}

void Host::AtEnd(std::function<void()> release) {
  const std::lock_guard lock(mutex_);
  releases_.push_back(std::move(release));
}

cl_command_queue Host::Queue(cl_command_queue_properties properties) {
  cl_command_queue made = api.CreateCommandQueue(context, device, properties, nullptr);
  AtEnd([this, made] { api.ReleaseCommandQueue(made); });
  return made;
}

cl_mem Host::Keep(cl_mem memory) {
  AtEnd([this, memory] { api.ReleaseMemObject(memory); });
  return memory;
}

cl_mem Host::Buffer(cl_mem_flags flags, void* host_ptr, size_t size) {
  return Keep(api.CreateBuffer(context, flags, size, host_ptr, nullptr));
}

cl_mem Host::Filled(int value) { return Buffer(CL_MEM_COPY_HOST_PTR, Ints(kCount, value).data()); }

cl_program Host::Source(const std::string& source) {
  const char* text = source.c_str();
  cl_program program = api.CreateProgramWithSource(context, 1, &text, nullptr, nullptr);
  AtEnd([this, program] { api.ReleaseProgram(program); });
  return program;
}

cl_kernel Host::Kernel(const std::string& source, const char* name, const std::string& options) {
  cl_program program = Source(source);
  api.BuildProgram(program, 1, &device, options.c_str(), nullptr, nullptr);
  cl_kernel kernel = api.CreateKernel(program, name, nullptr);
  AtEnd([this, kernel] { api.ReleaseKernel(kernel); });
  return kernel;
}

cl_event* Host::NewEvent() {
  const auto event = std::make_shared<cl_event>();
  AtEnd([this, event] {
    if (*event != nullptr) api.ReleaseEvent(*event);
  });
  return event.get();
}

cl_event Host::UserEvent() { return *NewEvent() = api.CreateUserEvent(context, nullptr); }

void Host::Write(cl_mem buffer, const Ints& values, cl_command_queue on) const {
  api.EnqueueWriteBuffer(on != nullptr ? on : queue, buffer, CL_TRUE, 0, values.size() * sizeof(int), values.data(), 0,
                         nullptr, nullptr);
}

Ints Host::Read(cl_mem buffer, cl_command_queue on) const {
  Ints values(kCount, -1);
  api.EnqueueReadBuffer(on != nullptr ? on : queue, buffer, CL_TRUE, 0, kBytes, values.data(), 0, nullptr, nullptr);
  return values;
}

int* Host::Map(cl_mem buffer, cl_map_flags flags) const {
  static thread_local std::array<int, kCount> after_mismatch;
  void* mapped = api.EnqueueMapBuffer(queue, buffer, CL_TRUE, flags, 0, kBytes, 0, nullptr, nullptr, nullptr);
  return mapped != nullptr ? static_cast<int*>(mapped) : after_mismatch.data();
}

void Host::Add(cl_kernel kernel, cl_mem buffer, int n, cl_command_queue on, cl_event* done) const {
  api.SetKernelArg(kernel, 0, sizeof(cl_mem), &buffer);
  api.SetKernelArg(kernel, 1, sizeof n, &n);
  api.EnqueueNDRangeKernel(on != nullptr ? on : queue, kernel, 1, nullptr, &kCount, nullptr, 0, nullptr, done);
}

void Host::Launch(cl_kernel kernel, size_t size) const {
  api.EnqueueNDRangeKernel(queue, kernel, 1, nullptr, &size, nullptr, 0, nullptr, nullptr);
}

bool Host::IsOnNvidia() const {
  std::array<char, 256> vendor{};
  api.GetPlatformInfo(platform, CL_PLATFORM_VENDOR, vendor.size(), vendor.data(), nullptr);
  return std::string_view(vendor.data()).starts_with("NVIDIA");
}

void Host::See(int64_t value) {
  const std::lock_guard lock(mutex_);
  seen.push_back(value);
}

void Host::See(const Ints& values) {
  for (const int value : values) See(value);
}

void Host::SeeBytes(const void* bytes, size_t size) {
  for (size_t i = 0; i < size; ++i) See(static_cast<const unsigned char*>(bytes)[i]);
}

std::vector<int64_t> Record(const std::string& path, const Program& program, const RecordOptions& options,
                            bool second_run) {
  RealBackend real;
  Recorder recorder(real, path, options);
  std::vector<int64_t> seen;
  {
    Host host(recorder);
    EXPECT_NE(host.queue, nullptr) << "these tests need an OpenCL driver";
    host.replaying = second_run;
    program(host);
    seen = host.seen;
  }
  recorder.Close();
  return seen;
}

Replayed Replay(const std::string& path, const Program& program, ReplayOptions options) {
  options.on_mismatch = [](const std::string&) {};
  Replayer replayer(path, options);
  Replayed result;
  {
    Host host(replayer);
    host.replaying = true;
    program(host);
    result.seen = host.seen;
  }
  try {
    replayer.Verify();
  } catch (const MismatchError& mismatch) {
    result.mismatch = mismatch.what();
  }
  result.unchecked = replayer.unchecked_bytes();
  return result;
}

Replayed RecordAndReplay(const Program& program, const ReplayOptions& options) {
  const ScratchFolder folder;
  Record(folder / "t.cltape", program);
  return Replay(folder / "t.cltape", program, options);
}

std::vector<int64_t> ExpectFaithful(const Program& program) {
  const ScratchFolder folder;
  std::vector<int64_t> seen = Record(folder / "a.cltape", program);
  const Replayed replayed = Replay(folder / "a.cltape", program);
  EXPECT_EQ(replayed.mismatch, "");
  EXPECT_EQ(replayed.seen, seen);
  Record(folder / "b.cltape", program, {}, true);
  for (const Difference& difference : CompareTraces(folder / "a.cltape", folder / "b.cltape").differences) {
    ADD_FAILURE() << difference.text;
  }
  return seen;
}

std::string ExpectCaught(const Program& program) {
  const ScratchFolder folder;
  Record(folder / "a.cltape", program);
  const Replayed replayed = Replay(folder / "a.cltape", program, {.stall_time = std::chrono::milliseconds(300)});
  EXPECT_NE(replayed.mismatch, "");
  Record(folder / "b.cltape", program, {}, true);
  const Comparison comparison = CompareTraces(folder / "a.cltape", folder / "b.cltape");
  EXPECT_GT(comparison.call_differences + comparison.input_differences, 0U) << replayed.mismatch;
  return replayed.mismatch;
}

}  // namespace cltape::test
