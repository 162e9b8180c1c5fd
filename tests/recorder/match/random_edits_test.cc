// Random edits of random programs, with the simulator as the judge. RC_PARAMS="seed=N max_success=M" tries others.
#include <gtest/gtest.h>

#include <filesystem>

#include "cltape/basic_simulator.h"
#include "cltape/work_item.h"
#include "recorder/operation_generators.h"

namespace cltape::test {
namespace {

constexpr size_t kWords = 1024;  // A page, so that both the judge and the replay see an early use of a read.
constexpr size_t kSize = kWords * sizeof(int);

struct Line {
  enum Kind : uint8_t { kWrite, kLaunch, kCopy, kRead, kKinds };
  enum Extra : uint8_t { kNothing, kFlush, kFinish, kMarker, kWaitInstead, kZeroOffset, kArgumentsTwice, kExtras };

  bool Shares(const Line& other) const {
    const auto has = [&](unsigned number) {
      return number == other.buffer || (other.kind == kCopy && number == other.target());
    };
    return has(buffer) || (kind == kCopy && has(target()));
  }
  unsigned target() const { return (buffer + 1) % 4; }

  unsigned kind = kWrite;
  unsigned queue = 0;
  unsigned buffer = 0;
  int value = 0;
  unsigned extra = kNothing;
  size_t place = 0;   // Of what a read sees, in the output.
  bool waits = true;  // For the last command on the other queue, or for its own read.
};
using Lines = std::vector<Line>;

void Enqueue(Host& host, const Line& line, cl_command_queue queue, std::span<const cl_mem> buffers, cl_kernel kernel,
             int* page, cl_event* wait, cl_event* done) {
  const cl_uint count = wait != nullptr ? 1 : 0;
  const cl_bool blocks = line.extra != Line::kWaitInstead && line.waits ? CL_TRUE : CL_FALSE;
  cl_mem buffer = buffers[line.buffer];
  if (line.kind == Line::kLaunch) {
    for (int i = 0; i < (line.extra == Line::kArgumentsTwice ? 2 : 1); ++i) {
      host.api.SetKernelArg(kernel, 0, sizeof(cl_mem), &buffer);
      host.api.SetKernelArg(kernel, 1, sizeof line.value, &line.value);
    }
    const size_t* offset = line.extra == Line::kZeroOffset ? kZero.data() : nullptr;
    host.api.EnqueueNDRangeKernel(queue, kernel, 1, offset, &kWords, nullptr, count, wait, done);
  } else if (line.kind == Line::kCopy) {
    host.api.EnqueueCopyBuffer(queue, buffer, buffers[line.target()], 0, 0, kSize, count, wait, done);
  } else if (line.kind == Line::kWrite) {
    std::fill_n(page, kWords, line.value);
    host.api.EnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, kSize, page, count, wait, done);
  } else {
    host.api.EnqueueReadBuffer(queue, buffer, blocks, 0, kSize, page, count, wait, done);
    if (line.waits && line.extra == Line::kWaitInstead) host.api.WaitForEvents(1, done);
    host.seen[line.place] = *static_cast<volatile int*>(page);
  }
}

Program ProgramOf(const Lines& lines) {
  return [lines](Host& host) {
    const std::unique_ptr<int, decltype(&std::free)> pages(
        static_cast<int*>(std::aligned_alloc(kSize, (lines.size() + 1) * kSize)), std::free);
    std::fill_n(pages.get(), (lines.size() + 1) * kWords, 0);
    const std::array queues = {host.queue, host.Queue()};
    std::array<cl_mem, 4> buffers{};
    // Of buffers that are alike, one whose upload is overwritten unread can be taken for another.
    for (size_t i = 0; i < buffers.size(); ++i) buffers[i] = host.Buffer(CL_MEM_COPY_HOST_PTR, pages.get(), kSize + i);
    cl_kernel kernel = host.Kernel();
    std::array<cl_event*, 2> last{};
    host.seen.resize(lines.size());
    for (const Line& line : lines) {
      cl_event* wait = line.waits ? last[1 - line.queue] : nullptr;
      if (wait != nullptr) host.api.Flush(queues[1 - line.queue]);
      cl_command_queue queue = queues[line.queue];
      Enqueue(host, line, queue, buffers, kernel, pages.get() + (line.place + 1) * kWords, wait,
              last[line.queue] = host.NewEvent());
      if (line.extra == Line::kFlush) host.api.Flush(queue);
      if (line.extra == Line::kFinish) host.api.Finish(queue);
      if (line.extra == Line::kMarker) host.api.EnqueueMarkerWithWaitList(queue, 0, nullptr, host.NewEvent());
    }
    for (cl_command_queue queue : queues) host.api.Finish(queue);
  };
}

Lines SomeLines() {
  Lines lines(2 + *Below(14));
  for (size_t i = 0; i < lines.size(); ++i)
    lines[i] = {*Below(Line::kKinds), *Below(2), *Below(4), static_cast<int>(*Below(3)) + 1, *Below(Line::kExtras), i};
  return lines;
}

class RandomEdits : public testing::Test {
 protected:
  RandomEdits() { setenv("RC_PARAMS", "seed=1 max_success=300", 0); }

  // None if there is a hazard.
  std::optional<std::vector<int64_t>> Simulate(const Lines& lines, const std::string& path) const {
    BasicSimulator gpu({DeviceProfile::Named("portable")}, {.on_hazard = [](const Hazard&) {}});
    gpu.DefineKernel("add", [](std::span<int> a, int n) {
      for (int& element : a) element = 3 * element + n;
    });
    std::filesystem::remove(path);
    Recorder recorder(gpu, path);
    Host host(recorder);
    ProgramOf(lines)(host);
    return gpu.hazards().empty() ? std::optional(host.seen) : std::nullopt;
  }

  ScratchFolder folder;
  const std::string trace = folder / "t.cltape";
  const std::string other = folder / "other.cltape";
};

TEST_F(RandomEdits, ThatChangeOnlyTheWaitsOrTheOrderOfIndependentCommandsReplay) {
  EXPECT_TRUE(rc::check([&] {
    Lines lines = SomeLines();
    const auto seen = Simulate(lines, trace);
    RC_ASSERT(seen.has_value());
    for (Line& line : lines) line.extra = *Below(Line::kExtras);
    for (unsigned swaps = *Below(4); swaps > 0; --swaps) {
      const size_t at = *Below(lines.size() - 1);
      if (!lines[at].Shares(lines[at + 1])) std::swap(lines[at], lines[at + 1]);
    }
    RC_ASSERT(Simulate(lines, other) == seen);
    const Replayed replayed = Replay(trace, ProgramOf(lines));
    RC_ASSERT(replayed.mismatch == "");  // NOLINT(readability-container-size-empty): a failure shows it.
    RC_ASSERT(replayed.seen == *seen);
  }));
}

TEST_F(RandomEdits, ThatChangeAResultOrAddAHazardNeverReplay) {
  size_t harmful = 0;
  EXPECT_TRUE(rc::check([&] {
    Lines lines = SomeLines();
    const size_t at = *Below(lines.size() - 1);
    // A replay sees an early use of a read only if that blocked.
    if (lines[at].extra == Line::kWaitInstead) lines[at].extra = Line::kNothing;
    Simulate(lines, trace);
    const unsigned edit = *Below(6);
    if (edit == 0) std::swap(lines[at], lines[at + 1]);
    if (edit == 1) ++lines[at].value;
    if (edit == 2) lines[at].buffer = lines[at].target();
    if (edit >= 3) lines[at].waits = false;
    const auto seen = Simulate(lines, other);
    const Replayed replayed = Replay(trace, ProgramOf(lines), {.on_mismatch = [](const std::string&) {}});
    RC_ASSERT(!replayed.mismatch.empty() || replayed.seen == seen);
    harmful += seen ? 0 : 1;
  }));
  EXPECT_GT(harmful, 0U);
}

}  // namespace
}  // namespace cltape::test
