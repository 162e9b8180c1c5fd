// Host code with a bug, tested on the simulator with kernels in C++. It needs no OpenCL driver. The snippets of the
// README and the docs are from here.
#include <cltape/cltape.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

constexpr const char* kSource = R"(
kernel void scale(float factor, global float* data) { data[get_global_id(0)] *= factor; }

kernel void group_sums(global const float* data, global float* sums, local float* tile) {
  size_t i = get_local_id(0);
  tile[i] = data[get_global_id(0)];
  for (size_t half_size = get_local_size(0) / 2; half_size > 0; half_size /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i < half_size) tile[i] += tile[i + half_size];
  }
  if (i == 0) sums[get_group_id(0)] = tile[0];
}

kernel void shrink(read_only image2d_t in, sampler_t sampler, write_only image2d_t out) {
  int2 at = (int2)(get_global_id(0), get_global_id(1));
  write_imagef(out, at, read_imagef(in, sampler, convert_float2(2 * at + 1)));
})";

void Expect(bool holds) {
  if (!holds) throw std::runtime_error("a result is wrong");
}

void Check(cl_int error) {
  if (error != CL_SUCCESS) throw std::runtime_error("an OpenCL call failed with " + cltape::StatusName(error));
}

// What the functions below need of OpenCL.
class Setup {
 public:
  Setup(cltape::ICL12& api, const char* kernel_name) : api_(api) {
    cl_platform_id platform = nullptr;
    cl_device_id device = nullptr;
    Check(api.GetPlatformIDs(1, &platform, nullptr));
    Check(api.GetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr));
    context = api.CreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    queue = api.CreateCommandQueue(context, device, 0, nullptr);
    const char* source = kSource;
    cl_program program = api.CreateProgramWithSource(context, 1, &source, nullptr, nullptr);
    Check(api.BuildProgram(program, 1, &device, "", nullptr, nullptr));
    kernel = api.CreateKernel(program, kernel_name, nullptr);
    api.ReleaseProgram(program);
  }

  ~Setup() {
    api_.Finish(queue);
    for (cl_mem memory : memories_) api_.ReleaseMemObject(memory);
    api_.ReleaseKernel(kernel);
    api_.ReleaseCommandQueue(queue);
    api_.ReleaseContext(context);
  }

  cl_mem Buffer(std::vector<float> data) {
    const size_t size = std::span(data).size_bytes();
    return memories_.emplace_back(api_.CreateBuffer(context, CL_MEM_COPY_HOST_PTR, size, data.data(), nullptr));
  }

  cl_mem Image(size_t side, std::vector<float> pixels) {
    const cl_image_format format = {CL_R, CL_FLOAT};
    const cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = side, .image_height = side};
    return memories_.emplace_back(
        api_.CreateImage(context, CL_MEM_COPY_HOST_PTR, &format, &shape, pixels.data(), nullptr));
  }

  template <typename... Arguments>
  void SetArguments(const Arguments&... arguments) {
    cl_uint index = 0;
    (Check(api_.SetKernelArg(kernel, index++, sizeof arguments, &arguments)), ...);
  }

  std::vector<float> Read(cl_mem buffer, size_t count) {
    std::vector<float> data(count);
    Check(api_.EnqueueReadBuffer(queue, buffer, CL_TRUE, 0, count * sizeof(float), data.data(), 0, nullptr, nullptr));
    return data;
  }

  cl_context context = nullptr;
  cl_command_queue queue = nullptr;
  cl_kernel kernel = nullptr;

 private:
  cltape::ICL12& api_;
  std::vector<cl_mem> memories_;
};

// The code under test. Unless `unmap` is set, it launches on a buffer that is still mapped, which a CPU lets pass.
std::vector<float> Scale(cltape::ICL12& api, float factor, const std::vector<float>& data, bool unmap = true) {
  Setup cl(api, "scale");
  const size_t count = data.size();
  cl_mem buffer = cl.Buffer(std::vector<float>(count));
  cl_int error = CL_SUCCESS;
  void* mapped = api.EnqueueMapBuffer(cl.queue, buffer, CL_TRUE, CL_MAP_WRITE, 0, count * sizeof(float), 0, nullptr,
                                      nullptr, &error);
  Check(error);
  std::ranges::copy(data, static_cast<float*>(mapped));
  if (unmap) Check(api.EnqueueUnmapMemObject(cl.queue, buffer, mapped, 0, nullptr, nullptr));
  cl.SetArguments(factor, buffer);
  Check(api.EnqueueNDRangeKernel(cl.queue, cl.kernel, 1, nullptr, &count, nullptr, 0, nullptr, nullptr));
  if (!unmap) Check(api.EnqueueUnmapMemObject(cl.queue, buffer, mapped, 0, nullptr, nullptr));
  return cl.Read(buffer, count);
}

void ScaleBeforeUnmap(cltape::ICL12& api) { Scale(api, 2, {1, 2, 3}, false); }

std::vector<float> GroupSums(cltape::ICL12& api, const std::vector<float>& data, size_t group_size) {
  Setup cl(api, "group_sums");
  const size_t count = data.size();
  cl_mem sums = cl.Buffer(std::vector<float>(count / group_size));
  cl.SetArguments(cl.Buffer(data), sums);
  Check(api.SetKernelArg(cl.kernel, 2, group_size * sizeof(float), nullptr));
  Check(api.EnqueueNDRangeKernel(cl.queue, cl.kernel, 1, nullptr, &count, &group_size, 0, nullptr, nullptr));
  return cl.Read(sums, count / group_size);
}

// Two by two pixels to one.
float Shrink(cltape::ICL12& api, const std::vector<float>& pixels) {
  Setup cl(api, "shrink");
  cl_sampler sampler = api.CreateSampler(cl.context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_LINEAR, nullptr);
  cl_mem out = cl.Image(1, {0});
  cl.SetArguments(cl.Image(2, pixels), sampler, out);
  const size_t origin[] = {0, 0, 0};
  const size_t region[] = {1, 1, 1};
  float pixel = 0;
  Check(api.EnqueueNDRangeKernel(cl.queue, cl.kernel, 2, nullptr, region, nullptr, 0, nullptr, nullptr));
  Check(api.EnqueueReadImage(cl.queue, out, CL_TRUE, origin, region, 0, 0, &pixel, 0, nullptr, nullptr));
  api.ReleaseSampler(sampler);
  return pixel;
}

void CatchABug() {
  cltape::Simulator device(cltape::DeviceProfile::Named("mali-g610"));
  device.DefineKernel("scale", [](cltape::WorkItem item, float factor, std::span<float> data) {
    const size_t i = item.GlobalId(0);
    data[i] *= factor;
  });
  Expect(Scale(device, 2, {1, 2, 3}) == std::vector<float>{2, 4, 6});
  device.Verify();  // Throws if there was a hazard.

  ScaleBeforeUnmap(device);  // Takes an ICL12&, and works on a CPU driver.
  Expect(device.hazards().at(0).kind == cltape::HazardKind::kStillMapped);
}

void RunOnceForTheWholeRange() {
  cltape::Simulator device;
  int launches = 0;
  device.DefineKernel("scale", [&](cltape::NDRange range, float factor, std::span<float> data) {
    for (float& element : data.first(range.GlobalSize(0))) element *= factor;
    ++launches;
  });
  Expect(Scale(device, 3, {1, 2}) == std::vector<float>{3, 6} && launches == 1);
  device.Verify();
}

void GroupSumsKernel(cltape::WorkItem item, std::span<const float> data, std::span<float> sums,
                     cltape::Local<float> tile) {
  const size_t i = item.LocalId(0);
  tile[i] = data[item.GlobalId(0)];
  for (size_t half = item.LocalSize(0) / 2; half > 0; half /= 2) {
    item.Barrier();
    if (i < half) tile[i] += tile[i + half];
  }
  if (i == 0) sums[item.GroupId(0)] = tile[0];
}

void ShrinkKernel(cltape::WorkItem item, cltape::KernelImage<const void> in, cltape::KernelSampler sampler,
                  cltape::KernelImage<float> out) {
  const size_t x = item.GlobalId(0);
  const size_t y = item.GlobalId(1);
  out(x, y) = in.ReadFloat(sampler, 2 * x + 1, 2 * y + 1).s[0];
}

void UseLocalMemoryAndImages() {
  cltape::Simulator device;
  device.DefineKernel("group_sums", GroupSumsKernel);
  device.DefineKernel("shrink", ShrinkKernel);
  Expect(GroupSums(device, {1, 2, 3, 4, 5, 6, 7, 8}, 4) == std::vector<float>{10, 26});
  Expect(Shrink(device, {1, 2, 3, 6}) == 3);
  device.Verify();
}

}  // namespace

int main() {
  try {
    CatchABug();
    RunOnceForTheWholeRange();
    UseLocalMemoryAndImages();
    std::cout << "The simulator computed the right results, and caught the bug.\n";
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    std::cerr << "simulated_gpu: " << error.what() << '\n';
    return EXIT_FAILURE;
  }
}
