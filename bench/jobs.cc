// Programs whose cost under cltape should grow in line with a count. Each strains another part of it.
//
//   jobs JOB COUNT [unchecked]      "unchecked" is for a backend that computes nothing
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <map>
#include <span>

#include "first_device.h"

namespace {

using bench::Require;

constexpr size_t kRowNumbers = 64;
constexpr size_t kRowSize = kRowNumbers * sizeof(cl_uint);
using Row = std::array<cl_uint, kRowNumbers>;

class Jobs : bench::FirstDevice {
 public:
  explicit Jobs(bool checked) : checked_(checked) {
    queue_ = NewQueue();
    // Each job has a source and an image, so that every export applies.
    const char* source = "kernel void count(global uint* numbers) { ++numbers[get_global_id(0)]; }";
    program_ = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
    Row pixels = {};
    const cl_image_format format = {CL_RGBA, CL_UNORM_INT8};
    cl_image_desc shape = {};
    shape.image_type = CL_MEM_OBJECT_IMAGE2D;
    shape.image_width = shape.image_height = 8;
    Require(clCreateImage(context, CL_MEM_COPY_HOST_PTR, &format, &shape, pixels.data(), nullptr) != nullptr);
  }

  // All are alive at once, and are used in the other order than they were made in.
  void Buffers(size_t count) {
    std::vector<cl_mem> buffers(count);
    for (cl_mem& buffer : buffers) buffer = Zeros(1);
    for (size_t i = count; i-- != 0;) Launch(queue_, buffers[i]);
    Expect(queue_, buffers[0], 1);
    for (cl_mem buffer : buffers) Require(clReleaseMemObject(buffer) == CL_SUCCESS);
  }

  // Each launch waits for the one before, and one call waits for all.
  void Events(size_t count) {
    cl_mem buffer = Zeros(1);
    std::vector<cl_event> events(count);
    for (size_t i = 0; i < count; ++i) Launch(queue_, buffer, i != 0 ? events[i - 1] : nullptr, &events[i]);
    Require(clWaitForEvents(count, events.data()) == CL_SUCCESS);
    Expect(queue_, buffer, count);
    for (cl_event event : events) Require(clReleaseEvent(event) == CL_SUCCESS);
  }

  // Each launch has its own user event, and none is set before all are enqueued.
  void Gates(size_t count) {
    cl_mem buffer = Zeros(1);
    std::vector<cl_event> gates(count);
    for (cl_event& gate : gates) Launch(queue_, buffer, gate = clCreateUserEvent(context, nullptr));
    for (cl_event gate : gates) Require(clSetUserEventStatus(gate, CL_COMPLETE) == CL_SUCCESS);
    Expect(queue_, buffer, count);
  }

  // A chain of launches, each on a new queue.
  void Queues(size_t count) {
    cl_mem buffer = Zeros(1);
    cl_event last = nullptr;
    for (size_t i = 0; i < count; ++i) {
      Launch(queue_ = NewQueue(), buffer, last, &last);
      Require(clFlush(queue_) == CL_SUCCESS);
    }
    Expect(queue_, buffer, count);
  }

  // One buffer is written row by row, with no wait.
  void Rows(size_t count) {
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, count * kRowSize, nullptr, nullptr);
    const Row row = {7};
    for (size_t i = 0; i < count; ++i) {
      Require(clEnqueueWriteBuffer(queue_, buffer, CL_FALSE, i * kRowSize, kRowSize, row.data(), 0, nullptr, nullptr) ==
              CL_SUCCESS);
    }
    Launch(queue_, buffer);
    Expect(queue_, buffer, 8, count);
  }

  // All rows of one buffer are mapped at once.
  void Maps(size_t count) {
    cl_mem buffer = Zeros(count);
    std::vector<void*> rows(count);
    for (size_t i = 0; i < count; ++i) {
      rows[i] = clEnqueueMapBuffer(queue_, buffer, CL_TRUE, CL_MAP_WRITE, i * kRowSize, kRowSize, 0, nullptr, nullptr,
                                   nullptr);
      Require(rows[i] != nullptr);
      *static_cast<cl_uint*>(rows[i]) = count - i;
    }
    for (void* row : rows) Require(clEnqueueUnmapMemObject(queue_, buffer, row, 0, nullptr, nullptr) == CL_SUCCESS);
    Launch(queue_, buffer);
    Expect(queue_, buffer, count + 1);
  }

  // All are alive at once, each with its own queue and buffer.
  void Threads(size_t count) {
    pthread_barrier_t started;  // std::latch spins before it sleeps, at a cost that grows with the threads that wait.
    Require(pthread_barrier_init(&started, nullptr, static_cast<unsigned>(count)) == 0);
    std::vector<std::jthread> threads;
    threads.reserve(count);
    for (cl_uint i = 0; i < count; ++i) {
      threads.emplace_back([&, i] {
        cl_command_queue queue = NewQueue();
        cl_mem buffer = Zeros(1);
        pthread_barrier_wait(&started);
        for (int round = 0; round < 5; ++round) Echo(queue, buffer, i);
        Require(clReleaseMemObject(buffer) == CL_SUCCESS && clReleaseCommandQueue(queue) == CL_SUCCESS);
      });
    }
    threads.clear();
    pthread_barrier_destroy(&started);
  }

  // Each launch changes one page of a buffer that lies in the host's memory.
  void Tiles(size_t count) {
    constexpr size_t kTileNumbers = 1024;
    host_.resize(count * kTileNumbers);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, host_.size() * sizeof(cl_uint), host_.data(), nullptr);
    for (size_t i = 0; i < count; ++i) {
      Launch(queue_, buffer, nullptr, nullptr, i * kTileNumbers, kTileNumbers);
      Require(clFinish(queue_) == CL_SUCCESS);
    }
    Expect(queue_, buffer, 1);
  }

  // The work of one of many processes, which only its number tells apart.
  void Process(size_t number) { Echo(queue_, Zeros(1), number); }

 private:
  cl_mem Zeros(size_t rows) const {
    return clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, rows * kRowSize, std::vector<Row>(rows).data(), nullptr);
  }

  void Launch(cl_command_queue queue, cl_mem buffer, cl_event after = nullptr, cl_event* event = nullptr,
              size_t first = 0, size_t items = 1) {
    if (kernel_ == nullptr) {
      Require(clBuildProgram(program_, 1, &device, "", nullptr, nullptr) == CL_SUCCESS);
      kernel_ = clCreateKernel(program_, "count", nullptr);
    }
    const std::span waits(&after, after != nullptr ? 1 : 0);
    Require(clSetKernelArg(kernel_, 0, sizeof(cl_mem), &buffer) == CL_SUCCESS);
    Require(clEnqueueNDRangeKernel(queue, kernel_, 1, &first, &items, nullptr, waits.size(),
                                   waits.empty() ? nullptr : waits.data(), event) == CL_SUCCESS);
  }

  void Expect(cl_command_queue queue, cl_mem buffer, size_t first_number, size_t rows = 1) const {
    std::vector<Row> read(rows);
    Require(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, rows * kRowSize, read.data(), 0, nullptr, nullptr) == 0);
    Require(!checked_ || read[0][0] == first_number);
  }

  void Echo(cl_command_queue queue, cl_mem buffer, cl_uint number) const {
    const Row row = {number};
    Require(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, kRowSize, row.data(), 0, nullptr, nullptr) == CL_SUCCESS);
    Expect(queue, buffer, number);
  }

  bool checked_;
  cl_command_queue queue_ = nullptr;
  cl_program program_ = nullptr;
  cl_kernel kernel_ = nullptr;
  std::vector<cl_uint> host_;
};

}  // namespace

int main(int argc, char** argv) {
  Require(argc == 3 || argc == 4);
  const std::string name = argv[1];
  const size_t count = std::strtoul(argv[2], nullptr, 10);
  const bool checked = argc == 3;
  Require(count != 0);
  if (name == "processes") {
    for (size_t i = 0; i < count; ++i) {
      const pid_t child = fork();
      if (child == 0) return Jobs(checked).Process(i), 0;
      int status = 0;
      Require(child > 0 && waitpid(child, &status, 0) == child && status == 0);
    }
    return 0;
  }
  const std::map<std::string, void (Jobs::*)(size_t)> jobs = {
      {"buffers", &Jobs::Buffers}, {"events", &Jobs::Events}, {"gates", &Jobs::Gates},     {"queues", &Jobs::Queues},
      {"rows", &Jobs::Rows},       {"maps", &Jobs::Maps},     {"threads", &Jobs::Threads}, {"tiles", &Jobs::Tiles}};
  Require(jobs.contains(name));
  (Jobs(checked).*jobs.at(name))(count);
}
